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
			cli_die_usage("too many columns");
		selection->columns[selection->nr_columns++] = (size_t)index;
	}
	free((void *)names);
}

/* A condition on one column of a row. */
struct filter {
	/* Ended by NULL. A NULL list passes every row. */
	char **patterns;
	/* The column's index, or -1 for the name of the row's owner. */
	int column;
	bool (*fits)(const char *pattern, const char *text);
};

static bool filter_passes(const struct filter *filter, const struct kmapx_row *row)
{
	const char *text = row->owner->name;

	if (!filter->patterns)
		return true;
	if (filter->column >= 0)
		text = row->cells[filter->column].text;
	for (char **pattern = filter->patterns; *pattern; pattern++)
		if (filter->fits(*pattern, text))
			return true;
	return false;
}

static struct filter column_filter(const struct selection *selection, const char *column,
				   char **patterns)
{
	return (struct filter){
		.patterns = patterns,
		.column = find_column(selection->schema, column),
		.fits = query_fits,
	};
}

static struct filter owner_filter(char **patterns)
{
	return (struct filter){ .patterns = patterns, .column = -1, .fits = query_fits_owner };
}

/* A module or a region goes by its owner's name. */
static struct filter name_filter(const struct selection *selection, char **patterns)
{
	if (selection->table == KMAPX_MODULES || selection->table == KMAPX_REGIONS)
		return owner_filter(patterns);
	return column_filter(selection, "name", patterns);
}

/* @names is ended by NULL, or is NULL for any name. */
static void choose_rows(struct selection *selection, char **names)
{
	const struct filter by_owner = owner_filter(cli_split_list(owner_list));
	const struct filter by_kind = column_filter(selection, "kind", cli_split_list(kind_list));
	const struct filter by_basis = column_filter(selection, "basis",
						     cli_split_list(basis_list));
	const struct filter by_name = name_filter(selection, names);
	size_t nr_rows = kmapx_table_size(selection->snap, selection->table);
	struct kmapx_row row;

	for (size_t i = 0; i < nr_rows; i++) {
		kmapx_table_row(selection->snap, selection->table, i, &row);
		if (filter_passes(&by_owner, &row) && filter_passes(&by_kind, &row) &&
		    filter_passes(&by_basis, &row) && filter_passes(&by_name, &row))
			xarray_push(&selection->rows, i);
	}
	free((void *)by_owner.patterns);
	free((void *)by_kind.patterns);
	free((void *)by_basis.patterns);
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
	if (!cell->present && json)
		return NULL;
	if (!cell->present)
		return xstrdup("-");
	if (cell->text)
		return render_name(cell);
	if (json && type == KMAPX_CELL_SIZE)
		type = KMAPX_CELL_DECIMAL;
	return xstrdup(kmapx_number_format(snap, type, cell->number).text);
}

/* The chosen cells of one row, or the headings, as strings. */
struct line {
	char *cells[COLUMNS_MAX];
};

static void line_init_headings(struct line *line, const struct selection *selection)
{
	*line = (struct line){ 0 };
	for (size_t i = 0; i < selection->nr_columns; i++) {
		line->cells[i] = xstrdup(column_at(selection, i)->name);
		for (char *at = line->cells[i]; *at; at++)
			*at = (char)toupper((unsigned char)*at);
	}
}

static void line_init(struct line *line, const struct selection *selection, size_t index)
{
	struct kmapx_row row;

	*line = (struct line){ 0 };
	read_row(selection, index, &row);
	for (size_t i = 0; i < selection->nr_columns; i++)
		line->cells[i] = render_cell(selection->snap, column_at(selection, i)->type,
					     &row.cells[selection->columns[i]]);
}

static void line_deinit(struct line *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(line->cells); i++)
		free(line->cells[i]);
}

/*
 * Returns the width on a terminal of the character at @text, and sets its *@length in bytes.
 * Returns -1 if the user's locale has no such character.
 */
static int character_width(const char *text, int *length)
{
	wchar_t character;

	if (isascii(*text)) {
		*length = 1;
		return 1;
	}
	*length = mbtowc(&character, text, MB_CUR_MAX);
	if (*length <= 0)
		return -1;
	return wcwidth(character);
}

/* Returns the width of @text on a terminal, and prints it unless @to is NULL. */
static size_t measure_or_print(const char *text, FILE *to)
{
	size_t total = 0;

	while (*text) {
		int length;
		int width = character_width(text, &length);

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

static size_t text_width(const char *text)
{
	return measure_or_print(text, NULL);
}

static void widen_columns(const struct selection *selection, const struct line *line,
			  size_t *widths)
{
	for (size_t i = 0; i < selection->nr_columns; i++)
		widths[i] = kmapx_max(widths[i], text_width(line->cells[i]));
}

/* Numbers are aligned to the right, and all else to the left. */
static void print_aligned_line(const struct selection *selection, const struct line *line,
			       const size_t *widths)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		const struct kmapx_column *column = column_at(selection, i);
		const char *text = line->cells[i];
		bool is_guess = strcmp(column->name, "basis") == 0 && strcmp(text, "gap") == 0;
		int padding = (int)(widths[i] - text_width(text));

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
static void print_aligned(const struct selection *selection)
{
	size_t widths[COLUMNS_MAX] = { 0 };
	struct line headings, line;

	if (!selection->rows.count)
		return;
	line_init_headings(&headings, selection);
	widen_columns(selection, &headings, widths);
	for (size_t i = 0; i < selection->rows.count; i++) {
		line_init(&line, selection, i);
		widen_columns(selection, &line, widths);
		line_deinit(&line);
	}

	if (!no_headings)
		print_aligned_line(selection, &headings, widths);
	line_deinit(&headings);
	for (size_t i = 0; i < selection->rows.count; i++) {
		line_init(&line, selection, i);
		print_aligned_line(selection, &line, widths);
		line_deinit(&line);
	}
}

static void print_json_members(const struct selection *selection, const struct line *line)
{
	for (size_t i = 0; i < selection->nr_columns; i++) {
		const struct kmapx_column *column = column_at(selection, i);

		if (i > 0)
			putchar(',');
		printf("\n         \"%s\": ", column->name);
		if (line->cells[i] && is_number(column))
			fputs(line->cells[i], stdout);
		else
			json_print_name(line->cells[i], 0);
	}
}

static void print_json(const struct selection *selection)
{
	struct line line;

	if (!selection->rows.count) {
		printf("{\"%s\": []}\n", selection->schema->name);
		return;
	}
	printf("{\n   \"%s\": [\n      {", selection->schema->name);
	for (size_t i = 0; i < selection->rows.count; i++) {
		if (i > 0)
			fputs("\n      },{", stdout);
		line_init(&line, selection, i);
		print_json_members(selection, &line);
		line_deinit(&line);
	}
	fputs("\n      }\n   ]\n}\n", stdout);
}

/* --raw with --output prints fields split by one space, with no headings. */
static void print_raw_columns(const struct selection *selection)
{
	struct line line;

	for (size_t row = 0; row < selection->rows.count; row++) {
		line_init(&line, selection, row);
		for (size_t i = 0; i < selection->nr_columns; i++) {
			if (i > 0)
				putchar(' ');
			printf("%s", line.cells[i]);
		}
		putchar('\n');
		line_deinit(&line);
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

	putchar('\t');
	if (is_module)
		putchar('[');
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

static void print_selection(const struct selection *selection)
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

	if (!patterns)
		return true;
	for (char **pattern = patterns; *pattern; pattern++) {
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
	const struct filter by_name = name_filter(selection, patterns);
	struct kmapx_row row;

	for (size_t i = 0; i < selection->rows.count; i++) {
		read_row(selection, i, &row);
		if (filter_passes(&by_name, &row))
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
		cli_die_usage("%s have no kind", schema->name);
	if (basis_list && find_column(schema, "basis") < 0)
		cli_die_usage("%s have no basis", schema->name);
	/* A bad --color is refused before anything is printed. */
	style_has_color();
}

static int list(enum kmapx_table table, int argc, char **argv)
{
	struct selection selection = { .table = table, .schema = &kmapx_schemas[table] };
	struct kmapx_snapshot *snap;
	bool is_all_found;

	check_usage(&selection);
	choose_columns(&selection);
	snap = source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(table) });
	selection.snap = snap;
	choose_rows(&selection, argc ? argv : NULL);
	print_selection(&selection);
	/* Warnings come after the rows, also if both go to one file. */
	fflush(stdout);
	is_all_found = check_all_found(&selection, argc, argv);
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
