// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a recording again, with the timeline's mappings in place of perf's. */
#include <unistd.h>

#include "perf/rewrite.h"

#define FLUSH_SIZE ((size_t)256 * 1024)

/* A span's beginning or end. */
struct change {
	uint64_t time;
	bool maps;
	const struct kmapx_span *span;
};

struct writer {
	const struct kmapx_rewrite *job;
	struct kmapx_recording *in;
	int fd;
	uint64_t flushed;
	struct kmapx_bytes out, header;
	KMAPX_ARRAY(struct change) changes;
	size_t next_change;
};

static uint64_t position(const struct writer *w)
{
	return w->flushed + w->out.data.count;
}

static int flush(struct writer *w, size_t above, struct kmapx_error *error)
{
	size_t size = w->out.data.count;

	if (w->out.failed)
		return kmapx_fail_memory(error);
	if (size <= above)
		return 0;
	w->flushed += size;
	w->out.data.count = 0;
	return kmapx_write_all(w->fd, w->out.data.at, size, error);
}

/* Overwrites what has been flushed. */
static int patch(struct writer *w, uint64_t offset, const struct kmapx_bytes *bytes,
		 struct kmapx_error *error)
{
	if (bytes->failed)
		return kmapx_fail_memory(error);
	if (lseek(w->fd, (off_t)offset, SEEK_SET) < 0)
		return kmapx_fail_errno(error, "cannot seek");
	return kmapx_write_all(w->fd, bytes->data.at, bytes->data.count, error);
}

static int copy(struct writer *w, struct kmapx_file_part part, struct kmapx_error *error)
{
	int err = 0;

	while (!err && part.size) {
		struct kmapx_file_part piece = { part.offset,
						 part.size < FLUSH_SIZE ? part.size : FLUSH_SIZE };

		err = kmapx_recording_read(w->in, piece, &w->out, error);
		if (!err)
			err = flush(w, FLUSH_SIZE, error);
		part.offset += piece.size;
		part.size -= piece.size;
	}
	return err;
}

/* At one time, what goes makes room for what comes. */
static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (a->time != b->time)
		return KMAPX_COMPARE(a->time, b->time);
	return a->maps != b->maps ? KMAPX_COMPARE(a->maps, b->maps) :
				    KMAPX_COMPARE(a->span, b->span);
}

static int list_changes(struct writer *w)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &w->job->timeline->spans) {
		struct change begin = { span->from, true, span }, end = { span->to, false, span };

		if (kmapx_array_push(&w->changes, begin) ||
		    (span->to != KMAPX_FOREVER && kmapx_array_push(&w->changes, end)))
			return -ENOMEM;
	}
	kmapx_array_sort(&w->changes, compare_changes);
	return 0;
}

/*
 * perf sorts records a round at a time. A change goes just before the first
 * record that isn't older: any earlier and a round could apply it too soon.
 */
static void put_changes(struct writer *w, uint64_t time)
{
	const struct kmapx_attr *attr = w->in->attrs.at;

	for (; w->next_change < w->changes.count && w->changes.at[w->next_change].time <= time;
	     w->next_change++) {
		const struct change *change = &w->changes.at[w->next_change];
		struct kmapx_trailer trailer = { attr->sample_id_all ? attr->sample_type : 0,
						 change->time };

		if (change->maps)
			kmapx_record_mmap(&w->out, &change->span->mapping, true, &trailer);
		else
			kmapx_record_unmap(&w->out, &change->span->mapping, &trailer);
	}
}

/* perf's own view of the kernel, or an earlier rewrite's. */
static bool is_replaced(const struct writer *w, const struct kmapx_record *record)
{
	const char *ksymbol = kmapx_record_ksymbol(record);
	struct kmapx_mapping mapping;

	return w->job->timeline && (kmapx_record_kernel_mapping(w->in, record, &mapping) ||
				    (ksymbol && kmapx_starts_with(ksymbol, KMAPX_PERF_FOLDER "/")));
}

static int put_record(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct writer *w = context;

	if (record->type < PERF_USER_FIRST)
		put_changes(w, record->time);
	if (record->type == PERF_RECORD_SAMPLE ||
	    (!is_replaced(w, record) &&
	     !kmapx_record_is_feature(w->in, record, PERF_FEATURE_COMPRESSED)))
		kmapx_bytes_put(&w->out, record->bytes, record->size);
	return flush(w, FLUSH_SIZE, error);
}

static size_t trimmed_size(const struct kmapx_bytes *table, size_t entry)
{
	size_t size = entry - PERF_SECTION_SIZE, used = PERF_ATTR_SIZE_VER5;

	for (size_t i = 0; i < table->data.count; i++)
		if (table->data.at[i] && i % entry < size && i % entry >= used)
			used = kmapx_align(i % entry + 1, 8);
	return used < size ? used : size;
}

static void set_section(struct writer *w, size_t slot, uint64_t start)
{
	kmapx_bytes_patch(&w->header, slot, start, 8);
	kmapx_bytes_patch(&w->header, slot + 8, position(w) - start, 8);
}

/* Their ids go first, wherever the input had them. */
static int put_attrs(struct writer *w, struct kmapx_error *error)
{
	size_t entry = w->in->attr_entry_size, size = entry - PERF_SECTION_SIZE;
	uint64_t ids = position(w), start;
	struct kmapx_bytes table = { 0 };
	int err = kmapx_recording_read(w->in, w->in->attr_table, &table, error);

	for (size_t i = 0; !err && i < w->in->attrs.count; i++)
		err = copy(w, w->in->attrs.at[i].ids, error);
	if (!err && w->job->trim_attrs)
		size = trimmed_size(&table, entry);
	start = position(w);
	for (size_t i = 0; !err && i < w->in->attrs.count; i++) {
		if (w->job->trim_attrs)
			kmapx_store(table.data.at + i * entry + PERF_ATTR_SIZE, size, 4,
				    w->in->big_endian);
		kmapx_bytes_put(&w->out, table.data.at + i * entry, size);
		kmapx_bytes_number(&w->out, ids, 8);
		kmapx_bytes_number(&w->out, w->in->attrs.at[i].ids.size, 8);
		ids += w->in->attrs.at[i].ids.size;
	}
	kmapx_bytes_patch(&w->header, PERF_HEADER_ATTR_SIZE, size + PERF_SECTION_SIZE, 8);
	set_section(w, PERF_HEADER_ATTRS, start);
	kmapx_bytes_deinit(&table);
	return err;
}

static int put_build_ids(struct writer *w, struct kmapx_error *error)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &w->job->timeline->spans)
		if (span->is_first_use)
			kmapx_record_build_id(&w->out, &span->mapping);
	return kmapx_recording_walk_build_ids(w->in, put_record, w, error);
}

static bool keeps_feature(const struct writer *w, size_t feature)
{
	return w->in->has_feature[feature] && feature != PERF_FEATURE_COMPRESSED;
}

/* Writes the features, and their table, which lies before them. */
static int put_features(struct writer *w, struct kmapx_error *error)
{
	struct kmapx_bytes table = { .big_endian = w->in->big_endian };
	uint64_t table_offset = position(w), bits = 0;
	size_t word = w->in->feature_word;
	int err = 0;

	for (size_t i = 0; i < PERF_NR_FEATURES; i++) {
		if (keeps_feature(w, i)) {
			kmapx_bytes_zeros(&w->out, PERF_SECTION_SIZE);
			bits |= 1ULL << i % (8 * word);
		}
		if ((i + 1) % (8 * word) == 0) {
			kmapx_bytes_patch(&w->header, PERF_HEADER_FEATURES + (i + 1) / 8 - word,
					  bits, word);
			bits = 0;
		}
	}
	for (size_t i = 0; !err && i < PERF_NR_FEATURES; i++) {
		uint64_t start = position(w);

		if (!keeps_feature(w, i))
			continue;
		err = i == PERF_FEATURE_BUILD_ID && w->job->timeline ?
			      put_build_ids(w, error) :
			      copy(w, w->in->features[i], error);
		kmapx_bytes_number(&table, start, 8);
		kmapx_bytes_number(&table, position(w) - start, 8);
	}
	if (!err)
		err = flush(w, 0, error);
	if (!err)
		err = patch(w, table_offset, &table, error);
	kmapx_bytes_deinit(&table);
	return err;
}

static int write_file(struct writer *w, struct kmapx_error *error)
{
	uint64_t data;
	int err;

	kmapx_bytes_zeros(&w->header, PERF_HEADER_END - w->header.data.count);
	kmapx_bytes_zeros(&w->out, PERF_HEADER_END);
	err = put_attrs(w, error);
	data = position(w);
	if (!err)
		err = kmapx_recording_walk(w->in, put_record, w, error);
	set_section(w, PERF_HEADER_DATA, data);
	return err ? err : put_features(w, error);
}

static int write_pipe(struct writer *w, struct kmapx_error *error)
{
	int err;

	kmapx_bytes_zeros(&w->out, PERF_PIPE_HEADER_END);
	err = kmapx_recording_walk(w->in, put_record, w, error);
	return err ? err : flush(w, 0, error);
}

int kmapx_rewrite(const struct kmapx_rewrite *job, int fd, struct kmapx_error *error)
{
	struct writer w = { .job = job, .in = job->recording, .fd = fd };
	int err;

	w.out.big_endian = w.header.big_endian = w.in->big_endian;
	kmapx_bytes_number(&w.header, PERF_MAGIC, 8);
	kmapx_bytes_number(&w.header, w.in->is_pipe ? PERF_PIPE_HEADER_END : PERF_HEADER_END, 8);
	if (job->timeline && list_changes(&w))
		err = kmapx_fail_memory(error);
	else
		err = w.in->is_pipe ? write_pipe(&w, error) : write_file(&w, error);
	if (!err)
		err = patch(&w, 0, &w.header, error);
	kmapx_bytes_deinit(&w.out);
	kmapx_bytes_deinit(&w.header);
	free(w.changes.at);
	return err;
}
