// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds the declarations, in forms that take little memory: names as hashes, and types gzipped. */
#include <linux/bsearch.h>
#include <linux/kernel.h>
#include <linux/utsname.h>

#include "declarations.h"
#include "declared.h"

/* The generated header lacks these if the headers could not be read. */
#ifndef KMAPX_DECLARED_SIZES
#define KMAPX_DECLARED_SIZES
#define KMAPX_DECLARED_FILE
#endif

struct declared {
	u32 hash, second_hash;
	u32 size : 31, is_percpu : 1;
};

/* By hash. */
static const struct declared sizes[] = { KMAPX_DECLARED_SIZES };
static const u8 file_bytes[] = { KMAPX_DECLARED_FILE };

/* As in declared/hash.awk. */
static u32 hash(const char *name, u32 factor)
{
	u32 value = 0;

	while (*name)
		value = value * factor + (u8)*name++;
	return value;
}

static int compare(const void *left, const void *right)
{
	const struct declared *a = left, *b = right;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	return a->second_hash < b->second_hash ? -1 : a->second_hash > b->second_hash;
}

/* A module also loads into other builds of its kernel, in which a variable may have grown. */
bool kmapx_declared_fits_kernel(void)
{
#ifdef KMAPX_UTS_VERSION
	if (strcmp(init_utsname()->version, KMAPX_UTS_VERSION))
		return false;
#endif
	return !strcmp(init_utsname()->release, KMAPX_UTS_RELEASE);
}

unsigned long kmapx_declared_size(const char *name, bool must_be_percpu)
{
	const struct declared key = { hash(name, 65599), hash(name, 1000003) };
	const struct declared *found = bsearch(&key, sizes, ARRAY_SIZE(sizes), sizeof(key),
					       compare);

	return found && (found->is_percpu || !must_be_percpu) ? found->size : 0;
}

ssize_t kmapx_declared_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	return simple_read_from_buffer(to, count, pos, file_bytes,
				       kmapx_declared_fits_kernel() ? sizeof(file_bytes) : 0);
}
