// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "kmapx modules", "regions", "sections" and "symbols" print the chosen rows and columns of a
 * table. They render a row at a time, since there may be millions.
 */
#include <ctype.h>
#include <inttypes.h>
#include <wchar.h>

#include "commands.h"
#include "format/table.h"
#include "query.h"
#include "source.h"
#include "style.h"

/* --output may name a column more than once. */
#define COLUMNS_MAX (2 * KMAPX_COLUMNS_MAX)

static bool json, raw, kallsyms, no_headings;
static const char *column_list, *owner_list, *kind_list, *basis_list;

/* The part of a table to print, as indexes of its rows and columns. */
struct selection {
	const struct kmapx_snapshot *snap;
	enum kmapx_table table;
	const struct kmapx_schema *schema;
	KMAPX_ARRAY(size_t) rows;
	size_t columns[COLUMNS_MAX];
	size_t nr_columns;
	/* The column that operands are matched with, or -1 for the name of the row's owner. */
	int name_column;
	/* The chosen cells of the row that was rendered last, or the headings. */
	char *cells[COLUMNS_MAX];
};

/* Returns -1 if there is no such column. */
static int find_column(const struct kmapx_schema *schema, const char *name)
{
	for (size_t i = 0; i < schema->nr_columns; i++)
		if (strcasecmp(schema->columns[i].name, name) == 0)
			return (int)i;
	return -1;
}

static void choose_columns(struct selection *selection)
{
	const struct kmapx_schema *schema = selection->schema;
	char **names = cli_split_list(column_list);

	if (!names) {
		for (size_t i = 0; i < schema->nr_columns; i++)
			selection->columns[selection->nr_columns++] = i;
		return;
	}
	for (char **name = names; *name; name++) {
		int index = find_column(schema, *name);

		if (index < 0)
			cli_die_usage("%s has no column '%s'", schema->name, *name);
		if (selection->nr_columns == ARRAY_SIZE(selection->columns))
			cli_die_usage("--output names too many columns");
		selection->columns[selection->nr_columns++] = (size_t)index;
	}
	free((void *)names);
}

/* NULL ends @patterns. */
static bool fits_any(char **patterns, bool (*fits)(const char *, const char *), const char *text)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (fits(*pattern, text))
			return true;
	return false;
}

static bool is_called(const struct selection *selection, const struct kmapx_row *row, char **names)
{
	if (selection->name_column < 0)
		return fits_any(names, query_fits_owner, row->owner->name);
	return fits_any(names, query_fits, row->cells[selection->name_column].text);
}

/* @names is ended by NULL, or is NULL for any name. */
static void choose_rows(struct selection *selection, char **names)
{
	char **owners = cli_split_list(owner_list);
	char **kinds = cli_split_list(kind_list);
	char **bases = cli_split_list(basis_list);
	int kind_column = find_column(selection->schema, "kind");
	int basis_column = find_column(selection->schema, "basis");
	size_t nr_rows = kmapx_table_size(selection->snap, selection->table);
	struct kmapx_row row;

	for (size_t i = 0; i < nr_rows; i++) {
		kmapx_table_row(selection->snap, selection->table, i, &row);
		if (owners && !fits_any(owners, query_fits_owner, row.owner->name))
			continue;
		if (kinds && !fits_any(kinds, query_fits, row.cells[kind_column].text))
			continue;
		if (bases && !fits_any(bases, query_fits, row.cells[basis_column].text))
			continue;
		if (!names || is_called(selection, &row, names))
			xarray_push(&selection->rows, i);
	}
	free((void *)owners);
	free((void *)kinds);
	free((void *)bases);
}

/* @index counts the chosen rows. */
static void read_row(const struct selection *selection, size_t index, struct kmapx_row *row)
{
	kmapx_table_row(selection->snap, selection->table, selection->rows.at[index], row);
}

/* @index counts the chosen columns. */
static const struct kmapx_column *column_at(const struct selection *selection, size_t index)
{
	return &selection->schema->columns[selection->columns[index]];
}

/* An address doesn't count as a number: most JSON readers can't hold 64 bits in one. */
static bool is_number(const struct kmapx_column *column)
{
	return column->type == KMAPX_CELL_SIZE || column->type == KMAPX_CELL_DECIMAL;
}

static char *render_name(const struct kmapx_cell *cell)
{
	char *demangled = style_demangled(cell->text);
	const char *name = demangled ? demangled : cell->text;
	/* A demangled name keeps its spaces, except where they would split a raw field. */
	bool keeps_spaces = json || (demangled && !raw);
	unsigned int escape = keeps_spaces ? KMAPX_ESCAPE_UNPRINTABLE : KMAPX_ESCAPE_TERMINAL;
	char *text = xcheck_pointer(kmapx_name_escape(name, cell->escape | escape));

	free(demangled);
	return text;
}

/* Returns a string to free(), or NULL for JSON's null. */
static char *render_cell(const struct kmapx_snapshot *snap, enum kmapx_cell_type type,
			 const struct kmapx_cell *cell)
{
	if (!cell->present)
		return json ? NULL : xstrdup("-");
	if (cell->text)
		return render_name(cell);
	if (json && type == KMAPX_CELL_SIZE)
		type = KMAPX_CELL_DECIMAL;
	return xstrdup(kmapx_number_format(snap, type, cell->number).text);
}

static void render_headings(struct selection *selection)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		free(selection->cells[i]);
		selection->cells[i] = xstrdup(column_at(selection, i)->name);
		for (char *at = selection->cells[i]; *at; at++)
			*at = (char)toupper((unsigned char)*at);
	}
}

static void render_row(struct selection *selection, size_t index)
{
	struct kmapx_row row;

	read_row(selection, index, &row);
	for (size_t i = 0; i < selection->nr_columns; i++) {
		free(selection->cells[i]);
		selection->cells[i] = render_cell(selection->snap, column_at(selection, i)->type,
						  &row.cells[selection->columns[i]]);
	}
}

/* Returns the width of @text on a terminal, and prints it unless @to is NULL. */
static size_t measure_or_print(const char *text, FILE *to)
{
	size_t total = 0;

	while (*text) {
		wchar_t character;
		int length = 1;
		int width = 1;

		if (!isascii(*text)) {
			length = mbtowc(&character, text, MB_CUR_MAX);
			width = length > 0 ? wcwidth(character) : -1;
		}
		/* A character that the user's locale lacks is shown as its bytes. */
		if (width < 0) {
			if (to)
				fprintf(to, "\\x%02x", (unsigned char)*text);
			total += strlen("\\xff");
			text++;
			continue;
		}
		if (to)
			fwrite_unlocked(text, 1, (size_t)length, to);
		total += (size_t)width;
		text += length;
	}
	return total;
}

static void widen_columns(const struct selection *selection, size_t *widths)
{
	for (size_t i = 0; i < selection->nr_columns; i++)
		widths[i] = kmapx_max(widths[i], measure_or_print(selection->cells[i], NULL));
}

/* Numbers are aligned to the right, and all else to the left. */
static void print_aligned_line(const struct selection *selection, const size_t *widths)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		const struct kmapx_column *column = column_at(selection, i);
		const char *text = selection->cells[i];
		bool is_guess = strcmp(column->name, "basis") == 0 && strcmp(text, "gap") == 0;
		int padding = (int)(widths[i] - measure_or_print(text, NULL));

		if (is_number(column)) {
			printf("%*s", padding, "");
			padding = 0;
		}
		if (is_guess)
			style_print(STYLE_GUESS, text);
		else
			measure_or_print(text, stdout);
		if (i + 1 < selection->nr_columns)
			printf("%*s", padding + 1, "");
	}
	putchar('\n');
}

/* The rows are rendered twice, first for their widths, so that none has to be kept. */
static void print_aligned(struct selection *selection)
{
	size_t widths[COLUMNS_MAX] = { 0 };

	if (!selection->rows.count)
		return;
	for (size_t i = 0; i < selection->rows.count; i++) {
		render_row(selection, i);
		widen_columns(selection, widths);
	}
	render_headings(selection);
	widen_columns(selection, widths);
	if (!no_headings)
		print_aligned_line(selection, widths);
	for (size_t i = 0; i < selection->rows.count; i++) {
		render_row(selection, i);
		print_aligned_line(selection, widths);
	}
}

static void print_json_members(const struct selection *selection)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		const struct kmapx_column *column = column_at(selection, i);

		printf("%s\n         \"%s\": ", i > 0 ? "," : "", column->name);
		if (selection->cells[i] && is_number(column))
			fputs(selection->cells[i], stdout);
		else
			json_print_name(selection->cells[i], 0);
	}
}

static void print_json(struct selection *selection)
{
	if (!selection->rows.count) {
		printf("{\"%s\": []}\n", selection->schema->name);
		return;
	}
	printf("{\n   \"%s\": [\n      {", selection->schema->name);
	for (size_t i = 0; i < selection->rows.count; i++) {
		if (i > 0)
			fputs("\n      },{", stdout);
		render_row(selection, i);
		print_json_members(selection);
	}
	fputs("\n      }\n   ]\n}\n", stdout);
}

/* --raw with --output prints fields split by one space, with no headings. */
static void print_raw_columns(struct selection *selection)
{
	for (size_t row = 0; row < selection->rows.count; row++) {
		render_row(selection, row);
		for (size_t i = 0; i < selection->nr_columns; i++)
			printf("%s%s", i > 0 ? " " : "", selection->cells[i]);
		putchar('\n');
	}
}

/* --raw alone prints the table in its saved form. */
static void print_raw_table(const struct selection *selection)
{
	struct kmapx_row row;

	if (!no_headings)
		kmapx_heading_write(stdout, selection->snap, selection->table,
				    selection->rows.count);
	for (size_t i = 0; i < selection->rows.count; i++) {
		read_row(selection, i, &row);
		kmapx_row_write(stdout, selection->snap, selection->table, &row);
	}
}

static void print_kallsyms_owner(const struct kmapx_owner *owner)
{
	bool is_module = owner->type == KMAPX_OWNER_MODULE;

	fputs(is_module ? "\t[" : "\t", stdout);
	kmapx_name_print(stdout, owner->name, KMAPX_ESCAPE_UNPRINTABLE);
	if (is_module)
		putchar(']');
}

static void print_kallsyms(const struct selection *selection)
{
	const struct kmapx_snapshot *snap = selection->snap;

	for (size_t i = 0; i < selection->rows.count; i++) {
		struct kmapx_symbol symbol;

		kmapx_symbol_at(snap, selection->rows.at[i], &symbol);
		printf("%0*" PRIx64 " ", (int)snap->kernel.bits / 4, symbol.address);
		kmapx_name_print(stdout, (char[]){ symbol.type, '\0' }, KMAPX_ESCAPE_UNPRINTABLE);
		putchar(' ');
		kmapx_name_print(stdout, symbol.name, KMAPX_ESCAPE_UNPRINTABLE);
		if (!kmapx_owner_is_core(symbol.owner))
			print_kallsyms_owner(symbol.owner);
		putchar('\n');
	}
}

static void print_selection(struct selection *selection)
{
	if (kallsyms)
		print_kallsyms(selection);
	else if (json)
		print_json(selection);
	else if (raw && column_list)
		print_raw_columns(selection);
	else if (raw)
		print_raw_table(selection);
	else
		print_aligned(selection);
}

static bool has_owner(const struct kmapx_snapshot *snap, const char *pattern)
{
	for (size_t i = 0; i < snap->owners.count; i++)
		if (query_fits_owner(pattern, snap->owners.at[i]->name))
			return true;
	return false;
}

/* Warns of each pattern of --module that fits no owner. Returns whether there is none such. */
static bool check_owners_found(const struct kmapx_snapshot *snap)
{
	char **patterns = cli_split_list(owner_list);
	bool is_all_found = true;

	for (char **pattern = patterns; pattern && *pattern; pattern++) {
		if (has_owner(snap, *pattern))
			continue;
		cli_warn("%s has no module called '%s'", snap->origin, *pattern);
		is_all_found = false;
	}
	free((void *)patterns);
	return is_all_found;
}

static bool has_row_called(const struct selection *selection, char *pattern)
{
	char *patterns[] = { pattern, NULL };
	struct kmapx_row row;

	for (size_t i = 0; i < selection->rows.count; i++) {
		read_row(selection, i, &row);
		if (is_called(selection, &row, patterns))
			return true;
	}
	return false;
}

/* Warns of each owner and each name that was asked for in vain. Returns whether all were found. */
static bool check_all_found(const struct selection *selection, int argc, char **argv)
{
	const char *origin = selection->snap->origin;
	const char *table = selection->schema->name;
	bool has_options = owner_list || kind_list || basis_list;
	bool is_all_found = check_owners_found(selection->snap);

	for (int i = 0; i < argc; i++) {
		if (has_row_called(selection, argv[i]))
			continue;
		cli_warn("%s has no %s called '%s'%s", origin, table, argv[i],
			 has_options ? " that fit the options" : "");
		is_all_found = false;
	}
	if (is_all_found && has_options && !selection->rows.count) {
		cli_warn("%s has no %s that fit the options", origin, table);
		return false;
	}
	return is_all_found;
}

static void check_usage(const struct selection *selection)
{
	const struct kmapx_schema *schema = selection->schema;

	if ((json && raw) || (json && kallsyms) || (raw && kallsyms))
		cli_die_usage("--json, --raw and --kallsyms exclude each other");
	if (kallsyms && (selection->table != KMAPX_SYMBOLS || column_list))
		cli_die_usage("--kallsyms is for symbols, and has its own columns");
	if (kind_list && find_column(schema, "kind") < 0)
		cli_die_usage("--kind can't be used: %s have no kind", schema->name);
	if (basis_list && find_column(schema, "basis") < 0)
		cli_die_usage("--basis can't be used: %s have no basis", schema->name);
	/* A bad --color is refused before anything is printed. */
	style_has_color();
}

static int list(enum kmapx_table table, int argc, char **argv)
{
	struct selection selection = { .table = table, .schema = &kmapx_schemas[table] };
	bool goes_by_owner = table == KMAPX_MODULES || table == KMAPX_REGIONS;
	struct kmapx_snapshot *snap;
	bool is_all_found;

	check_usage(&selection);
	choose_columns(&selection);
	selection.name_column = goes_by_owner ? -1 : find_column(selection.schema, "name");
	snap = source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(table) });
	selection.snap = snap;
	choose_rows(&selection, argc ? argv : NULL);
	print_selection(&selection);
	/* Warnings come after the rows, also if both go to one file. */
	fflush(stdout);
	is_all_found = check_all_found(&selection, argc, argv);
	for (size_t i = 0; i < selection.nr_columns; i++)
		free(selection.cells[i]);
	free(selection.rows.at);
	kmapx_snapshot_unref(snap);
	return is_all_found ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct cli_option options[] = {
	CLI_FLAG("json", 'J', &json, "print JSON"),
	CLI_FLAG("raw", 'r', &raw, "print the format of kmapx(5), which --from reads"),
	CLI_FLAG("kallsyms", 0, &kallsyms, "print symbols as /proc/kallsyms does"),
	CLI_VALUE("output", 'o', "LIST", &column_list, "print these columns"),
	CLI_FLAG("noheadings", 'n', &no_headings, "print only the rows"),
	CLI_VALUE("module", 'm', "LIST", &owner_list, "keep the rows of these owners; globs work"),
	CLI_VALUE("kind", 'k', "LIST", &kind_list, "keep the regions or symbols of these kinds"),
	CLI_VALUE("basis", 'b', "LIST", &basis_list,
		  "keep the sections or symbols with these bases"),
	CLI_OFFSET,
	{ 0 },
};

/* Defines command_WORD, which lists @table. */
#define LIST_COMMAND(word, table, text)                                              \
	static int run_##word(int argc, char **argv)                                 \
	{                                                                            \
		return list(table, argc, argv);                                      \
	}                                                                            \
	const struct cli_command command_##word = { .name = #word,                   \
						    .operands = "[NAME | GLOB]...",  \
						    .purpose = (text),               \
						    .options = options,              \
						    .shared_options = style_options, \
						    .run = run_##word }

LIST_COMMAND(modules, KMAPX_MODULES, "List the loaded modules, with their base, .text and size.");
LIST_COMMAND(regions, KMAPX_REGIONS, "List the memory that the kernel and each module own.");
LIST_COMMAND(sections, KMAPX_SECTIONS, "List the live sections.");
LIST_COMMAND(symbols, KMAPX_SYMBOLS, "List the symbols, with their sizes and each size's basis.");
