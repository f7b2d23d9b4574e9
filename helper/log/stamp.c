// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a line's timestamp, and turns a date into a number. */
#include <ctype.h>

#include "log/stamp.h"

#define DIGITS "0123456789"
/* Other programs in a syslog have clocks of their own, with fewer digits. */
#define PRINTK_DIGITS 6
#define NS_DIGITS 9
/* With more, the nanoseconds might not fit in 64 bits. */
#define SECONDS_DIGITS_MAX 10

/* Takes ".123" or ",123", if that is there, and adds it to @ns. Returns its number of digits. */
static size_t take_fraction(const char **text, uint64_t *ns)
{
	size_t digits = **text == '.' || **text == ',' ? strspn(*text + 1, DIGITS) : 0;
	uint64_t unit = KMAPX_SECOND_NS;

	for (size_t i = 1; i <= digits; i++)
		*ns += (uint64_t)((*text)[i] - '0') * (unit /= 10);
	*text += digits ? digits + 1 : 0;
	return digits;
}

/* Returns the end of a number such as "12.5", and sets how many @digits its fraction has; or NULL.
 */
static const char *take_seconds(const char *text, uint64_t *ns, size_t *digits)
{
	size_t whole = strspn(text, DIGITS);

	if (!whole || whole > SECONDS_DIGITS_MAX)
		return NULL;
	*ns = strtoull(text, NULL, 10) * KMAPX_SECOND_NS;
	text += whole;
	*digits = *text == '.' ? take_fraction(&text, ns) : 0;
	return text;
}

/* "[   12.345678]" */
static bool read_printk(const char *line, uint64_t *ns)
{
	size_t digits;

	for (const char *at = line; (at = strchr(at, '[')); at++) {
		const char *end = take_seconds(at + 1 + strspn(at + 1, " "), ns, &digits);

		if (end && digits == PRINTK_DIGITS && *end == ']')
			return true;
	}
	return false;
}

/* ftrace's and perf's " 12.345678: " */
static bool read_trace(const char *line, uint64_t *ns)
{
	const char *colon = strstr(line, ": "), *start;
	size_t length = strlen(line), digits;

	/* With a call chain below it, perf's line may end there. */
	if (!colon && length && line[length - 1] == ':')
		colon = line + length - 1;
	if (!colon)
		return false;
	for (start = colon; start > line && start[-1] != ' ';)
		start--;
	return take_seconds(start, ns, &digits) == colon &&
	       (digits == PRINTK_DIGITS || digits == NS_DIGITS);
}

/* /dev/kmsg's "6,1024,12345678,-;", in microseconds. */
static bool read_kmsg(const char *line, uint64_t *ns)
{
	for (int field = 0; field < 3; field++) {
		size_t digits = strspn(line, DIGITS);

		if (!digits || digits > SECONDS_DIGITS_MAX + PRINTK_DIGITS || line[digits] != ',')
			return false;
		*ns = strtoull(line, NULL, 10) * 1000;
		line += digits + 1;
	}
	return (*line == '-' || *line == 'c' || *line == '+') && (line[1] == ';' || line[1] == ',');
}

/* Returns the date's end, or NULL. Months' names are English: no command sets the time's locale. */
static const char *take_date(const char *text, struct kmapx_stamp *stamp)
{
	/* ISO 8601; dmesg -T; journalctl -o short-full; and syslog, which journalctl follows. */
	static const char *const forms[] = { "%Y-%m-%dT%T", "%Y-%m-%d %T", "[%a %b %e %T %Y]",
					     "%a %Y-%m-%d %T", "%b %e %T" };
	const char *end = NULL, *zone_end;
	size_t form = 0;

	for (; !end && form < ARRAY_SIZE(forms); form++) {
		*stamp = (struct kmapx_stamp){ .date.tm_isdst = -1 };
		end = strptime(text, forms[form], &stamp->date);
	}
	if (!end)
		return NULL;
	stamp->kind = form == ARRAY_SIZE(forms) ? KMAPX_STAMP_YEARLESS : KMAPX_STAMP_DATE;
	stamp->is_estimate = *text == '[' || *end == ',';
	stamp->has_fraction = take_fraction(&end, &stamp->ns);
	zone_end = *end && strchr("Z+-", *end)	  ? strptime(end, "%z", &stamp->date) :
		   kmapx_starts_with(end, " UTC") ? end + 4 :
						    NULL;
	stamp->has_zone = zone_end;
	return zone_end ? zone_end : end;
}

bool kmapx_stamp_read(const char *line, struct kmapx_stamp *stamp)
{
	struct kmapx_stamp found = { .kind = KMAPX_STAMP_PRINTK };

	if (!read_printk(line, &found.ns) && !read_kmsg(line, &found.ns)) {
		found.kind = KMAPX_STAMP_TRACE;
		if (!read_trace(line, &found.ns) && (*line == ' ' || !take_date(line, &found)))
			return false;
	}
	*stamp = found;
	return true;
}

bool kmapx_stamp_parse(const char *text, struct kmapx_stamp *stamp)
{
	const char *end = take_date(text, stamp);
	bool is_bracketed = *text == '[';
	size_t digits;

	if (end)
		return !*end;
	*stamp = (struct kmapx_stamp){ .kind = KMAPX_STAMP_PRINTK };
	if (*text == '@') {
		/* 1970, in UTC. */
		*stamp = (struct kmapx_stamp){ .kind = KMAPX_STAMP_DATE,
					       .date = { .tm_year = 70, .tm_mday = 1 },
					       .has_zone = true };
		text++;
	} else if (is_bracketed) {
		text += 1 + strspn(text + 1, " ");
	}
	end = take_seconds(text, &stamp->ns, &digits);
	return end && strcmp(end, is_bracketed ? "]" : "") == 0;
}

static int64_t seconds_of(const struct kmapx_stamp *stamp, int year)
{
	struct tm date = stamp->date;

	date.tm_year = year;
	return stamp->has_zone ? timegm(&date) - stamp->date.tm_gmtoff : mktime(&date);
}

uint64_t kmapx_stamp_wall(const struct kmapx_stamp *stamp, const struct kmapx_history *history)
{
	int64_t seconds;

	if (stamp->kind == KMAPX_STAMP_YEARLESS && history && history->wall.count) {
		const int64_t half_year = (int64_t)183 * 24 * 3600;
		time_t end = (time_t)((history->until.mono_ns +
				       history->wall.at[history->wall.count - 1].ahead_ns) /
				      KMAPX_SECOND_NS);
		struct tm then = { 0 };

		gmtime_r(&end, &then);
		seconds = seconds_of(stamp, then.tm_year);
		if (seconds > end + half_year || seconds < end - half_year)
			seconds = seconds_of(stamp, then.tm_year + (seconds > end ? -1 : 1));
	} else {
		seconds = seconds_of(stamp, stamp->date.tm_year);
	}
	return seconds < 0 || seconds > UINT32_MAX ? 0 : seconds * KMAPX_SECOND_NS + stamp->ns;
}
