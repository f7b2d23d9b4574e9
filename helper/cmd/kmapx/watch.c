// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx watch" prints modules and generated code as they come and go. */
#include <inttypes.h>
#include <poll.h>

#include "commands.h"
#include "format/escape.h"
#include "format/table.h"
#include "kernel/files.h"
#include "kernel/watch.h"
#include "output.h"
#include "source.h"
#include "style.h"

static bool json, with_history, with_generated;
static const char *count_text;
static uint64_t remaining = UINT64_MAX;

static void print_start(const char *what, struct kmapx_time time)
{
	if (json)
		printf("{\"event\":\"%s\",\"time_ns\":%" PRIu64 ",\"mono_ns\":%" PRIu64, what,
		       time.local_ns, time.mono_ns);
	else
		printf("[%5" PRIu64 ".%06" PRIu64 "] %-6s ", time.local_ns / 1000000000,
		       time.local_ns / 1000 % 1000000, what);
}

static void print_json(const struct kmapx_event *event, uint64_t instance)
{
	const struct kmapx_region *region;
	const struct kmapx_owner *module;

	if (!event->snap) {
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
	kmapx_array_for_each(region, &event->snap->regions) {
		printf("%s{\"kind\":", region == event->snap->regions.at ? "" : ",");
		json_print_name(kmapx_region_kind(region), 0);
		printf(",\"start\":\"%s\",\"size\":%" PRIu64 "}",
		       kmapx_number_format(event->snap, KMAPX_CELL_ADDRESS, region->start).text,
		       region->size);
	}
	puts("]}");
}

static void print_text(const struct kmapx_event *event)
{
	const struct kmapx_region *region;
	const struct kmapx_owner *module;

	if (!event->snap) {
		printf("%" PRIu64 " events\n", event->nr_lost);
		return;
	}
	module = kmapx_event_module(event);
	kmapx_name_print(stdout, module->name, KMAPX_ESCAPE_TERMINAL | kmapx_owner_escape(module));
	printf(" load_id=%" PRIu64, module->load_id);
	kmapx_array_for_each(region, &event->snap->regions)
		if (kmapx_region_is_code(region))
			printf(" %s=0x%" PRIx64 "+0x%" PRIx64, kmapx_region_kind(region),
			       region->start, region->size);
	putchar('\n');
}

static void print_event(const struct kmapx_snapshot *snap, const struct kmapx_event *event)
{
	print_start(kmapx_event_types[event->type], event->time);
	if (json)
		print_json(event, snap->kernel.instance);
	else
		print_text(event);
}

/* perf gives one clock, so the other is reckoned from @both, a recent reading of the two. */
static void print_change(const struct kmapx_snapshot *log, const struct kmapx_code_change *change,
			 struct kmapx_time both)
{
	print_start(change->is_gone ? "free" : "code",
		    (struct kmapx_time){ change->mono_ns - both.mono_ns + both.local_ns,
					 change->mono_ns });
	if (json) {
		printf(",\"owner\":\"%s\",\"name\":", change->owner);
		json_print_name(change->name, 0);
		printf(",\"start\":\"%s\",\"size\":%" PRIu64 "}\n",
		       kmapx_number_format(log, KMAPX_CELL_ADDRESS, change->address).text,
		       change->size);
	} else {
		printf("%s ", change->owner);
		kmapx_name_print(stdout, *change->name ? change->name : "?", KMAPX_ESCAPE_TERMINAL);
		printf(" text=0x%" PRIx64 "+0x%" PRIx64 "\n", change->address, change->size);
	}
}

/* Merges the two lists by time. Returns whether to go on. */
static bool print_all(const struct kmapx_snapshot *log, const struct kmapx_code_changes *changes)
{
	static struct kmapx_time both;
	size_t nr_events = 0, nr_changes = 0;

	both = both.mono_ns ? both : log->history->until;
	for (; remaining; remaining--) {
		const struct kmapx_event *event = nr_events < log->history->events.count ?
							  &log->history->events.at[nr_events] :
							  NULL;

		if (nr_changes < changes->list.count &&
		    (!event || changes->list.at[nr_changes].mono_ns < event->time.mono_ns)) {
			print_change(log, &changes->list.at[nr_changes++], both);
		} else if (event) {
			print_event(log, event);
			both = event->time.mono_ns > both.mono_ns ? event->time : both;
			nr_events++;
		} else {
			break;
		}
	}
	if (changes->any_lost)
		cli_warn(
			"some generated code may not be shown in full: it changed too fast, had no name, or came with a CPU");
	return fflush(stdout) == 0 && remaining;
}

/* The watch does without rings if it must, so they are opened once more for the cause. */
static void watch_code(struct kmapx_watch *watch)
{
	struct kmapx_error error;

	if (!watch->code.rings.count &&
	    kmapx_code_changes_open(&watch->code, watch->epoll_fd, &error))
		cli_fail(&error);
	kmapx_watch_set_timer(watch, false);
}

static void follow(void)
{
	struct kmapx_watch watch = KMAPX_WATCH_CLOSED;
	struct kmapx_follower follower;
	struct kmapx_error error;

	/* The module's file comes first: it refuses those who may not see addresses. */
	if (kmapx_follower_open(&follower, &error) ||
	    (with_generated && kmapx_watch_open(&watch, &error)))
		cli_fail(&error);
	if (!with_history)
		kmapx_history_clear(follower.log->history);
	while (print_all(follower.log, &watch.code)) {
		/* The first notices a closed pipe while nothing happens. */
		struct pollfd waits[] = { { fileno(stdout), 0, 0 },
					  { follower.lines.stream.fd, POLLIN, 0 },
					  { watch.epoll_fd, POLLIN, 0 } };

		if (with_generated)
			watch_code(&watch);
		kmapx_history_clear(follower.log->history);
		if (poll(waits, ARRAY_SIZE(waits), kmapx_watch_has_news(&watch) ? 0 : -1) > 0 &&
		    waits[0].revents)
			break;
		kmapx_watch_read(&watch);
		if (kmapx_follower_read(&follower, &error))
			cli_fail(&error);
	}
	kmapx_watch_close(&watch);
	kmapx_follower_close(&follower);
}

static int run(int argc, char **argv)
{
	struct kmapx_snapshot *snap;

	if (count_text && !kmapx_parse_decimal(count_text, &remaining))
		cli_die_usage("--count needs a number, not '%s'", count_text);
	if (with_generated && cli_source.from)
		cli_die_usage(
			"--generated needs the running kernel: a saved history has only modules");
	output_choose(NULL);
	if (!cli_source.from) {
		follow();
		return EXIT_SUCCESS;
	}
	snap = source_load((struct kmapx_request){ 0 });
	if (!snap->history)
		cli_die("%s has no history: 'kmapx save' keeps one", snap->origin);
	print_all(snap, &(struct kmapx_code_changes){ 0 });
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "json", 'J', NULL, "print a JSON object a line", &json, NULL },
	{ "history", 0, NULL, "start with the events that the module has kept", &with_history,
	  NULL },
	{ "generated", 0, NULL, "add BPF programs, trampolines and kprobes' pages", &with_generated,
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
