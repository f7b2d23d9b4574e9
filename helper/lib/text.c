// SPDX-License-Identifier: GPL-2.0-or-later
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

/* The length of the UTF-8 character at @at; 0 if it is malformed or a C1 control. */
static size_t printable_utf8(const unsigned char *at)
{
	static const uint32_t least[] = { 0, 0, 0xa0, 0x800, 0x10000 };
	size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
	uint32_t code = *at & (0xffU >> (length + 1));

	if (*at < 0xc0 || *at > 0xf4)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}

/* How many bytes from @at on can be written as they are. */
static size_t plain_run(const unsigned char *at, unsigned int escape)
{
	size_t run = 0, length;

	for (;; run += length) {
		unsigned char c = at[run];

		length = 1;
		/* Nearly every byte of a name: '_' and the small letters. */
		if (c > '\\' && c < 0x7f)
			continue;
		if (c >= 0x80 && (escape & KMAPX_ESCAPE_UNPRINTABLE))
			length = printable_utf8(at + run);
		if (!length || c < ' ' || c == 0x7f ||
		    (c == '/' && (escape & KMAPX_ESCAPE_SLASH)) ||
		    ((c == ' ' || c == '\\') && (escape & KMAPX_ESCAPE_FIELD)))
			return run;
	}
}

static bool first_byte_misleads(const char *name, unsigned int escape)
{
	if ((escape & KMAPX_ESCAPE_FIELD) && (name[0] == '#' || (name[0] == '-' && !name[1])))
		return true;
	return (escape & KMAPX_ESCAPE_MODULE) && (name[0] == '[' || strcmp(name, "vmlinux") == 0);
}

void kmapx_name_print(FILE *to, const char *name, unsigned int escape)
{
	const unsigned char *at = (const unsigned char *)name;

	if (first_byte_misleads(name, escape))
		fprintf(to, "\\%03o", *at++);
	while (*at) {
		size_t run = plain_run(at, escape);

		fwrite_unlocked(at, 1, run, to);
		at += run;
		if (*at)
			fprintf(to, "\\%03o", *at++);
	}
}

/* Returns a string to free(), or NULL without memory. */
char *kmapx_name_escape(const char *name, unsigned int escape)
{
	char *text = NULL;
	size_t size;
	FILE *stream;

	if (!first_byte_misleads(name, escape) &&
	    !name[plain_run((const unsigned char *)name, escape)])
		return strdup(name);
	stream = open_memstream(&text, &size);
	if (!stream)
		return NULL;
	kmapx_name_print(stream, name, escape);
	if (fclose(stream)) {
		free(text);
		return NULL;
	}
	return text;
}

/* In place. Fails on a backslash that isn't \001 to \377. */
bool kmapx_name_unescape(char *name)
{
	char *to = strchr(name, '\\');

	if (!to)
		return true;
	for (const char *from = to; *from; to++) {
		unsigned int code = 0;

		*to = *from++;
		if (*to != '\\')
			continue;
		for (int i = 0; i < 3; i++, from++) {
			if (*from < '0' || *from > '7')
				return false;
			code = code * 8 + (unsigned int)(*from - '0');
		}
		if (!code || code > 0xff)
			return false;
		*to = (char)code;
	}
	*to = '\0';
	return true;
}

const char *kmapx_skip_module_name(const char *text, const char *name)
{
	for (; *name; text++, name++)
		if (*text != *name && (*text != '-' || *name != '_'))
			return NULL;
	return text;
}

/* A table, because most of a snapshot is hex. */
static int hex_digit(char c)
{
	static const int8_t plus_one[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};

	return plus_one[(uint8_t)c] - 1;
}

/* Returns how many hex digits @text starts with: 0 if they don't fit in @value. */
size_t kmapx_scan_hex(const char *text, uint64_t *value)
{
	uint64_t sum = 0;
	size_t length = 0;

	for (int digit; (digit = hex_digit(text[length])) >= 0; length++)
		sum = sum << 4 | (uint64_t)digit;
	*value = sum;
	return length > 16 && length - strspn(text, "0") > 16 ? 0 : length;
}

/* The whole of @text, with or without 0x. */
bool kmapx_parse_hex(const char *text, uint64_t *value)
{
	const char *digits = text + (kmapx_has_hex_prefix(text) ? 2 : 0);
	uint64_t sum;
	size_t length = kmapx_scan_hex(digits, &sum);

	if (!length || digits[length])
		return false;
	*value = sum;
	return true;
}

bool kmapx_parse_decimal(const char *text, uint64_t *value)
{
	uint64_t sum = 0;

	do {
		if (*text < '0' || *text > '9' || __builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, (uint64_t)(*text - '0'), &sum))
			return false;
	} while (*++text);
	*value = sum;
	return true;
}

/* "-" is an unknown id. */
bool kmapx_build_id_parse(const char *text, struct kmapx_build_id *id)
{
	*id = (struct kmapx_build_id){ 0 };
	if (strcmp(text, "-") == 0)
		return true;
	for (; *text; text += 2) {
		int high = hex_digit(text[0]), low = hex_digit(text[1]);

		if (high < 0 || low < 0 || id->size == sizeof(id->bytes))
			return false;
		id->bytes[id->size++] = (uint8_t)(high << 4 | low);
	}
	return id->size > 0;
}

struct kmapx_build_id_text kmapx_build_id_format(const struct kmapx_build_id *id)
{
	struct kmapx_build_id_text out = { "-" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(out.text + 2 * i, 3, "%02x", id->bytes[i]);
	return out;
}

/* An unknown id equals nothing. */
bool kmapx_build_id_equal(const struct kmapx_build_id *a, const struct kmapx_build_id *b)
{
	return a->size && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}
