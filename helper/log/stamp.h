/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Timestamps, in the forms that dmesg, journalctl, syslog, netconsole and tracers use. This is only
 * what a text says. moments.h tells when in the table's boot that was.
 */
#ifndef KMAPX_LOG_STAMP_H
#define KMAPX_LOG_STAMP_H

#include <time.h>

#include "model/history.h"

#define KMAPX_DIGITS "0123456789"
/* How many NULs end the text of a line, so that it can be read eight bytes at a time. */
#define KMAPX_LINE_PADDING sizeof(uint64_t)

/* A stretch of time on some clock. Both ends belong to it. */
struct kmapx_period {
	uint64_t first_ns, last_ns;
};

/* Dates: date.c. */

/* How a date came about, which says how it relates to the time when the line was written. */
enum kmapx_date_source {
	KMAPX_DATE_NONE,
	/* A logger read the time of day when it got the line. */
	KMAPX_DATE_RECEIVED,
	/* dmesg added the kernel's timestamp to the boot's date, as that was when dmesg ran. */
	KMAPX_DATE_DMESG,
	/* The line was passed on then, and may be much older. */
	KMAPX_DATE_FORWARDED,
	/* Nothing shows that the date is the line's own, so it can only cast doubt on the boot. */
	KMAPX_DATE_STRAY,
};

enum kmapx_zone {
	/* None is given, so it is taken to be this machine's. */
	KMAPX_ZONE_LOCAL,
	/* The date's gmtoff has it. */
	KMAPX_ZONE_GIVEN,
	/* An abbreviation that this machine's zone doesn't use, and that may mean any. */
	KMAPX_ZONE_UNKNOWN,
};

/* Members of a struct tm, which is too large to be cleared and copied for each line. */
struct kmapx_calendar {
	int16_t year;
	uint8_t mon, mday, hour, min, sec;
	int32_t gmtoff;
};

struct kmapx_date {
	enum kmapx_date_source source;
	struct kmapx_calendar tm;
	enum kmapx_zone zone;
	bool has_year;
	/* This is only the earliest that it can have been. */
	bool may_be_later;
	/* How long after @tm it may have been: what its fraction says, and what it leaves out. */
	struct kmapx_period after;
};

/* Takes a number such as "12.5", and counts its @decimals. Returns its end, or NULL. */
const char *kmapx_seconds_take(const char *text, uint64_t *ns, size_t *decimals);
/* Takes a date and a time of day, and any "[" before them. Returns their end, or NULL. */
const char *kmapx_date_take(const char *text, struct kmapx_date *date);
/* The date that lies @ns after the start of 1970. */
struct kmapx_date kmapx_date_from_epoch(uint64_t ns);
/*
 * Finds the nanoseconds since 1970 that @date may mean. A missing year is the last that doesn't put
 * it after @latest_ns. Returns false if it is out of range.
 */
bool kmapx_date_resolve(const struct kmapx_date *date, uint64_t latest_ns,
			struct kmapx_period *wall);
/* A @latest_ns for the dates of a boot that is known to have been running at @seen_ns. */
static inline uint64_t kmapx_half_a_year_after(uint64_t seen_ns)
{
	return seen_ns + (uint64_t)183 * 24 * 3600 * KMAPX_SECOND_NS;
}

/* A line's timestamp: stamp.c. */

/* Who counted a time since the boot. Each has a clock of its own, or a choice of some. */
enum kmapx_stamp_clock {
	KMAPX_STAMP_NONE,
	KMAPX_STAMP_PRINTK,
	/* journalctl's short-monotonic, which looks like printk's but has a host after it. */
	KMAPX_STAMP_JOURNAL,
	KMAPX_STAMP_FTRACE,
	KMAPX_STAMP_PERF,
};

/* A line may have a time since the boot, a date, both or neither. All zeros is neither. */
struct kmapx_stamp {
	struct kmapx_date date;
	uint64_t ns;
	enum kmapx_stamp_clock clock;

	/* The line is a message of the kernel's own log. */
	bool is_kernel_log;
	/* The times are fields of a record of several lines, whose message is still to come. */
	bool awaits_message;
	/* The line has a minute of dmesg -H, and grep may have kept it and not the next minute's.
	 */
	bool may_lose_next_minute;
	/* Where the timestamp lies in its line. Both are 0 if it was an earlier line's. */
	uint32_t start, end;
	/* How far the timestamp's line is indented. */
	uint32_t indent;
};

/*
 * Replaces @stamp, which is that of the line before, with @line's. @line is padded, and @indent is
 * in columns.
 */
void kmapx_stamp_read(const char *line, size_t indent, struct kmapx_stamp *stamp);
/* Says that @stamp's line has an address, and so may be one of those that a filter has picked. */
void kmapx_stamp_doubt_next_minute(struct kmapx_stamp *stamp);
/* Returns whether @text is one time and nothing else. "@SECONDS" is a date, as for date(1). */
bool kmapx_stamp_parse(const char *text, struct kmapx_stamp *stamp);
/* Nanoseconds since 1970, or 0. A missing year is that which comes nearest to @history's end. */
uint64_t kmapx_stamp_wall(const struct kmapx_stamp *stamp, const struct kmapx_history *history);

static inline bool kmapx_stamp_is_date(const struct kmapx_stamp *stamp)
{
	return stamp->date.source != KMAPX_DATE_NONE;
}

/* Whether the time since the boot is that of a log, in which it only goes back at a reboot. */
static inline bool kmapx_stamp_is_log_time(const struct kmapx_stamp *stamp)
{
	return stamp->clock == KMAPX_STAMP_PRINTK || stamp->clock == KMAPX_STAMP_JOURNAL;
}

/* The time of day at @history's end, or 0 if it doesn't tell. @history may be NULL. */
uint64_t kmapx_wall_at_end(const struct kmapx_history *history);

#endif
