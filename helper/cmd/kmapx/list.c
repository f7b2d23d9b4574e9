// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that print a table. */
#include <ctype.h>
#include <libsmartcols.h>
#include <stdlib.h>

#include "commands.h"
#include "table/schema.h"
#include "table/table.h"

static bool json, raw;

static void add_column(struct libscols_table *out, const struct kmapx_column *column)
{
	bool is_number = column->type == KMAPX_CELL_SIZE || column->type == KMAPX_CELL_DECIMAL;
	char *heading = cli_need(kmapx_name_escape(column->name, 0));
	struct libscols_column *added;

	for (char *at = heading; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	added = cli_need(scols_table_new_column(out, heading, 0, is_number ? SCOLS_FL_RIGHT : 0));
	/* Addresses stay strings: most JSON readers can't hold 64 bits in a number. */
	if (is_number)
		scols_column_set_json_type(added, SCOLS_JSON_NUMBER);
	free(heading);
}

/* Returns a string to free(), or NULL for JSON's null. */
static char *cell_text(const struct kmapx_map *map, enum kmapx_cell_type type,
		       const struct kmapx_cell *cell)
{
	if (!cell->present)
		return json ? NULL : cli_need(kmapx_name_escape("-", 0));
	if (cell->text)
		return cli_need(kmapx_name_escape(
			cell->text,
			cell->escape | (json ? KMAPX_ESCAPE_UNPRINTABLE : KMAPX_ESCAPE_TERMINAL)));
	if (json && type == KMAPX_CELL_SIZE)
		type = KMAPX_CELL_DECIMAL;
	return cli_need(kmapx_name_escape(kmapx_number_format(map, type, cell->number).text, 0));
}

static void print_table(const struct kmapx_map *map, enum kmapx_table table)
{
	const struct kmapx_schema *schema = &kmapx_schemas[table];
	struct libscols_table *out = cli_need(scols_new_table());
	struct kmapx_row row;

	scols_table_set_name(out, schema->name);
	scols_table_enable_json(out, json);
	/* Fitting a terminal's width would cut or wrap names. */
	scols_table_set_termforce(out, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < schema->nr_columns; i++)
		add_column(out, &schema->columns[i]);
	for (size_t index = 0; index < kmapx_table_size(map, table); index++) {
		struct libscols_line *line = cli_need(scols_table_new_line(out, NULL));

		kmapx_table_row(map, table, index, &row);
		for (size_t i = 0; i < schema->nr_columns; i++)
			scols_line_refer_data(
				line, i, cell_text(map, schema->columns[i].type, &row.cells[i]));
	}
	if (scols_print_table(out))
		cli_die("cannot print the table");
	scols_unref_table(out);
}

static int list(enum kmapx_table table)
{
	struct kmapx_map *map;

	if (json && raw)
		cli_die_usage("--json and --raw exclude each other");
	map = cli_load(KMAPX_TABLE_BIT(table));
	if (raw)
		kmapx_table_write(stdout, map, table);
	else
		print_table(map, table);
	kmapx_map_destroy(map);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print JSON", &json, NULL },
	{ "raw", 'r', NULL, "print the format of kmapx(5), which --from reads", &raw, NULL },
	{ 0 },
};

#define LIST_COMMAND(word, table, text)                                                 \
	static int run_##word(int argc, char **argv)                                    \
	{                                                                               \
		return list(table);                                                     \
	}                                                                               \
	const struct cli_command command_##word = {                                     \
		.name = #word, .purpose = (text), .options = options, .run = run_##word \
	}

LIST_COMMAND(modules, KMAPX_MODULES, "List the loaded modules, with their base, .text and size.");
LIST_COMMAND(regions, KMAPX_REGIONS, "List the memory that the kernel and each module own.");
LIST_COMMAND(sections, KMAPX_SECTIONS, "List the live sections.");
LIST_COMMAND(symbols, KMAPX_SYMBOLS, "List the symbols, with their sizes and each size's basis.");
