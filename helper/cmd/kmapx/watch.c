// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <poll.h>

#include "commands.h"
#include "json.h"
#include "output.h"
#include "source/follower.h"
#include "table/schema.h"

static bool json, with_history;
static const char *count_text;
static uint64_t remaining = UINT64_MAX;

static void print_json(const struct kmapx_event *event, uint64_t instance)
{
	const struct kmapx_region *region;
	const struct kmapx_owner *module;

	printf("{\"event\":\"%s\",\"time_ns\":%" PRIu64 ",\"mono_ns\":%" PRIu64,
	       kmapx_event_names[event->type], event->time.local_ns, event->time.mono_ns);
	if (!event->map) {
		printf(",\"count\":%" PRIu64 "}\n", event->nr_lost);
		return;
	}
	module = kmapx_event_module(event);
	fputs(",\"module\":", stdout);
	json_print_name(module->name, kmapx_owner_escape(module));
	if (instance)
		printf(",\"instance\":%" PRIu64, instance);
	printf(",\"load_id\":%" PRIu64 ",\"build_id\":", module->load_id);
	json_print_name(
		module->build_id.size ? kmapx_build_id_format(&module->build_id).text : NULL, 0);
	fputs(",\"regions\":[", stdout);
	kmapx_array_for_each(region, &event->map->regions) {
		printf("%s{\"kind\":", region == event->map->regions.at ? "" : ",");
		json_print_name(kmapx_map_word_text(event->map, region->kind), 0);
		printf(",\"start\":\"%s\",\"size\":%" PRIu64 "}",
		       kmapx_number_format(event->map, KMAPX_CELL_ADDRESS, region->start).text,
		       region->size);
	}
	puts("]}");
}

static void print_text(const struct kmapx_event *event)
{
	const struct kmapx_region *region;
	const struct kmapx_owner *module;

	printf("[%5" PRIu64 ".%06" PRIu64 "] %-6s ", event->time.local_ns / 1000000000,
	       event->time.local_ns / 1000 % 1000000, kmapx_event_names[event->type]);
	if (!event->map) {
		printf("%" PRIu64 " events\n", event->nr_lost);
		return;
	}
	module = kmapx_event_module(event);
	kmapx_name_print(stdout, module->name, KMAPX_ESCAPE_TERMINAL | kmapx_owner_escape(module));
	printf(" load_id=%" PRIu64, module->load_id);
	kmapx_array_for_each(region, &event->map->regions)
		if (kmapx_region_is_code(region))
			printf(" %s=0x%" PRIx64 "+0x%" PRIx64,
			       kmapx_map_word_text(event->map, region->kind), region->start,
			       region->size);
	putchar('\n');
}

/* Returns whether to go on. */
static bool print_events(const struct kmapx_map *map)
{
	for (size_t i = 0; remaining && i < map->history->events.count; i++, remaining--) {
		if (json)
			print_json(&map->history->events.at[i], map->kernel.instance);
		else
			print_text(&map->history->events.at[i]);
	}
	return fflush(stdout) == 0 && remaining;
}

static void follow(void)
{
	struct kmapx_follower follower;
	struct kmapx_error error;

	if (kmapx_follower_open(&follower, &error))
		cli_fail(&error);
	if (!with_history)
		kmapx_history_clear(follower.map->history);
	while (print_events(follower.map)) {
		/* The second notices a closed pipe while nothing happens. */
		struct pollfd waits[] = { { follower.lines.stream.fd, POLLIN, 0 },
					  { fileno(stdout), 0, 0 } };

		kmapx_history_clear(follower.map->history);
		if (poll(waits, ARRAY_SIZE(waits), -1) > 0 && waits[1].revents)
			break;
		if (kmapx_follower_read(&follower, &error))
			cli_fail(&error);
	}
	kmapx_follower_close(&follower);
}

static int run(int argc, char **argv)
{
	struct kmapx_map *map;

	if (count_text && !kmapx_parse_decimal(count_text, &remaining))
		cli_die_usage("--count needs a number, not '%s'", count_text);
	output_choose(NULL);
	if (!cli_source.from) {
		follow();
		return EXIT_SUCCESS;
	}
	map = cli_load(0);
	if (!map->history)
		cli_die("%s has no history: 'kmapx save' keeps one", map->origin);
	print_events(map);
	kmapx_map_destroy(map);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print a JSON object a line", &json, NULL },
	{ "history", 0, NULL, "start with the events that the module has kept", &with_history,
	  NULL },
	{ "count", 'c', "N", "stop after N events", NULL, &count_text },
	{ 0 },
};

const struct cli_command command_watch = {
	.name = "watch",
	.purpose = "Print loads and unloads as they happen.",
	.options = options,
	.run = run,
};
