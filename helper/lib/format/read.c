// SPDX-License-Identifier: LGPL-2.1-or-later
/* A file of tables: titles, column names, and as many rows as each title says. */
#include <inttypes.h>
#include <string.h>

#include "format/table.h"
#include "format/rows.h"

static int read_columns(struct kmapx_lines *lines, const struct kmapx_schema *schema,
			struct kmapx_error *error)
{
	char *names[KMAPX_COLUMNS_MAX];
	int got = kmapx_lines_next(lines, error);
	size_t count;

	if (got < 0)
		return got;
	if (!got || lines->text[0] != '#')
		return kmapx_lines_fail(lines, error, "the %s table has no column names",
					schema->name);
	count = kmapx_split(lines->text + 1, names, schema->nr_columns);
	for (size_t i = 0; i < schema->nr_columns; i++)
		if (i >= count || strcmp(names[i], schema->columns[i].name) != 0)
			return kmapx_lines_fail(lines, error, "column %zu of %s should be '%s'",
						i + 1, schema->name, schema->columns[i].name);
	return 0;
}

/* The module keeps an owner's rows together, so after the first the rest can be passed over. */
static int skip_known_rows(struct kmapx_row_parser *parser, struct kmapx_lines *lines,
			   uint64_t *row, uint64_t rows, struct kmapx_error *error)
{
	const struct kmapx_symtab *known = parser->known;
	size_t first_size = (size_t)(lines->text_end - lines->text) + 1;

	parser->known = NULL;
	if (known->row_bytes < first_size || known->entries.count > rows - *row)
		return kmapx_lines_fail(lines, error, "an owner's rows have changed");
	*row += known->entries.count - 1;
	return kmapx_lines_skip(lines, known->row_bytes - first_size, error);
}

static int read_rows(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		     enum kmapx_table table, uint64_t rows, struct kmapx_error *error)
{
	struct kmapx_row_parser parser = { .draft = draft };
	int err = read_columns(lines, &kmapx_schemas[table], error);

	for (uint64_t row = 0; !err && row < rows; row++) {
		int got = kmapx_lines_next(lines, error);

		if (got < 0)
			return got;
		if (!got || lines->text[0] == '#')
			return kmapx_lines_fail(lines, error,
						"the %s table is cut short: %" PRIu64 " of %" PRIu64
						" rows",
						kmapx_schemas[table].name, row, rows);
		err = kmapx_row_parse(&parser, table, lines, error);
		if (!err && parser.known)
			err = skip_known_rows(&parser, lines, &row, rows, error);
	}
	return err;
}

static int skip_table(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		if (kmapx_title_starts(lines->text)) {
			kmapx_lines_unread(lines);
			return 0;
		}
	}
	return got;
}

static int read_table(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_symtabs *known, struct kmapx_error *error)
{
	enum kmapx_table table = KMAPX_MODULES;
	struct kmapx_title title;
	int err = kmapx_title_parse(lines->text, &title, error);

	if (!err && kmapx_history_is_named(title.table))
		return kmapx_history_read(draft, &title, lines, error);
	while (title.table && table < KMAPX_NR_TABLES &&
	       strcmp(title.table, kmapx_schemas[table].name) != 0)
		table++;
	if (table == KMAPX_NR_TABLES)
		return skip_table(lines, error);
	if (!err && title.version != KMAPX_FORMAT_VERSION)
		err = kmapx_fail(error, EINVAL,
				 "the %s table has format version %" PRIu64
				 ", and this kmapx reads version %d",
				 title.table, title.version, KMAPX_FORMAT_VERSION);
	if (!err)
		err = kmapx_title_adopt(draft, &title.kernel, !draft->tables, error);
	if (!err && (draft->tables & KMAPX_TABLE_BIT(table)))
		err = kmapx_fail(error, EINVAL, "a second %s table", title.table);
	if (err) {
		kmapx_lines_blame(lines, error);
		return err;
	}
	if (!draft->tables && !title.bounds_only)
		kmapx_draft_set_from_module(draft);
	/* Without the module, an empty table may only mean that a list had no word on modules. */
	if (table == KMAPX_MODULES && draft->caps.has_exact_regions)
		draft->caps.lists_modules = true;
	draft->tables |= KMAPX_TABLE_BIT(table);
	draft->is_counted = true;
	if (known && table == KMAPX_SYMBOLS)
		kmapx_draft_reuse(draft, known);
	return read_rows(draft, lines, table, title.rows, error);
}

/* Every row has a hex field; a prompt has none. */
static bool looks_like_row(const char *line)
{
	return kmapx_has_hex_prefix(line) || strcasestr(line, " 0x") || strcasestr(line, "\t0x");
}

int kmapx_tables_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_symtabs *known, struct kmapx_error *error)
{
	size_t strays = 0;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		if (kmapx_title_starts(lines->text)) {
			strays = 0;
			got = read_table(draft, lines, known, error);
			if (got)
				return got;
		} else if (looks_like_row(lines->text) && draft->tables) {
			return kmapx_lines_fail(lines, error,
						"more rows than the table's title says");
		} else if (looks_like_row(lines->text) || ++strays > KMAPX_STRAY_LINES_MAX) {
			return kmapx_lines_fail(lines, error,
						"expected a title that starts '# kmapx'");
		}
	}
	if (!got && !draft->tables)
		return kmapx_fail(error, EINVAL, "%s:%zu: no kmapx table found, and no symbols",
				  lines->path, lines->number ? lines->number : 1);
	return got;
}
