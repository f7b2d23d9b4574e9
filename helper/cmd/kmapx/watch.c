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
/* How many more lines --count allows. */
static uint64_t remaining = UINT64_MAX;
/* The latest instant that is known on both clocks. */
static struct kmapx_time reference_time;

/* Starts a line, or a JSON object. */
static void print_start(const char *what, struct kmapx_time time)
{
	if (json)
		printf("{\"event\":\"%s\",\"time_ns\":%" PRIu64 ",\"mono_ns\":%" PRIu64, what,
		       time.local_ns, time.mono_ns);
	else
		printf("[%5" PRIu64 ".%06" PRIu64 "] %-6s ", time.local_ns / KMAPX_SECOND_NS,
		       time.local_ns % KMAPX_SECOND_NS / 1000, what);
}

static void print_range_json(const struct kmapx_snapshot *snap, uint64_t start, uint64_t size)
{
	printf(",\"start\":\"%s\",\"size\":%" PRIu64,
	       kmapx_number_format(snap, KMAPX_CELL_ADDRESS, start).text, size);
}

static void print_module_json(const struct kmapx_event *event, uint64_t instance)
{
	const struct kmapx_owner *module = kmapx_event_module(event);
	const struct kmapx_build_id_text build_id = kmapx_build_id_format(&module->build_id);
	const struct kmapx_region *region;
	const char *separator = "";

	fputs(",\"module\":", stdout);
	json_print_name(module->name, kmapx_owner_escape(module));
	if (instance)
		printf(",\"instance\":%" PRIu64, instance);
	printf(",\"load_id\":%" PRIu64 ",\"build_id\":", module->load_id);
	json_print_name(module->build_id.size ? build_id.text : NULL, 0);
	fputs(",\"regions\":[", stdout);
	kmapx_array_for_each(region, &event->snap->regions) {
		printf("%s{\"kind\":", separator);
		json_print_name(kmapx_region_kind(region), 0);
		print_range_json(event->snap, region->start, region->size);
		putchar('}');
		separator = ",";
	}
	puts("]}");
}

static void print_module_text(const struct kmapx_event *event)
{
	const struct kmapx_owner *module = kmapx_event_module(event);
	const struct kmapx_region *region;

	style_print_owner(module);
	printf(" load_id=%" PRIu64, module->load_id);
	kmapx_array_for_each(region, &event->snap->regions)
		if (kmapx_region_is_code(region))
			printf(" %s=0x%" PRIx64 "+0x%" PRIx64, kmapx_region_kind(region),
			       region->start, region->size);
	putchar('\n');
}

static void print_event(const struct kmapx_snapshot *log, const struct kmapx_event *event)
{
	print_start(kmapx_event_types[event->type], event->time);
	if (!event->snap && json)
		printf(",\"count\":%" PRIu64 "}\n", event->nr_lost);
	else if (!event->snap)
		printf("%" PRIu64 " events\n", event->nr_lost);
	else if (json)
		print_module_json(event, log->kernel.instance);
	else
		print_module_text(event);
	if (event->time.mono_ns > reference_time.mono_ns)
		reference_time = event->time;
}

static void print_code_change(const struct kmapx_snapshot *log,
			      const struct kmapx_code_change *change)
{
	/* perf gives only CLOCK_MONOTONIC, so the time in the kernel's log is worked out. */
	const struct kmapx_time time = {
		.local_ns = change->mono_ns - reference_time.mono_ns + reference_time.local_ns,
		.mono_ns = change->mono_ns,
	};

	print_start(change->is_gone ? "free" : "code", time);
	if (json) {
		printf(",\"owner\":\"%s\",\"name\":", change->owner);
		json_print_name(change->name, 0);
		print_range_json(log, change->address, change->size);
		puts("}");
	} else {
		printf("%s ", change->owner);
		kmapx_name_print(stdout, *change->name ? change->name : "?", KMAPX_ESCAPE_TERMINAL);
		printf(" text=0x%" PRIx64 "+0x%" PRIx64 "\n", change->address, change->size);
	}
}

/* Prints the events of @log and the @changes, merged by time. Returns whether to go on watching. */
static bool print_news(const struct kmapx_snapshot *log, const struct kmapx_code_changes *changes)
{
	const struct kmapx_history *history = log->history;
	size_t next_event = 0;
	size_t next_change = 0;

	if (!reference_time.mono_ns)
		reference_time = history->until;
	for (; remaining; remaining--) {
		bool has_event = next_event < history->events.count;
		bool has_change = next_change < changes->list.count;
		bool change_is_first = has_change;

		if (has_event && has_change)
			change_is_first = changes->list.at[next_change].mono_ns <
					  history->events.at[next_event].time.mono_ns;
		if (change_is_first)
			print_code_change(log, &changes->list.at[next_change++]);
		else if (has_event)
			print_event(log, &history->events.at[next_event++]);
		else
			break;
	}
	if (changes->any_lost)
		cli_warn(
			"some generated code may not be shown in full: it changed too fast, had no name, or came with a CPU");
	return fflush(stdout) == 0 && remaining;
}

/* A watch does without perf's rings if it must, but --generated can't. */
static void require_perf_rings(struct kmapx_watch *watch)
{
	struct kmapx_error error;

	/* Opening the rings once more gives the reason why they are missing. */
	if (!watch->code.rings.count &&
	    kmapx_code_changes_open(&watch->code, watch->epoll_fd, &error))
		cli_fail(&error);
	kmapx_watch_set_timer(watch, false);
}

/* Waits until there is something to read. Returns false if standard output was closed meanwhile. */
static bool wait_for_news(const struct kmapx_follower *follower, struct kmapx_watch *watch)
{
	struct pollfd fds[] = {
		{ .fd = fileno(stdout) },
		{ .fd = follower->lines.stream.fd, .events = POLLIN },
		{ .fd = watch->epoll_fd, .events = POLLIN },
	};
	int timeout_ms = kmapx_watch_has_news(watch) ? 0 : -1;

	return poll(fds, ARRAY_SIZE(fds), timeout_ms) <= 0 || !fds[0].revents;
}

static void watch_running_kernel(void)
{
	struct kmapx_watch watch = KMAPX_WATCH_CLOSED;
	struct kmapx_follower follower;
	struct kmapx_error error;

	/* The module's file comes first: it refuses those who may not see addresses. */
	if (kmapx_follower_open(&follower, &error))
		cli_fail(&error);
	if (with_generated && kmapx_watch_open(&watch, &error))
		cli_fail(&error);
	if (!with_history)
		kmapx_history_clear(follower.log->history);
	while (print_news(follower.log, &watch.code)) {
		if (with_generated)
			require_perf_rings(&watch);
		kmapx_history_clear(follower.log->history);
		if (!wait_for_news(&follower, &watch))
			break;
		kmapx_watch_read(&watch);
		if (kmapx_follower_read(&follower, &error))
			cli_fail(&error);
	}
	kmapx_watch_close(&watch);
	kmapx_follower_close(&follower);
}

static void print_saved_history(void)
{
	struct kmapx_snapshot *snap = source_load((struct kmapx_request){ 0 });

	if (!snap->history && snap->memory)
		cli_die("%s has no history: only a file that kmapx saved in that boot has one",
			snap->origin);
	if (!snap->history)
		cli_die("%s has no history: 'kmapx save' keeps one", snap->origin);
	print_news(snap, &(struct kmapx_code_changes){ 0 });
	kmapx_snapshot_unref(snap);
}

static int run(int argc, char **argv)
{
	if (count_text && !kmapx_parse_decimal(count_text, &remaining))
		cli_die_usage("--count needs a number, not '%s'", count_text);
	if (with_generated && cli_source.from)
		cli_die_usage(
			"--generated needs the running kernel: a saved history has only modules");
	output_choose(NULL);
	if (cli_source.from)
		print_saved_history();
	else
		watch_running_kernel();
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_FLAG("json", 'J', &json, "print each event as one line of JSON"),
	CLI_FLAG("history", 0, &with_history, "start with the events that the module has kept"),
	CLI_FLAG("generated", 0, &with_generated,
		 "add BPF programs, trampolines and kprobes' pages"),
	CLI_VALUE("count", 'c', "N", &count_text, "stop after N events"),
	{ 0 },
};

const struct cli_command command_watch = {
	.name = "watch",
	.purpose = "Print loads and unloads as they happen.",
	.options = options,
	.run = run,
};
