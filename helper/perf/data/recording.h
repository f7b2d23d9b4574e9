/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf.data being read: a file's or a pipe's format, in either byte order. */
#ifndef KMAPX_PERF_DATA_RECORDING_H
#define KMAPX_PERF_DATA_RECORDING_H

#include <linux/perf_event.h>

#include "perf/data/format.h"
#include "util/bytes.h"

struct kmapx_file_part {
	uint64_t offset, size;
};

struct kmapx_attr {
	uint64_t sample_type, read_format;
	bool sample_id_all, defers_chains;
	/* A clockid, or -1 for perf's own clock. */
	int clock;
	/* In a file: where its ids are. */
	struct kmapx_file_part ids;
};

struct kmapx_attr_id {
	uint64_t id;
	size_t attr;
};

struct kmapx_recording {
	const char *path;
	int fd;
	uint64_t size;
	bool big_endian, is_pipe;
	/* A pipe has only data. */
	struct kmapx_file_part data, attr_table, features[PERF_NR_FEATURES];
	bool has_feature[PERF_NR_FEATURES];
	uint64_t attr_entry_size;
	/* The width of the words that hold the features' bits. */
	size_t feature_word;

	/* A pipe's attrs come as it is read. */
	KMAPX_ARRAY(struct kmapx_attr) attrs;
	KMAPX_ARRAY(struct kmapx_attr_id) ids;
	bool attrs_differ, ids_sorted;

	/* If set, it is told now and then how far a pass has come. */
	void (*progress)(uint64_t done, uint64_t total);
};

/* @fd must be able to seek, and stays the caller's. Needs _deinit() even after a failure. */
int kmapx_recording_init(struct kmapx_recording *recording, const char *path, int fd,
			 struct kmapx_error *error);
void kmapx_recording_deinit(struct kmapx_recording *recording);
/* Appends a part of the file to @to. */
int kmapx_recording_read(const struct kmapx_recording *recording, struct kmapx_file_part part,
			 struct kmapx_bytes *to, struct kmapx_error *error);
int kmapx_recording_add_attr(struct kmapx_recording *recording, const uint8_t *attr, size_t size,
			     const uint8_t *ids, size_t nr_ids, struct kmapx_error *error);
const struct kmapx_attr *kmapx_recording_attr(struct kmapx_recording *recording, uint64_t id);
int kmapx_recording_refuse_aux(const struct kmapx_recording *recording, struct kmapx_error *error);

static inline uint64_t kmapx_recording_load(const struct kmapx_recording *recording,
					    const uint8_t *from, size_t size)
{
	return kmapx_load(from, size, recording->big_endian);
}

#define kmapx_recording_fail(recording, error, ...)                                               \
	(kmapx_error_set(error, __VA_ARGS__), kmapx_error_prefix(error, "%s", (recording)->path), \
	 -EINVAL)

#endif
