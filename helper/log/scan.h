/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Measures the words, numbers and spaces in a line. These runs are short, and a trace has millions
 * of them, so they are scanned in place: a call of strspn() would cost more than the run itself.
 */
#ifndef KMAPX_LOG_SCAN_H
#define KMAPX_LOG_SCAN_H

#include "util/text.h"

/* A byte may be in several classes. NUL is in none. */
enum kmapx_byte_class {
	KMAPX_SPACE = 1 << 0,
	KMAPX_DIGIT = 1 << 1,
	KMAPX_HEX_DIGIT = 1 << 2,
	/* What a symbol's name is made of. */
	KMAPX_NAME_BYTE = 1 << 3,
	/* What traces put between an address and its name. */
	KMAPX_JOINER = 1 << 4,
	/* What comes between the key and the value of a record's field. */
	KMAPX_AFTER_KEY = 1 << 5,
	/* A name's bytes, less the dot that starts a suffix. */
	KMAPX_STEM_BYTE = 1 << 6,
};

extern const uint8_t kmapx_byte_classes[256];

static inline unsigned int kmapx_classes_of(char c)
{
	return kmapx_byte_classes[(uint8_t)c];
}

static inline bool kmapx_is_in_class(char c, enum kmapx_byte_class class)
{
	return kmapx_classes_of(c) & class;
}

/* How many bytes of @class @text starts with. */
static inline size_t kmapx_span(const char *text, enum kmapx_byte_class class)
{
	size_t length = 0;

	while (kmapx_is_in_class(text[length], class))
		length++;
	return length;
}

/* Steps back from @at over the bytes of @class, but not past @start. */
static inline const char *kmapx_skip_back(const char *start, const char *at,
					  enum kmapx_byte_class class)
{
	while (at > start && kmapx_is_in_class(at[-1], class))
		at--;
	return at;
}

/* Whether @word, which is not empty, comes just before @at, in the text that begins at @start. */
static inline bool kmapx_follows(const char *start, const char *at, const char *word)
{
	size_t length = strlen(word);

	/* The last byte mostly settles it, with no call. */
	if ((size_t)(at - start) < length || at[-1] != word[length - 1])
		return false;
	return memcmp(at - length, word, length) == 0;
}

static inline const char *kmapx_skip_spaces(const char *text)
{
	return text + kmapx_span(text, KMAPX_SPACE);
}

static inline bool kmapx_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool kmapx_is_name_byte(char c)
{
	return kmapx_is_in_class(c, KMAPX_NAME_BYTE);
}

/* The length of the symbol's name, or other word, that @text starts with. */
static inline size_t kmapx_name_length(const char *text)
{
	return kmapx_span(text, KMAPX_NAME_BYTE);
}

/* Whether a word can end just before @text. A full stop ends a sentence, unless more follows. */
static inline bool kmapx_word_ends_at(const char *text)
{
	if (*text == '.')
		text++;
	return !kmapx_is_name_byte(*text);
}

/* Copies the @length bytes of @word into the @size at @to, as a string that may be cut short. */
static inline void kmapx_copy_word(char *to, size_t size, const char *word, size_t length)
{
	length = kmapx_min(length, size - 1);
	memcpy(to, word, length);
	to[length] = '\0';
}

/* Takes any hex digits at @text, and returns their end. Too many give the highest value. */
static inline const char *kmapx_take_hex(const char *text, uint64_t *value)
{
	size_t length = kmapx_scan_hex(text, value);

	if (length || !kmapx_is_in_class(*text, KMAPX_HEX_DIGIT))
		return text + length;
	*value = UINT64_MAX;
	return text + kmapx_span(text, KMAPX_HEX_DIGIT);
}

/* Returns how many decimal digits @text starts with. With more than 19, @value may have wrapped. */
static inline size_t kmapx_scan_decimal(const char *text, uint64_t *value)
{
	uint64_t sum = 0;
	size_t length;

	for (length = 0; kmapx_is_digit(text[length]); length++)
		sum = sum * 10 + (uint64_t)(text[length] - '0');
	*value = sum;
	return length;
}

#endif
