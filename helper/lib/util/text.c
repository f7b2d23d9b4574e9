// SPDX-License-Identifier: LGPL-2.1-or-later
/* Scans text for numbers, build-ids and modules' names, and cleans it of a terminal's codes. */
#include "util/text.h"
#include "common/words.h"
#include "util/build_id.h"

#define HEX_DIGITS_MAX (2 * sizeof(uint64_t))

const char *kmapx_skip_module_name(const char *text, const char *name)
{
	size_t i;

	for (i = 0; name[i]; i++) {
		bool is_dash_for_underscore = text[i] == '-' && name[i] == '_';

		if (text[i] != name[i] && !is_dash_for_underscore)
			return NULL;
	}
	return text + i;
}

/* Returns -1 for any other character. This is a table because most of a snapshot is hex. */
static int hex_digit(char c)
{
	/* clang-format off */
	static const int8_t value_plus_one[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
		['A'] = 11, 12, 13, 14, 15, 16,
		['a'] = 11, 12, 13, 14, 15, 16,
	};
	/* clang-format on */

	return value_plus_one[(uint8_t)c] - 1;
}

size_t kmapx_scan_hex(const char *text, uint64_t *value)
{
	uint64_t sum = 0;
	size_t length;

	for (length = 0; hex_digit(text[length]) >= 0; length++)
		sum = sum << 4 | (uint64_t)hex_digit(text[length]);
	*value = sum;
	/* Leading zeros don't count, but are worth looking for only in a long number. */
	if (length > HEX_DIGITS_MAX && length - strspn(text, "0") > HEX_DIGITS_MAX)
		return 0;
	return length;
}

bool kmapx_parse_hex(const char *text, uint64_t *value)
{
	uint64_t sum;
	size_t length;

	if (kmapx_has_hex_prefix(text))
		text += strlen("0x");
	length = kmapx_scan_hex(text, &sum);
	if (!length || text[length])
		return false;
	*value = sum;
	return true;
}

bool kmapx_parse_decimal(const char *text, uint64_t *value)
{
	uint64_t sum = 0;

	if (!*text)
		return false;
	for (; *text; text++) {
		if (*text < '0' || *text > '9')
			return false;
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, (uint64_t)(*text - '0'), &sum))
			return false;
	}
	*value = sum;
	return true;
}

bool kmapx_build_id_parse(const char *text, struct kmapx_build_id *id)
{
	*id = (struct kmapx_build_id){ 0 };
	if (strcmp(text, "-") == 0)
		return true;
	for (; *text; text += 2) {
		int high = hex_digit(text[0]);
		int low = hex_digit(text[1]);

		if (high < 0 || low < 0 || id->size == sizeof(id->bytes))
			return false;
		id->bytes[id->size++] = (uint8_t)(high << 4 | low);
	}
	return id->size > 0;
}

struct kmapx_build_id_text kmapx_build_id_format(const struct kmapx_build_id *id)
{
	struct kmapx_build_id_text hex = { .text = "-" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(hex.text + 2 * i, sizeof("ff"), "%02x", id->bytes[i]);
	return hex;
}

/* How much of @text, which follows an escape byte, is the rest of an ECMA-48 control sequence. */
static size_t sequence_length(const char *text)
{
	size_t length;

	/* A window's title ends with a bell, or with a sequence of its own. */
	if (text[0] == ']') {
		length = strcspn(text, "\a\033\n");
		if (text[length] == '\a')
			length++;
		return length;
	}
	if (text[0] == '[')
		length = 1 + strspn(text + 1, "0123456789:;<=>?");
	else
		length = strspn(text, "()");
	/* The final byte. */
	if (text[length] < '0' || text[length] > '~')
		return 0;
	return length + 1;
}

/* The length of the control sequence at the start of @text, or 0. */
static size_t terminal_code_length(const char *text, enum kmapx_text_kind kind)
{
	size_t escape, rest;

	if (*text == '\033')
		escape = 1;
	else if (*text == '#' && kind == KMAPX_TEXT_LOG && kmapx_starts_with(text, "#033["))
		escape = strlen("#033");
	else
		return 0;
	rest = sequence_length(text + escape);
	return rest ? escape + rest : 0;
}

/* Colouring also chooses a character set, and erases to the end of the line. */
static bool is_colour_code(const char *code, size_t length)
{
	return code[1] == '(' || code[length - 1] == 'm' || code[length - 1] == 'K';
}

/* The length of the blank other than ' ' at the start of a log's @text, or 0. */
static size_t log_blank_length(const char *text)
{
	if (*text == '\0' || *text == '\t' || *text == '\n' || *text == '\r')
		return 1;
	if (*text == '#' && (kmapx_starts_with(text, "#011") || kmapx_starts_with(text, "#012") ||
			     kmapx_starts_with(text, "#015")))
		return strlen("#011");
	if (text[0] == KMAPX_UTF8_NBSP[0] && text[1] == KMAPX_UTF8_NBSP[1])
		return strlen(KMAPX_UTF8_NBSP);
	return 0;
}

/* Any other byte may start a control sequence, or a blank that is not ' '. */
static bool is_plain(char c)
{
	return (uint8_t)c >= ' ' && (uint8_t)c < 0x80 && c != '#';
}

/* Whether is_plain() holds for each byte of @word. */
static bool needs_no_cleaning(uint64_t word)
{
	return !(kmapx_any_below(word, ' ') | (word & KMAPX_EACH_BYTE(0x80)) |
		 kmapx_any_equal(word, '#'));
}

/* Copies the plain bytes that @from, which has @size, starts with. Returns how many they are. */
static size_t copy_plain(char *to, const char *from, size_t size)
{
	size_t count = 0;

	for (; size - count >= sizeof(uint64_t); count += sizeof(uint64_t)) {
		uint64_t word = kmapx_word_at(from + count);

		if (!needs_no_cleaning(word))
			break;
		memcpy(to + count, &word, sizeof(word));
	}
	for (; count < size && is_plain(from[count]); count++)
		to[count] = from[count];
	return count;
}

/* Notes that the byte at @offset in the clean text came from @origin. */
static void add_origin(struct kmapx_text_origins *origins, size_t offset, size_t origin)
{
	if (origins)
		origins->at[origins->count++] = (struct kmapx_text_origin){ (uint32_t)offset,
									    (uint32_t)origin };
}

size_t kmapx_text_clean(char *to, const char *from, size_t size, enum kmapx_text_kind kind,
			struct kmapx_text_origins *origins)
{
	bool at_start = true;
	size_t count = 0;
	size_t at = 0;

	while (at < size) {
		size_t plain = copy_plain(to + count, from + at, size - at);
		size_t code, blank;

		for (size_t i = 0; kind == KMAPX_TEXT_TABLE && at_start && i < plain; i++)
			at_start = to[count + i] == ' ';
		count += plain;
		at += plain;
		if (at == size)
			break;

		code = terminal_code_length(from + at, kind);
		if (code &&
		    (kind == KMAPX_TEXT_LOG || at_start || is_colour_code(from + at, code))) {
			at += code;
			add_origin(origins, count, at);
			continue;
		}
		blank = kind == KMAPX_TEXT_LOG ? log_blank_length(from + at) : 0;
		if (!blank) {
			at_start = at_start && kmapx_is_blank(from[at]);
			to[count++] = from[at++];
			continue;
		}
		to[count++] = ' ';
		at += blank;
		if (blank > 1)
			add_origin(origins, count, at);
	}
	return (size_t)(kmapx_trim_end(to, to + count) - to);
}

size_t kmapx_text_origin(const struct kmapx_text_origins *origins, size_t offset)
{
	const struct kmapx_text_origin *last;
	size_t count;

	kmapx_array_bisect(count, origins, origins->at[count].offset <= offset);
	if (!count)
		return offset;
	last = &origins->at[count - 1];
	return last->origin + (offset - last->offset);
}
