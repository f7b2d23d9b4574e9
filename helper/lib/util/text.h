/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scanning and cleaning text that is in memory. */
#ifndef KMAPX_UTIL_TEXT_H
#define KMAPX_UTIL_TEXT_H

#include "common/core.h"
#include "util/array.h"

#define KMAPX_HEX_DIGITS "0123456789abcdefABCDEF"
/* The no-break space that text gets when it is copied from a web page. */
#define KMAPX_UTF8_NBSP "\xc2\xa0"

static inline bool kmapx_is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static inline char *kmapx_skip_blanks(char *text)
{
	while (kmapx_is_blank(*text))
		text++;
	return text;
}

/* Cuts the blanks off the text from @start to @end, and returns its new end, which gets a NUL. */
static inline char *kmapx_trim_end(char *start, char *end)
{
	while (end > start && kmapx_is_blank(end[-1]))
		end--;
	*end = '\0';
	return end;
}

/* What follows a module's @name at the start of @text, where '-' may stand for '_'; or NULL. */
const char *kmapx_skip_module_name(const char *text, const char *name);

static inline bool kmapx_has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

/* Returns how many hex digits @text starts with, or 0 if they don't fit in @value. */
size_t kmapx_scan_hex(const char *text, uint64_t *value);
/* Parses the whole of @text, with or without "0x". On failure, @value stays as it is. */
bool kmapx_parse_hex(const char *text, uint64_t *value);
/* Parses the whole of @text, which has no sign. On failure, @value stays as it is. */
bool kmapx_parse_decimal(const char *text, uint64_t *value);

enum kmapx_text_kind {
	/*
	 * A line of a saved table. It loses colours wherever they are, but other control sequences
	 * only at its start, where a shell leaves them.
	 */
	KMAPX_TEXT_TABLE,
	/*
	 * A line of a log. It loses every control sequence, and each other blank becomes ' '. That
	 * includes NUL, a no-break space, and the "#011" and "#033" that syslog spells out.
	 */
	KMAPX_TEXT_LOG,
};

/* From @offset on, the bytes of a clean text are those from @origin on in the text as it was. */
struct kmapx_text_origin {
	uint32_t offset, origin;
};

/* One for each place where cleaning has shortened a text, in order. */
struct kmapx_text_origins {
	struct kmapx_text_origin *at;
	size_t count, room;
};

/*
 * Copies the string @from, of @size bytes, without a terminal's control sequences or blanks at the
 * end, and returns the new length. @to has room for a NUL too, and may be @from. @origins is NULL,
 * or is empty and has room for @size / 2.
 */
size_t kmapx_text_clean(char *to, const char *from, size_t size, enum kmapx_text_kind kind,
			struct kmapx_text_origins *origins);
/* Where the byte at @offset in a clean text was before. */
size_t kmapx_text_origin(const struct kmapx_text_origins *origins, size_t offset);

#endif
