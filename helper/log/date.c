// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses a date and a time of day, and finds the times since 1970 that they may mean. The names of
 * days and months are English: no command sets the time's locale.
 */
#include <ctype.h>

#include "log/scan.h"
#include "log/stamp.h"

/* With more, the nanoseconds might not fit in 64 bits. */
#define SECONDS_DIGITS_MAX 10
#define NANOSECOND_DIGITS 9
#define YEAR_DIGITS 4
/* As for strptime(), which allows for leap seconds. */
#define SECOND_MAX 61
#define TM_YEAR_BASE 1900
#define DAY_SECONDS ((time_t)24 * 3600)
/* Room for a date as far as its minute, in any usual form. */
#define MINUTE_TEXT_MAX 32
#define MINUTE_NS (60 * KMAPX_SECOND_NS)
/* No time zone is further from UTC. */
#define ZONE_SECONDS_MAX ((int64_t)14 * 3600)

/* Both ends belong to the range. */
struct seconds_range {
	int64_t first, last;
};

/* What the last digit of a number of seconds is worth, if that has so many @decimals. */
static uint64_t last_digit_ns(size_t decimals)
{
	static const uint32_t worth[NANOSECOND_DIGITS + 1] = {
		1000000000, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1,
	};

	return worth[kmapx_min(decimals, (size_t)NANOSECOND_DIGITS)];
}

/* Takes ".123" or ",123", if that is there, and adds it to @ns. Returns its number of digits. */
static size_t take_fraction(const char **text, uint64_t *ns)
{
	const char *digits = *text + 1;
	uint64_t fraction = 0;
	size_t count;

	if ((**text != '.' && **text != ',') || !kmapx_is_digit(*digits))
		return 0;
	for (count = 0; count < NANOSECOND_DIGITS && kmapx_is_digit(digits[count]); count++)
		fraction = fraction * 10 + (uint64_t)(digits[count] - '0');
	*ns += fraction * last_digit_ns(count);
	count += kmapx_span(digits + count, KMAPX_DIGIT);
	*text = digits + count;
	return count;
}

const char *kmapx_seconds_take(const char *text, uint64_t *ns, size_t *decimals)
{
	size_t nr_digits = kmapx_scan_decimal(text, ns);
	const char *end = text + nr_digits;

	if (!nr_digits || nr_digits > SECONDS_DIGITS_MAX)
		return NULL;
	*ns *= KMAPX_SECOND_NS;
	*decimals = *end == '.' ? take_fraction(&end, ns) : 0;
	return end;
}

/* Takes the ":SS" and any fraction after the minutes. Returns their end, or NULL. */
static const char *take_seconds_of_minute(const char *text, struct kmapx_date *date)
{
	const char *end;
	uint64_t seconds;
	size_t nr_digits, decimals;

	if (*text != ':')
		return NULL;
	end = kmapx_skip_spaces(text + 1);
	nr_digits = kmapx_scan_decimal(end, &seconds);
	if (!nr_digits || nr_digits > 2 || seconds > SECOND_MAX)
		return NULL;
	end += nr_digits;
	date->tm.sec = (uint8_t)seconds;
	decimals = take_fraction(&end, &date->after.first_ns);
	date->after.last_ns = date->after.first_ns + last_digit_ns(decimals) - 1;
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
	const char *end = NULL;
	struct tm tm = { 0 };
	size_t length = 0;

	while (zone[length] >= 'A' && zone[length] <= 'Z')
		length++;
	if (*text == 'Z' || *zone == '+' || *zone == '-')
		end = strptime(zone, "%z", &tm);
	else if (is_word(zone, length, "UTC"))
		end = zone + length;
	if (end) {
		date->zone = KMAPX_ZONE_GIVEN;
		date->tm.gmtoff = (int32_t)tm.tm_gmtoff;
		return end;
	}
	if (!has_named_zone || !length || isalnum((unsigned char)zone[length]))
		return text;
	if (!is_local_zone(zone, length))
		date->zone = KMAPX_ZONE_UNKNOWN;
	return zone + length;
}

/* A date as far as its minute, which is what a log's lines mostly share. */
struct minute {
	struct kmapx_calendar tm;
	bool has_weekday, is_numeric;
	/* A "T" comes before the time of day. */
	bool is_iso;
	size_t length;
};

/* Reads "Sun 2026-03-01 14:30" or "Sun Mar  1 14:30", where the weekday may be left out. */
static bool parse_minute(const char *text, struct minute *minute)
{
	const char *at = NULL;
	struct tm tm = { 0 };

	*minute = (struct minute){ 0 };
	if (!kmapx_is_digit(*text))
		at = strptime(text, "%a ", &tm);
	minute->has_weekday = at;
	if (!at)
		at = text;
	minute->is_numeric = kmapx_is_digit(*at);
	if (minute->is_numeric) {
		at = strptime(at, "%Y-%m-%d", &tm);
		if (!at || (*at != 'T' && *at != ' '))
			return false;
		minute->is_iso = *at == 'T';
		at = strptime(at + 1, "%H:%M", &tm);
	} else {
		at = strptime(at, "%b %e %H:%M", &tm);
	}
	if (!at)
		return false;
	minute->tm = (struct kmapx_calendar){
		.year = (int16_t)tm.tm_year,
		.mon = (uint8_t)tm.tm_mon,
		.mday = (uint8_t)tm.tm_mday,
		.hour = (uint8_t)tm.tm_hour,
		.min = (uint8_t)tm.tm_min,
	};
	minute->length = (size_t)(at - text);
	return true;
}

/* Returns NULL if @text starts with no date. strptime() is slow, so the last result is kept. */
static const struct minute *read_minute(const char *text)
{
	static struct minute last;
	/* With the byte after it, which has shown where it ends. */
	static char last_text[MINUTE_TEXT_MAX];
	struct minute minute;

	if (last_text[0] && strncmp(text, last_text, last.length + 1) == 0)
		return &last;
	if (!parse_minute(text, &minute))
		return NULL;
	last = minute;
	last_text[0] = '\0';
	if (last.length < sizeof(last_text))
		memcpy(last_text, text, last.length + 1);
	return &last;
}

/* Takes the rest of "2026-03-01T14:30:00+01:00", or of "Sun 2026-03-01 14:30:00 CET". */
static const char *take_numeric(const char *end, const struct minute *minute,
				struct kmapx_date *date)
{
	/* Only dmesg has both a "T" and a comma. */
	if (minute->is_iso && *end && end[1 + kmapx_span(end + 1, KMAPX_DIGIT)] == ',')
		date->source = KMAPX_DATE_DMESG;
	date->has_year = true;
	end = take_seconds_of_minute(end, date);
	return end ? take_zone(end, minute->has_weekday, date) : NULL;
}

/* Takes the rest of syslog's "Mar  1 14:30:00", "Sun Mar  1 14:30:00 2026" or "[Mar 1 14:30]". */
static const char *take_named_month(const char *end, bool is_bracketed, bool has_weekday,
				    struct kmapx_date *date)
{
	uint64_t year;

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
	if (!has_weekday || *end != ' ' || kmapx_span(end + 1, KMAPX_DIGIT) != YEAR_DIGITS)
		return end;
	date->has_year = true;
	end += 1 + kmapx_scan_decimal(end + 1, &year);
	date->tm.year = (int16_t)(year - TM_YEAR_BASE);
	return end;
}

const char *kmapx_date_take(const char *text, struct kmapx_date *date)
{
	bool is_bracketed = *text == '[';
	const char *start = is_bracketed ? text + 1 : text;
	const struct minute *minute = read_minute(start);

	*date = (struct kmapx_date){ .source = KMAPX_DATE_RECEIVED };
	if (!minute)
		return NULL;
	date->tm = minute->tm;
	if (minute->is_numeric)
		return take_numeric(start + minute->length, minute, date);
	return take_named_month(start + minute->length, is_bracketed, minute->has_weekday, date);
}

struct kmapx_date kmapx_date_from_epoch(uint64_t ns)
{
	return (struct kmapx_date){
		.source = KMAPX_DATE_RECEIVED,
		.tm = { .year = 1970 - TM_YEAR_BASE, .mday = 1 },
		.zone = KMAPX_ZONE_GIVEN,
		.has_year = true,
		.after = { .first_ns = ns, .last_ns = ns },
	};
}

/* When summer time ends, the clock shows an hour twice. */
static struct seconds_range place_in_local_zone(time_t as_utc)
{
	struct seconds_range range = { .first = INT64_MAX, .last = INT64_MIN };

	for (int is_summer = 0; is_summer <= 1; is_summer++) {
		struct tm tm = { 0 };
		int64_t seconds;

		gmtime_r(&as_utc, &tm);
		tm.tm_isdst = is_summer;
		seconds = mktime(&tm);
		if (tm.tm_isdst != is_summer)
			continue;
		range.first = kmapx_min(range.first, seconds);
		range.last = kmapx_max(range.last, seconds);
	}
	return range;
}

/* timegm() for @date in @year. That call is slow, so the start of the last day is kept. */
static int64_t seconds_as_utc(const struct kmapx_calendar *date, int year)
{
	/* A date with no year is tried in two that follow each other. */
	static struct day {
		int year, month, day;
		int64_t start;
	} days[2];
	struct day *day = &days[year & 1];

	if (year != day->year || date->mon != day->month || date->mday != day->day) {
		struct tm tm = { .tm_year = year, .tm_mon = date->mon, .tm_mday = date->mday };

		*day = (struct day){ year, date->mon, date->mday, timegm(&tm) };
	}
	return day->start + ((int64_t)date->hour * 60 + date->min) * 60 + date->sec;
}

/* The seconds since 1970 that @date's whole second may mean in @year. Empty if there is none. */
static struct seconds_range place_in_year(const struct kmapx_date *date, int year)
{
	/* mktime() is slow, so the local zone's distance from UTC is kept for the last minute. */
	static struct seconds_range lag = { .first = 0, .last = 0 };
	static int64_t lag_minute = INT64_MIN;
	int64_t as_utc = seconds_as_utc(&date->tm, year);

	if (date->zone == KMAPX_ZONE_GIVEN) {
		as_utc -= date->tm.gmtoff;
		return (struct seconds_range){ as_utc, as_utc };
	}
	if (date->zone == KMAPX_ZONE_UNKNOWN)
		return (struct seconds_range){ as_utc - ZONE_SECONDS_MAX,
					       as_utc + ZONE_SECONDS_MAX };
	if (as_utc / 60 != lag_minute) {
		struct seconds_range local = place_in_local_zone((time_t)as_utc);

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
	/* @latest seldom moves to another day. */
	static time_t latest_day = -1;
	static struct tm tm;

	if (latest / DAY_SECONDS != latest_day)
		gmtime_r(&latest, &tm);
	latest_day = latest / DAY_SECONDS;
	if (seconds_as_utc(&date->tm, tm.tm_year) > latest)
		return tm.tm_year - 1;
	return tm.tm_year;
}

bool kmapx_date_resolve(const struct kmapx_date *date, uint64_t latest_ns,
			struct kmapx_period *wall)
{
	int year = date->tm.year;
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
