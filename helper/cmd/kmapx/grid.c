// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "grid.h"
#include "lacking.h"
#include "style.h"

/* Returns a string to free(), or NULL for JSON's null. */
static char *cell_text(const struct kmapx_map *map, enum kmapx_cell_type type,
		       const struct kmapx_cell *cell, enum grid_form form)
{
	bool json = form == GRID_JSON;
	char *plain, *text;

	if (!cell->present)
		return json ? NULL : cli_need(strdup("-"));
	if (!cell->text)
		return cli_need(strdup(
			kmapx_number_format(
				map, json && type == KMAPX_CELL_SIZE ? KMAPX_CELL_DECIMAL : type,
				cell->number)
				.text));
	plain = style_demangled(cell->text);
	text = cli_need(kmapx_name_escape(plain ? plain : cell->text,
					  cell->escape | (json || (plain && form != GRID_RAW) ?
								  KMAPX_ESCAPE_UNPRINTABLE :
								  KMAPX_ESCAPE_TERMINAL)));
	free(plain);
	return text;
}

static void print_raw_row(const struct selection *selection, size_t index)
{
	const struct kmapx_column *columns = kmapx_schemas[selection->table].columns;
	struct kmapx_row row;

	kmapx_table_row(selection->map, selection->table, index, &row);
	for (size_t i = 0; i < selection->nr_columns; i++) {
		size_t column = selection->columns[i];
		char *text = cell_text(selection->map, columns[column].type, &row.cells[column],
				       GRID_RAW);

		printf("%s%c", text, i + 1 < selection->nr_columns ? ' ' : '\n');
		free(text);
	}
}

#ifdef KMAPX_LACKS_SMARTCOLS
static void print_table(const struct selection *selection, enum grid_form form, bool with_headings)
{
	cli_die(KMAPX_LACKS_SMARTCOLS);
}
#else
#include <libsmartcols.h>

static void add_column(struct libscols_table *out, const struct kmapx_column *column)
{
	bool is_number = column->type == KMAPX_CELL_SIZE || column->type == KMAPX_CELL_DECIMAL;
	char *heading = cli_need(strdup(column->name));
	struct libscols_column *added;

	for (char *at = heading; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	added = cli_need(scols_table_new_column(out, heading, 0, is_number ? SCOLS_FL_RIGHT : 0));
	/* Addresses stay strings: most JSON readers can't hold 64 bits in a number. */
	if (is_number)
		scols_column_set_json_type(added, SCOLS_JSON_NUMBER);
	free(heading);
}

static void add_row(struct libscols_table *out, const struct selection *selection, size_t index,
		    enum grid_form form)
{
	struct libscols_line *line = cli_need(scols_table_new_line(out, NULL));
	struct kmapx_row row;

	kmapx_table_row(selection->map, selection->table, index, &row);
	for (size_t i = 0; i < selection->nr_columns; i++) {
		const struct kmapx_column *column =
			&kmapx_schemas[selection->table].columns[selection->columns[i]];
		char *text = cell_text(selection->map, column->type,
				       &row.cells[selection->columns[i]], form);

		if (text && strcmp(column->name, "basis") == 0 && strcmp(text, "gap") == 0)
			scols_cell_set_color(scols_line_get_cell(line, i), STYLE_GUESS);
		scols_line_refer_data(line, i, text);
	}
}

static void print_table(const struct selection *selection, enum grid_form form, bool with_headings)
{
	const struct kmapx_schema *schema = &kmapx_schemas[selection->table];
	struct libscols_table *out = cli_need(scols_new_table());

	scols_table_set_name(out, schema->name);
	scols_table_enable_json(out, form == GRID_JSON);
	scols_table_enable_noheadings(out, !with_headings);
	scols_table_enable_colors(out, form == GRID_ALIGNED && style_has_color());
	/* Fitting a terminal's width would cut or wrap names. */
	scols_table_set_termforce(out, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < selection->nr_columns; i++)
		add_column(out, &schema->columns[selection->columns[i]]);
	for (size_t i = 0; i < selection->rows.count; i++)
		add_row(out, selection, selection->rows.at[i], form);
	if (form == GRID_JSON && !selection->rows.count)
		printf("{\"%s\": []}\n", schema->name);
	else if (scols_print_table(out))
		cli_die("cannot print the table");
	scols_unref_table(out);
}
#endif

void grid_print(const struct selection *selection, enum grid_form form, bool with_headings)
{
	if (form != GRID_RAW)
		print_table(selection, form, with_headings);
	for (size_t i = 0; form == GRID_RAW && i < selection->rows.count; i++)
		print_raw_row(selection, selection->rows.at[i]);
}
