// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells when a line was written: reads its timestamp, and finds that time in the history. */
#include <ctype.h>

#include "log/log.h"

#define DIGITS "0123456789"
/* Other programs in a syslog have clocks of their own, with fewer digits. */
#define PRINTK_DIGITS 6
/* With more, the nanoseconds might not fit in 64 bits. */
#define SECONDS_DIGITS_MAX 10
#define HALF_YEAR_SECONDS ((int64_t)183 * 24 * 3600)
/* A date is when the journal got the line, or dmesg's estimate. The line may be this much older. */
#define DATE_DELAY_NS KMAPX_SECOND_NS

/* Takes ".123" or ",123", if that is there, and adds it to @ns. Returns its number of digits. */
static size_t take_fraction(const char **text, uint64_t *ns)
{
	const char *digits = *text + 1;
	uint64_t unit = KMAPX_SECOND_NS;
	size_t nr_digits;

	if (**text != '.' && **text != ',')
		return 0;
	nr_digits = strspn(digits, DIGITS);
	for (size_t i = 0; i < nr_digits; i++) {
		unit /= 10;
		*ns += (uint64_t)(digits[i] - '0') * unit;
	}
	if (nr_digits)
		*text = digits + nr_digits;
	return nr_digits;
}

/* Takes a number such as "12.5", and counts its @decimals. Returns its end, or NULL. */
static const char *take_seconds(const char *text, uint64_t *ns, size_t *decimals)
{
	size_t nr_digits = strspn(text, DIGITS);
	const char *end = text + nr_digits;

	if (!nr_digits || nr_digits > SECONDS_DIGITS_MAX)
		return NULL;
	*ns = strtoull(text, NULL, 10) * KMAPX_SECOND_NS;
	*decimals = *end == '.' ? take_fraction(&end, ns) : 0;
	return end;
}

/* "[   12.345678]", anywhere in the line. */
static bool read_printk(const char *line, uint64_t *ns)
{
	for (const char *open = strchr(line, '['); open; open = strchr(open + 1, '[')) {
		size_t decimals;
		const char *end = take_seconds(open + 1 + strspn(open + 1, " "), ns, &decimals);

		if (end && decimals == PRINTK_DIGITS && *end == ']')
			return true;
	}
	return false;
}

/* ftrace's and perf's " 12.345678: " */
static bool read_trace(const char *line, uint64_t *ns)
{
	const char *colon = strstr(line, ": ");
	size_t length = strlen(line);
	const char *start;
	size_t decimals;

	/* With a call chain below it, perf's line may end at the colon. */
	if (!colon && length && line[length - 1] == ':')
		colon = line + length - 1;
	if (!colon)
		return false;
	start = colon;
	while (start > line && start[-1] != ' ')
		start--;
	if (take_seconds(start, ns, &decimals) != colon)
		return false;
	return decimals == PRINTK_DIGITS || decimals == 9; /* or nanoseconds */
}

/* /dev/kmsg's "6,1024,12345678,-;": priority, sequence number, microseconds and flag. */
static bool read_kmsg(const char *line, uint64_t *ns)
{
	bool is_flag;

	for (int i = 0; i < 3; i++) {
		size_t digits = strspn(line, DIGITS);

		if (!digits || digits > SECONDS_DIGITS_MAX + PRINTK_DIGITS || line[digits] != ',')
			return false;
		*ns = strtoull(line, NULL, 10) * 1000;
		line += digits + 1;
	}
	is_flag = *line == '-' || *line == 'c' || *line == '+';
	return is_flag && (line[1] == ';' || line[1] == ',');
}

/* Months' names are English: no command sets the time's locale. */
static const struct date_form {
	const char *format;
	enum kmapx_stamp_kind kind;
} date_forms[] = {
	{ "%Y-%m-%dT%T", KMAPX_STAMP_DATE }, /* ISO 8601 */
	{ "%Y-%m-%d %T", KMAPX_STAMP_DATE },
	{ "[%a %b %e %T %Y]", KMAPX_STAMP_DATE }, /* dmesg -T */
	{ "%a %Y-%m-%d %T", KMAPX_STAMP_DATE }, /* journalctl -o short-full */
	{ "%b %e %T", KMAPX_STAMP_YEARLESS }, /* syslog, which journalctl follows */
};

/* Takes a time zone. Returns its end, or NULL. */
static const char *take_zone(const char *text, struct tm *date)
{
	if (*text == 'Z' || *text == '+' || *text == '-')
		return strptime(text, "%z", date);
	if (kmapx_starts_with(text, " UTC"))
		return text + strlen(" UTC");
	return NULL;
}

/* Takes a date and a time of day. Returns their end, or NULL. */
static const char *take_date(const char *text, struct kmapx_stamp *stamp)
{
	for (size_t i = 0; i < ARRAY_SIZE(date_forms); i++) {
		const char *end, *zone_end;

		*stamp = (struct kmapx_stamp){ .kind = date_forms[i].kind, .date.tm_isdst = -1 };
		end = strptime(text, date_forms[i].format, &stamp->date);
		if (!end)
			continue;
		/* Only dmesg puts a date in brackets, or a comma before its fraction. */
		stamp->is_estimate = *text == '[' || *end == ',';
		stamp->has_fraction = take_fraction(&end, &stamp->ns);
		zone_end = take_zone(end, &stamp->date);
		stamp->has_zone = zone_end;
		return zone_end ? zone_end : end;
	}
	return NULL;
}

bool kmapx_stamp_read(const char *line, struct kmapx_stamp *stamp)
{
	struct kmapx_stamp found = { 0 };

	if (read_printk(line, &found.ns) || read_kmsg(line, &found.ns))
		found.kind = KMAPX_STAMP_PRINTK;
	else if (read_trace(line, &found.ns))
		found.kind = KMAPX_STAMP_TRACE;
	else if (*line == ' ' || !take_date(line, &found))
		return false;
	*stamp = found;
	return true;
}

bool kmapx_stamp_parse(const char *text, struct kmapx_stamp *stamp)
{
	static const struct kmapx_stamp epoch = {
		.kind = KMAPX_STAMP_DATE,
		.date = { .tm_year = 70, .tm_mday = 1 },
		.has_zone = true,
	};
	const char *end = take_date(text, stamp);
	const char *wanted_end = "";
	size_t decimals;

	if (end)
		return !*end;
	*stamp = (struct kmapx_stamp){ .kind = KMAPX_STAMP_PRINTK };
	if (*text == '@') {
		*stamp = epoch;
		text++;
	} else if (*text == '[') {
		wanted_end = "]";
		text += 1 + strspn(text + 1, " ");
	}
	end = take_seconds(text, &stamp->ns, &decimals);
	return end && strcmp(end, wanted_end) == 0;
}

/* Seconds since 1970, with @year in place of the date's own. */
static int64_t seconds_in_year(const struct kmapx_stamp *stamp, int year)
{
	struct tm date = stamp->date;

	date.tm_year = year;
	if (stamp->has_zone)
		return timegm(&date) - stamp->date.tm_gmtoff;
	return mktime(&date);
}

/* @history must know the time of day. */
static const struct kmapx_wall_step *last_wall_step(const struct kmapx_history *history)
{
	return &history->wall.at[history->wall.count - 1];
}

/* Seconds since 1970, in the year that brings @stamp nearest to @history's end. */
static int64_t seconds_in_nearest_year(const struct kmapx_stamp *stamp,
				       const struct kmapx_history *history)
{
	uint64_t end_ns = history->until.mono_ns + last_wall_step(history)->ahead_ns;
	time_t end = (time_t)(end_ns / KMAPX_SECOND_NS);
	struct tm end_date = { 0 };
	int64_t seconds;

	gmtime_r(&end, &end_date);
	seconds = seconds_in_year(stamp, end_date.tm_year);
	if (seconds > end + HALF_YEAR_SECONDS)
		return seconds_in_year(stamp, end_date.tm_year - 1);
	if (seconds < end - HALF_YEAR_SECONDS)
		return seconds_in_year(stamp, end_date.tm_year + 1);
	return seconds;
}

uint64_t kmapx_stamp_wall(const struct kmapx_stamp *stamp, const struct kmapx_history *history)
{
	int64_t seconds;

	if (stamp->kind == KMAPX_STAMP_YEARLESS && history && history->wall.count)
		seconds = seconds_in_nearest_year(stamp, history);
	else
		seconds = seconds_in_year(stamp, stamp->date.tm_year);
	if (seconds < 0 || seconds > UINT32_MAX)
		return 0;
	return seconds * KMAPX_SECOND_NS + stamp->ns;
}

void kmapx_moments_init(struct kmapx_moments *moments, struct kmapx_snapshot *snap)
{
	*moments = (struct kmapx_moments){ 0 };
	if (!snap->history)
		return;
	moments->snap = kmapx_snapshot_ref(snap);
	kmapx_view_init(&moments->past, KMAPX_VIEW_PAST, snap);
}

void kmapx_moments_deinit(struct kmapx_moments *moments)
{
	kmapx_view_deinit(&moments->past);
	kmapx_snapshot_unref(moments->snap);
	*moments = (struct kmapx_moments){ 0 };
}

/* Finds the earliest and latest monotonic times that a date may mean, if it lies in the boot. */
static bool place_date(const struct kmapx_history *history, const struct kmapx_stamp *stamp,
		       uint64_t *first_ns, uint64_t *last_ns)
{
	uint64_t wall_ns = kmapx_stamp_wall(stamp, history);

	*first_ns = wall_ns - kmapx_min(wall_ns, DATE_DELAY_NS);
	*last_ns = stamp->has_fraction ? wall_ns : wall_ns + KMAPX_SECOND_NS;
	if (!kmapx_history_read_wall(history, first_ns))
		*first_ns = 0;
	return kmapx_history_read_wall(history, last_ns);
}

static bool is_before_a_loss(const struct kmapx_loads *loads, size_t moment)
{
	return loads->losses.count && moment <= loads->losses.at[loads->losses.count - 1];
}

void kmapx_moments_choose(struct kmapx_moments *moments, const struct kmapx_stamp *stamp)
{
	const struct kmapx_snapshot *snap = moments->snap;
	enum kmapx_clock clock = KMAPX_CLOCK_LOG;
	uint64_t first_ns = stamp->ns;
	uint64_t last_ns = stamp->ns;
	size_t first, last;
	bool has_clock_jumped;

	moments->nr_views = 0;
	moments->is_date_unsure = snap && kmapx_stamp_is_date(stamp);
	if (!snap || stamp->kind == KMAPX_STAMP_NONE)
		return;
	if (kmapx_stamp_is_date(stamp)) {
		if (!snap->history->wall.count ||
		    !place_date(snap->history, stamp, &first_ns, &last_ns))
			return;
		clock = KMAPX_CLOCK_MONOTONIC;
		/* Only the first step can start with the boot. */
		has_clock_jumped = last_wall_step(snap->history)->from_ns;
		moments->is_date_unsure = stamp->is_estimate && has_clock_jumped;
	}

	first = kmapx_loads_moment(snap->loads, clock, first_ns);
	last = kmapx_loads_moment(snap->loads, clock, last_ns);
	moments->are_assumed = first_ns < kmapx_time_on(snap->history->since, clock) ||
			       is_before_a_loss(snap->loads, first);

	/* A damaged history's times may be in any order. */
	if (last < first || last - first >= KMAPX_VIEWS_MAX) {
		moments->views[0] = (struct kmapx_view){ .kind = KMAPX_VIEW_CORE, .snap = snap };
		moments->nr_views = 1;
		return;
	}
	for (size_t moment = first; moment <= last; moment++) {
		struct kmapx_view *view = &moments->views[moments->nr_views++];

		*view = moments->past;
		view->moment = moment;
	}
}
