// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the awkward bytes of a name as \ooo, and reads them back. */
#include "format/escape.h"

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
		    (!kmapx_byte_is_plain(c) && (escape & KMAPX_ESCAPE_FIELD)))
			return run;
	}
}

static bool first_byte_misleads(const char *name, unsigned int escape)
{
	return ((escape & KMAPX_ESCAPE_FIELD) && kmapx_name_misleads(name)) ||
	       ((escape & KMAPX_ESCAPE_MODULE) && kmapx_module_name_misleads(name));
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
	struct kmapx_bytes text = { 0 };
	FILE *stream;

	if (!first_byte_misleads(name, escape) &&
	    !name[plain_run((const unsigned char *)name, escape)])
		return strdup(name);
	stream = kmapx_bytes_open(&text);
	if (!stream)
		return NULL;
	kmapx_name_print(stream, name, escape);
	return kmapx_bytes_close_text(stream, &text);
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
