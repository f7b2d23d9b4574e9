// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses and prints events, each with the rows of its module. */
#include <inttypes.h>
#include <string.h>

#include "format/table.h"
#include "format/rows.h"

bool kmapx_history_is_named(const char *table)
{
	return strcmp(table, "history") == 0 || strcmp(table, kmapx_events_schema.name) == 0;
}

static int next_line(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got = kmapx_lines_next(lines, error);

	if (got == 0 || (got > 0 && lines->text[0] == '#'))
		return kmapx_lines_fail(lines, error, "an event is cut short");
	return got < 0 ? got : 0;
}

static int read_rows(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		     enum kmapx_table table, uint64_t rows, struct kmapx_error *error)
{
	struct kmapx_row_parser parser = { .draft = draft };
	int err = 0;

	for (; !err && rows; rows--) {
		err = next_line(lines, error);
		if (!err)
			err = kmapx_row_parse(&parser, table, lines, error);
	}
	return err;
}

/* A module's row, the number of its regions, their rows, and then symbols. */
static int read_body(struct kmapx_snapshot *draft, struct kmapx_lines *lines, uint64_t count,
		     struct kmapx_error *error)
{
	uint64_t regions;
	int err = read_rows(draft, lines, KMAPX_MODULES, 1, error);

	if (!err)
		err = next_line(lines, error);
	if (err)
		return err;
	if (!kmapx_parse_decimal(lines->text, &regions) || count < 2 || regions > count - 2)
		return kmapx_lines_fail(lines, error, "expected the number of regions");
	err = read_rows(draft, lines, KMAPX_REGIONS, regions, error);
	if (!err)
		err = read_rows(draft, lines, KMAPX_SYMBOLS, count - 2 - regions, error);
	if (!err && draft->owners.count != 2)
		return kmapx_lines_fail(lines, error, "an event has rows of several modules");
	return err ? err : kmapx_draft_finish(draft, error);
}

static int read_event(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_error *error)
{
	struct kmapx_event event = { .type = KMAPX_EVENT_LOAD };
	char *fields[4];
	uint64_t count;
	int err = 0;

	if (kmapx_split(lines->text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_decimal(fields[1], &event.time.local_ns) ||
	    !kmapx_parse_decimal(fields[2], &event.time.mono_ns) ||
	    !kmapx_parse_decimal(fields[3], &count))
		return kmapx_lines_fail(lines, error,
					"expected an event's type, two times and a count");
	while (kmapx_event_types[event.type] &&
	       strcmp(fields[0], kmapx_event_types[event.type]) != 0)
		event.type++;
	if (!kmapx_event_types[event.type])
		return kmapx_lines_fail(lines, error, "unknown event '%.80s'", fields[0]);

	if (event.type == KMAPX_EVENT_LOST) {
		event.nr_lost = count;
	} else {
		event.snap = kmapx_event_draft(draft);
		if (!event.snap)
			return kmapx_fail_memory(error);
		err = read_body(event.snap, lines, count, error);
	}
	if (!err && kmapx_history_add(draft->history, event))
		err = kmapx_fail_memory(error);
	kmapx_snapshot_unref(event.snap);
	return err;
}

int kmapx_history_read_events(struct kmapx_snapshot *draft, struct kmapx_lines *lines, size_t most,
			      struct kmapx_error *error)
{
	for (; most; most--) {
		int got = kmapx_lines_next(lines, error);

		if (got <= 0)
			return got;
		if (kmapx_title_starts(lines->text)) {
			kmapx_lines_unread(lines);
			break;
		}
		got = read_event(draft, lines, error);
		if (got)
			return got;
	}
	return 0;
}

/* The log has no generation, and its times are its own. */
static int adopt_title(struct kmapx_snapshot *draft, const struct kmapx_title *title,
		       struct kmapx_error *error)
{
	struct kmapx_kernel kernel = title->kernel;
	bool saved = strcmp(title->table, "history") == 0;

	if (title->version != (saved ? KMAPX_FORMAT_VERSION : KMAPX_EVENTS_VERSION))
		return kmapx_fail(error, EINVAL,
				  "the %s table has format version %" PRIu64
				  ", which this kmapx can't read",
				  title->table, title->version);
	if (draft->history)
		return kmapx_fail(error, EINVAL, "a second history");
	kernel.generation = draft->kernel.generation;
	kernel.since = (struct kmapx_time){ 0 };
	return kmapx_title_adopt(draft, &kernel, !draft->tables, error);
}

/* @text is "FROM:AHEAD" for each step, with commas between. */
static int read_wall(struct kmapx_history *history, const char *text, struct kmapx_lines *lines,
		     struct kmapx_error *error)
{
	for (char *end; text; text = *end ? end + 1 : NULL) {
		struct kmapx_wall_step step = { .from_ns = strtoull(text, &end, 10) };
		bool is_pair = *end == ':';

		if (is_pair)
			step.ahead_ns = strtoull(end + 1, &end, 10);
		if (!is_pair || (*end && *end != ','))
			return kmapx_lines_fail(
				lines, error, "the title has a bad value for wall: '%.80s'", text);
		if (kmapx_array_push(&history->wall, step))
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_history_read(struct kmapx_snapshot *draft, const struct kmapx_title *title,
		       struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t rows = title->version == KMAPX_EVENTS_VERSION ? SIZE_MAX : (size_t)title->rows;
	int err = adopt_title(draft, title, error);

	if (err) {
		kmapx_lines_blame(lines, error);
		return err;
	}
	draft->history = kmapx_history_create();
	if (!draft->history)
		return kmapx_fail_memory(error);
	draft->history->since = title->kernel.since;
	draft->history->until = title->until;
	err = read_wall(draft->history, title->wall, lines, error);
	if (err)
		return err;

	err = kmapx_lines_next(lines, error);
	if (err == 0 || (err > 0 && lines->text[0] != '#'))
		return kmapx_lines_fail(lines, error, "the history has no column names");
	if (err > 0)
		err = kmapx_history_read_events(draft, lines, rows, error);
	if (!err && rows != SIZE_MAX && draft->history->events.count < rows)
		return kmapx_lines_fail(lines, error, "the history is cut short: %zu of %zu events",
					draft->history->events.count, rows);
	return err;
}

static void write_title(FILE *to, const struct kmapx_snapshot *snap)
{
	const struct kmapx_history *history = snap->history;
	struct kmapx_title title = kmapx_title_of(snap, "history", history->events.count);
	char wall[KMAPX_WALL_STEPS_MAX * sizeof("18446744073709551615:18446744073709551615")];
	size_t length = 0;

	for (size_t i = 0; i < history->wall.count && i < KMAPX_WALL_STEPS_MAX; i++)
		length += (size_t)snprintf(
			wall + length, sizeof(wall) - length, "%s%" PRIu64 ":%" PRIu64,
			i ? "," : "", history->wall.at[i].from_ns, history->wall.at[i].ahead_ns);
	title.kernel.since = history->since;
	title.until = history->until;
	title.wall = length ? wall : NULL;
	kmapx_title_print(to, &title);
}

void kmapx_history_write(FILE *to, const struct kmapx_snapshot *snap)
{
	const struct kmapx_event *event;

	write_title(to, snap);
	kmapx_columns_write(to, &kmapx_events_schema);
	kmapx_array_for_each(event, &snap->history->events) {
		const struct kmapx_snapshot *body = event->snap;

		fprintf(to, "%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
			kmapx_event_types[event->type], event->time.local_ns, event->time.mono_ns,
			body ? 2 + body->regions.count + body->nr_symbols : event->nr_lost);
		if (!body)
			continue;
		kmapx_rows_write(to, body, KMAPX_MODULES);
		fprintf(to, "%zu\n", body->regions.count);
		kmapx_rows_write(to, body, KMAPX_REGIONS);
		kmapx_rows_write(to, body, KMAPX_SYMBOLS);
	}
}
