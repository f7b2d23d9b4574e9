// SPDX-License-Identifier: GPL-2.0-or-later
/* What "kmapx keep" does around a write: joining histories, limiting the rate, and pruning. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "crash/full_file.h"
#include "crash/kept.h"
#include "model/copy.h"
#include "support.h"

#define KEYS "generation=1 boot_id=b"
/* A module with one function, at 0xN000, in the tables or in an event. */
#define ROW(name, n, state, id) name " 0x" #n "000 - - 0x10 " state " " #id " -\n"
#define REGION(name, n) name " text 0x" #n "000 0x10\n"
#define SYMBOL(name, n) "0x" #n "000 0x10 t " name "_f " name " func elf\n"
#define LOAD(time, name, n, id) \
	"load " #time " " #time " 3\n" ROW(name, n, "loading", id) "1\n" REGION(name, n)
#define UNLOAD(time, name, n, id)                                                            \
	"unload " #time " " #time " 4\n" ROW(name, n, "unloading", id) "1\n" REGION(name, n) \
		SYMBOL(name, n)

#define NO_OBSERVATIONS ((struct kmapx_observations){ 0 })

/* What the module would say at one moment. A text that is left out is empty. */
struct tables {
	/* Which load of kmapx this is, and when its history began and was read. */
	int instance, since, until;
	int nr_modules, nr_events;
	/* The rows of each table, with a symbol for each module; and more keys for the history. */
	const char *modules, *symbols, *events, *keys;
};

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

static struct kmapx_snapshot *parse(struct tables tables)
{
	struct kmapx_snapshot *snap;
	char *text;
	int size = asprintf(
		&text,
		"# kmapx modules 1 " KEYS " instance=%d rows=%d\n"
		"# name base text_start text_size core_size state load_id build_id\n%s"
		"# kmapx symbols 1 " KEYS " rows=%d\n# address size type name owner kind basis\n%s"
		"# kmapx history 1 " KEYS
		" since_ns=%d since_mono_ns=%d until_ns=%d until_mono_ns=%d rows=%d %s\n"
		"# type time_ns mono_ns count\n%s",
		tables.instance, tables.nr_modules, or_empty(tables.modules), tables.nr_modules,
		or_empty(tables.symbols), tables.since, tables.since, tables.until, tables.until,
		tables.nr_events, or_empty(tables.keys), or_empty(tables.events));

	assert_true(size > 0);
	snap = test_parse(text, (size_t)size);
	free(text);
	return snap;
}

static struct kmapx_snapshot *join(struct tables before, struct tables after,
				   struct kmapx_observations observed)
{
	struct kmapx_snapshot *earlier = parse(before);
	struct kmapx_snapshot *later = parse(after);
	struct kmapx_snapshot *snap;
	struct kmapx_error error;

	assert_int_equal(kmapx_history_join(earlier, later, &observed, &snap, &error), 0);
	kmapx_snapshot_unref(earlier);
	kmapx_snapshot_unref(later);
	return snap;
}

/* @expected has "TYPE MODULE TIME" for each event. */
static void check_events(const struct kmapx_snapshot *snap, const char *expected)
{
	const struct kmapx_event *event;
	char got[256] = "";

	kmapx_array_for_each(event, &snap->history->events) {
		const char *module = event->snap ? kmapx_event_module(event)->name : "-";
		const char *separator = *got ? ", " : "";
		size_t length = strlen(got);

		snprintf(got + length, sizeof(got) - length, "%s%s %s %" PRIu64, separator,
			 kmapx_event_types[event->type], module, event->time.mono_ns);
	}
	assert_string_equal(got, expected);
}

static void check_name(struct kmapx_snapshot *snap, uint64_t ns, uint64_t address,
		       const char *expected)
{
	struct kmapx_snapshot *then;
	struct kmapx_symbol symbol;

	assert_true(kmapx_snapshot_at(snap, KMAPX_CLOCK_LOG, ns, &then, NULL) >= 0);
	assert_string_equal(kmapx_lookup(then, address, &symbol) ? symbol.name : "-", expected);
	kmapx_snapshot_unref(then);
}

static void what_the_module_has_since_dropped_is_not_lost(void **state)
{
	const struct tables before = { .instance = 1,
				       .since = 10,
				       .until = 35,
				       .nr_events = 2,
				       .events = LOAD(20, "a", 1, 1) UNLOAD(30, "a", 1, 1) };
	struct tables after = { .instance = 1,
				.since = 10,
				.until = 60,
				.nr_events = 3,
				.events = "lost 20 20 1\n" UNLOAD(30, "a", 1, 1)
					UNLOAD(50, "b", 2, 2) };
	struct kmapx_snapshot *snap = join(before, after, NO_OBSERVATIONS);

	check_events(snap, "load a 20, unload a 30, unload b 50");
	kmapx_snapshot_unref(snap);
	after.nr_events = 2;
	after.events = "lost 40 40 3\n" UNLOAD(50, "b", 2, 2);
	snap = join(before, after, NO_OBSERVATIONS);
	check_events(snap, "load a 20, unload a 30, lost - 40, unload b 50");
	kmapx_snapshot_unref(snap);
}

/* The module dates every loss by its latest, so a loss's time differs between two readings. */
static void a_history_that_ends_with_a_loss_gets_no_event_twice(void **state)
{
	const struct tables before = {
		.instance = 1,
		.since = 10,
		.until = 45,
		.nr_events = 3,
		.events = "lost 40 40 1\n" UNLOAD(30, "a", 1, 1) "lost 40 40 1\n",
	};
	const struct tables after = {
		.instance = 1,
		.since = 10,
		.until = 70,
		.nr_events = 4,
		.events = "lost 50 50 1\n" UNLOAD(30, "a", 1, 1) "lost 50 50 2\n" UNLOAD(60, "b", 2,
											 2),
	};
	struct kmapx_snapshot *snap = join(before, after, NO_OBSERVATIONS);

	check_events(snap, "lost - 40, unload a 30, lost - 50, unload b 60");
	kmapx_snapshot_unref(snap);
}

/* The new instance has given the id of "old" to "stays", and that of "stays" to "new". */
static void a_reload_is_bridged_though_load_ids_start_again(void **state)
{
	const struct tables before = {
		.instance = 1,
		.since = 10,
		.until = 45,
		.nr_modules = 2,
		.modules = ROW("stays", 1, "live", 2) ROW("goes", 2, "live", 3),
		.symbols = SYMBOL("stays", 1) SYMBOL("goes", 2),
		.nr_events = 3,
		.events = UNLOAD(20, "old", 1, 1) LOAD(30, "stays", 1, 2) LOAD(40, "goes", 2, 3),
	};
	const struct tables after = {
		.instance = 2,
		.since = 70,
		.until = 80,
		.nr_modules = 2,
		.modules = ROW("stays", 1, "live", 1) ROW("new", 2, "live", 2),
		.symbols = SYMBOL("stays", 1) SYMBOL("new", 2),
	};
	struct kmapx_snapshot *snap = join(before, after,
					   (struct kmapx_observations){ .quiet_ns = 60 });

	check_events(
		snap,
		"unload old 20, load stays 30, load goes 40, unload goes 60, lost - 70, load new 70");
	check_name(snap, 15, 0x1000, "old_f");
	check_name(snap, 25, 0x1000, "-");
	check_name(snap, 65, 0x1000, "stays_f");
	check_name(snap, 55, 0x2000, "goes_f");
	check_name(snap, 65, 0x2000, "-");
	check_name(snap, 75, 0x2000, "new_f");
	kmapx_snapshot_unref(snap);
}

static void a_gap_starts_after_the_latest_event_and_not_the_last(void **state)
{
	const struct tables before = {
		.instance = 1,
		.since = 10,
		.until = 15,
		.nr_modules = 2,
		.modules = ROW("late", 1, "live", 2) ROW("early", 2, "live", 1),
		.symbols = SYMBOL("late", 1) SYMBOL("early", 2),
		.nr_events = 2,
		.events = LOAD(30, "late", 1, 2) LOAD(20, "early", 2, 1),
	};
	const struct tables after = {
		.instance = 2,
		.since = 70,
		.until = 80,
		.nr_modules = 1,
		.modules = ROW("new", 1, "live", 1),
		.symbols = SYMBOL("new", 1),
	};
	struct kmapx_snapshot *snap = join(before, after, NO_OBSERVATIONS);

	check_events(
		snap,
		"load late 30, load early 20, unload early 30, unload late 30, lost - 70, load new 70");
	check_name(snap, 25, 0x1000, "-");
	check_name(snap, 25, 0x2000, "early_f");
	check_name(snap, 75, 0x1000, "new_f");
	kmapx_snapshot_unref(snap);
}

static void a_step_of_the_clock_holds_only_from_then_on(void **state)
{
	const uint64_t second = KMAPX_SECOND_NS;
	struct kmapx_snapshot *snap = join(
		(struct tables){
			.instance = 1, .since = 10, .until = 50, .keys = "wall=0:100000000000" },
		(struct tables){
			.instance = 1, .since = 10, .until = 90, .keys = "wall=0:200000000000" },
		NO_OBSERVATIONS);
	uint64_t times[] = { 100 * second + 20, 150 * second, 200 * second + 70, 99 * second };

	for (size_t i = 0; i < 3; i++)
		assert_true(kmapx_history_read_wall(snap->history, &times[i]));
	assert_int_equal(times[0], 20);
	assert_int_equal(times[1], 50);
	assert_int_equal(times[2], 70);
	assert_false(kmapx_history_read_wall(snap->history, &times[3]));
	kmapx_snapshot_unref(snap);
}

/* The clock is set forward at 70 and back again at 80, so the two histories agree on it. */
static void steps_that_the_keeper_saw_hold_from_when_it_saw_them(void **state)
{
	const uint64_t second = KMAPX_SECOND_NS;
	const struct kmapx_observations seen = {
		.steps = { { .from_ns = 70, .ahead_ns = 500 * second },
			   { .from_ns = 80, .ahead_ns = 100 * second } },
		.nr_steps = 2,
	};
	struct kmapx_snapshot *snap = join(
		(struct tables){
			.instance = 1, .since = 10, .until = 50, .keys = "wall=0:100000000000" },
		(struct tables){
			.instance = 1, .since = 10, .until = 90, .keys = "wall=0:100000000000" },
		seen);

	assert_int_equal(snap->history->wall.count, 3);
	assert_memory_equal(snap->history->wall.at + 1, seen.steps, 2 * sizeof(*seen.steps));
	kmapx_snapshot_unref(snap);
}

static void check_trace_clocks(const char *earlier_keys, const char *later_keys,
			       struct kmapx_trace_clocks expected)
{
	/* kmapx has been reloaded, so the later lead doesn't take in the earlier. */
	struct kmapx_snapshot *snap = join(
		(struct tables){ .instance = 1, .since = 10, .until = 50, .keys = earlier_keys },
		(struct tables){ .instance = 2, .since = 70, .until = 90, .keys = later_keys },
		NO_OBSERVATIONS);
	const struct kmapx_trace_clocks *trace = &snap->history->trace;

	assert_int_equal(trace->has_sched_lead, expected.has_sched_lead);
	assert_int_equal(trace->min_sched_lead_ns, expected.min_sched_lead_ns);
	assert_int_equal(trace->max_sched_lead_ns, expected.max_sched_lead_ns);
	assert_int_equal(trace->in_use, expected.in_use);
	kmapx_snapshot_unref(snap);
}

static void a_joined_history_has_both_leads_and_all_trace_clocks(void **state)
{
	check_trace_clocks("sched_lead_ns=-5:3 trace_clocks=local",
			   "sched_lead_ns=1:8 trace_clocks=mono",
			   (struct kmapx_trace_clocks){
				   true, -5, 8, KMAPX_TRACE_ON_SCHED | KMAPX_TRACE_ON_MONOTONIC });
	check_trace_clocks("", "sched_lead_ns=4:8", (struct kmapx_trace_clocks){ true, 4, 8, 0 });
	check_trace_clocks("sched_lead_ns=-8:-4 trace_clocks=perf", "",
			   (struct kmapx_trace_clocks){ true, -8, -4, KMAPX_TRACE_ON_LOG });
	check_trace_clocks("", "", (struct kmapx_trace_clocks){ false, 0, 0, 0 });
}

static void the_oldest_events_go_when_there_are_too_many_rows(void **state)
{
	/* Each of these events has four rows. */
	const size_t room = KMAPX_HISTORY_ROWS_MAX / 4;
	struct kmapx_snapshot *earlier =
		parse((struct tables){ .instance = 1, .since = 10, .until = 15 });
	struct kmapx_snapshot *one = parse((struct tables){ .instance = 1,
							    .since = 10,
							    .until = 30,
							    .nr_events = 1,
							    .events = LOAD(20, "a", 1, 1) });
	struct kmapx_history *history = kmapx_history_create();
	struct kmapx_snapshot *later, *snap;
	struct kmapx_error error;

	history->until = one->history->until;
	for (size_t i = 0; i < room + 7; i++)
		assert_int_equal(kmapx_history_add(history, one->history->events.at[0]), 0);
	assert_int_equal(kmapx_snapshot_with_history(one, history, &later, &error), 0);
	assert_int_equal(kmapx_history_join(earlier, later, &NO_OBSERVATIONS, &snap, &error), 0);
	assert_int_equal(snap->history->events.count, room + 1);
	assert_int_equal(snap->history->events.at[0].nr_lost, 7);
	kmapx_snapshot_unref(one);
	kmapx_snapshot_unref(later);
	kmapx_snapshot_unref(earlier);
	kmapx_snapshot_unref(snap);
}

#define MB 1000000LL
#define DAY_MS (1000LL * 3600 * 24)

/* A write takes a second, and the next is always wanted at once. */
static void no_kind_of_churn_writes_a_gigabyte_a_day_or_lets_the_file_get_old(void **state)
{
	for (uint64_t size = 2 * MB; size <= 16 * MB; size *= 2) {
		for (enum kmapx_urgency urgency = KMAPX_CHURNING; urgency <= KMAPX_URGENT;
		     urgency++) {
			struct kmapx_ratelimit limit = { 0 };
			uint64_t total = 0;

			for (int64_t now_ms = 1; now_ms < DAY_MS; total += size) {
				int64_t next_ms;

				kmapx_ratelimit_charge(&limit, now_ms, size);
				next_ms = kmapx_ratelimit_next(&limit, urgency);
				/* Five minutes for each megabyte. */
				assert_true(next_ms - now_ms <= (int64_t)(size / MB) * 300000);
				now_ms = kmapx_max(next_ms, now_ms + 1000);
			}
			assert_in_range(total, 100 * MB, 999 * MB);
		}
	}
}

static void churn_leaves_room_for_the_writes_that_matter_more(void **state)
{
	for (enum kmapx_urgency urgency = KMAPX_CHURNING; urgency < KMAPX_URGENT; urgency++) {
		struct kmapx_ratelimit limit = { 0 };
		int64_t now_ms = 1;

		while (now_ms < DAY_MS) {
			kmapx_ratelimit_charge(&limit, now_ms, 4 * MB);
			assert_true(kmapx_ratelimit_next(&limit, urgency + 1) <= now_ms);
			now_ms = kmapx_max(now_ms, kmapx_ratelimit_next(&limit, urgency));
		}
	}
}

static void write_boot(const char *path, bool has_crashed)
{
	struct kmapx_snapshot *snap =
		parse((struct tables){ .instance = 1, .since = 10, .until = 15 });
	struct kmapx_unwind no_rows = { 0 };
	const struct kmapx_debuginfo debug = { .snap = snap, .unwind = &no_rows };
	int fd = creat(path, 0600);
	struct kmapx_error error;

	assert_int_equal(kmapx_full_file_write(snap, &debug, has_crashed, fd, &error), 0);
	assert_int_equal(close(fd), 0);
	kmapx_snapshot_unref(snap);
}

/*
 * The boots are e, d, c, b and a, in that order, and count as 100 bytes each. Boot e is spared.
 * @crashed lists the boots that crashed, and @expected those that are left.
 */
static void check_pruning(const char *crashed, uint64_t count_max, uint64_t size_max,
			  const char *expected)
{
	char folder[] = "/tmp/kmapx-test-XXXXXX";
	char got[8] = "";
	struct kmapx_boot_id boot = { .text = "00000000000000000000000000000000" };
	struct kmapx_error error;
	struct kmapx_kept kept;

	assert_non_null(mkdtemp(folder));
	assert_int_equal(kmapx_kept_init(&kept, folder, &error), 0);
	for (boot.text[0] = 'e'; boot.text[0] >= 'a'; boot.text[0]--)
		write_boot(kmapx_kept_add(&kept, folder, &boot)->path,
			   strchr(crashed, boot.text[0]));
	boot.text[0] = 'e';
	for (size_t i = 0; i < kept.files.count; i++)
		kept.files.at[i].size = 100;
	assert_int_equal(kmapx_kept_prune(&kept, &boot, count_max, size_max, &error), 0);
	kmapx_kept_deinit(&kept);
	assert_int_equal(kmapx_kept_init(&kept, folder, &error), 0);
	for (size_t i = 0; i < kept.files.count; i++) {
		got[i] = kept.files.at[i].boot.text[0];
		assert_int_equal(unlink(kept.files.at[i].path), 0);
	}
	kmapx_kept_deinit(&kept);
	assert_int_equal(rmdir(folder), 0);
	assert_string_equal(got, expected);
}

static void the_oldest_files_go_until_both_bounds_hold(void **state)
{
	check_pruning("", 5, 500, "edcba");
	check_pruning("", 3, 500, "eba");
	check_pruning("", 5, 299, "ea");
	check_pruning("", 5, 1, "e");
}

static void boots_that_crashed_go_last(void **state)
{
	check_pruning("d", 3, 500, "eda");
	check_pruning("d", 5, 200, "ed");
	check_pruning("dcb", 3, 500, "ecb");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_the_module_has_since_dropped_is_not_lost),
		cmocka_unit_test(a_history_that_ends_with_a_loss_gets_no_event_twice),
		cmocka_unit_test(a_reload_is_bridged_though_load_ids_start_again),
		cmocka_unit_test(a_gap_starts_after_the_latest_event_and_not_the_last),
		cmocka_unit_test(a_step_of_the_clock_holds_only_from_then_on),
		cmocka_unit_test(steps_that_the_keeper_saw_hold_from_when_it_saw_them),
		cmocka_unit_test(a_joined_history_has_both_leads_and_all_trace_clocks),
		cmocka_unit_test(the_oldest_events_go_when_there_are_too_many_rows),
		cmocka_unit_test(no_kind_of_churn_writes_a_gigabyte_a_day_or_lets_the_file_get_old),
		cmocka_unit_test(churn_leaves_room_for_the_writes_that_matter_more),
		cmocka_unit_test(the_oldest_files_go_until_both_bounds_hold),
		cmocka_unit_test(boots_that_crashed_go_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
