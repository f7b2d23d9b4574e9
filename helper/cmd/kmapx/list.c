// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that print a table: which rows and columns, and in which form. */
#include <inttypes.h>

#include "columns.h"
#include "commands.h"
#include "format/table.h"
#include "query.h"
#include "source.h"
#include "style.h"

static bool json, raw, no_headings, kallsyms;
static const char *columns, *owners, *kinds, *bases;

static int find_column(const struct kmapx_schema *schema, const char *name)
{
	for (size_t i = 0; i < schema->nr_columns; i++)
		if (strcasecmp(schema->columns[i].name, name) == 0)
			return (int)i;
	return -1;
}

static void choose_columns(struct selection *selection)
{
	const struct kmapx_schema *schema = &kmapx_schemas[selection->table];
	char **names = cli_split_list(columns);

	for (size_t i = 0; !names && i < schema->nr_columns; i++)
		selection->columns[selection->nr_columns++] = i;
	for (char **name = names; name && *name; name++) {
		int index = find_column(schema, *name);

		if (index < 0)
			cli_die_usage("%s has no column '%s'", schema->name, *name);
		if (selection->nr_columns == ARRAY_SIZE(selection->columns))
			cli_die_usage("too many columns");
		selection->columns[selection->nr_columns++] = (size_t)index;
	}
	free((void *)names);
}

/* Lists of patterns that end with NULL. A NULL list passes everything. */
struct filter {
	char **owners, **kinds, **bases, **names;
};

static bool in_list(char *const *patterns, bool (*fits)(const char *pattern, const char *text),
		    const char *text)
{
	for (char *const *pattern = patterns; pattern && *pattern; pattern++)
		if (fits(*pattern, text))
			return true;
	return !patterns;
}

static bool cell_fits(const struct selection *selection, const struct kmapx_row *row,
		      const char *column, char *const *patterns,
		      bool (*fits)(const char *pattern, const char *text))
{
	int index;

	if (!patterns)
		return true;
	index = find_column(&kmapx_schemas[selection->table], column);
	return in_list(patterns, fits, index < 0 ? row->owner->name : row->cells[index].text);
}

static bool name_fits(const struct selection *selection, const struct kmapx_row *row,
		      char *const *patterns)
{
	bool names_owner = selection->table == KMAPX_MODULES || selection->table == KMAPX_REGIONS;

	return cell_fits(selection, row, "name", patterns,
			 names_owner ? query_fits_owner : query_fits);
}

static bool is_wanted(const struct selection *selection, const struct kmapx_row *row,
		      const struct filter *filter)
{
	return in_list(filter->owners, query_fits_owner, row->owner->name) &&
	       cell_fits(selection, row, "kind", filter->kinds, query_fits) &&
	       cell_fits(selection, row, "basis", filter->bases, query_fits) &&
	       name_fits(selection, row, filter->names);
}

static void choose_rows(struct selection *selection, int argc, char **argv)
{
	const struct filter filter = { cli_split_list(owners), cli_split_list(kinds),
				       cli_split_list(bases), argc ? argv : NULL };
	struct kmapx_row row;

	for (size_t i = 0; i < kmapx_table_size(selection->snap, selection->table); i++) {
		kmapx_table_row(selection->snap, selection->table, i, &row);
		if (is_wanted(selection, &row, &filter) && kmapx_array_push(&selection->rows, i))
			cli_die("out of memory");
	}
	free((void *)filter.owners);
	free((void *)filter.kinds);
	free((void *)filter.bases);
}

static bool has_owner(const struct kmapx_snapshot *snap, const char *pattern)
{
	for (size_t i = 0; i < snap->owners.count; i++)
		if (query_fits_owner(pattern, snap->owners.at[i]->name))
			return true;
	return false;
}

static bool has_row_called(const struct selection *selection, char *pattern)
{
	struct kmapx_row row;

	for (size_t i = 0; i < selection->rows.count; i++) {
		kmapx_table_row(selection->snap, selection->table, selection->rows.at[i], &row);
		if (name_fits(selection, &row, (char *[]){ pattern, NULL }))
			return true;
	}
	return false;
}

/* Names each owner and each name that was asked for in vain. Returns whether there is any. */
static bool report_missing(const struct selection *selection, int argc, char **argv)
{
	const char *origin = selection->snap->origin, *table = kmapx_schemas[selection->table].name;
	bool has_options = owners || kinds || bases, is_missing = false;
	char **patterns = cli_split_list(owners);

	fflush(stdout);
	for (char **pattern = patterns; pattern && *pattern; pattern++) {
		if (has_owner(selection->snap, *pattern))
			continue;
		cli_warn("%s has no module called '%s'", origin, *pattern);
		is_missing = true;
	}
	free((void *)patterns);
	for (int i = 0; i < argc; i++) {
		if (has_row_called(selection, argv[i]))
			continue;
		cli_warn("%s has no %s called '%s'%s", origin, table, argv[i],
			 has_options ? " that fit the options" : "");
		is_missing = true;
	}
	if (is_missing || selection->rows.count || !has_options)
		return is_missing;
	cli_warn("%s has no %s that fit the options", origin, table);
	return true;
}

static void print_raw(const struct selection *selection)
{
	struct kmapx_row row;

	if (!no_headings)
		kmapx_heading_write(stdout, selection->snap, selection->table,
				    selection->rows.count);
	for (size_t i = 0; i < selection->rows.count; i++) {
		kmapx_table_row(selection->snap, selection->table, selection->rows.at[i], &row);
		kmapx_row_write(stdout, selection->snap, selection->table, &row);
	}
}

static void print_kallsyms(const struct selection *selection)
{
	const struct kmapx_snapshot *snap = selection->snap;

	for (size_t i = 0; i < selection->rows.count; i++) {
		const struct kmapx_owner *owner;
		struct kmapx_symbol symbol;

		kmapx_symbol_at(snap, selection->rows.at[i], &symbol);
		owner = symbol.owner;
		printf("%0*" PRIx64 " ", (int)snap->kernel.bits / 4, symbol.address);
		kmapx_name_print(stdout, (char[]){ symbol.type, '\0' }, KMAPX_ESCAPE_UNPRINTABLE);
		putchar(' ');
		kmapx_name_print(stdout, symbol.name, KMAPX_ESCAPE_UNPRINTABLE);
		if (owner->type != KMAPX_OWNER_CORE) {
			fputs(owner->type == KMAPX_OWNER_MODULE ? "\t[" : "\t", stdout);
			kmapx_name_print(stdout, owner->name, KMAPX_ESCAPE_UNPRINTABLE);
			fputs(owner->type == KMAPX_OWNER_MODULE ? "]" : "", stdout);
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
	if (kinds && find_column(schema, "kind") < 0)
		cli_die_usage("%s have no kind", schema->name);
	if (bases && find_column(schema, "basis") < 0)
		cli_die_usage("%s have no basis", schema->name);
	style_has_color();
}

static int list(enum kmapx_table table, int argc, char **argv)
{
	struct selection selection = { .table = table };
	struct kmapx_snapshot *snap;
	bool is_missing;

	check_usage(table);
	choose_columns(&selection);
	selection.snap = snap =
		source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(table) });
	choose_rows(&selection, argc, argv);
	if (kallsyms)
		print_kallsyms(&selection);
	else if (raw && !columns)
		print_raw(&selection);
	else
		columns_print(&selection,
			      json ? COLUMNS_JSON :
			      raw  ? COLUMNS_RAW :
				     COLUMNS_ALIGNED,
			      !no_headings);
	is_missing = report_missing(&selection, argc, argv);
	free(selection.rows.at);
	kmapx_snapshot_unref(snap);
	return is_missing ? EXIT_FAILURE : EXIT_SUCCESS;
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
