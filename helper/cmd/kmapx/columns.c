// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the chosen rows and columns of a table: aligned, raw or as JSON. */
#include <ctype.h>
#include <wchar.h>

#include "columns.h"
#include "style.h"

/* Returns a string to free(), or NULL for JSON's null. */
static char *cell_text(const struct kmapx_snapshot *snap, enum kmapx_cell_type type,
		       const struct kmapx_cell *cell, enum columns_form form)
{
	bool json = form == COLUMNS_JSON;
	char *plain, *text;

	if (!cell->present)
		return json ? NULL : cli_need(strdup("-"));
	if (!cell->text)
		return cli_need(strdup(
			kmapx_number_format(
				snap, json && type == KMAPX_CELL_SIZE ? KMAPX_CELL_DECIMAL : type,
				cell->number)
				.text));
	plain = style_demangled(cell->text);
	text = cli_need(kmapx_name_escape(plain ? plain : cell->text,
					  cell->escape | (json || (plain && form != COLUMNS_RAW) ?
								  KMAPX_ESCAPE_UNPRINTABLE :
								  KMAPX_ESCAPE_TERMINAL)));
	free(plain);
	return text;
}

static const struct kmapx_column *column_at(const struct selection *selection, size_t i)
{
	return &kmapx_schemas[selection->table].columns[selection->columns[i]];
}

/* Addresses are not: most JSON readers can't hold 64 bits in a number. */
static bool is_number(const struct kmapx_column *column)
{
	return column->type == KMAPX_CELL_SIZE || column->type == KMAPX_CELL_DECIMAL;
}

/* A row's cells as strings. */
struct texts {
	char *at[COLUMNS_CHOSEN_MAX];
};

static struct texts headings_create(const struct selection *selection)
{
	struct texts texts = { 0 };

	for (size_t i = 0; i < selection->nr_columns; i++) {
		texts.at[i] = cli_need(strdup(column_at(selection, i)->name));
		for (char *at = texts.at[i]; *at; at++)
			*at = (char)toupper((unsigned char)*at);
	}
	return texts;
}

static struct texts texts_create(const struct selection *selection, size_t index,
				 enum columns_form form)
{
	struct texts texts = { 0 };
	struct kmapx_row row;

	kmapx_table_row(selection->snap, selection->table, selection->rows.at[index], &row);
	for (size_t i = 0; i < selection->nr_columns; i++)
		texts.at[i] = cell_text(selection->snap, column_at(selection, i)->type,
					&row.cells[selection->columns[i]], form);
	return texts;
}

static void texts_destroy(struct texts *texts)
{
	for (size_t i = 0; i < ARRAY_SIZE(texts->at); i++)
		free(texts->at[i]);
}

/* Returns its width on a terminal, and prints it unless @to is NULL. */
static size_t show(const char *text, FILE *to)
{
	size_t width = 0;

	while (*text) {
		wchar_t character = (unsigned char)*text;
		int length = character < 0x80 ? 1 : mbtowc(&character, text, MB_CUR_MAX);
		int cells = character < 0x80 && length == 1 ? 1 :
			    length > 0			    ? wcwidth(character) :
							      -1;

		/* The user's locale may have no such character. */
		if (cells < 0 && to)
			fprintf(to, "\\x%02x", (unsigned char)*text);
		else if (to)
			fwrite_unlocked(text, 1, (size_t)length, to);
		width += cells < 0 ? strlen("\\xff") : (size_t)cells;
		text += cells < 0 ? 1 : length;
	}
	return width;
}

static void widen(const struct selection *selection, struct texts texts, size_t *widths)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		size_t width = show(texts.at[i], NULL);

		if (width > widths[i])
			widths[i] = width;
	}
	texts_destroy(&texts);
}

static void print_aligned_row(const struct selection *selection, struct texts texts,
			      const size_t *widths)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		const struct kmapx_column *column = column_at(selection, i);
		int padding = (int)(widths[i] - show(texts.at[i], NULL));
		bool is_last = i + 1 == selection->nr_columns;

		if (is_number(column))
			printf("%*s", padding, "");
		if (strcmp(column->name, "basis") == 0 && strcmp(texts.at[i], "gap") == 0)
			style_print(STYLE_GUESS, texts.at[i]);
		else
			show(texts.at[i], stdout);
		if (!is_last)
			printf("%*s", is_number(column) ? 1 : padding + 1, "");
	}
	putchar('\n');
	texts_destroy(&texts);
}

/* The rows are rendered twice, first for their widths, so that none has to be kept. */
static void print_aligned(const struct selection *selection, bool with_headings)
{
	size_t widths[COLUMNS_CHOSEN_MAX] = { 0 };

	if (!selection->rows.count)
		return;
	widen(selection, headings_create(selection), widths);
	for (size_t i = 0; i < selection->rows.count; i++)
		widen(selection, texts_create(selection, i, COLUMNS_ALIGNED), widths);
	if (with_headings)
		print_aligned_row(selection, headings_create(selection), widths);
	for (size_t i = 0; i < selection->rows.count; i++)
		print_aligned_row(selection, texts_create(selection, i, COLUMNS_ALIGNED), widths);
}

static void print_json(const struct selection *selection)
{
	const char *name = kmapx_schemas[selection->table].name;

	if (!selection->rows.count) {
		printf("{\"%s\": []}\n", name);
		return;
	}
	printf("{\n   \"%s\": [\n      {", name);
	for (size_t row = 0; row < selection->rows.count; row++) {
		struct texts texts = texts_create(selection, row, COLUMNS_JSON);

		for (size_t i = 0; i < selection->nr_columns; i++) {
			printf("%s\n         \"%s\": ", i ? "," : "",
			       column_at(selection, i)->name);
			if (texts.at[i] && is_number(column_at(selection, i)))
				fputs(texts.at[i], stdout);
			else
				json_print_name(texts.at[i], 0);
		}
		fputs(row + 1 < selection->rows.count ? "\n      },{" : "\n      }\n   ]\n}\n",
		      stdout);
		texts_destroy(&texts);
	}
}

static void print_raw(const struct selection *selection)
{
	for (size_t row = 0; row < selection->rows.count; row++) {
		struct texts texts = texts_create(selection, row, COLUMNS_RAW);

		for (size_t i = 0; i < selection->nr_columns; i++)
			printf("%s%c", texts.at[i], i + 1 < selection->nr_columns ? ' ' : '\n');
		texts_destroy(&texts);
	}
}

void columns_print(const struct selection *selection, enum columns_form form, bool with_headings)
{
	if (form == COLUMNS_ALIGNED)
		print_aligned(selection, with_headings);
	else if (form == COLUMNS_JSON)
		print_json(selection);
	else
		print_raw(selection);
}
