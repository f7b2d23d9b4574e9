// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that print a table: which rows and columns, and in which form. */
#include <inttypes.h>

#include "commands.h"
#include "grid.h"
#include "query.h"
#include "style.h"
#include "table/table.h"

static bool json, raw, no_headings, kallsyms;
static const char *columns, *owners, *kinds, *bases;

static int find_column(const struct kmapx_schema *schema, const char *name, size_t length)
{
	for (size_t i = 0; i < schema->nr_columns; i++)
		if (strncasecmp(schema->columns[i].name, name, length) == 0 &&
		    !schema->columns[i].name[length])
			return (int)i;
	return -1;
}

static void choose_columns(struct selection *selection)
{
	const struct kmapx_schema *schema = &kmapx_schemas[selection->table];

	for (size_t i = 0; !columns && i < schema->nr_columns; i++)
		selection->columns[selection->nr_columns++] = i;
	for (const char *at = columns; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		int index = find_column(schema, at, strcspn(at, ","));

		if (index < 0)
			cli_die_usage("%s has no column '%.*s'", schema->name,
				      (int)strcspn(at, ","), at);
		if (selection->nr_columns == ARRAY_SIZE(selection->columns))
			cli_die_usage("too many columns");
		selection->columns[selection->nr_columns++] = (size_t)index;
	}
}

static bool in_list(const char *list, const char *text)
{
	for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
		char pattern[256];
		const char *rest;

		snprintf(pattern, sizeof(pattern), "%.*s", (int)strcspn(at, ","), at);
		rest = kmapx_skip_module_name(pattern, text);
		if ((rest && !*rest) || query_fits(pattern, text))
			return true;
	}
	return !list;
}

static const char *cell_text(const struct selection *selection, const struct kmapx_row *row,
			     const char *column)
{
	int index = find_column(&kmapx_schemas[selection->table], column, strlen(column));

	return index < 0 ? row->owner->name : row->cells[index].text;
}

static bool is_wanted(const struct selection *selection, const struct kmapx_row *row, int argc,
		      char **argv)
{
	if (!in_list(owners, row->owner->name) ||
	    (kinds && !in_list(kinds, cell_text(selection, row, "kind"))) ||
	    (bases && !in_list(bases, cell_text(selection, row, "basis"))))
		return false;
	for (int i = 0; i < argc; i++)
		if (query_fits(argv[i], cell_text(selection, row, "name")))
			return true;
	return !argc;
}

static void choose_rows(struct selection *selection, int argc, char **argv)
{
	struct kmapx_row row;

	for (size_t i = 0; i < kmapx_table_size(selection->map, selection->table); i++) {
		kmapx_table_row(selection->map, selection->table, i, &row);
		if (is_wanted(selection, &row, argc, argv) && kmapx_array_push(&selection->rows, i))
			cli_die("out of memory");
	}
}

static void print_raw(const struct selection *selection)
{
	struct kmapx_row row;

	if (!no_headings)
		kmapx_heading_write(stdout, selection->map, selection->table,
				    selection->rows.count);
	for (size_t i = 0; i < selection->rows.count; i++) {
		kmapx_table_row(selection->map, selection->table, selection->rows.at[i], &row);
		kmapx_row_write(stdout, selection->map, selection->table, &row);
	}
}

static void print_kallsyms(const struct selection *selection)
{
	const struct kmapx_map *map = selection->map;

	for (size_t i = 0; i < selection->rows.count; i++) {
		const struct kmapx_symbol *symbol = &map->symbols.at[selection->rows.at[i]];
		const struct kmapx_owner *owner = kmapx_symbol_owner(map, symbol);
		const char type[] = { symbol->type, '\0' };

		printf("%0*" PRIx64 " ", (int)map->kernel.bits / 4, symbol->address);
		kmapx_name_print(stdout, type, KMAPX_ESCAPE_UNPRINTABLE);
		putchar(' ');
		kmapx_name_print(stdout, symbol->name, KMAPX_ESCAPE_UNPRINTABLE);
		if (owner->class != KMAPX_OWNER_VMLINUX) {
			fputs(owner->class == KMAPX_OWNER_MODULE ? "\t[" : "\t", stdout);
			kmapx_name_print(stdout, owner->name, KMAPX_ESCAPE_UNPRINTABLE);
			fputs(owner->class == KMAPX_OWNER_MODULE ? "]" : "", stdout);
		}
		putchar('\n');
	}
}

static void check_usage(enum kmapx_table table)
{
	const struct kmapx_schema *schema = &kmapx_schemas[table];

	if (json + raw + kallsyms > 1)
		cli_die_usage("--json, --raw and --kallsyms exclude each other");
	if (kallsyms && (table != KMAPX_SYMBOLS || columns))
		cli_die_usage("--kallsyms is for symbols, and has its own columns");
	if (kinds && find_column(schema, "kind", strlen("kind")) < 0)
		cli_die_usage("%s have no kind", schema->name);
	if (bases && find_column(schema, "basis", strlen("basis")) < 0)
		cli_die_usage("%s have no basis", schema->name);
	style_has_color();
}

static int list(enum kmapx_table table, int argc, char **argv)
{
	struct selection selection = { .table = table };
	struct kmapx_map *map;
	bool none;

	check_usage(table);
	choose_columns(&selection);
	selection.map = map = cli_load(KMAPX_TABLE_BIT(table));
	choose_rows(&selection, argc, argv);
	if (kallsyms)
		print_kallsyms(&selection);
	else if (raw && !columns)
		print_raw(&selection);
	else
		grid_print(&selection,
			   json ? GRID_JSON :
			   raw	? GRID_RAW :
				  GRID_ALIGNED,
			   !no_headings);
	none = !selection.rows.count && (argc || owners || kinds || bases);
	free(selection.rows.at);
	kmapx_map_destroy(map);
	return none ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print JSON", &json, NULL },
	{ "raw", 'r', NULL, "print the format of kmapx(5), which --from reads", &raw, NULL },
	{ "kallsyms", 0, NULL, "print symbols as /proc/kallsyms does", &kallsyms, NULL },
	{ "output", 'o', "LIST", "print these columns", NULL, &columns },
	{ "noheadings", 'n', NULL, "print only the rows", &no_headings, NULL },
	{ "module", 'm', "LIST", "keep the rows of these owners; globs work", NULL, &owners },
	{ "kind", 'k', "LIST", "keep the regions or symbols of these kinds", NULL, &kinds },
	{ "basis", 'b', "LIST", "keep the sections or symbols with these bases", NULL, &bases },
	{ 0 },
};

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
