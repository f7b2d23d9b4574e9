// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes a recording again, with the timeline's mappings in place of perf's. */
#include <unistd.h>

#include "perf/deferred.h"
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
	size_t next_change, next_generated;
	bool needs_unvouched_mark;
	struct kmapx_deferred deferred;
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

static bool is_written(const struct writer *w, const struct kmapx_span *span)
{
	return !w->job->timeline->keeps_modules || kmapx_owner_is_core(span->region.owner);
}

static int list_changes(struct writer *w)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &w->job->timeline->spans) {
		struct change begin = { span->from, true, span }, end = { span->to, false, span };

		if (!is_written(w, span))
			continue;
		if (kmapx_array_push(&w->changes, begin) ||
		    (span->to != KMAPX_FOREVER && kmapx_array_push(&w->changes, end)))
			return -ENOMEM;
	}
	kmapx_array_sort(&w->changes, compare_changes);
	return 0;
}

/* Our records belong to the first event. */
static struct kmapx_trailer trailer_at(const struct writer *w, uint64_t time)
{
	const struct kmapx_attr *attr = w->in->attrs.at;

	return (struct kmapx_trailer){ attr && attr->sample_id_all ? attr->sample_type : 0,
				       .time = time };
}

/* perf has no record that unmaps, but drops the whole map around a symbol that goes. */
static void put_change(struct writer *w, const struct change *change)
{
	const struct kmapx_mapping *mapping = &change->span->mapping;
	const struct kmapx_ksymbol symbol = { mapping->start, mapping->size, .name = mapping->path,
					      .goes = true };
	const struct kmapx_trailer trailer = trailer_at(w, change->time);

	if (change->maps)
		kmapx_record_mmap(&w->out, mapping, !w->job->timeline->has_plain_mmaps, &trailer);
	else
		kmapx_record_put_ksymbol(&w->out, &symbol, &trailer);
}

/*
 * perf sorts records a round at a time. A change goes just before the first
 * record that isn't older: any earlier and a round could apply it too soon.
 */
static void put_changes(struct writer *w, uint64_t time)
{
	const struct kmapx_timeline *timeline = w->job->timeline;
	const struct kmapx_trailer at_start = trailer_at(w, 0);
	/* perf passes over it: it has no length, and no map is at that address. */
	const struct kmapx_ksymbol unvouched = { UINT64_MAX, 0, .name = KMAPX_UNVOUCHED_MARK,
						 .goes = true };

	while (w->next_change < w->changes.count && w->changes.at[w->next_change].time <= time)
		put_change(w, &w->changes.at[w->next_change++]);
	while (w->next_generated < timeline->generated.count)
		kmapx_record_put_ksymbol(&w->out, &timeline->generated.at[w->next_generated++],
					 &at_start);
	if (w->needs_unvouched_mark)
		kmapx_record_put_ksymbol(&w->out, &unvouched, &at_start);
	w->needs_unvouched_mark = false;
}

/* perf's own view of the kernel, or an earlier rewrite's. */
static bool is_replaced(const struct writer *w, const struct kmapx_record *record)
{
	struct kmapx_ksymbol ksymbol;
	struct kmapx_mapping mapping;

	if (!w->job->timeline)
		return false;
	if (kmapx_record_kernel_mapping(w->in, record, &mapping))
		return !w->job->timeline->keeps_modules || mapping.is_core ||
		       kmapx_starts_with(mapping.path, KMAPX_PERF_FOLDER "/vmlinux.");
	if (!kmapx_record_ksymbol(w->in, record, &ksymbol))
		return false;
	if (w->job->timeline->keeps_modules)
		return w->job->timeline->is_unvouched &&
		       strcmp(ksymbol.name, KMAPX_UNVOUCHED_MARK) == 0;
	return kmapx_path_is_ours(ksymbol.name);
}

static int put_record(void *context, const struct kmapx_record *record, struct kmapx_error *error)
{
	struct writer *w = context;

	if (record->type < PERF_USER_FIRST && w->job->timeline)
		put_changes(w, record->time);
	if (record->type == PERF_RECORD_SAMPLE ||
	    (!is_replaced(w, record) &&
	     !kmapx_record_is_feature(w->in, record, PERF_FEATURE_COMPRESSED)))
		kmapx_bytes_put(&w->out, record->bytes, record->size);
	kmapx_deferred_put(&w->deferred, record, trailer_at(w, record->time), &w->out);
	return flush(w, FLUSH_SIZE, error);
}

static int put_data(struct writer *w, struct kmapx_error *error)
{
	int err = kmapx_recording_walk(w->in, put_record, w, error);

	/* Without a record of the kernel's there is nothing to name. */
	if (!err && w->next_change)
		put_changes(w, w->job->timeline->end);
	return err;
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
		if (span->is_first_use && is_written(w, span))
			kmapx_record_build_id(&w->out, &span->mapping);
	return kmapx_recording_walk_build_ids(w->in, put_record, w, error);
}

static bool keeps_feature(const struct writer *w, size_t feature)
{
	if (feature == PERF_FEATURE_BUILD_ID && w->job->timeline &&
	    w->job->timeline->has_plain_mmaps)
		return true;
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
		err = put_data(w, error);
	set_section(w, PERF_HEADER_DATA, data);
	return err ? err : put_features(w, error);
}

static int write_pipe(struct writer *w, struct kmapx_error *error)
{
	int err;

	kmapx_bytes_zeros(&w->out, PERF_PIPE_HEADER_END);
	err = put_data(w, error);
	return err ? err : flush(w, 0, error);
}

int kmapx_rewrite(const struct kmapx_rewrite *job, int fd, struct kmapx_error *error)
{
	struct writer w = { .job = job, .in = job->recording, .fd = fd };
	int err = 0;

	w.needs_unvouched_mark = job->timeline && job->timeline->is_unvouched;
	w.out.big_endian = w.header.big_endian = w.in->big_endian;
	kmapx_bytes_number(&w.header, PERF_MAGIC, 8);
	kmapx_bytes_number(&w.header, w.in->is_pipe ? PERF_PIPE_HEADER_END : PERF_HEADER_END, 8);
	if (job->timeline)
		err = list_changes(&w) ?
			      kmapx_fail_memory(error) :
			      kmapx_deferred_init(&w.deferred, w.in, job->timeline, error);
	if (!err)
		err = w.in->is_pipe ? write_pipe(&w, error) : write_file(&w, error);
	if (!err)
		err = patch(&w, 0, &w.header, error);
	kmapx_bytes_deinit(&w.out);
	kmapx_bytes_deinit(&w.header);
	kmapx_deferred_deinit(&w.deferred);
	free(w.changes.at);
	return err;
}
