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
	unsigned int length = 0;
	u8 sample[SAMPLE_SIZE];
	size_t i;

	if (!finder->read(finder->context, address, sample, sizeof(sample)))
		return false;
	for (i = 0; i < sizeof(sample); i++) {
		if (!may_be_in_literal(sample[i]))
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

/* Returns -1 if the byte can't be read. */
static int read_byte(const struct kmapx_object_finder *finder, u64 address)
{
	u8 byte;

	return finder->read(finder->context, address, &byte, sizeof(byte)) ? byte : -1;
}

/* Returns the offset where the text before the sample at @offset starts, within two steps. */
static unsigned long find_text_start(const struct kmapx_object_finder *finder,
				     const struct kmapx_entry *variable, unsigned long offset)
{
	unsigned long lowest = offset - min_t(unsigned long, offset, 2UL * SAMPLE_STEP);

	for (; offset > lowest; offset--) {
		int byte = read_byte(finder, variable->address + offset - 1);

		if (byte < 0 || !may_be_in_literal((u8)byte))
			break;
	}
	return offset;
}

/* Returns where the second string of some length from @offset on starts, or else the gap. */
static unsigned long find_second_string(const struct kmapx_object_finder *finder,
					const struct kmapx_entry *variable, unsigned long offset)
{
	unsigned long limit = min_t(u64, variable->size, offset + STRING_MAX);
	bool has_passed_first = false;
	unsigned long start = offset;

	for (; offset < limit; offset++) {
		int byte = read_byte(finder, variable->address + offset);

		if (byte < 0)
			break;
		if (byte)
			continue;
		if (offset - start >= TEXT_LENGTH_MIN) {
			if (has_passed_first)
				return start;
			has_passed_first = true;
		}
		start = offset + 1;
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
	if (offset == variable->size)
		return;
	offset = find_text_start(finder, variable, offset);
	/* The variable may end in text or in zeros, so it keeps the first string too. */
	variable->size = find_second_string(finder, variable, offset);
}
