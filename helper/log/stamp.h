/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When a line of a log was written, in the forms that dmesg, journalctl, syslog and tracers use. */
#ifndef KMAPX_LOG_STAMP_H
#define KMAPX_LOG_STAMP_H

#include <time.h>

#include "model/history.h"

/* Later ones are better, and win where a line has two. */
enum kmapx_stamp_kind {
	KMAPX_STAMP_NONE,
	/* A date with no year, and a time of day; or with one. */
	KMAPX_STAMP_YEARLESS,
	KMAPX_STAMP_DATE,
	/* Time since the boot: a tracer's, and printk's own. */
	KMAPX_STAMP_TRACE,
	KMAPX_STAMP_PRINTK,
};

struct kmapx_stamp {
	enum kmapx_stamp_kind kind;
	/* Since the boot; or for a date, since its whole second. */
	uint64_t ns;
	struct tm date;
	/* Otherwise the date is in this machine's time zone. */
	bool has_zone, has_fraction;
	/* dmesg works dates out afterwards, and they are wrong if the clock has jumped since. */
	bool is_estimate;
};

/* Returns false, and leaves @stamp alone, if the line has none. */
bool kmapx_stamp_read(const char *line, struct kmapx_stamp *stamp);
/* For a text that is one time and nothing else. "@SECONDS" is a date, as it is to date(1). */
bool kmapx_stamp_parse(const char *text, struct kmapx_stamp *stamp);
/* Nanoseconds since 1970, or 0. A missing year is that which comes nearest to @history's end. */
uint64_t kmapx_stamp_wall(const struct kmapx_stamp *stamp, const struct kmapx_history *history);

static inline bool kmapx_stamp_is_date(const struct kmapx_stamp *stamp)
{
	return stamp->kind == KMAPX_STAMP_YEARLESS || stamp->kind == KMAPX_STAMP_DATE;
}

#endif
