// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a timestamp into a period on the clock of the kernel's log, which is local_clock(). Each
 * sort of text has a clock of its own: docs/methods.md has the table.
 */
#include "kernel/watch.h"
#include "log/moments.h"
#include "model/machine.h"

/* A text's times are cut or rounded to microseconds. */
#define MICROSECOND_NS 1000
/* How long a line may wait for journald or syslog. */
#define LOGGER_DELAY_NS KMAPX_SECOND_NS
/* How far dmesg's reading of the boot's date may be from the history's. */
#define BOOT_DATE_ERROR_NS (KMAPX_SECOND_NS / 10)
/* The first lines are written before the time of day starts, and both dates may be cut. */
#define BOOT_DATE_MARGIN_NS (3 * KMAPX_SECOND_NS)
/* Where the table doesn't tell how far apart two clocks were. Nearly 2 s has been measured. */
#define CLOCKS_APART_NS (5 * KMAPX_SECOND_NS)
/* The running kernel's log has no dates from the future, but for those of another time zone. */
#define ZONES_APART_NS ((uint64_t)26 * 3600 * KMAPX_SECOND_NS)

static uint64_t subtract(uint64_t ns, uint64_t less_ns)
{
	return ns - kmapx_min(ns, less_ns);
}

static uint64_t add(uint64_t ns, uint64_t more_ns)
{
	return ns + kmapx_min(more_ns, UINT64_MAX - ns);
}

static uint64_t subtract_signed(uint64_t ns, int64_t less_ns)
{
	if (less_ns < 0)
		return add(ns, -(uint64_t)less_ns);
	return subtract(ns, (uint64_t)less_ns);
}

static struct kmapx_period around(uint64_t ns, uint64_t margin_ns)
{
	return (struct kmapx_period){ subtract(ns, margin_ns), add(ns, margin_ns) };
}

/* The shortest period that holds both. */
static struct kmapx_period join(struct kmapx_period a, struct kmapx_period b)
{
	return (struct kmapx_period){ kmapx_min(a.first_ns, b.first_ns),
				      kmapx_max(a.last_ns, b.last_ns) };
}

/* The two clocks drift apart, so this goes by the readings of both that lie around @mono_ns. */
static uint64_t interpolate(struct kmapx_time before, struct kmapx_time after, uint64_t mono_ns)
{
	uint64_t length_ns = subtract(after.local_ns, before.local_ns);
	double part;

	if (mono_ns <= before.mono_ns)
		return subtract(before.local_ns, before.mono_ns - mono_ns);
	if (mono_ns >= after.mono_ns)
		return add(after.local_ns, mono_ns - after.mono_ns);
	part = (double)(mono_ns - before.mono_ns) / (double)(after.mono_ns - before.mono_ns);
	/* Rounding must not carry the time over to the later reading. */
	length_ns = kmapx_min(subtract(length_ns, 1), (uint64_t)INT64_MAX);
	return before.local_ns + kmapx_min((uint64_t)(part * (double)length_ns), length_ns);
}

struct kmapx_period kmapx_log_time_at(const struct kmapx_snapshot *snap, uint64_t mono_ns)
{
	const struct kmapx_loads *loads = snap->loads;
	struct kmapx_time before, after;
	size_t moment;

	if (!snap->history || !loads)
		return around(mono_ns, CLOCKS_APART_NS);
	moment = kmapx_loads_moment(loads, KMAPX_CLOCK_MONOTONIC, mono_ns);
	before = snap->history->since;
	after = snap->history->until;
	if (moment)
		before = kmapx_loads_time(loads, moment);
	if (moment < loads->steps.count)
		after = kmapx_loads_time(loads, moment + 1);
	if (after.mono_ns < before.mono_ns)
		after = before;
	return around(interpolate(before, after, mono_ns), 0);
}

static struct kmapx_period from_monotonic(const struct kmapx_snapshot *snap,
					  struct kmapx_period mono)
{
	return join(kmapx_log_time_at(snap, mono.first_ns), kmapx_log_time_at(snap, mono.last_ns));
}

/* Only on x86 is local_clock() more than sched_clock(). */
static bool may_have_sched_lead(const struct kmapx_snapshot *snap)
{
	uint16_t machine = kmapx_machine_of(&snap->kernel)->elf_machine;

	return machine == EM_X86_64 || machine == EM_386 || machine == EM_NONE;
}

static struct kmapx_period from_sched_clock(const struct kmapx_snapshot *snap,
					    const struct kmapx_trace_clocks *clocks,
					    struct kmapx_period sched)
{
	if (clocks->has_sched_lead)
		return (struct kmapx_period){
			subtract_signed(sched.first_ns, clocks->max_sched_lead_ns),
			subtract_signed(sched.last_ns, clocks->min_sched_lead_ns),
		};
	return may_have_sched_lead(snap) ? around(sched.first_ns, CLOCKS_APART_NS) : sched;
}

/* A trace doesn't name its clock, so this takes each that ftrace was seen to have, or any. */
static struct kmapx_period from_ftrace(const struct kmapx_snapshot *snap, uint64_t ns)
{
	const struct kmapx_period shown = around(ns, MICROSECOND_NS);
	struct kmapx_trace_clocks clocks = { 0 };
	struct kmapx_period period = KMAPX_EMPTY_PERIOD;

	if (snap->history)
		clocks = snap->history->trace;
	if (!clocks.in_use)
		clocks.in_use = KMAPX_TRACE_ON_SCHED | KMAPX_TRACE_ON_LOG |
				KMAPX_TRACE_ON_MONOTONIC;
	if (clocks.in_use & KMAPX_TRACE_ON_OTHER)
		return KMAPX_WHOLE_BOOT;
	if (clocks.in_use & KMAPX_TRACE_ON_SCHED)
		period = from_sched_clock(snap, &clocks, shown);
	if (clocks.in_use & KMAPX_TRACE_ON_LOG)
		period = join(period, shown);
	if (clocks.in_use & KMAPX_TRACE_ON_MONOTONIC)
		period = join(period, from_monotonic(snap, shown));
	return period;
}

static struct kmapx_period from_boot_time(const struct kmapx_stamp *stamp,
					  const struct kmapx_snapshot *snap)
{
	const struct kmapx_period shown = { stamp->ns, add(stamp->ns, MICROSECOND_NS - 1) };
	const struct kmapx_period waited = { subtract(stamp->ns, LOGGER_DELAY_NS), shown.last_ns };

	switch (stamp->clock) {
	case KMAPX_STAMP_FTRACE:
		return from_ftrace(snap, stamp->ns);
	case KMAPX_STAMP_JOURNAL:
		/* systemd 252 shows the kernel's time, and 257 when journald read the line. */
		return join(shown, from_monotonic(snap, waited));
	case KMAPX_STAMP_PERF:
		/* perf script doesn't show whether the recording was made with "-k mono". */
		return join(shown, from_monotonic(snap, shown));
	default:
		return shown;
	}
}

/* Whether the history knows the time of day from the boot on. A suspend hides what came before. */
static bool has_whole_wall(const struct kmapx_history *history)
{
	return history && history->wall.count && !history->wall.at[0].from_ns;
}

/* The earliest date that the boot's clock has given to its start, or 0. */
static uint64_t boot_date(const struct kmapx_snapshot *snap)
{
	uint64_t date_ns = snap->kernel.boot_date_ns;

	if (!has_whole_wall(snap->history))
		return date_ns;
	for (size_t i = 0; i < snap->history->wall.count; i++) {
		uint64_t ahead_ns = snap->history->wall.at[i].ahead_ns;

		if (!date_ns || ahead_ns < date_ns)
			date_ns = ahead_ns;
	}
	return date_ns;
}

static bool is_before_boot(const struct kmapx_snapshot *snap, struct kmapx_period wall)
{
	return add(wall.last_ns, BOOT_DATE_MARGIN_NS) < boot_date(snap);
}

/* @date, which has no zone, as the table's machine would have meant it. */
static bool resolve_in_tables_zone(struct kmapx_date date, const struct kmapx_utc_offset *offset,
				   uint64_t latest_ns, struct kmapx_period *wall)
{
	date.zone = KMAPX_ZONE_GIVEN;
	date.tm.gmtoff = (int32_t)offset->max_seconds;
	if (!kmapx_date_resolve(&date, latest_ns, wall))
		return false;
	wall->last_ns += (uint64_t)(offset->max_seconds - offset->min_seconds) * KMAPX_SECOND_NS;
	return true;
}

static bool is_outside_table(const struct kmapx_snapshot *snap, struct kmapx_period wall)
{
	uint64_t end_ns = kmapx_wall_at_end(snap->history);

	return is_before_boot(snap, wall) || (end_ns && wall.first_ns > end_ns);
}

/*
 * A date with no zone was most likely printed @there, on the table's machine. A journal may also
 * have been brought to this one and printed @here, which counts if the table covers both readings.
 */
static struct kmapx_period choose_zone(const struct kmapx_snapshot *snap, struct kmapx_period here,
				       struct kmapx_period there)
{
	if (is_outside_table(snap, there) || is_outside_table(snap, here))
		return there;
	return join(here, there);
}

/* Returns false if @date can't be set against the boot. */
static bool resolve(const struct kmapx_date *date, const struct kmapx_snapshot *snap,
		    struct kmapx_period *wall)
{
	uint64_t seen_ns = kmapx_max(kmapx_wall_at_end(snap->history), snap->kernel.boot_date_ns);
	uint64_t latest_ns = kmapx_half_a_year_after(seen_ns);
	struct kmapx_period there;

	if (date->source == KMAPX_DATE_NONE || !seen_ns)
		return false;
	if (snap->caps.is_running)
		latest_ns = (uint64_t)kmapx_clock_ns(CLOCK_REALTIME) + ZONES_APART_NS;
	if (!kmapx_date_resolve(date, latest_ns, wall))
		return false;
	/* The running kernel's zone is this machine's, which knows when summer time began. */
	if (date->zone != KMAPX_ZONE_LOCAL || snap->caps.is_running)
		return true;
	if (snap->kernel.utc_offset.is_known &&
	    resolve_in_tables_zone(*date, &snap->kernel.utc_offset, latest_ns, &there))
		*wall = choose_zone(snap, *wall, there);
	return true;
}

/*
 * Whether the line's own boot began after the table was saved, going by both of its times. A long
 * suspend since then looks the same, and so costs the notes.
 */
static bool is_of_later_boot(const struct kmapx_stamp *stamp, const struct kmapx_snapshot *snap,
			     struct kmapx_period wall)
{
	uint64_t end_ns = kmapx_wall_at_end(snap->history);

	if (snap->caps.is_running || !end_ns || !kmapx_stamp_is_log_time(stamp))
		return false;
	return subtract(wall.first_ns, stamp->ns) > end_ns;
}

enum kmapx_dating kmapx_stamp_dating(const struct kmapx_stamp *stamp,
				     const struct kmapx_snapshot *snap)
{
	struct kmapx_period wall;

	if (!boot_date(snap) || !resolve(&stamp->date, snap, &wall))
		return KMAPX_UNDATED;
	if (is_before_boot(snap, wall))
		return KMAPX_DATED_BEFORE_BOOT;
	if (stamp->date.source == KMAPX_DATE_FORWARDED || stamp->date.source == KMAPX_DATE_STRAY)
		return KMAPX_UNDATED;
	if (is_of_later_boot(stamp, snap, wall))
		return KMAPX_DATED_IN_LATER_BOOT;
	return KMAPX_DATED_SINCE_BOOT;
}

/*
 * dmesg adds the log's time to the boot's date, which it may have cut to a whole second. That date
 * moves whenever the clock is set or the machine sleeps, and nothing shows when dmesg ran.
 */
static struct kmapx_period from_dmesg_date(const struct kmapx_history *history,
					   struct kmapx_period wall)
{
	struct kmapx_period period = KMAPX_EMPTY_PERIOD;
	const struct kmapx_wall_step *step;

	if (!has_whole_wall(history))
		return KMAPX_WHOLE_BOOT;
	wall.first_ns = subtract(wall.first_ns, BOOT_DATE_ERROR_NS);
	wall.last_ns = add(wall.last_ns, KMAPX_SECOND_NS + BOOT_DATE_ERROR_NS);
	kmapx_array_for_each(step, &history->wall) {
		const struct kmapx_period by_step = { subtract(wall.first_ns, step->ahead_ns),
						      subtract(wall.last_ns, step->ahead_ns) };

		/* A line can't have been written before the boot. */
		if (by_step.last_ns)
			period = join(period, by_step);
	}
	return period.last_ns ? period : KMAPX_WHOLE_BOOT;
}

static struct kmapx_period from_logger_date(const struct kmapx_snapshot *snap,
					    struct kmapx_period wall)
{
	struct kmapx_period mono = { subtract(wall.first_ns, LOGGER_DELAY_NS), wall.last_ns };

	if (!kmapx_history_read_wall(snap->history, &mono.last_ns))
		return KMAPX_WHOLE_BOOT;
	if (!kmapx_history_read_wall(snap->history, &mono.first_ns))
		mono.first_ns = 0;
	return from_monotonic(snap, mono);
}

static struct kmapx_period from_date(const struct kmapx_date *date,
				     const struct kmapx_snapshot *snap)
{
	struct kmapx_period wall, period;

	if (date->source == KMAPX_DATE_STRAY || !resolve(date, snap, &wall))
		return KMAPX_WHOLE_BOOT;
	if (!snap->history) {
		/* Without a history, only generated code has times, and none after a suspend. */
		period = join(around(subtract(wall.first_ns, boot_date(snap)), CLOCKS_APART_NS),
			      around(subtract(wall.last_ns, boot_date(snap)), CLOCKS_APART_NS));
	} else if (date->source == KMAPX_DATE_DMESG) {
		period = from_dmesg_date(snap->history, wall);
	} else {
		period = from_logger_date(snap, wall);
	}
	if (date->source == KMAPX_DATE_FORWARDED)
		period.first_ns = 0;
	if (date->may_be_later)
		period.last_ns = UINT64_MAX;
	return period;
}

struct kmapx_period kmapx_stamp_period(const struct kmapx_stamp *stamp,
				       const struct kmapx_snapshot *snap)
{
	if (stamp->clock != KMAPX_STAMP_NONE)
		return from_boot_time(stamp, snap);
	return from_date(&stamp->date, snap);
}
