// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the kernel's headers declare, as declared/collect found it when the module was built. To
 * take little memory, names are kept as hashes and the types stay gzipped.
 */
#include <linux/bsearch.h>
#include <linux/kernel.h>
#include <linux/utsname.h>

#include "declarations.h"
#include "internal.h"

/* The generated header lacks these if the headers could not be read. */
#ifndef KMAPX_DECLARED_SIZES
#define KMAPX_DECLARED_SIZES
#define KMAPX_DECLARED_FILE
#endif

/* declared/hash.awk uses the same factors. */
#define FIRST_HASH_FACTOR 65599
#define SECOND_HASH_FACTOR 1000003

struct declaration {
	u32 first_hash, second_hash;
	u32 size : 31;
	u32 is_percpu : 1;
};

/* Sorted by hash. */
static const struct declaration declarations[] = { KMAPX_DECLARED_SIZES };
static const u8 declarations_gz[] = { KMAPX_DECLARED_FILE };

static u32 hash_name(const char *name, u32 factor)
{
	u32 hash = 0;

	for (; *name; name++)
		hash = hash * factor + (u8)*name;
	return hash;
}

static int compare_declarations(const void *left, const void *right)
{
	const struct declaration *a = left;
	const struct declaration *b = right;

	if (a->first_hash != b->first_hash)
		return KMAPX_COMPARE(a->first_hash, b->first_hash);
	return KMAPX_COMPARE(a->second_hash, b->second_hash);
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
	const struct declaration key = {
		.first_hash = hash_name(name, FIRST_HASH_FACTOR),
		.second_hash = hash_name(name, SECOND_HASH_FACTOR),
	};
	const struct declaration *found;

	found = bsearch(&key, declarations, ARRAY_SIZE(declarations), sizeof(key),
			compare_declarations);
	if (!found || (must_be_percpu && !found->is_percpu))
		return 0;
	return found->size;
}

ssize_t kmapx_declared_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	size_t size = kmapx_declared_fits_kernel() ? sizeof(declarations_gz) : 0;

	return simple_read_from_buffer(to, count, pos, declarations_gz, size);
}
