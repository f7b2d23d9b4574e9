// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses a date and a time of day, and finds the times since 1970 that they may mean. The names of
 * days and months are English: no command sets the time's locale.
 */
#include <ctype.h>

#include "log/stamp.h"

/* With more, the nanoseconds might not fit in 64 bits. */
#define SECONDS_DIGITS_MAX 10
#define YEAR_DIGITS 4
#define MINUTE_NS (60 * KMAPX_SECOND_NS)
/* No time zone is further from UTC. */
#define ZONE_SECONDS_MAX ((int64_t)14 * 3600)
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Both ends belong to the range. */
struct seconds_range {
	int64_t first, last;
};

/* Takes ".123" or ",123", if that is there, and adds it to @ns. Returns its number of digits. */
static size_t take_fraction(const char **text, uint64_t *ns)
{
	const char *digits = *text + 1;
	uint64_t unit = KMAPX_SECOND_NS;
	size_t nr_digits;

	if (**text != '.' && **text != ',')
		return 0;
	nr_digits = strspn(digits, KMAPX_DIGITS);
	for (size_t i = 0; i < nr_digits; i++) {
		unit /= 10;
		*ns += (uint64_t)(digits[i] - '0') * unit;
	}
	if (nr_digits)
		*text = digits + nr_digits;
	return nr_digits;
}

const char *kmapx_seconds_take(const char *text, uint64_t *ns, size_t *decimals)
{
	size_t nr_digits = strspn(text, KMAPX_DIGITS);
	const char *end = text + nr_digits;

	if (!nr_digits || nr_digits > SECONDS_DIGITS_MAX)
		return NULL;
	*ns = strtoull(text, NULL, 10) * KMAPX_SECOND_NS;
	*decimals = *end == '.' ? take_fraction(&end, ns) : 0;
	return end;
}

/* Takes the ":SS" and any fraction after the minutes. Returns their end, or NULL. */
static const char *take_seconds_of_minute(const char *text, struct kmapx_date *date)
{
	const char *end = strptime(text, ":%S", &date->tm);
	uint64_t unit = KMAPX_SECOND_NS;

	if (!end || isdigit((unsigned char)*end))
		return NULL;
	for (size_t decimals = take_fraction(&end, &date->after.first_ns); decimals; decimals--)
		unit = kmapx_max(unit / 10, (uint64_t)1);
	date->after.last_ns = date->after.first_ns + unit - 1;
	return end;
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && memcmp(text, word, length) == 0;
}

static bool is_local_zone(const char *name, size_t length)
{
	/* tzset() looks at the zone's file each time. */
	static bool has_read_zone;

	if (!has_read_zone)
		tzset();
	has_read_zone = true;
	return is_word(name, length, tzname[0]) || is_word(name, length, tzname[1]);
}

/*
 * Takes a time zone. Returns its end, or @text for none. A host's name may look like a zone's, so
 * only UTC is taken unless the form of the date @has_named_zone.
 */
static const char *take_zone(const char *text, bool has_named_zone, struct kmapx_date *date)
{
	const char *zone = *text == ' ' ? text + 1 : text;
	size_t length = strspn(zone, CAPITALS);
	const char *end = NULL;

	if (*text == 'Z' || *zone == '+' || *zone == '-')
		end = strptime(zone, "%z", &date->tm);
	else if (is_word(zone, length, "UTC"))
		end = zone + length;
	if (end) {
		date->zone = KMAPX_ZONE_GIVEN;
		return end;
	}
	if (!has_named_zone || !length || isalnum((unsigned char)zone[length]))
		return text;
	if (!is_local_zone(zone, length))
		date->zone = KMAPX_ZONE_UNKNOWN;
	return zone + length;
}

/* "2026-03-01T14:30:00+01:00", or journalctl's "Sun 2026-03-01 14:30:00 CET". */
static const char *take_numeric(const char *text, bool has_weekday, struct kmapx_date *date)
{
	const char *time = strptime(text, "%Y-%m-%d", &date->tm);
	const char *end;

	if (!time || (*time != 'T' && *time != ' '))
		return NULL;
	end = strptime(time + 1, "%H:%M", &date->tm);
	if (!end)
		return NULL;
	/* Only dmesg has both a "T" and a comma. */
	if (*time == 'T' && *end && end[1 + strspn(end + 1, KMAPX_DIGITS)] == ',')
		date->source = KMAPX_DATE_DMESG;
	date->has_year = true;
	end = take_seconds_of_minute(end, date);
	return end ? take_zone(end, has_weekday, date) : NULL;
}

/* syslog's "Mar  1 14:30:00", "Sun Mar  1 14:30:00 2026", or dmesg's "[Mar 1 14:30]". */
static const char *take_named_month(const char *text, bool is_bracketed, bool has_weekday,
				    struct kmapx_date *date)
{
	const char *end = strptime(text, "%b %e %H:%M", &date->tm);

	if (!end)
		return NULL;
	if (is_bracketed && (has_weekday || *end == ']'))
		date->source = KMAPX_DATE_DMESG;
	if (is_bracketed && *end == ']') {
		date->after.last_ns = MINUTE_NS - 1;
		return end;
	}
	end = take_seconds_of_minute(end, date);
	if (!end)
		return NULL;
	end = take_zone(end, has_weekday, date);
	if (!has_weekday || *end != ' ' || strspn(end + 1, KMAPX_DIGITS) != YEAR_DIGITS)
		return end;
	date->has_year = true;
	return strptime(end + 1, "%Y", &date->tm);
}

const char *kmapx_date_take(const char *text, struct kmapx_date *date)
{
	bool is_bracketed = *text == '[';
	const char *start = is_bracketed ? text + 1 : text;
	const char *after_weekday = NULL;

	*date = (struct kmapx_date){ .source = KMAPX_DATE_RECEIVED };
	if (!isdigit((unsigned char)*start))
		after_weekday = strptime(start, "%a ", &date->tm);
	if (after_weekday)
		start = after_weekday;
	if (isdigit((unsigned char)*start))
		return take_numeric(start, after_weekday, date);
	return take_named_month(start, is_bracketed, after_weekday, date);
}

struct kmapx_date kmapx_date_from_epoch(uint64_t ns)
{
	return (struct kmapx_date){
		.source = KMAPX_DATE_RECEIVED,
		.tm = { .tm_year = 70, .tm_mday = 1 },
		.zone = KMAPX_ZONE_GIVEN,
		.has_year = true,
		.after = { .first_ns = ns, .last_ns = ns },
	};
}

/* When summer time ends, the clock shows an hour twice. */
static struct seconds_range place_in_local_zone(const struct tm *shown)
{
	struct seconds_range range = { .first = INT64_MAX, .last = INT64_MIN };

	for (int is_summer = 0; is_summer <= 1; is_summer++) {
		struct tm tm = *shown;
		int64_t seconds;

		tm.tm_isdst = is_summer;
		seconds = mktime(&tm);
		if (tm.tm_isdst != is_summer)
			continue;
		range.first = kmapx_min(range.first, seconds);
		range.last = kmapx_max(range.last, seconds);
	}
	return range;
}

/* The seconds since 1970 that @date's whole second may mean in @year. Empty if there is none. */
static struct seconds_range place_in_year(const struct kmapx_date *date, int year)
{
	/* mktime() is slow, so the local zone's distance from UTC is kept for the last minute. */
	static struct seconds_range lag = { .first = 0, .last = 0 };
	static int64_t lag_minute = INT64_MIN;
	struct tm tm = date->tm;
	int64_t as_utc;

	tm.tm_year = year;
	as_utc = timegm(&tm);
	if (date->zone == KMAPX_ZONE_GIVEN) {
		as_utc -= date->tm.tm_gmtoff;
		return (struct seconds_range){ as_utc, as_utc };
	}
	if (date->zone == KMAPX_ZONE_UNKNOWN)
		return (struct seconds_range){ as_utc - ZONE_SECONDS_MAX,
					       as_utc + ZONE_SECONDS_MAX };
	if (as_utc / 60 != lag_minute) {
		struct seconds_range local = place_in_local_zone(&tm);

		if (local.first > local.last)
			return local;
		lag = (struct seconds_range){ local.first - as_utc, local.last - as_utc };
		lag_minute = as_utc / 60;
	}
	return (struct seconds_range){ as_utc + lag.first, as_utc + lag.last };
}

/* The last year in which @date, which has none, doesn't come after @latest. */
static int choose_year(const struct kmapx_date *date, time_t latest)
{
	struct tm tm = { 0 };
	int year;

	gmtime_r(&latest, &tm);
	year = tm.tm_year;
	tm = date->tm;
	tm.tm_year = year;
	return timegm(&tm) > latest ? year - 1 : year;
}

bool kmapx_date_resolve(const struct kmapx_date *date, uint64_t latest_ns,
			struct kmapx_period *wall)
{
	int year = date->tm.tm_year;
	struct seconds_range seconds;

	if (!date->has_year)
		year = choose_year(date, (time_t)(latest_ns / KMAPX_SECOND_NS));
	seconds = place_in_year(date, year);
	if (seconds.first > seconds.last || seconds.last > UINT32_MAX)
		return false;
	/* A clock that was never set starts in 1970, which some zones put before it. */
	wall->first_ns = kmapx_max(seconds.first, (int64_t)0) * KMAPX_SECOND_NS +
			 date->after.first_ns;
	wall->last_ns = kmapx_max(seconds.last, (int64_t)0) * KMAPX_SECOND_NS + date->after.last_ns;
	return true;
}
