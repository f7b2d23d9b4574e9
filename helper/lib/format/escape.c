// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the awkward bytes of a name as \ooo, and reads them back. */
#include "format/escape.h"
#include "common/words.h"

#define ASCII_DEL 0x7f

/* Returns how many bytes a UTF-8 character that starts with @lead has, or 0 if none starts so. */
static size_t utf8_length(unsigned char lead)
{
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	if (lead < 0xe0)
		return 2;
	return lead < 0xf0 ? 3 : 4;
}

/* Returns the length of the UTF-8 character at @at, or 0 if it is malformed or a C1 control. */
static size_t printable_utf8_length(const unsigned char *at)
{
	/* A code below these is an overlong form or, from 0x80 to 0x9f, a C1 control. */
	static const uint32_t lowest_code[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t length = utf8_length(at[0]);
	uint32_t code;

	if (!length)
		return 0;
	code = at[0] & (0xffU >> (length + 1));
	for (size_t i = 1; i < length; i++) {
		bool is_continuation = (at[i] & 0xc0) == 0x80;

		if (!is_continuation)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	/* Unicode ends at 0x10ffff, and has no characters among UTF-16's surrogates. */
	if (code < lowest_code[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/* Returns the length of the character at @at, or 0 if it must be escaped or is the NUL. */
static inline size_t plain_char_length(const unsigned char *at, unsigned int escape)
{
	unsigned char c = at[0];

	/* Nearly every byte of a name is '_' or a small letter. */
	if (c > '\\' && c < ASCII_DEL)
		return 1;
	if (c < ' ' || c == ASCII_DEL)
		return 0;
	if (c > ASCII_DEL && (escape & KMAPX_ESCAPE_UNPRINTABLE))
		return printable_utf8_length(at);
	if (c == '/' && (escape & KMAPX_ESCAPE_SLASH))
		return 0;
	if (!kmapx_byte_is_plain(c) && (escape & KMAPX_ESCAPE_FIELD))
		return 0;
	return 1;
}

/* Whether @word has only bytes that no escape touches: those from '0' to '~', but the backslash. */
static bool needs_no_escape(uint64_t word)
{
	uint64_t from_del_on = (word | (word + KMAPX_EACH_BYTE(1))) & KMAPX_EACH_BYTE(0x80);

	return !(kmapx_any_below(word, '0') | kmapx_any_equal(word, '\\') | from_del_on);
}

/* Returns how many bytes from @at on can be written as they are. @end is the name's NUL. */
static size_t plain_run(const unsigned char *at, const unsigned char *end, unsigned int escape)
{
	size_t size = (size_t)(end - at);
	size_t run = 0;
	size_t length;

	while (size - run >= sizeof(uint64_t) &&
	       needs_no_escape(kmapx_word_at((const char *)at + run)))
		run += sizeof(uint64_t);
	while ((length = plain_char_length(at + run, escape)))
		run += length;
	return run;
}

static bool first_byte_misleads(const char *name, unsigned int escape)
{
	if ((escape & KMAPX_ESCAPE_FIELD) && kmapx_name_misleads(name))
		return true;
	return (escape & KMAPX_ESCAPE_MODULE) && kmapx_module_name_misleads(name);
}

void kmapx_name_print(FILE *to, const char *name, unsigned int escape)
{
	const unsigned char *at = (const unsigned char *)name;
	const unsigned char *end = at + strlen(name);

	if (first_byte_misleads(name, escape))
		fprintf(to, "\\%03o", *at++);
	while (*at) {
		size_t run = plain_run(at, end, escape);

		fwrite_unlocked(at, 1, run, to);
		at += run;
		if (*at)
			fprintf(to, "\\%03o", *at++);
	}
}

char *kmapx_name_escape(const char *name, unsigned int escape)
{
	const unsigned char *start = (const unsigned char *)name;
	size_t run = plain_run(start, start + strlen(name), escape);
	struct kmapx_bytes text = { 0 };
	FILE *stream;

	if (!name[run] && !first_byte_misleads(name, escape))
		return strdup(name);
	stream = kmapx_bytes_open(&text);
	if (!stream)
		return NULL;
	kmapx_name_print(stream, name, escape);
	return kmapx_bytes_close_text(stream, &text);
}

/* Returns the byte that three octal @digits stand for, or 0 if they are anything else. */
static char parse_octal_byte(const char *digits)
{
	unsigned int code = 0;

	for (int i = 0; i < 3; i++) {
		if (digits[i] < '0' || digits[i] > '7')
			return 0;
		code = code * 8 + (unsigned int)(digits[i] - '0');
	}
	return (char)(code <= UINT8_MAX ? code : 0);
}

bool kmapx_name_unescape(char *name)
{
	char *to = strchr(name, '\\');
	const char *from = to;

	if (!to)
		return true;
	while (*from) {
		char byte = *from++;

		/* After a failure, messages quote the name with this backslash in it. */
		*to = byte;
		if (byte == '\\') {
			byte = parse_octal_byte(from);
			if (!byte)
				return false;
			from += strlen("ooo");
		}
		*to++ = byte;
	}
	*to = '\0';
	return true;
}
