// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes the perf.data records that hold kernel addresses, and encodes those that kmapx adds. */
#include <sys/mman.h>

#include "perf/data.h"

/* The kernel's records belong to no process. */
#define KERNEL_PID UINT32_MAX
/* A struct perf_branch_entry is two addresses and a word of flags. */
#define BRANCH_SIZE (3 * PERF_WORD)

/* Returns the string at @offset, or NULL if it doesn't end within the record. */
static const char *string_at(const struct kmapx_record *record, size_t offset)
{
	if (offset >= record->size || !memchr(record->bytes + offset, '\0', record->size - offset))
		return NULL;
	return (const char *)record->bytes + offset;
}

/* Returns NULL for a record that is no mapping. */
static const char *mapping_path(const struct kmapx_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
		return string_at(record, PERF_MMAP_NAME);
	case PERF_RECORD_MMAP2:
		return string_at(record, PERF_MMAP2_NAME);
	case PERF_USER_BUILD_ID:
		return string_at(record, PERF_BUILD_ID_NAME);
	default:
		return NULL;
	}
}

static void copy_build_id(struct kmapx_build_id *id, const uint8_t *bytes, uint8_t size)
{
	id->size = kmapx_min(size, (uint8_t)KMAPX_BUILD_ID_MAX);
	memcpy(id->bytes, bytes, id->size);
}

bool kmapx_record_parse_mapping(const struct kmapx_recording *recording,
				const struct kmapx_record *record, struct kmapx_mapping *mapping)
{
	const char *path = mapping_path(record);
	const uint8_t *bytes = record->bytes;

	if (!path)
		return false;
	*mapping = (struct kmapx_mapping){
		.path = (char *)path,
		.is_core = kmapx_starts_with(path, PERF_KERNEL_NAME),
	};
	if (record->type == PERF_USER_BUILD_ID) {
		const bool has_size = record->misc & PERF_MISC_BUILD_ID_SIZE;

		copy_build_id(&mapping->build_id, bytes + PERF_BUILD_ID_BYTES,
			      has_size ? bytes[PERF_BUILD_ID_SIZE] : KMAPX_BUILD_ID_MAX);
		/* Where perf found a vmlinux, the core's entry has that file's name. */
		if (kmapx_record_is_kernel(record) && path[0] == '/' &&
		    !strstr(strrchr(path, '/'), ".ko"))
			mapping->is_core = true;
		return true;
	}

	mapping->start = kmapx_recording_word(recording, bytes + PERF_MMAP_START);
	mapping->size = kmapx_recording_word(recording, bytes + PERF_MMAP_SIZE);
	mapping->pgoff = kmapx_recording_word(recording, bytes + PERF_MMAP_PGOFF);
	if (record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_MISC_MMAP_BUILD_ID))
		copy_build_id(&mapping->build_id, bytes + PERF_MMAP2_BUILD_ID,
			      bytes[PERF_MMAP2_BUILD_ID_SIZE]);
	return true;
}

/* Other names are x86's entry trampolines, or are ignored by perf. */
bool kmapx_record_maps_kernel(const struct kmapx_record *record,
			      const struct kmapx_mapping *mapping)
{
	return kmapx_record_is_kernel(record) &&
	       (mapping->path[0] == '/' || mapping->path[0] == '[');
}

bool kmapx_record_parse_ksymbol(const struct kmapx_recording *recording,
				const struct kmapx_record *record, struct kmapx_ksymbol *ksymbol)
{
	const uint8_t *bytes = record->bytes;
	uint64_t flags;

	if (record->type != PERF_RECORD_KSYMBOL || !string_at(record, PERF_KSYMBOL_NAME))
		return false;

	flags = kmapx_recording_load(recording, bytes + PERF_KSYMBOL_FLAGS, sizeof(uint16_t));
	*ksymbol = (struct kmapx_ksymbol){
		.start = kmapx_recording_word(recording, bytes + PERF_RECORD_BODY),
		.size = kmapx_recording_load(recording, bytes + PERF_KSYMBOL_SIZE,
					     sizeof(uint32_t)),
		.time = record->time,
		.name = (const char *)bytes + PERF_KSYMBOL_NAME,
		.is_unregister = flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
	};
	return true;
}

bool kmapx_record_is_feature(const struct kmapx_recording *recording,
			     const struct kmapx_record *record, enum perf_feature feature)
{
	return record->type == PERF_USER_FEATURE && record->size >= PERF_FEATURE_DATA &&
	       kmapx_recording_word(recording, record->bytes + PERF_RECORD_BODY) == feature;
}

/* Steps through a sample's fields, and never past the record's end. */
struct cursor {
	const struct kmapx_recording *recording;
	struct kmapx_sample_part rest;
};

/* Takes @count items of @size bytes each, or as many as there are. */
static struct kmapx_sample_part take(struct cursor *cursor, uint64_t count, size_t size)
{
	const uint64_t available = cursor->rest.size / size;
	const struct kmapx_sample_part part = {
		.at = cursor->rest.at,
		.size = (size_t)kmapx_min(count, available) * size,
	};

	cursor->rest.at += part.size;
	cursor->rest.size -= part.size;
	return part;
}

/* Returns 0 at the record's end. Inlined, @size is a constant, and the load one instruction. */
static inline uint64_t take_number(struct cursor *cursor, size_t size)
{
	const struct kmapx_sample_part part = take(cursor, 1, size);

	return part.size ? kmapx_recording_load(cursor->recording, part.at, size) : 0;
}

static void skip_fields(struct cursor *cursor, uint64_t chosen, uint64_t fields)
{
	take(cursor, perf_fields_size(chosen, fields), 1);
}

/* Skips a struct read_format. */
static void skip_counters(struct cursor *cursor, uint64_t format)
{
	const uint64_t count = format & PERF_FORMAT_GROUP ? take_number(cursor, PERF_WORD) : 1;

	skip_fields(cursor, format,
		    PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
	take(cursor, count, PERF_WORD + perf_fields_size(format, PERF_FORMAT_ID | PERF_READ_LOST));
}

/* The fields come in the order that perf_event_open(2) gives. */
struct kmapx_sample kmapx_record_parse_sample(const struct kmapx_recording *recording,
					      const struct kmapx_record *record)
{
	const uint64_t type = record->attr->sample_type;
	struct kmapx_sample sample = { 0 };
	struct cursor cursor = {
		.recording = recording,
		.rest.at = record->bytes + PERF_RECORD_BODY,
		.rest.size = record->size - PERF_RECORD_BODY,
	};

	skip_fields(&cursor, type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample.pid = (uint32_t)take_number(&cursor, sizeof(uint32_t));
		sample.tid = (uint32_t)take_number(&cursor, sizeof(uint32_t));
	}
	skip_fields(&cursor, type,
		    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
			    PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ)
		skip_counters(&cursor, record->attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample.chain = take(&cursor, take_number(&cursor, PERF_WORD), PERF_WORD);
	if (type & PERF_SAMPLE_RAW)
		sample.raw = take(&cursor, take_number(&cursor, sizeof(uint32_t)), 1);
	/* If a hw_idx precedes the branches, only the last one's flags are left out. */
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample.branches = take(&cursor, take_number(&cursor, PERF_WORD), BRANCH_SIZE);
	return sample;
}

/* Appends a struct perf_event_header. Returns its offset, for end_record() to fill in the size. */
static size_t begin_record(struct kmapx_bytes *to, uint32_t type, uint16_t misc)
{
	const size_t start = to->data.count;

	kmapx_bytes_number(to, type, sizeof(uint32_t));
	kmapx_bytes_number(to, misc, sizeof(uint16_t));
	kmapx_bytes_zeros(to, sizeof(uint16_t));
	return start;
}

static void end_record(struct kmapx_bytes *to, size_t start)
{
	kmapx_bytes_patch(to, start + PERF_RECORD_SIZE, to->data.count - start, sizeof(uint16_t));
}

static void put_trailer(struct kmapx_bytes *to, const struct kmapx_trailer *trailer)
{
	const uint64_t after_time = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				    PERF_SAMPLE_IDENTIFIER;

	if (trailer->sample_type & PERF_SAMPLE_TID) {
		kmapx_bytes_number(to, trailer->pid, sizeof(uint32_t));
		kmapx_bytes_number(to, trailer->tid, sizeof(uint32_t));
	}
	if (trailer->sample_type & PERF_SAMPLE_TIME)
		kmapx_bytes_number(to, trailer->time, PERF_WORD);
	/* An id of 0 selects the file's first event. */
	kmapx_bytes_zeros(to, perf_fields_size(trailer->sample_type, after_time));
}

static void put_build_id_bytes(struct kmapx_bytes *to, const struct kmapx_build_id *id)
{
	kmapx_bytes_put(to, id->bytes, id->size);
	kmapx_bytes_zeros(to, sizeof(id->bytes) - id->size);
}

static void put_build_id_size(struct kmapx_bytes *to, const struct kmapx_build_id *id)
{
	kmapx_bytes_number(to, id->size, sizeof(uint8_t));
	kmapx_bytes_zeros(to, 3); /* reserved */
}

void kmapx_record_put_mmap(struct kmapx_bytes *to, const struct kmapx_mapping *mapping, bool mmap2,
			   const struct kmapx_trailer *trailer)
{
	uint16_t misc = PERF_RECORD_MISC_KERNEL;
	size_t start;

	if (mmap2 && mapping->build_id.size)
		misc |= PERF_MISC_MMAP_BUILD_ID;
	start = begin_record(to, mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, misc);
	kmapx_bytes_number(to, KERNEL_PID, sizeof(uint32_t));
	kmapx_bytes_zeros(to, sizeof(uint32_t)); /* tid */
	kmapx_bytes_number(to, mapping->start, PERF_WORD);
	kmapx_bytes_number(to, mapping->size, PERF_WORD);
	kmapx_bytes_number(to, mapping->pgoff, PERF_WORD);
	if (mmap2) {
		/* Without an id, its zeros are read as a device and an inode. */
		put_build_id_size(to, &mapping->build_id);
		put_build_id_bytes(to, &mapping->build_id);
		kmapx_bytes_number(to, PROT_READ | PROT_EXEC, sizeof(uint32_t));
		kmapx_bytes_number(to, MAP_PRIVATE, sizeof(uint32_t));
	}
	kmapx_bytes_string(to, mapping->path, PERF_WORD);
	put_trailer(to, trailer);
	end_record(to, start);
}

void kmapx_record_put_ksymbol(struct kmapx_bytes *to, const struct kmapx_ksymbol *ksymbol,
			      const struct kmapx_trailer *trailer)
{
	const size_t start = begin_record(to, PERF_RECORD_KSYMBOL, 0);
	uint16_t type = PERF_KSYMBOL_OUT_OF_LINE;
	uint16_t flags = 0;

	if (ksymbol->is_unregister) {
		type = PERF_RECORD_KSYMBOL_TYPE_UNKNOWN;
		flags = PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
	}
	kmapx_bytes_number(to, ksymbol->start, PERF_WORD);
	kmapx_bytes_number(to, kmapx_min(ksymbol->size, (uint64_t)UINT32_MAX), sizeof(uint32_t));
	kmapx_bytes_number(to, type, sizeof(type));
	kmapx_bytes_number(to, flags, sizeof(flags));
	kmapx_bytes_string(to, ksymbol->name, PERF_WORD);
	put_trailer(to, trailer);
	end_record(to, start);
}

void kmapx_record_put_deferred_chain(struct kmapx_bytes *to, uint64_t cookie,
				     const struct kmapx_bytes *addresses,
				     const struct kmapx_trailer *trailer)
{
	const size_t start = begin_record(to, PERF_TYPE_DEFERRED_CHAIN, PERF_RECORD_MISC_USER);

	kmapx_bytes_number(to, cookie, PERF_WORD);
	kmapx_bytes_number(to, addresses->data.count / PERF_WORD, PERF_WORD);
	kmapx_bytes_put(to, addresses->data.at, addresses->data.count);
	put_trailer(to, trailer);
	end_record(to, start);
}

void kmapx_record_put_build_id(struct kmapx_bytes *to, const struct kmapx_mapping *mapping)
{
	const char *path = mapping->is_core ? PERF_KERNEL_NAME : mapping->path;
	size_t start;

	if (!mapping->build_id.size)
		return;
	start = begin_record(to, 0, PERF_RECORD_MISC_KERNEL | PERF_MISC_BUILD_ID_SIZE);
	kmapx_bytes_number(to, KERNEL_PID, sizeof(uint32_t));
	put_build_id_bytes(to, &mapping->build_id);
	put_build_id_size(to, &mapping->build_id);
	kmapx_bytes_string(to, path, PERF_NAME_ALIGN);
	end_record(to, start);
}
