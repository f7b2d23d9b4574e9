// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <string.h>

#include "table/events.h"
#include "table/rows.h"
#include "table/table.h"

#define EVENTS_VERSION 0

bool kmapx_history_is_named(const char *table)
{
	return strcmp(table, "history") == 0 || strcmp(table, "events") == 0;
}

static int next_line(struct kmapx_lines *lines, struct kmapx_error *error)
{
	int got = kmapx_lines_next(lines, error);

	if (got == 0 || (got > 0 && lines->text[0] == '#'))
		return kmapx_lines_fail(lines, error, "an event is cut short");
	return got < 0 ? got : 0;
}

static int read_rows(struct kmapx_map *map, struct kmapx_lines *lines, enum kmapx_table table,
		     uint64_t rows, struct kmapx_error *error)
{
	struct kmapx_row_parser parser = { .map = map };
	int err = 0;

	for (; !err && rows; rows--) {
		err = next_line(lines, error);
		if (!err)
			err = kmapx_row_parse(&parser, table, lines, error);
	}
	return err;
}

/* A module's row, the number of its regions, their rows, and then symbols. */
static int read_body(struct kmapx_map *map, struct kmapx_lines *lines, uint64_t count,
		     struct kmapx_error *error)
{
	uint64_t regions;
	int err = read_rows(map, lines, KMAPX_MODULES, 1, error);

	if (!err)
		err = next_line(lines, error);
	if (err)
		return err;
	if (!kmapx_parse_decimal(lines->text, &regions) || count < 2 || regions > count - 2)
		return kmapx_lines_fail(lines, error, "expected the number of regions");
	err = read_rows(map, lines, KMAPX_REGIONS, regions, error);
	if (!err)
		err = read_rows(map, lines, KMAPX_SYMBOLS, count - 2 - regions, error);
	if (!err && map->owners.count != 2)
		return kmapx_lines_fail(lines, error, "an event has rows of several modules");
	return err ? err : kmapx_map_settle(map, error);
}

static int read_event(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error)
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
	while (event.type < KMAPX_NR_EVENT_TYPES &&
	       strcmp(fields[0], kmapx_event_names[event.type]) != 0)
		event.type++;
	if (event.type == KMAPX_NR_EVENT_TYPES)
		return kmapx_lines_fail(lines, error, "unknown event '%.80s'", fields[0]);

	if (event.type == KMAPX_EVENT_LOST) {
		event.nr_lost = count;
	} else {
		event.map = kmapx_map_create();
		if (!event.map)
			return kmapx_fail_memory(error);
		event.map->kernel.bits = map->kernel.bits;
		event.map->origin = "an event";
		event.map->tables = KMAPX_ALL_TABLES;
		err = read_body(event.map, lines, count, error);
	}
	if (!err && kmapx_array_push(&map->history->events, event))
		err = kmapx_fail_memory(error);
	if (err)
		kmapx_map_destroy(event.map);
	return err;
}

int kmapx_history_read_events(struct kmapx_map *map, struct kmapx_lines *lines, size_t most,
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
		got = read_event(map, lines, error);
		if (got)
			return got;
	}
	return 0;
}

/* The log has no generation, and its times are its own. */
static int adopt_title(struct kmapx_map *map, const struct kmapx_title *title,
		       struct kmapx_error *error)
{
	struct kmapx_kernel kernel = title->kernel;
	bool saved = strcmp(title->table, "history") == 0;

	if (title->version != (saved ? KMAPX_FORMAT_VERSION : EVENTS_VERSION))
		return kmapx_fail(error, EINVAL,
				  "the %s table has format version %" PRIu64
				  ", which this kmapx can't read",
				  title->table, title->version);
	if (map->history)
		return kmapx_fail(error, EINVAL, "a second history");
	kernel.generation = map->kernel.generation;
	kernel.since = kernel.until = (struct kmapx_time){ 0 };
	return kmapx_title_adopt(map, &kernel, !map->tables, error);
}

int kmapx_history_read(struct kmapx_map *map, const struct kmapx_title *title,
		       struct kmapx_lines *lines, struct kmapx_error *error)
{
	size_t rows = title->version == EVENTS_VERSION ? SIZE_MAX : (size_t)title->rows;
	int err = adopt_title(map, title, error);

	if (err) {
		kmapx_lines_blame(lines, error);
		return err;
	}
	map->history = calloc(1, sizeof(*map->history));
	if (!map->history)
		return kmapx_fail_memory(error);
	map->history->since = title->kernel.since;
	map->history->until = title->kernel.until;

	err = kmapx_lines_next(lines, error);
	if (err == 0 || (err > 0 && lines->text[0] != '#'))
		return kmapx_lines_fail(lines, error, "the history has no column names");
	if (err > 0)
		err = kmapx_history_read_events(map, lines, rows, error);
	if (!err && rows != SIZE_MAX && map->history->events.count < rows)
		return kmapx_lines_fail(lines, error, "the history is cut short: %zu of %zu events",
					map->history->events.count, rows);
	return err;
}

void kmapx_history_write(FILE *to, const struct kmapx_map *map)
{
	struct kmapx_kernel kernel = map->kernel;
	const struct kmapx_event *event;

	kernel.since = map->history->since;
	kernel.until = map->history->until;
	kmapx_title_print(to, &kernel, "history", KMAPX_FORMAT_VERSION, map->history->events.count);
	fputs("# type time_ns mono_ns count\n", to);
	kmapx_array_for_each(event, &map->history->events) {
		const struct kmapx_map *body = event->map;

		fprintf(to, "%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n",
			kmapx_event_names[event->type], event->time.local_ns, event->time.mono_ns,
			body ? 2 + body->regions.count + body->symbols.count : event->nr_lost);
		if (!body)
			continue;
		kmapx_rows_write(to, body, KMAPX_MODULES);
		fprintf(to, "%zu\n", body->regions.count);
		kmapx_rows_write(to, body, KMAPX_REGIONS);
		kmapx_rows_write(to, body, KMAPX_SYMBOLS);
	}
}
