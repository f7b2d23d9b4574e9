/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Looks at text eight bytes at a time, which the kernel's memchr() and its like do not. */
#ifndef KMAPX_WORDS_H
#define KMAPX_WORDS_H

#include "portable.h"

/* A word in which every byte is @byte. */
#define KMAPX_EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* Returns the eight bytes at @bytes, which needn't be aligned. */
static inline u64 kmapx_word_at(const char *bytes)
{
	u64 word;

	__builtin_memcpy(&word, bytes, sizeof(word));
	return word;
}

/*
 * Returns 0 unless a byte of @word is less than @limit, which is at most 0x80. The lowest bit that
 * is set is then the top bit of the lowest such byte.
 */
static inline u64 kmapx_any_below(u64 word, u8 limit)
{
	return (word - KMAPX_EACH_BYTE(limit)) & ~word & KMAPX_EACH_BYTE(0x80);
}

/* Returns 0 unless a byte of @word is @byte. */
static inline u64 kmapx_any_equal(u64 word, u8 byte)
{
	return kmapx_any_below(word ^ KMAPX_EACH_BYTE(byte), 1);
}

#endif
