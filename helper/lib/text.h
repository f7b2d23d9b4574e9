/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names, numbers and build-ids, to and from text. */
#ifndef KMAPX_TEXT_H
#define KMAPX_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define KMAPX_HEX_DIGITS "0123456789abcdefABCDEF"

/* The longest id that the kernel and perf handle. */
#define KMAPX_BUILD_ID_MAX 20

struct kmapx_build_id {
	uint8_t size; /* 0 if unknown */
	uint8_t bytes[KMAPX_BUILD_ID_MAX];
};

struct kmapx_build_id_text {
	char text[2 * KMAPX_BUILD_ID_MAX + 1];
};

/* Which bytes of a name become \ooo. */
enum kmapx_escape {
	/* Controls and invalid UTF-8: for messages and JSON. */
	KMAPX_ESCAPE_UNPRINTABLE = 1 << 0,
	/* ASCII controls, space, backslash, and a leading '#' or lone '-'. */
	KMAPX_ESCAPE_FIELD = 1 << 1,
	/* The first byte of "vmlinux" or "[name]". */
	KMAPX_ESCAPE_MODULE = 1 << 2,
	KMAPX_ESCAPE_SLASH = 1 << 3,
	KMAPX_ESCAPE_TERMINAL = KMAPX_ESCAPE_FIELD | KMAPX_ESCAPE_UNPRINTABLE,
};

void kmapx_name_print(FILE *to, const char *name, unsigned int escape);
char *kmapx_name_escape(const char *name, unsigned int escape);
bool kmapx_name_unescape(char *name);

/* What follows a module's @name at the start of @text, where '-' may stand for '_'; or NULL. */
const char *kmapx_skip_module_name(const char *text, const char *name);

size_t kmapx_scan_hex(const char *text, uint64_t *value);
bool kmapx_parse_hex(const char *text, uint64_t *value);
bool kmapx_parse_decimal(const char *text, uint64_t *value);

static inline bool kmapx_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool kmapx_has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

bool kmapx_build_id_parse(const char *text, struct kmapx_build_id *id);
struct kmapx_build_id_text kmapx_build_id_format(const struct kmapx_build_id *id);
bool kmapx_build_id_equal(const struct kmapx_build_id *a, const struct kmapx_build_id *b);

#endif
