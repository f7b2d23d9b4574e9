// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a line's timestamp. Each program that passes a line on may put something before it: grep a
 * file's name, a mail its quotes, a log shipper its own date. So timestamps are looked for
 * anywhere, and the last one before the message wins. A time that isn't surely the line's own is
 * not used: that costs only precision.
 */
#include <ctype.h>

#include "common/words.h"
#include "log/scan.h"
#include "log/stamp.h"

/* Other programs in a syslog have clocks of their own, with fewer digits. */
#define MICROSECOND_DIGITS 6
#define NANOSECOND_DIGITS 9
#define MICROSECOND_NS 1000
/* With more, microseconds might not fit in 64 bits as nanoseconds. */
#define MICROSECONDS_DIGITS_MAX 16
/* This many seconds are a date after 2001, and no time since a boot. */
#define EPOCH_MIN_NS (1000000000 * KMAPX_SECOND_NS)
/* A hex number with this many digits is taken for an address. */
#define ADDRESS_DIGITS_MIN 8
/* How far before its time a tracer puts the task, and how long a host's name may be. */
#define HEADING_MAX 256
/* How much further an entry's further lines are indented than its first. */
#define INDENT_MIN 4

/* The line in hand. */
struct reader {
	const char *line;
	/* The line before's. */
	const struct kmapx_stamp *previous;
	struct kmapx_stamp *stamp;
	/* Where the message starts, once that is known. */
	const char *message;
	/* Which of the stamp's two parts are from this line's fields. */
	bool has_time_field, has_date_field;
	/* The line's times contradict each other, or one of them can't be used. */
	bool is_unreadable;
};

/* One timestamp in the line. It has a time since the boot or a date, or if unusable neither. */
struct found {
	const char *start, *end;
	struct kmapx_date date;
	uint64_t ns;
	enum kmapx_stamp_clock clock;
	/* The value of a record's field, which may come in any order with the message. */
	bool is_field;
};

/* Steps back from @at over the bytes in @set. */
static const char *skip_back(const struct reader *reader, const char *at, const char *set)
{
	while (at > reader->line && strchr(set, at[-1]))
		at--;
	return at;
}

/* Takes a count of microseconds. Returns its end, or NULL. */
static const char *take_microseconds(const char *text, uint64_t *ns)
{
	size_t nr_digits = kmapx_scan_decimal(text, ns);

	if (!nr_digits || nr_digits > MICROSECONDS_DIGITS_MAX)
		return NULL;
	*ns *= MICROSECOND_NS;
	return text + nr_digits;
}

/* Skips the "<  3.125000>" of dmesg -d, and the "]". Returns NULL if the bracket isn't closed. */
static const char *skip_bracket_end(const char *text)
{
	text = kmapx_skip_spaces(text);
	if (*text == '<')
		text += strspn(text, " <>*-." KMAPX_DIGITS);
	return *text == ']' ? text + 1 : NULL;
}

static bool is_minute(const struct kmapx_date *date)
{
	return date->source == KMAPX_DATE_DMESG && !date->has_year;
}

void kmapx_stamp_doubt_next_minute(struct kmapx_stamp *stamp)
{
	stamp->may_lose_next_minute = is_minute(&stamp->date) && !stamp->date.after.first_ns;
}

/*
 * dmesg -H gives a date for each minute's first line, and for the rest only "[  +3.125000]" since
 * the line before. Returns the date of such a line, which may be none.
 */
static struct kmapx_date add_delta(const struct kmapx_stamp *previous, char sign, uint64_t ns)
{
	struct kmapx_date date = previous->date;
	struct kmapx_period *after = &date.after;

	if (!is_minute(&date))
		return (struct kmapx_date){ 0 };
	if (previous->may_lose_next_minute)
		date.may_be_later = true;
	if (sign == '+')
		after->first_ns += ns;
	else
		after->first_ns -= kmapx_min(after->first_ns, ns);
	/* The line that had the next minute's date has been filtered out. */
	if (after->first_ns > after->last_ns)
		return (struct kmapx_date){ 0 };
	return date;
}

/*
 * Each of the parse_*() functions tries one form, whose first number is at @number. They share one
 * @found, so one that fails must leave its ->clock, ->date and ->is_field zero.
 */

/* "[   12.345678]" */
static bool parse_bracketed(const struct reader *reader, const char *number, struct found *found)
{
	const char *sign = number;
	const char *open, *end;
	size_t decimals;

	while (sign > reader->line && (sign[-1] == '+' || sign[-1] == '-'))
		sign--;
	open = kmapx_skip_back(reader->line, sign, KMAPX_SPACE);
	if (!kmapx_follows(reader->line, open, "["))
		return false;
	end = kmapx_seconds_take(number, &found->ns, &decimals);
	if (!end || decimals != MICROSECOND_DIGITS || found->ns >= EPOCH_MIN_NS)
		return false;
	found->end = skip_bracket_end(end);
	if (!found->end)
		return false;
	found->start = open - 1;
	if (sign == number)
		found->clock = KMAPX_STAMP_PRINTK;
	else
		found->date = add_delta(reader->previous, *sign, found->ns);
	return true;
}

/* "6,1024,12345678,-;" from /dev/kmsg or netconsole: priority, sequence, microseconds and flag. */
static bool parse_kmsg(const struct reader *reader, const char *number, struct found *found)
{
	const char *at = number;

	for (int i = 0; i < 3; i++) {
		at = take_microseconds(at, &found->ns);
		if (!at || *at != ',')
			return false;
		at++;
	}
	if (!*at || !strchr("-c+", *at) || (at[1] != ';' && at[1] != ','))
		return false;
	/* More fields may follow the flag, such as "caller=T1". */
	at += strcspn(at, "; ");
	found->end = *at ? at + 1 : at;
	found->clock = KMAPX_STAMP_PRINTK;
	return true;
}

/* Whether "TASK-PID" comes before the "[CPU]" that @time follows. perf has "TASK PID". */
static bool has_ftrace_heading(const struct reader *reader, const char *time)
{
	size_t length = kmapx_min((size_t)(time - reader->line), (size_t)HEADING_MAX);
	const char *end = memrchr(time - length, '[', length);
	const char *pid;

	if (!end)
		return false;
	end = kmapx_skip_back(reader->line, end, KMAPX_SPACE);
	/* The option record-tgid puts "(  PID)" in between. */
	if (kmapx_follows(reader->line, end, ")"))
		end = skip_back(reader, skip_back(reader, end - 1, " -" KMAPX_DIGITS), "(");
	end = kmapx_skip_back(reader->line, end, KMAPX_SPACE);
	pid = kmapx_skip_back(reader->line, end, KMAPX_DIGIT);
	return pid < end && kmapx_follows(reader->line, pid, "-") &&
	       !kmapx_follows(reader->line, pid, " -");
}

/* ftrace's and perf's "12.345678:", and the "12.345678 |" of ftrace's function_graph. */
static bool parse_trace(const struct reader *reader, const char *number, struct found *found)
{
	size_t decimals;
	const char *end = kmapx_seconds_take(number, &found->ns, &decimals);
	bool is_graph;

	if (!end || (decimals != MICROSECOND_DIGITS && decimals != NANOSECOND_DIGITS))
		return false;
	is_graph = kmapx_starts_with(end, " |");
	if (!is_graph && (*end != ':' || (end[1] && end[1] != ' ')))
		return false;
	found->end = end + 1;
	/* Some of the clocks that a tracer can be given count from 1970. */
	if (found->ns >= EPOCH_MIN_NS)
		return true;
	if (is_graph || has_ftrace_heading(reader, number))
		found->clock = KMAPX_STAMP_FTRACE;
	else
		found->clock = KMAPX_STAMP_PERF;
	return true;
}

/* "12345us :" in ftrace's latency format, which counts from a start that it doesn't give. */
static bool parse_latency(const struct reader *reader, const char *number, struct found *found)
{
	const char *unit = number + kmapx_span(number, KMAPX_DIGIT);

	if (!kmapx_starts_with(unit, "us") || !unit[2] || unit[3] != ':')
		return false;
	found->end = unit + strlen("us :");
	return true;
}

/* "1772375400.123456 ", from journalctl -o short-unix. */
static bool parse_epoch(const struct reader *reader, const char *number, struct found *found)
{
	size_t decimals;
	uint64_t ns;

	found->end = kmapx_seconds_take(number, &ns, &decimals);
	if (!found->end || decimals != MICROSECOND_DIGITS || ns < EPOCH_MIN_NS ||
	    *found->end != ' ')
		return false;
	found->date = kmapx_date_from_epoch(ns);
	return true;
}

/* Steps back from @at over a day's or a month's name. Returns @at if there is none. */
static const char *skip_name_back(const struct reader *reader, const char *at)
{
	const size_t length = strlen("Mar");
	const char *name = kmapx_skip_back(reader->line, at, KMAPX_SPACE);

	if ((size_t)(name - reader->line) < length)
		return at;
	name -= length;
	if (!isupper((unsigned char)name[0]) || !islower((unsigned char)name[1]))
		return at;
	return name > reader->line && isalpha((unsigned char)name[-1]) ? at : name;
}

/* @number is a year, or the day after a month's name. */
static bool parse_date(const struct reader *reader, const char *number, struct found *found)
{
	size_t nr_digits = kmapx_span(number, KMAPX_DIGIT);
	const char *date = number;
	const char *closed;

	if (nr_digits != strlen("2026") || number[nr_digits] != '-') {
		date = skip_name_back(reader, number);
		if (date == number || number[nr_digits] != ' ')
			return false;
	}
	found->start = skip_name_back(reader, date);
	if (kmapx_follows(reader->line, found->start, "["))
		found->start--;
	found->end = kmapx_date_take(found->start, &found->date);
	/* What looked like a weekday may be a host's name. */
	if (!found->end && found->start != date) {
		found->start = date;
		found->end = kmapx_date_take(date, &found->date);
	}
	if (!found->end) {
		found->date = (struct kmapx_date){ 0 };
		return false;
	}
	closed = skip_bracket_end(found->end);
	if (*found->start == '[' && closed)
		found->end = closed;
	return true;
}

/* The time in a record of dmesg --json. Other programs have a date under that key. */
static bool parse_dmesg_field(const char *number, struct found *found)
{
	size_t decimals;

	found->end = kmapx_seconds_take(number, &found->ns, &decimals);
	if (!found->end || !strchr(",}", *found->end) || found->ns >= EPOCH_MIN_NS)
		return false;
	found->clock = KMAPX_STAMP_PRINTK;
	return true;
}

/* The kernel's time or journald's date, in journalctl's json, export and verbose forms. */
static bool parse_journal_field(const char *number, bool is_date, struct found *found)
{
	found->end = take_microseconds(number, &found->ns);
	if (!found->end)
		return false;
	if (is_date)
		found->date = kmapx_date_from_epoch(found->ns);
	else
		found->clock = KMAPX_STAMP_PRINTK;
	return true;
}

static bool parse_field(const struct reader *reader, const char *number, struct found *found)
{
	const char *key_end = kmapx_skip_back(reader->line, number, KMAPX_AFTER_KEY);
	bool is_date = kmapx_follows(reader->line, key_end, "__REALTIME_TIMESTAMP");

	if (kmapx_follows(reader->line, key_end, "\"time"))
		found->is_field = parse_dmesg_field(number, found);
	else if (is_date || kmapx_follows(reader->line, key_end, "_SOURCE_MONOTONIC_TIMESTAMP"))
		found->is_field = parse_journal_field(number, is_date, found);
	return found->is_field;
}

/* Tries the forms in which the byte @next can follow the first number. */
static bool parse_any(const struct reader *reader, const char *number, char next,
		      struct found *found)
{
	found->start = number;
	switch (next) {
	case '.':
		return parse_bracketed(reader, number, found) ||
		       parse_field(reader, number, found) || parse_trace(reader, number, found) ||
		       parse_epoch(reader, number, found);
	case ',':
		return parse_field(reader, number, found) || parse_kmsg(reader, number, found);
	case '-':
	case ' ':
		return parse_date(reader, number, found);
	case 'u':
		return parse_latency(reader, number, found);
	case '"':
	case '}':
	case '\0':
		return parse_field(reader, number, found);
	default:
		return false;
	}
}

/* Returns the first digit from @at on, or the end of the padded line. */
static const char *find_digit(const char *at)
{
	for (;; at += sizeof(uint64_t)) {
		uint64_t word = kmapx_load(at, sizeof(word), false);
		uint64_t found = kmapx_any_below(word ^ KMAPX_EACH_BYTE('0'), 10) |
				 kmapx_any_equal(word, '\0');

		if (found)
			return at + __builtin_ctzll(found) / 8;
	}
}

/* Finds the first timestamp that has a number at or after @at. Returns false if there is none. */
static bool find_stamp(const struct reader *reader, const char *at, struct found *found)
{
	for (;;) {
		const char *number = find_digit(at);

		if (!*number)
			return false;
		at = number + kmapx_span(number, KMAPX_DIGIT);
		if (parse_any(reader, number, *at, found))
			return true;
		/* The rest of a hex number or a name holds no timestamp. */
		at += kmapx_span(at, KMAPX_STEM_BYTE);
	}
}

/* Skips the word at @word if it is "NAME[PID]:" or the kernel's tag. Returns its end, or NULL. */
static const char *skip_tag(const char *word)
{
	size_t length = (size_t)(strchrnul(word, ' ') - word);

	if (kmapx_starts_with(word, "kernel:"))
		return word + strlen("kernel:");
	if (length > 2 && kmapx_starts_with(word + length - 2, "]:"))
		return word + length;
	/* RFC 5424 has no colon, but a "-" for each field that the kernel lacks. */
	if (kmapx_starts_with(word, "kernel - "))
		return word + strlen("kernel") + strspn(word + strlen("kernel"), " -");
	return NULL;
}

/*
 * Skips the host and the tag that syslog and journalctl put after a time, and notes whose tag it
 * is. Returns their end, or NULL. The kernel's own messages start with "NAME[PID]:" too, so without
 * a host only the kernel's tag counts.
 */
static const char *skip_sender(struct reader *reader, const char *text)
{
	const char *tag = kmapx_skip_spaces(text);
	const char *end = kmapx_starts_with(tag, "kernel") ? skip_tag(tag) : NULL;

	if (!end) {
		const char *host_end = memchr(tag, ' ', strnlen(tag, HEADING_MAX));

		if (!host_end || host_end[-1] == ':')
			return NULL;
		tag = host_end + 1;
		end = skip_tag(tag);
	}
	if (end)
		reader->stamp->is_kernel_log = kmapx_starts_with(tag, "kernel");
	return end;
}

/* Whether @word, which has @length bytes, is an address and can't be a decimal number. */
static bool is_address(const char *word, size_t length)
{
	if (kmapx_has_hex_prefix(word))
		return true;
	if (length < ADDRESS_DIGITS_MIN || kmapx_span(word, KMAPX_HEX_DIGIT) != length)
		return false;
	return *word == '0' || kmapx_span(word, KMAPX_DIGIT) != length;
}

/* Whether @text has a number before its first address or frame. It may be a time of some form. */
static bool may_have_time(const char *text)
{
	while (*text) {
		size_t length = kmapx_name_length(text);

		if (!length) {
			text++;
			continue;
		}
		if (is_address(text, length))
			return false;
		if (kmapx_is_digit(*text))
			return true;
		if (kmapx_starts_with(text + length, "+0x"))
			return false;
		text += length;
	}
	return false;
}

/* Whether a date at @start heads its line, or what grep or a mail has put a prefix before. */
static bool heads_line(const struct reader *reader, const char *start)
{
	const char *before = skip_back(reader, start, " >");

	if (before == reader->line || kmapx_follows(reader->line, before, "|"))
		return true;
	return before == start && strchr(":-", start[-1]);
}

static void use_stray_date(struct reader *reader, const struct found *found)
{
	if (kmapx_stamp_is_date(reader->stamp))
		return;
	reader->stamp->date = found->date;
	reader->stamp->date.source = KMAPX_DATE_STRAY;
}

/* Skips the "<4>" that a console or syslog(2) puts before the kernel's timestamp. */
static const char *skip_priority(const char *text)
{
	size_t nr_digits;

	text = kmapx_skip_spaces(text);
	if (*text != '<')
		return text;
	nr_digits = kmapx_span(text + 1, KMAPX_DIGIT);
	return text[1 + nr_digits] == '>' ? text + 2 + nr_digits : text;
}

/* Whether the kernel's @message starts like its timestamp, which may have been cut or rounded. */
static bool starts_with_bracketed_number(const char *message)
{
	return *message == '[' && kmapx_is_digit(*kmapx_skip_spaces(message + 1));
}

/* A logger's date counts if a sender follows it, or else if no words come before it. */
static void use_received_date(struct reader *reader, const struct found *found)
{
	const char *sender_end = skip_sender(reader, found->end);

	if (!sender_end && reader->message)
		return;
	if (!sender_end && !heads_line(reader, found->start)) {
		use_stray_date(reader, found);
		return;
	}
	reader->stamp->clock = KMAPX_STAMP_NONE;
	reader->stamp->date = found->date;
	reader->message = NULL;
	/* Any other sender may have passed on a line that has a time in an unknown form. */
	if (sender_end && reader->stamp->is_kernel_log)
		reader->message = skip_priority(sender_end);
	else if (may_have_time(sender_end ? sender_end : found->end))
		reader->stamp->date.source = KMAPX_DATE_FORWARDED;
}

static void use_time(struct reader *reader, const struct found *found)
{
	const char *sender_end = NULL;

	reader->stamp->clock = found->clock;
	reader->stamp->ns = found->ns;
	reader->stamp->is_kernel_log = found->clock == KMAPX_STAMP_PRINTK;
	if (*found->start == '[')
		sender_end = skip_sender(reader, found->end);
	if (sender_end)
		reader->stamp->clock = KMAPX_STAMP_JOURNAL;
	reader->message = sender_end ? sender_end : found->end;
}

/* A line that has the same field twice holds several records. */
static void use_field(struct reader *reader, const struct found *found)
{
	bool *has_field = found->clock ? &reader->has_time_field : &reader->has_date_field;

	if (*has_field)
		reader->is_unreadable = true;
	*has_field = true;
	if (found->clock) {
		reader->stamp->clock = found->clock;
		reader->stamp->ns = found->ns;
	} else {
		reader->stamp->date = found->date;
	}
}

/*
 * A time within the message is what that speaks of, unless the message is a line of ftrace's. But
 * if it is in a log's form, several lines may have been joined. A date in quotes may be a shipper's
 * field that follows the message.
 */
static void use_time_in_message(struct reader *reader, const struct found *found)
{
	if (found->clock == KMAPX_STAMP_FTRACE && reader->stamp->clock != KMAPX_STAMP_FTRACE)
		use_time(reader, found);
	else if (found->date.source != KMAPX_DATE_RECEIVED || skip_sender(reader, found->end))
		reader->is_unreadable = true;
	else if (kmapx_follows(reader->line, found->start, "\""))
		use_stray_date(reader, found);
}

static void use(struct reader *reader, const struct found *found)
{
	bool is_in_message = reader->message && found->start > kmapx_skip_spaces(reader->message);

	if (found->is_field) {
		use_field(reader, found);
	} else if (is_in_message) {
		use_time_in_message(reader, found);
		return;
	} else if (found->clock) {
		use_time(reader, found);
	} else if (found->date.source == KMAPX_DATE_RECEIVED) {
		use_received_date(reader, found);
	} else if (found->date.source == KMAPX_DATE_DMESG) {
		reader->stamp->date = found->date;
		reader->stamp->is_kernel_log = true;
		reader->message = found->end;
	} else {
		reader->is_unreadable = true;
	}
	reader->stamp->start = (uint32_t)(found->start - reader->line);
	reader->stamp->end = (uint32_t)(found->end - reader->line);
}

static bool has_field(const char *line)
{
	return strchr(line, '=') || strstr(line, "\":") || strstr(line, "\" :");
}

static bool has_message_field(const char *line)
{
	return strstr(line, "\"msg\"") || strstr(line, "\"MESSAGE\"") || strstr(line, "MESSAGE=");
}

/* Whether @line is more of the entry above: a frame of a stack, or a message's next line. */
static bool continues_entry(const char *line, size_t indent, const struct kmapx_stamp *entry)
{
	bool is_set_off = indent >= entry->indent + INDENT_MIN ||
			  kmapx_starts_with(kmapx_skip_spaces(line), "=> ");

	return is_set_off && !may_have_time(line);
}

/* Gives up the times that the way in which the message starts shows to be later than the line. */
static void check_message(struct reader *reader)
{
	const char *message = kmapx_skip_spaces(reader->message);
	struct kmapx_stamp *stamp = reader->stamp;

	/* A stack in ftrace's buffer, which an oops has dumped into the log. */
	if (stamp->clock != KMAPX_STAMP_FTRACE && kmapx_starts_with(message, "=> "))
		reader->is_unreadable = true;
	if (!stamp->clock && stamp->date.source == KMAPX_DATE_RECEIVED &&
	    starts_with_bracketed_number(message))
		stamp->date.source = KMAPX_DATE_FORWARDED;
}

void kmapx_stamp_read(const char *line, size_t indent, struct kmapx_stamp *stamp)
{
	struct kmapx_stamp own = { .indent = (uint32_t)indent };
	struct reader reader = { .line = line, .previous = stamp, .stamp = &own };
	bool is_in_record = stamp->awaits_message && has_field(line);
	const char *at = line;
	struct found found = { 0 };

	while (find_stamp(&reader, at, &found)) {
		use(&reader, &found);
		at = found.end;
		found = (struct found){ 0 };
	}
	if (reader.message)
		check_message(&reader);
	if (reader.is_unreadable) {
		*stamp = (struct kmapx_stamp){ .date = own.date };
		if (kmapx_stamp_is_date(stamp))
			stamp->date.source = KMAPX_DATE_STRAY;
		return;
	}
	if (at == line && continues_entry(line, indent, stamp) && !is_in_record) {
		stamp->start = 0;
		stamp->end = 0;
		return;
	}

	if (is_in_record && !reader.has_time_field && stamp->clock) {
		own.clock = stamp->clock;
		own.ns = stamp->ns;
	}
	if (is_in_record && !reader.has_date_field && kmapx_stamp_is_date(stamp))
		own.date = stamp->date;
	if (is_in_record || reader.has_time_field || reader.has_date_field)
		own.awaits_message = !has_message_field(line);
	*stamp = own;
}

bool kmapx_stamp_parse(const char *text, struct kmapx_stamp *stamp)
{
	const char *wanted_end = *text == '[' ? "]" : "";
	const char *number = text + strspn(text, "@[ ");
	const char *end;
	size_t decimals;

	*stamp = (struct kmapx_stamp){ 0 };
	end = kmapx_date_take(text, &stamp->date);
	if (end)
		return strcmp(end, wanted_end) == 0 && stamp->date.zone != KMAPX_ZONE_UNKNOWN;

	*stamp = (struct kmapx_stamp){ .clock = KMAPX_STAMP_PRINTK };
	end = kmapx_seconds_take(number, &stamp->ns, &decimals);
	if (*text == '@')
		*stamp = (struct kmapx_stamp){ .date = kmapx_date_from_epoch(stamp->ns) };
	return end && strcmp(end, wanted_end) == 0;
}

uint64_t kmapx_wall_at_end(const struct kmapx_history *history)
{
	if (!history || !history->wall.count)
		return 0;
	return history->until.mono_ns + history->wall.at[history->wall.count - 1].ahead_ns;
}

uint64_t kmapx_stamp_wall(const struct kmapx_stamp *stamp, const struct kmapx_history *history)
{
	uint64_t latest_ns = kmapx_half_a_year_after(kmapx_wall_at_end(history));
	struct kmapx_period wall;

	return kmapx_date_resolve(&stamp->date, latest_ns, &wall) ? wall.first_ns : 0;
}
