/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the perf.data format that <linux/perf_event.h> leaves out. */
#ifndef KMAPX_PERF_FORMAT_H
#define KMAPX_PERF_FORMAT_H

#include <linux/perf_event.h>

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" when little-endian */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"

/* Offsets in the file's header. A section is an offset and a size. */
enum {
	PERF_HEADER_SIZE = 8,
	PERF_HEADER_ATTR_SIZE = 16,
	PERF_HEADER_ATTRS = 24,
	PERF_HEADER_DATA = 40,
	PERF_HEADER_FEATURES = 72,
	PERF_HEADER_END = 104,
	PERF_SECTION_SIZE = 16,
	PERF_NAME_ALIGN = 64,
};

/* Offsets in an attr, and bit numbers in its flags. */
enum {
	PERF_ATTR_SAMPLE_TYPE = 24,
	PERF_ATTR_FLAGS = 40,
	PERF_FLAG_MMAP = 8,
	PERF_FLAG_SAMPLE_ID_ALL = 18,
	PERF_FLAG_MMAP2 = 23,
};

enum perf_feature {
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_ARCH = 6,
	PERF_NR_FEATURES = 256,
};

#define PERF_MISC_MMAP_BUILD_ID (1 << 14)
#define PERF_MISC_BUILD_ID_SIZE (1 << 15)

/* The flags are C bit fields, which a big-endian ABI fills from the top. */
static inline unsigned long long perf_attr_flag(unsigned int bit, int big_endian)
{
	return 1ULL << (big_endian ? 63 - bit : bit);
}

#endif
