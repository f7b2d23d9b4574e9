// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Keeps the kernel's string literals out of a variable's gap. The linker gathers them in pools that
 * have no symbol, so the gap of whatever comes before one would take in up to a megabyte of them.
 */
#include "objects.h"

/* A pool is told by a run of samples that are all text. No variable has so many strings. */
#define SAMPLE_SIZE 64
#define SAMPLE_STEP 1024
#define POOL_SIZE_MIN (16UL << 10)
/* The most of a gap that is searched. kallsyms's tables, which may come first, take some MiB. */
#define SEARCH_MAX (16UL << 20)
/* Numbers seldom have so many printable bytes in a row. */
#define TEXT_LENGTH_MIN 8
/* A pool aligns its strings to 8 bytes at most. More zeros than that pad an array of names. */
#define ZEROS_IN_POOL_MAX 8
/* A variable may end in strings that look like the pool's, so its gap keeps this much of them. */
#define MARGIN 512
#define STRING_MAX (64UL << 10)

/* A message's log level starts with this byte. */
#define KERN_SOH_BYTE 1

static bool may_be_in_literal(u8 byte)
{
	if (byte >= ' ')
		return byte <= '~';
	return !byte || byte == '\t' || byte == '\n' || byte == KERN_SOH_BYTE;
}

static bool is_text_sample(const struct kmapx_object_finder *finder, u64 address)
{
	bool has_string = false;
	unsigned int length = 0, nr_zeros = 0;
	u8 sample[SAMPLE_SIZE];
	size_t i;

	if (!finder->read(finder->context, address, sample, sizeof(sample)))
		return false;
	for (i = 0; i < sizeof(sample); i++) {
		nr_zeros = sample[i] ? 0 : nr_zeros + 1;
		if (!may_be_in_literal(sample[i]) || nr_zeros > ZEROS_IN_POOL_MAX)
			return false;
		length = sample[i] >= ' ' ? length + 1 : 0;
		if (length == TEXT_LENGTH_MIN)
			has_string = true;
	}
	return has_string;
}

/* Returns the offset of a sample at the start of a pool in @variable's gap, or else the gap. */
static unsigned long find_pool(const struct kmapx_object_finder *finder,
			       const struct kmapx_entry *variable)
{
	unsigned long limit = min_t(u64, variable->size, SEARCH_MAX);
	unsigned long nr_in_run = 0;
	unsigned long offset;

	for (offset = 0; offset + SAMPLE_SIZE <= limit; offset += SAMPLE_STEP) {
		if (!is_text_sample(finder, variable->address + offset))
			nr_in_run = 0;
		else if (++nr_in_run == POOL_SIZE_MIN / SAMPLE_STEP)
			return offset - (nr_in_run - 1) * SAMPLE_STEP;
	}
	return variable->size;
}

/* Returns the offset just after the first NUL from @offset on, or else the gap. */
static unsigned long find_string_end(const struct kmapx_object_finder *finder,
				     const struct kmapx_entry *variable, unsigned long offset)
{
	unsigned long limit = min_t(u64, variable->size, offset + STRING_MAX);
	u8 byte;

	for (; offset < limit; offset++) {
		if (!finder->read(finder->context, variable->address + offset, &byte, sizeof(byte)))
			break;
		if (!byte)
			return offset + 1;
	}
	return variable->size;
}

void kmapx_gap_end_at_literals(const struct kmapx_object_finder *finder,
			       const struct kmapx_part *parts, struct kmapx_entry *variable)
{
	unsigned long offset;

	if (variable->basis != KMAPX_BASIS_GAP || variable->size < POOL_SIZE_MIN)
		return;
	if (kmapx_area_at(parts, variable->address) != KMAPX_RODATA)
		return;
	offset = find_pool(finder, variable);
	if (offset < variable->size)
		variable->size = find_string_end(finder, variable, offset + MARGIN);
}
