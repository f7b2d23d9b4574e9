/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The perf.data format: the parts that <linux/perf_event.h> leaves out, a reader (recording.c), and
 * the decoding and encoding of single records (records.c).
 *
 * A file has a header, a table of attrs (one for each event), the records, and then "features" such
 * as the table of build-ids. In the pipe format, attrs and features come as records too. Either
 * format may be in either byte order.
 *
 * In this folder, a failure's message is in its struct kmapx_error. Its errno tells no more,
 * unless the function's comment names one.
 */
#ifndef KMAPX_PERF_DATA_H
#define KMAPX_PERF_DATA_H

#include <linux/perf_event.h>

#include "util/build_id.h"
#include "util/bytes.h"
#include "util/text.h"

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" when little-endian */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"
/* perf cuts a longer path short. */
#define PERF_PATH_MAX 255
/* Most of the format's numbers have this size, whatever the machine, and records align to it. */
#define PERF_WORD ((size_t)8)
/* Stands for perf's own clock, local_clock(), in place of a clockid. */
#define PERF_DEFAULT_CLOCK (-1)

/* Offsets in the file's header. A section is two words: an offset and a size. */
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

/* The types of the records that perf itself makes. These have no trailer. */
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
	PERF_RECORD_MISC = 4,
	PERF_RECORD_SIZE = 6,
	PERF_RECORD_BODY = 8,
	PERF_MMAP_START = 16,
	PERF_MMAP_SIZE = 24,
	PERF_MMAP_PGOFF = 32,
	PERF_MMAP_NAME = 40,
	PERF_MMAP2_BUILD_ID_SIZE = 40,
	PERF_MMAP2_BUILD_ID = 44,
	PERF_MMAP2_NAME = 72,
	PERF_FEATURE_DATA = 16,
	PERF_KSYMBOL_SIZE = 16,
	PERF_KSYMBOL_FLAGS = 22,
	PERF_KSYMBOL_NAME = 24,
	PERF_BPF_EVENT_END = 24,
	PERF_POKE_OLD_SIZE = 16,
	PERF_POKE_NEW_SIZE = 18,
	PERF_POKE_BYTES = 20,
	PERF_BUILD_ID_BYTES = 12,
	PERF_BUILD_ID_SIZE = 32,
	PERF_BUILD_ID_NAME = 36,
	PERF_DEFERRED_COOKIE = 8,
	PERF_DEFERRED_COUNT = 16,
	PERF_DEFERRED_ADDRESSES = 24,
};

/* These are newer than some of the headers that kmapx builds with. */
#define PERF_TYPE_TEXT_POKE 20
#define PERF_TYPE_DEFERRED_CHAIN 22
#define PERF_CHAIN_DEFERRED ((uint64_t)-640)
#define PERF_KSYMBOL_OUT_OF_LINE 2
#define PERF_READ_LOST (1U << 4)
#define PERF_MISC_MMAP_BUILD_ID (1 << 14)
#define PERF_MISC_BUILD_ID_SIZE (1 << 15)

/* An attr's flags are C bit fields, which a big-endian ABI fills from the top. */
static inline uint64_t perf_attr_flag(unsigned int bit, bool big_endian)
{
	return 1ULL << (big_endian ? 63 - bit : bit);
}

/* How many bytes a record has for those of @fields that are in @chosen. Each takes a word. */
static inline size_t perf_fields_size(uint64_t chosen, uint64_t fields)
{
	size_t size = 0;

	for (uint64_t left = chosen & fields; left; left &= left - 1)
		size += PERF_WORD;
	return size;
}

/* Reading a recording: recording.c */

struct kmapx_file_part {
	uint64_t offset, size;
};

/* What kmapx needs of an event's struct perf_event_attr. */
struct kmapx_attr {
	uint64_t sample_type, read_format;
	bool sample_id_all, defers_chains;
	/* A clockid, or PERF_DEFAULT_CLOCK. */
	int clock;
	/* Where a file has the ids by which records name this event. */
	struct kmapx_file_part ids;
};

struct kmapx_attr_id {
	uint64_t id;
	/* An index into the recording's attrs. */
	size_t attr;
};

struct kmapx_recording {
	const char *path;
	int fd;
	uint64_t size;
	bool big_endian, is_pipe;
	/* The pipe format has only @data. */
	struct kmapx_file_part data, attr_table, features[PERF_NR_FEATURES];
	bool has_feature[PERF_NR_FEATURES];
	uint64_t attr_entry_size;
	/* The size of the writer's longs, which hold the features' bits. */
	size_t feature_word;

	/* In the pipe format, these fill up during each walk. */
	KMAPX_ARRAY(struct kmapx_attr) attrs;
	KMAPX_ARRAY(struct kmapx_attr_id) ids;
	bool attrs_differ, ids_sorted;

	/* If set, this is told now and then how far a walk has come. */
	void (*progress)(uint64_t done, uint64_t total);
};

struct kmapx_record {
	uint32_t type;
	uint16_t misc;
	/* The whole record, and any payload that follows it, as tracing data does in a pipe. */
	const uint8_t *bytes;
	size_t size;
	/* Each is 0 if the record has none. */
	uint64_t time, ip;
	/* The record's event, if the record has the fields that an event chooses. */
	const struct kmapx_attr *attr;
};

/* @record lasts only for the call. An error ends the walk. */
typedef int kmapx_record_fn(void *context, const struct kmapx_record *record,
			    struct kmapx_error *error);

/* @fd must be able to seek, and stays the caller's. Needs _deinit() even after a failure. */
int kmapx_recording_init(struct kmapx_recording *recording, const char *path, int fd,
			 struct kmapx_error *error);
void kmapx_recording_deinit(struct kmapx_recording *recording);
/* Appends a part of the file to @to. */
int kmapx_recording_read(const struct kmapx_recording *recording, struct kmapx_file_part part,
			 struct kmapx_bytes *to, struct kmapx_error *error);
/* Visits each record in the file's order, decompressed, in constant memory. */
int kmapx_recording_walk(struct kmapx_recording *recording, kmapx_record_fn *visit, void *context,
			 struct kmapx_error *error);
/* Visits the entries of a file's table of build-ids, as the records that a pipe has for them. */
int kmapx_recording_walk_build_ids(const struct kmapx_recording *recording, kmapx_record_fn *visit,
				   void *context, struct kmapx_error *error);

/* Reads a number of @size bytes in the recording's byte order. */
static inline uint64_t kmapx_recording_load(const struct kmapx_recording *recording,
					    const uint8_t *from, size_t size)
{
	return kmapx_load(from, size, recording->big_endian);
}

static inline uint64_t kmapx_recording_word(const struct kmapx_recording *recording,
					    const uint8_t *from)
{
	return kmapx_recording_load(recording, from, PERF_WORD);
}

static inline bool kmapx_record_is_kernel(const struct kmapx_record *record)
{
	return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static inline bool kmapx_record_is_kernel_sample(const struct kmapx_record *record)
{
	return record->type == PERF_RECORD_SAMPLE && kmapx_record_is_kernel(record);
}

/* Single records: records.c */

/* An MMAP or MMAP2 record; or with no range, an entry of the table of build-ids. */
struct kmapx_mapping {
	uint64_t start, size, pgoff;
	char *path;
	struct kmapx_build_id build_id;
	bool is_core;
};

/* A KSYMBOL record: a piece of code that has no file comes or goes. */
struct kmapx_ksymbol {
	uint64_t start, size, time;
	const char *name;
	bool is_unregister;
};

/* Bytes within a sample record. */
struct kmapx_sample_part {
	const uint8_t *at;
	size_t size;
};

/* The parts of a sample, besides its ip, that may hold addresses of code. */
struct kmapx_sample {
	uint32_t pid, tid;
	/* Arrays of words. In @branches, addresses are mixed with flags. */
	struct kmapx_sample_part chain, branches;
	/* A tracepoint's fields. */
	struct kmapx_sample_part raw;
};

/* The kernel's struct sample_id, which ends each of its records but a sample. */
struct kmapx_trailer {
	/* Chooses the fields. 0 if the event lacks sample_id_all. */
	uint64_t sample_type;
	uint64_t time;
	uint32_t pid, tid;
};

/* Returns false unless @record is an MMAP, MMAP2 or build-id record. The path points into it. */
bool kmapx_record_parse_mapping(const struct kmapx_recording *recording,
				const struct kmapx_record *record, struct kmapx_mapping *mapping);
/* Whether @mapping, which was parsed from @record, is the core's or a module's. */
bool kmapx_record_maps_kernel(const struct kmapx_record *record,
			      const struct kmapx_mapping *mapping);
/* Returns false unless @record is a KSYMBOL record. The name points into it. */
bool kmapx_record_parse_ksymbol(const struct kmapx_recording *recording,
				const struct kmapx_record *record, struct kmapx_ksymbol *ksymbol);
/* @record must be a sample. A part that it lacks comes out empty, and none runs past its end. */
struct kmapx_sample kmapx_record_parse_sample(const struct kmapx_recording *recording,
					      const struct kmapx_record *record);
/* Whether @record is the pipe format's record for @feature. */
bool kmapx_record_is_feature(const struct kmapx_recording *recording,
			     const struct kmapx_record *record, enum perf_feature feature);

/* Each of these appends one record, in the byte order of @to. */
void kmapx_record_put_mmap(struct kmapx_bytes *to, const struct kmapx_mapping *mapping, bool mmap2,
			   const struct kmapx_trailer *trailer);
void kmapx_record_put_ksymbol(struct kmapx_bytes *to, const struct kmapx_ksymbol *ksymbol,
			      const struct kmapx_trailer *trailer);
/* @addresses are words that are already in that byte order. */
void kmapx_record_put_deferred_chain(struct kmapx_bytes *to, uint64_t cookie,
				     const struct kmapx_bytes *addresses,
				     const struct kmapx_trailer *trailer);
/* Appends an entry of the table of build-ids, if @mapping has an id. */
void kmapx_record_put_build_id(struct kmapx_bytes *to, const struct kmapx_mapping *mapping);

#endif
