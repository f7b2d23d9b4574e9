/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The parts of the perf.data format that <linux/perf_event.h> leaves out. */
#ifndef KMAPX_PERF_DATA_FORMAT_H
#define KMAPX_PERF_DATA_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" when little-endian */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"
/* Every path of an exact recording's files has this folder in it. It need not exist. */
#define KMAPX_PERF_FOLDER "/kmapx"
/* perf cuts a longer path short. */
#define KMAPX_PERF_PATH_MAX 255

/* Offsets in the file's header. A section is an offset and a size. */
enum {
	PERF_HEADER_SIZE = 8,
	PERF_HEADER_ATTR_SIZE = 16,
	PERF_HEADER_ATTRS = 24,
	PERF_HEADER_DATA = 40,
	PERF_HEADER_FEATURES = 72,
	PERF_HEADER_END = 104,
	PERF_PIPE_HEADER_END = 16,
	PERF_SECTION_SIZE = 16,
	PERF_NAME_ALIGN = 64,
};

/* Offsets in an attr, and bit numbers in its flags. */
enum {
	PERF_ATTR_SIZE = 4,
	PERF_ATTR_SAMPLE_TYPE = 24,
	PERF_ATTR_READ_FORMAT = 32,
	PERF_ATTR_FLAGS = 40,
	PERF_ATTR_CLOCKID = 92,
	PERF_FLAG_MMAP = 8,
	PERF_FLAG_SAMPLE_ID_ALL = 18,
	PERF_FLAG_MMAP2 = 23,
	PERF_FLAG_USE_CLOCKID = 25,
	PERF_FLAG_DEFER_CALLCHAIN = 38,
};

enum perf_feature {
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_AUXTRACE = 18,
	PERF_FEATURE_DIR_FORMAT = 24,
	PERF_FEATURE_COMPRESSED = 27,
	PERF_NR_FEATURES = 256,
};

/* The records that perf itself makes, which have no trailer. */
enum {
	PERF_USER_FIRST = 64,
	PERF_USER_ATTR = 64,
	PERF_USER_TRACING_DATA = 66,
	PERF_USER_BUILD_ID = 67,
	PERF_USER_AUXTRACE_INFO = 70,
	PERF_USER_AUXTRACE = 71,
	PERF_USER_FEATURE = 80,
	PERF_USER_COMPRESSED = 81,
	PERF_USER_COMPRESSED2 = 83,
};

/* Offsets in records. */
enum {
	PERF_RECORD_BODY = 8,
	PERF_MMAP_START = 16,
	PERF_MMAP_NAME = 40,
	PERF_MMAP2_BUILD_ID = 40,
	PERF_MMAP2_NAME = 72,
	PERF_FEATURE_DATA = 16,
	PERF_KSYMBOL_SIZE = 16,
	PERF_KSYMBOL_FLAGS = 22,
	PERF_KSYMBOL_NAME = 24,
	PERF_BUILD_ID_BYTES = 12,
	PERF_BUILD_ID_NAME = 36,
};

/* These are newer than some of the headers that kmapx builds with. */
#define PERF_TYPE_DEFERRED_CHAIN 22
#define PERF_CHAIN_DEFERRED ((uint64_t)-640)
#define PERF_KSYMBOL_OUT_OF_LINE 2
#define PERF_READ_LOST (1U << 4)
#define PERF_MISC_MMAP_BUILD_ID (1 << 14)
#define PERF_MISC_BUILD_ID_SIZE (1 << 15)

/* The flags are C bit fields, which a big-endian ABI fills from the top. */
static inline unsigned long long perf_attr_flag(unsigned int bit, int big_endian)
{
	return 1ULL << (big_endian ? 63 - bit : bit);
}

#endif
