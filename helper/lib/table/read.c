// SPDX-License-Identifier: GPL-2.0-or-later
/* A file of tables: titles, column names, and as many rows as each title says. */
#include <inttypes.h>
#include <string.h>

#include "table/events.h"
#include "table/rows.h"
#include "table/schema.h"
#include "table/table.h"
#include "table/title.h"

/* How many rows get room on a title's word alone. */
#define ROWS_TRUSTED ((size_t)1 << 20)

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

static bool is_wanted(const struct kmapx_map *map, const char *row)
{
	for (char *const *part = map->only; part && *part; part++)
		if (strstr(row, *part))
			return true;
	return !map->only;
}

static int read_rows(struct kmapx_map *map, struct kmapx_lines *lines, enum kmapx_table table,
		     uint64_t rows, struct kmapx_error *error)
{
	struct kmapx_row_parser parser = { .map = map };
	int err = read_columns(lines, &kmapx_schemas[table], error);

	if (!err && table == KMAPX_SYMBOLS && !map->only &&
	    kmapx_array_reserve(&map->symbols, rows < ROWS_TRUSTED ? (size_t)rows : ROWS_TRUSTED))
		return kmapx_fail_memory(error);
	for (uint64_t row = 0; !err && row < rows; row++) {
		int got = kmapx_lines_next(lines, error);

		if (got < 0)
			return got;
		if (!got || lines->text[0] == '#')
			return kmapx_lines_fail(lines, error,
						"the %s table is cut short: %" PRIu64 " of %" PRIu64
						" rows",
						kmapx_schemas[table].name, row, rows);
		if (table == KMAPX_SYMBOLS && !is_wanted(map, lines->text))
			continue;
		err = kmapx_row_parse(&parser, table, lines, error);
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

static int read_table(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error)
{
	enum kmapx_table table = KMAPX_MODULES;
	struct kmapx_title title;
	int err = kmapx_title_parse(lines->text, &title, error);

	if (!err && kmapx_history_is_named(title.table))
		return kmapx_history_read(map, &title, lines, error);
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
		err = kmapx_title_adopt(map, &title.kernel, !map->tables, error);
	if (!err && (map->tables & KMAPX_TABLE_BIT(table)))
		err = kmapx_fail(error, EINVAL, "a second %s table", title.table);
	if (err) {
		kmapx_lines_blame(lines, error);
		return err;
	}
	map->tables |= KMAPX_TABLE_BIT(table);
	map->is_counted = true;
	return read_rows(map, lines, table, title.rows, error);
}

/* Every row has a hex field; a prompt has none. */
static bool looks_like_row(const char *line)
{
	return kmapx_has_hex_prefix(line) || strcasestr(line, " 0x") || strcasestr(line, "\t0x");
}

int kmapx_tables_read(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t strays = 0;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		if (kmapx_title_starts(lines->text)) {
			strays = 0;
			got = read_table(map, lines, error);
			if (got)
				return got;
		} else if (looks_like_row(lines->text) && map->tables) {
			return kmapx_lines_fail(lines, error,
						"more rows than the table's title says");
		} else if (looks_like_row(lines->text) || ++strays > KMAPX_STRAY_LINES_MAX) {
			return kmapx_lines_fail(lines, error,
						"expected a title that starts '# kmapx'");
		}
	}
	if (!got && !map->tables)
		return kmapx_fail(error, EINVAL, "%s:%zu: no kmapx table found, and no symbols",
				  lines->path, lines->number ? lines->number : 1);
	return got;
}
