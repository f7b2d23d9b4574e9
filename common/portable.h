/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The types and library calls that common/ may use, in the kernel and in user space. */
#ifndef KMAPX_PORTABLE_H
#define KMAPX_PORTABLE_H

#ifdef __KERNEL__
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define min_t(type, a, b)                            \
	({                                           \
		type __left = (a);                   \
		type __right = (b);                  \
		__left < __right ? __left : __right; \
	})

#define cpu_to_be64 htobe64
#define __force

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

/* glibc has __always_inline, and musl does not. */
#ifndef __always_inline
#define __always_inline inline
#endif

static inline void cond_resched(void)
{
}
#endif

/* Reads a number of @size bytes, at most 8, that needn't be aligned or in our own byte order. */
static inline u64 kmapx_number_at(const u8 *bytes, size_t size, bool big_endian)
{
	u64 value = 0;
	size_t i;

	for (i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

static inline bool kmapx_starts_with(const char *text, const char *prefix)
{
	/* Most texts differ at once, and in the kernel strncmp() is a call. */
	if (prefix[0] && text[0] != prefix[0])
		return false;
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Gives -1, 0 or 1, for sorting. */
#define KMAPX_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
