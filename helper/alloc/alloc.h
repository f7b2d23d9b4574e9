/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Allocation that exits when memory runs out. The library returns -ENOMEM to its caller; the
 * commands could only die of it, so the folders above the library use these instead.
 */
#ifndef KMAPX_ALLOC_H
#define KMAPX_ALLOC_H

#include "util/array.h"

void die_out_of_memory(void) __attribute__((noreturn));

/* Returns @allocated, the result of a call that gives NULL only when memory runs out. */
static inline void *xcheck_pointer(void *allocated)
{
	if (!allocated)
		die_out_of_memory();
	return allocated;
}

/* Checks @err, the result of a call that fails only when memory runs out. */
static inline void xcheck(int err)
{
	if (err)
		die_out_of_memory();
}

/* Never returns NULL, even for no elements. */
void *xcalloc(size_t count, size_t size);
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define xarray_reserve(array, more) xcheck(kmapx_array_reserve(array, more))
#define xarray_push(array, value) xcheck(kmapx_array_push(array, value))

#endif
