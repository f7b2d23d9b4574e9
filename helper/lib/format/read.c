// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a file of tables, and the events of a history, line by line. rows.c parses each row. */
#include <inttypes.h>

#include "format/table.h"
#include "model/builder.h"

/* Reads a module's row, the number of its regions, their rows, and symbols up to @nr_lines. */
static int read_event_body(struct kmapx_snapshot *body, struct kmapx_lines *lines,
			   uint64_t nr_lines, struct kmapx_error *error)
{
	uint64_t nr_regions, nr_symbols;
	int err, got;

	err = kmapx_rows_read(body, lines, KMAPX_MODULES, 1, KMAPX_ROWS_OF_EVENT, error);
	if (err)
		return err;
	got = kmapx_lines_next(lines, error);
	if (got < 0)
		return got;
	if (!got || lines->text[0] == '#')
		return kmapx_lines_fail(lines, error, "an event is cut short");
	if (!kmapx_parse_decimal(lines->text, &nr_regions) || nr_lines < KMAPX_EVENT_FIXED_LINES ||
	    nr_regions > nr_lines - KMAPX_EVENT_FIXED_LINES)
		return kmapx_lines_fail(lines, error, "expected the number of regions");
	nr_symbols = nr_lines - KMAPX_EVENT_FIXED_LINES - nr_regions;

	err = kmapx_rows_read(body, lines, KMAPX_REGIONS, nr_regions, KMAPX_ROWS_OF_EVENT, error);
	if (err)
		return err;
	err = kmapx_rows_read(body, lines, KMAPX_SYMBOLS, nr_symbols, KMAPX_ROWS_OF_EVENT, error);
	if (err)
		return err;
	/* The other owner is the core, which every draft has. */
	if (body->owners.count != 2)
		return kmapx_lines_fail(lines, error, "an event has rows of several modules");
	return kmapx_draft_finish(body, error);
}

/* Parses "TYPE LOCAL_NS MONO_NS COUNT". @count is of the lines that follow, or of lost events. */
static int parse_event_line(struct kmapx_lines *lines, struct kmapx_event *event, uint64_t *count,
			    struct kmapx_error *error)
{
	char *fields[4];

	if (kmapx_split(lines->text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_decimal(fields[1], &event->time.local_ns) ||
	    !kmapx_parse_decimal(fields[2], &event->time.mono_ns) ||
	    !kmapx_parse_decimal(fields[3], count))
		return kmapx_lines_fail(lines, error,
					"expected an event's type, two times and a count");
	for (event->type = 0; kmapx_event_types[event->type]; event->type++)
		if (strcmp(fields[0], kmapx_event_types[event->type]) == 0)
			return 0;
	return kmapx_lines_fail(lines, error, "unknown event '%.80s'", fields[0]);
}

/* Reads the event that starts at the current line. */
static int read_event(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_error *error)
{
	struct kmapx_event event = { 0 };
	uint64_t count;
	int err;

	err = parse_event_line(lines, &event, &count, error);
	if (err)
		return err;
	if (event.type == KMAPX_EVENT_LOST) {
		event.nr_lost = count;
	} else {
		event.snap = kmapx_event_draft(draft);
		if (!event.snap)
			return kmapx_fail_memory(error);
		err = read_event_body(event.snap, lines, count, error);
		if (err)
			goto unref;
	}
	if (kmapx_history_add(draft->history, event))
		err = kmapx_fail_memory(error);
unref:
	kmapx_snapshot_unref(event.snap);
	return err;
}

/* Moves to the next line, unless that is a title. Returns 1 if so, 0 if not, or an error. */
static int next_line_of_table(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got = kmapx_lines_next(lines, error);

	if (got > 0 && kmapx_title_starts(lines->text)) {
		kmapx_lines_unread(lines);
		return 0;
	}
	return got;
}

int kmapx_history_read_events(struct kmapx_snapshot *draft, struct kmapx_lines *lines, size_t most,
			      struct kmapx_error *error)
{
	for (size_t i = 0; i < most; i++) {
		int got = next_line_of_table(lines, error);
		int err;

		if (got <= 0)
			return got;
		err = read_event(draft, lines, error);
		if (err)
			return err;
	}
	return 0;
}

static int adopt_history_title(struct kmapx_snapshot *draft, const struct kmapx_title *title,
			       struct kmapx_error *error)
{
	bool is_saved = strcmp(title->table, KMAPX_HISTORY_TABLE) == 0;
	struct kmapx_kernel kernel = title->kernel;

	if (title->version != (is_saved ? KMAPX_FORMAT_VERSION : KMAPX_EVENTS_VERSION))
		return kmapx_fail(error, EINVAL,
				  "the %s table has format version %" PRIu64
				  ", which this kmapx can't read",
				  title->table, title->version);
	if (draft->history)
		return kmapx_fail(error, EINVAL, "a second history");
	/* A history has no generation, and its "since" is not that of the tables. */
	kernel.generation = draft->kernel.generation;
	kernel.since = (struct kmapx_time){ 0 };
	return kmapx_title_adopt(draft, &kernel, error);
}

/* @text is the value of the title's "wall": steps as "FROM:AHEAD", with commas between; or NULL. */
static int parse_wall(struct kmapx_history *history, const char *text, struct kmapx_lines *lines,
		      struct kmapx_error *error)
{
	while (text) {
		char *end;
		struct kmapx_wall_step step = { .from_ns = strtoull(text, &end, 10) };
		bool has_colon = *end == ':';

		if (has_colon)
			step.ahead_ns = strtoull(end + 1, &end, 10);
		if (!has_colon || (*end && *end != ','))
			return kmapx_lines_fail(
				lines, error, "the title has a bad value for wall: '%.80s'", text);
		if (kmapx_array_push(&history->wall, step))
			return kmapx_fail_memory(error);
		text = *end ? end + 1 : NULL;
	}
	return 0;
}

int kmapx_history_read(struct kmapx_snapshot *draft, const struct kmapx_title *title,
		       struct kmapx_lines *lines, struct kmapx_error *error)
{
	int err, got;

	err = adopt_history_title(draft, title, error);
	if (err) {
		kmapx_lines_blame(lines, error);
		return err;
	}
	draft->history = kmapx_history_create();
	if (!draft->history)
		return kmapx_fail_memory(error);
	draft->history->since = title->kernel.since;
	draft->history->until = title->until;
	draft->history->trace = title->trace;
	err = parse_wall(draft->history, title->wall, lines, error);
	if (err)
		return err;

	got = kmapx_lines_next(lines, error);
	if (got < 0)
		return got;
	if (!got || lines->text[0] != '#')
		return kmapx_lines_fail(lines, error, "the history has no column names");

	/* The module's own log grows while it is read, so its title can't count the events. */
	if (title->version == KMAPX_EVENTS_VERSION)
		return kmapx_history_read_events(draft, lines, SIZE_MAX, error);
	err = kmapx_history_read_events(draft, lines, (size_t)title->rows, error);
	if (err)
		return err;
	if (draft->history->events.count < title->rows)
		return kmapx_lines_fail(lines, error, "the history is cut short: %zu of %zu events",
					draft->history->events.count, (size_t)title->rows);
	return 0;
}

/* Returns how many of @schema's columns the @count @names start with. */
static size_t match_columns(const struct kmapx_schema *schema, char **names, size_t count)
{
	size_t i = 0;

	while (i < schema->nr_columns && i < count &&
	       strcmp(names[i], schema->columns[i].name) == 0)
		i++;
	return i;
}

/* Learns the rows' @form. A later release may add columns after the last. */
static int read_column_names(struct kmapx_lines *lines, const struct kmapx_schema *schema,
			     enum kmapx_rows_form *form, struct kmapx_error *error)
{
	const struct kmapx_schema *made = &kmapx_made_regions_schema;
	char *names[KMAPX_COLUMNS_MAX];
	int got = kmapx_lines_next(lines, error);
	size_t count, nr_matched;

	if (got < 0)
		return got;
	if (!got || lines->text[0] != '#')
		return kmapx_lines_fail(lines, error, "the %s table has no column names",
					schema->name);
	count = kmapx_split(lines->text + 1, names, ARRAY_SIZE(names));
	nr_matched = match_columns(schema, names, count);
	if (nr_matched < schema->nr_columns)
		return kmapx_lines_fail(lines, error, "column %zu of %s should be '%s'",
					nr_matched + 1, schema->name,
					schema->columns[nr_matched].name);
	if (match_columns(made, names, count) == made->nr_columns)
		*form = KMAPX_ROWS_WITH_MADE;
	return 0;
}

static int skip_table(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got;

	do
		got = next_line_of_table(lines, error);
	while (got > 0);
	return got;
}

/* Returns KMAPX_NR_TABLES for an unknown name. */
static enum kmapx_table find_table(const char *name)
{
	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (strcmp(name, kmapx_schemas[table].name) == 0)
			return (enum kmapx_table)table;
	return KMAPX_NR_TABLES;
}

static bool is_history(const char *name)
{
	return strcmp(name, KMAPX_HISTORY_TABLE) == 0 ||
	       strcmp(name, kmapx_events_schema.name) == 0;
}

static int adopt_table_title(struct kmapx_snapshot *draft, const struct kmapx_title *title,
			     enum kmapx_table table, struct kmapx_error *error)
{
	int err;

	if (title->version != KMAPX_FORMAT_VERSION)
		return kmapx_fail(error, EINVAL,
				  "the %s table has format version %" PRIu64
				  ", and this kmapx reads version %d",
				  title->table, title->version, KMAPX_FORMAT_VERSION);
	err = kmapx_title_adopt(draft, &title->kernel, error);
	if (err)
		return err;
	if (draft->tables & KMAPX_TABLE_BIT(table))
		return kmapx_fail(error, EINVAL, "a second %s table", title->table);

	if (!draft->tables && !title->bounds_only)
		kmapx_draft_set_from_module(draft);
	/* Without the module, an empty table may only mean that a list had no word on modules. */
	if (table == KMAPX_MODULES && draft->caps.has_exact_regions && !title->core_only)
		draft->caps.lists_modules = true;
	draft->tables |= KMAPX_TABLE_BIT(table);
	draft->is_counted = true;
	return 0;
}

/* Reads the table or the history whose title is the current line. */
static int read_table(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_symtabs *known, struct kmapx_error *error)
{
	enum kmapx_rows_form form = KMAPX_ROWS_OF_TABLE;
	struct kmapx_title title;
	enum kmapx_table table;
	int err;

	err = kmapx_title_parse(lines->text, &title, error);
	if (!title.table)
		goto bad_title;
	/* A later release may add tables, whose titles needn't make sense to this one. */
	table = find_table(title.table);
	if (table == KMAPX_NR_TABLES && !is_history(title.table))
		return skip_table(lines, error);
	if (err)
		goto bad_title;
	if (is_history(title.table))
		return kmapx_history_read(draft, &title, lines, error);
	err = adopt_table_title(draft, &title, table, error);
	if (err)
		goto bad_title;

	if (known && table == KMAPX_SYMBOLS)
		kmapx_draft_reuse(draft, known);
	err = read_column_names(lines, &kmapx_schemas[table], &form, error);
	if (err)
		return err;
	return kmapx_rows_read(draft, lines, table, title.rows, form, error);

bad_title:
	kmapx_lines_blame(lines, error);
	return err;
}

/* Judges a line outside any table. It is the last of @nr_strays such lines in a row. */
static int check_stray_line(const struct kmapx_snapshot *draft, struct kmapx_lines *lines,
			    size_t nr_strays, struct kmapx_error *error)
{
	const char *line = lines->text;
	/* Every row has a hex field, and a shell's prompt has none. */
	bool is_row = kmapx_has_hex_prefix(line) || strcasestr(line, " 0x") ||
		      strcasestr(line, "\t0x");

	if (is_row && draft->tables)
		return kmapx_lines_fail(lines, error, "more rows than the table's title says");
	if (is_row || nr_strays > KMAPX_STRAY_LINES_MAX)
		return kmapx_lines_fail(lines, error, "expected a title that starts '# kmapx'");
	return 0;
}

int kmapx_tables_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_symtabs *known, struct kmapx_error *error)
{
	size_t nr_strays = 0;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		int err;

		if (kmapx_title_starts(lines->text)) {
			nr_strays = 0;
			err = read_table(draft, lines, known, error);
		} else {
			nr_strays++;
			err = check_stray_line(draft, lines, nr_strays, error);
		}
		if (err)
			return err;
	}
	if (got < 0)
		return got;
	if (!draft->tables)
		return kmapx_fail(error, EINVAL, "%s:%zu: no kmapx table found, and no symbols",
				  lines->path, kmapx_max(lines->number, (size_t)1));
	return 0;
}
