// SPDX-License-Identifier: LGPL-2.1-or-later
/* Parses and prints events, each with the rows of its module. */
#include <inttypes.h>
#include <string.h>

#include "format/events.h"
#include "format/rows.h"
#include "format/table.h"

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
		event.snap = kmapx_draft_create();
		if (!event.snap)
			return kmapx_fail_memory(error);
		event.snap->kernel.bits = draft->kernel.bits;
		event.snap->origin = "an event";
		event.snap->tables = KMAPX_ALL_TABLES;
		err = read_body(event.snap, lines, count, error);
	}
	if (!err && kmapx_array_push(&draft->history->events, event))
		err = kmapx_fail_memory(error);
	if (err)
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
	kernel.since = kernel.until = (struct kmapx_time){ 0 };
	return kmapx_title_adopt(draft, &kernel, !draft->tables, error);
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
	draft->history = calloc(1, sizeof(*draft->history));
	if (!draft->history)
		return kmapx_fail_memory(error);
	draft->history->since = title->kernel.since;
	draft->history->until = title->kernel.until;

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

void kmapx_history_write(FILE *to, const struct kmapx_snapshot *snap)
{
	struct kmapx_kernel kernel = snap->kernel;
	const struct kmapx_event *event;

	kernel.since = snap->history->since;
	kernel.until = snap->history->until;
	kmapx_title_print(to, &kernel, "history", KMAPX_FORMAT_VERSION,
			  snap->history->events.count);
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
