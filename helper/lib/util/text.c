// SPDX-License-Identifier: LGPL-2.1-or-later
/* Scanning for numbers, and for a module's name. */
#include "util/text.h"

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
