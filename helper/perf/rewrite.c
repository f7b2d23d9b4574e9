// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a recording, with the timeline's records in place of perf's own for the kernel. */
#include <limits.h>
#include <unistd.h>

#include "perf/exact.h"

/* The output is written once more than this has gathered. */
#define FLUSH_SIZE ((size_t)256 * 1024)

/* A span's beginning or end. */
struct change {
	uint64_t time;
	bool is_begin;
	const struct kmapx_span *span;
};

struct writer {
	struct kmapx_recording *in;
	/* NULL for a plain copy. */
	const struct kmapx_timeline *timeline;
	bool trim_attrs;

	int fd;
	/* @out holds the bytes that follow the first @flushed. */
	uint64_t flushed;
	struct kmapx_bytes out;
	/* The header is filled in along the way, and written last. */
	struct kmapx_bytes header;

	/* By time. Those before @next_change have been written. */
	KMAPX_ARRAY(struct change) changes;
	size_t next_change;
	/* The records that hold from the start have been written. */
	bool has_started;
	struct kmapx_late_chains late_chains;
};

static void writer_deinit(struct writer *writer)
{
	kmapx_bytes_deinit(&writer->out);
	kmapx_bytes_deinit(&writer->header);
	kmapx_late_chains_deinit(&writer->late_chains);
	free(writer->changes.at);
}

/* The file offset of the next byte. */
static uint64_t position(const struct writer *writer)
{
	return writer->flushed + writer->out.data.count;
}

static int flush(struct writer *writer, struct kmapx_error *error)
{
	const size_t size = writer->out.data.count;

	xcheck(writer->out.failed);
	writer->flushed += size;
	writer->out.data.count = 0;
	return kmapx_write_all(writer->fd, writer->out.data.at, size, error);
}

static int flush_if_full(struct writer *writer, struct kmapx_error *error)
{
	return writer->out.data.count > FLUSH_SIZE ? flush(writer, error) : 0;
}

/* Fills in a place that was left blank. Nothing may be appended afterwards. */
static int overwrite(struct writer *writer, uint64_t offset, const struct kmapx_bytes *bytes,
		     struct kmapx_error *error)
{
	if (flush(writer, error))
		return -EIO;
	xcheck(bytes->failed);
	if (lseek(writer->fd, (off_t)offset, SEEK_SET) < 0)
		return kmapx_fail_errno(error, "cannot seek");
	return kmapx_write_all(writer->fd, bytes->data.at, bytes->data.count, error);
}

static int copy_part(struct writer *writer, struct kmapx_file_part part, struct kmapx_error *error)
{
	for (uint64_t done = 0; done < part.size; done += FLUSH_SIZE) {
		const struct kmapx_file_part piece = {
			.offset = part.offset + done,
			.size = kmapx_min(part.size - done, (uint64_t)FLUSH_SIZE),
		};

		if (kmapx_recording_read(writer->in, piece, &writer->out, error) ||
		    flush_if_full(writer, error))
			return -EIO;
	}
	return 0;
}

/* At one time, what goes makes room for what comes. */
static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->time != b->time)
		return KMAPX_COMPARE(a->time, b->time);
	if (a->is_begin != b->is_begin)
		return KMAPX_COMPARE(a->is_begin, b->is_begin);
	return KMAPX_COMPARE(a->span, b->span);
}

static bool gets_records(const struct kmapx_timeline *timeline, const struct kmapx_span *span)
{
	return !timeline->keeps_modules || kmapx_owner_is_core(span->region.owner);
}

static void list_changes(struct writer *writer)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &writer->timeline->spans) {
		const struct change begin = { .time = span->from, .is_begin = true, .span = span };
		const struct change end = { .time = span->to, .span = span };

		if (!gets_records(writer->timeline, span))
			continue;
		xarray_push(&writer->changes, begin);
		if (span->to != KMAPX_FOREVER)
			xarray_push(&writer->changes, end);
	}
	kmapx_array_sort(&writer->changes, compare_changes);
}

/* Our records belong to the first event. */
static struct kmapx_trailer trailer_at(const struct writer *writer, uint64_t time)
{
	const struct kmapx_attr *attr = &writer->in->attrs.at[0];
	const uint64_t sample_type = attr->sample_id_all ? attr->sample_type : 0;

	return (struct kmapx_trailer){ .sample_type = sample_type, .time = time };
}

static void put_change(struct writer *writer, const struct change *change)
{
	const struct kmapx_mapping *mapping = &change->span->mapping;
	const struct kmapx_trailer trailer = trailer_at(writer, change->time);
	/* perf has no record that unmaps, but drops the whole map around an unregistered symbol. */
	const struct kmapx_ksymbol unmap = {
		.start = mapping->start,
		.size = mapping->size,
		.name = mapping->path,
		.is_unregister = true,
	};

	if (change->is_begin)
		kmapx_record_put_mmap(&writer->out, mapping, !writer->timeline->has_plain_mmaps,
				      &trailer);
	else
		kmapx_record_put_ksymbol(&writer->out, &unmap, &trailer);
}

/* perf passes over a mark: it has no length, and no map is at its address. */
static void put_mark(struct writer *writer, const char *name)
{
	const struct kmapx_trailer trailer = trailer_at(writer, 0);
	const struct kmapx_ksymbol mark = {
		.start = UINT64_MAX,
		.name = name,
		.is_unregister = true,
	};

	kmapx_record_put_ksymbol(&writer->out, &mark, &trailer);
}

/* perf applies a record with a time of 0 at once. */
static void put_initial_ksymbols(struct writer *writer)
{
	const struct kmapx_trailer trailer = trailer_at(writer, 0);
	const struct kmapx_ksymbol *generated;

	/* The marks come first, as they do in a second rewrite, which only copies the rest. */
	if (writer->timeline->may_be_inexact)
		put_mark(writer, KMAPX_INEXACT_SYMBOL);
	if (writer->timeline->has_unchecked_boot)
		put_mark(writer, KMAPX_UNCHECKED_BOOT_SYMBOL);
	kmapx_array_for_each(generated, &writer->timeline->initial_ksymbols)
		kmapx_record_put_ksymbol(&writer->out, generated, &trailer);
}

/*
 * Writes the changes up to @time. perf sorts records a round at a time, so a change goes just
 * before the first record that isn't older: any earlier and a round could apply it too soon.
 */
static void put_changes(struct writer *writer, uint64_t time)
{
	while (writer->next_change < writer->changes.count &&
	       writer->changes.at[writer->next_change].time <= time)
		put_change(writer, &writer->changes.at[writer->next_change++]);
	if (!writer->has_started) {
		put_initial_ksymbols(writer);
		writer->has_started = true;
	}
}

/* What is dropped is perf's own view of the kernel, or an earlier rewrite's. */
static bool is_dropped(const struct writer *writer, const struct kmapx_record *record)
{
	const struct kmapx_timeline *timeline = writer->timeline;
	struct kmapx_ksymbol ksymbol;
	struct kmapx_mapping mapping;

	if (record->type == PERF_RECORD_SAMPLE)
		return false;
	/* The copy is not compressed. */
	if (kmapx_record_is_feature(writer->in, record, PERF_FEATURE_COMPRESSED))
		return true;
	if (!timeline)
		return false;

	if (kmapx_record_parse_mapping(writer->in, record, &mapping)) {
		/* The core's other regions have records like a module's. */
		const bool is_of_core = mapping.is_core ||
					kmapx_starts_with(mapping.path,
							  KMAPX_PERF_FOLDER "/vmlinux.");

		return kmapx_record_maps_kernel(record, &mapping) &&
		       (is_of_core || !timeline->keeps_modules);
	}
	if (!kmapx_record_parse_ksymbol(writer->in, record, &ksymbol))
		return false;
	if (!timeline->keeps_modules)
		return kmapx_path_is_ours(ksymbol.name);
	/* The marks that put_initial_ksymbols() writes again are not to come twice. */
	if (strcmp(ksymbol.name, KMAPX_UNCHECKED_BOOT_SYMBOL) == 0)
		return timeline->has_unchecked_boot;
	return timeline->may_be_inexact && strcmp(ksymbol.name, KMAPX_INEXACT_SYMBOL) == 0;
}

static int copy_record(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct writer *writer = context;

	if (writer->timeline && record->type < PERF_USER_FIRST)
		put_changes(writer, record->time);
	if (!is_dropped(writer, record))
		kmapx_bytes_put(&writer->out, record->bytes, record->size);
	if (record->type == PERF_RECORD_SAMPLE && record->attr->defers_chains)
		kmapx_late_chains_put(&writer->late_chains, record,
				      trailer_at(writer, record->time), &writer->out);
	return flush_if_full(writer, error);
}

/* Makes the header's section at @slot cover everything from @start on. */
static void end_section(struct writer *writer, size_t slot, uint64_t start)
{
	kmapx_bytes_patch(&writer->header, slot, start, PERF_WORD);
	kmapx_bytes_patch(&writer->header, slot + PERF_WORD, position(writer) - start, PERF_WORD);
}

/* Cuts the zeros that all attrs in @table end with, down to a size that every perf accepts. */
static size_t trim_attrs(const struct kmapx_recording *in, struct kmapx_bytes *table)
{
	const size_t entry_size = in->attr_entry_size;
	const size_t full_size = entry_size - PERF_SECTION_SIZE;
	size_t size = PERF_ATTR_SIZE_VER5;

	for (size_t entry = 0; entry < table->data.count; entry += entry_size)
		for (size_t i = size; i < full_size; i++)
			if (table->data.at[entry + i])
				size = kmapx_align(i + 1, PERF_WORD);
	size = kmapx_min(size, full_size);

	for (size_t entry = 0; entry < table->data.count; entry += entry_size)
		kmapx_store(table->data.at + entry + PERF_ATTR_SIZE, size, sizeof(uint32_t),
			    in->big_endian);
	return size;
}

/* Writes the events' ids, wherever the input had them, and then the table of attrs. */
static int put_attrs(struct writer *writer, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes table = { 0 };
	const struct kmapx_recording *in = writer->in;
	size_t attr_size = in->attr_entry_size - PERF_SECTION_SIZE;
	uint64_t ids_offset = position(writer);
	uint64_t table_offset;

	if (kmapx_recording_read(in, in->attr_table, &table, error))
		return -EIO;
	for (size_t i = 0; i < in->attrs.count; i++)
		if (copy_part(writer, in->attrs.at[i].ids, error))
			return -EIO;

	if (writer->trim_attrs)
		attr_size = trim_attrs(in, &table);
	table_offset = position(writer);
	for (size_t i = 0; i < in->attrs.count; i++) {
		const uint64_t ids_size = in->attrs.at[i].ids.size;

		kmapx_bytes_put(&writer->out, table.data.at + i * in->attr_entry_size, attr_size);
		kmapx_bytes_number(&writer->out, ids_offset, PERF_WORD);
		kmapx_bytes_number(&writer->out, ids_size, PERF_WORD);
		ids_offset += ids_size;
	}
	kmapx_bytes_patch(&writer->header, PERF_HEADER_ATTR_SIZE, attr_size + PERF_SECTION_SIZE,
			  PERF_WORD);
	end_section(writer, PERF_HEADER_ATTRS, table_offset);
	return 0;
}

/* Writes an entry for each of the timeline's files, and then those of the input that stay. */
static int put_build_ids(struct writer *writer, struct kmapx_error *error)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &writer->timeline->spans)
		if (span->is_first_use && gets_records(writer->timeline, span))
			kmapx_record_put_build_id(&writer->out, &span->mapping);
	return kmapx_recording_walk_build_ids(writer->in, copy_record, writer, error);
}

static bool has_feature(const struct writer *writer, size_t feature)
{
	const bool has_plain_mmaps = writer->timeline && writer->timeline->has_plain_mmaps;

	/* Plain MMAP records have their ids nowhere else. */
	if (feature == PERF_FEATURE_BUILD_ID && has_plain_mmaps)
		return true;
	return writer->in->has_feature[feature] && feature != PERF_FEATURE_COMPRESSED;
}

/* The header's bitmap of features is an array of longs, of the same size as the input's. */
static void set_feature_bits(struct writer *writer)
{
	const size_t word_size = writer->in->feature_word;
	const size_t word_bits = word_size * CHAR_BIT;

	for (size_t first = 0; first < PERF_NR_FEATURES; first += word_bits) {
		uint64_t word = 0;

		for (size_t bit = 0; bit < word_bits; bit++)
			if (has_feature(writer, first + bit))
				word |= 1ULL << bit;
		kmapx_bytes_patch(&writer->header, PERF_HEADER_FEATURES + first / CHAR_BIT, word,
				  word_size);
	}
}

/* Writes a table with a section for each feature, and then the features. */
static int put_features(struct writer *writer, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes table = { 0 };
	const uint64_t table_offset = position(writer);

	table.big_endian = writer->in->big_endian;
	set_feature_bits(writer);
	for (size_t i = 0; i < PERF_NR_FEATURES; i++)
		if (has_feature(writer, i))
			kmapx_bytes_zeros(&writer->out, PERF_SECTION_SIZE);

	for (size_t i = 0; i < PERF_NR_FEATURES; i++) {
		const uint64_t start = position(writer);
		int err;

		if (!has_feature(writer, i))
			continue;
		if (i == PERF_FEATURE_BUILD_ID && writer->timeline)
			err = put_build_ids(writer, error);
		else
			err = copy_part(writer, writer->in->features[i], error);
		if (err)
			return err;
		kmapx_bytes_number(&table, start, PERF_WORD);
		kmapx_bytes_number(&table, position(writer) - start, PERF_WORD);
	}
	return overwrite(writer, table_offset, &table, error);
}

/* The pipe format has only the first two words of the header, and the records. */
static int write_recording(struct writer *writer, struct kmapx_error *error)
{
	const bool is_pipe = writer->in->is_pipe;
	const size_t header_size = is_pipe ? PERF_PIPE_HEADER_END : PERF_HEADER_END;
	uint64_t data_offset;

	kmapx_bytes_number(&writer->header, PERF_MAGIC, PERF_WORD);
	kmapx_bytes_number(&writer->header, header_size, PERF_WORD);
	kmapx_bytes_zeros(&writer->header, header_size - writer->header.data.count);
	kmapx_bytes_zeros(&writer->out, header_size);
	if (!is_pipe && put_attrs(writer, error))
		return -EIO;

	data_offset = position(writer);
	if (kmapx_recording_walk(writer->in, copy_record, writer, error))
		return -EIO;
	/* A recording with no record of the kernel's has nothing to name, and gets no changes. */
	if (writer->has_started)
		put_changes(writer, writer->timeline->end);

	if (!is_pipe) {
		end_section(writer, PERF_HEADER_DATA, data_offset);
		if (put_features(writer, error))
			return -EIO;
	}
	return overwrite(writer, 0, &writer->header, error);
}

int kmapx_rewrite(const struct kmapx_rewrite *job, int fd, struct kmapx_error *error)
{
	KMAPX_CLEANUP(writer_deinit) struct writer writer = {
		.in = job->recording,
		.timeline = job->timeline,
		.trim_attrs = job->trim_attrs,
		.fd = fd,
		.out.big_endian = job->recording->big_endian,
		.header.big_endian = job->recording->big_endian,
	};

	if (job->timeline) {
		if (kmapx_late_chains_init(&writer.late_chains, job->recording, job->timeline,
					   error))
			return -EINVAL;
		list_changes(&writer);
	}
	return write_recording(&writer, error);
}
