// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a recording's records one after another, also from within compressed ones. */
#include <inttypes.h>

#include "lacking.h"
#include "perf/data/walk.h"
#include "util/dlopen.h"

#define CHUNK_SIZE ((size_t)256 * 1024)
/* Tracing data describes every tracepoint that is recorded: megabytes at most. */
#define PAYLOAD_MAX ((size_t)64 << 20)

struct walk {
	struct kmapx_recording *recording;
	kmapx_record_fn *visit;
	void *context;
	/* Of the record in hand, or of the one that it was compressed into. */
	uint64_t offset;
	/* Records may straddle compressed ones, which form one stream. */
	struct ZSTD_DCtx_s *zstd;
	struct kmapx_bytes plain;
};

static int corrupt(const struct walk *walk, const char *cause, struct kmapx_error *error)
{
	return kmapx_recording_fail(walk->recording, error, "offset %" PRIu64 ": %s", walk->offset,
				    cause);
}

/* Finds the time, and a sample's address. Returns false if the record is too short for them. */
static bool read_sample_fields(struct kmapx_recording *recording, struct kmapx_record *record)
{
	const struct kmapx_attr *attr = recording->attrs.at;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const uint8_t *body = record->bytes + PERF_RECORD_BODY;
	size_t size = record->size - PERF_RECORD_BODY, before, after;

	if (!is_sample && !attr->sample_id_all)
		return true;
	if (recording->attrs_differ && (attr->sample_type & PERF_SAMPLE_IDENTIFIER) && size >= 8)
		attr = kmapx_recording_attr(
			recording,
			kmapx_recording_load(recording, is_sample ? body : body + size - 8, 8));

	before = kmapx_fields_size(attr->sample_type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							      PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	after = is_sample ? 0 :
			    kmapx_fields_size(attr->sample_type, PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
									 PERF_SAMPLE_STREAM_ID |
									 PERF_SAMPLE_CPU |
									 PERF_SAMPLE_IDENTIFIER);
	if (size < (is_sample ? before : after))
		return false;
	record->attr = attr;
	if (is_sample && (attr->sample_type & PERF_SAMPLE_IP))
		record->ip = kmapx_recording_load(
			recording,
			body + kmapx_fields_size(attr->sample_type, PERF_SAMPLE_IDENTIFIER), 8);
	if (attr->sample_type & PERF_SAMPLE_TIME)
		record->time = kmapx_recording_load(
			recording, is_sample ? body + before - 8 : body + size - after, 8);
	if (record->time == UINT64_MAX)
		record->time = 0;
	return true;
}

static int add_pipe_attr(struct walk *walk, const struct kmapx_record *record,
			 struct kmapx_error *error)
{
	const uint8_t *attr = record->bytes + PERF_RECORD_BODY;
	size_t room = record->size - PERF_RECORD_BODY, size = 0;

	if (room >= PERF_ATTR_SIZE_VER0)
		size = kmapx_recording_load(walk->recording, attr + PERF_ATTR_SIZE, 4);
	if (size < PERF_ATTR_SIZE_VER0 || size > room)
		return corrupt(walk, "corrupt: an event's attr doesn't fit its record", error);
	return kmapx_recording_add_attr(walk->recording, attr, size, attr + size, (room - size) / 8,
					error);
}

static int visit_record(struct walk *walk, struct kmapx_record *record, struct kmapx_error *error)
{
	int err = 0;

	if (record->type == PERF_USER_AUXTRACE_INFO || record->type == PERF_USER_AUXTRACE)
		return kmapx_recording_refuse_aux(walk->recording, error);
	if (record->type == PERF_USER_ATTR && walk->recording->is_pipe)
		err = add_pipe_attr(walk, record, error);
	if (record->type < PERF_USER_FIRST && !walk->recording->attrs.count)
		return corrupt(walk, "corrupt: a record comes before any event is described",
			       error);
	if (record->type < PERF_USER_FIRST && !read_sample_fields(walk->recording, record))
		return corrupt(walk, "corrupt: a record is too short for its event", error);
	return err ? err : walk->visit(walk->context, record, error);
}

/* Returns 1 with the record at @at, 0 if it isn't all there yet, or an error. */
static int frame(const struct walk *walk, const struct kmapx_bytes *buffer, size_t at,
		 struct kmapx_record *record, struct kmapx_error *error)
{
	const struct kmapx_recording *recording = walk->recording;
	size_t room = buffer->data.count - at, payload;
	const uint8_t *bytes = buffer->data.at + at;

	if (room < PERF_RECORD_BODY)
		return 0;
	*record = (struct kmapx_record){
		.type = (uint32_t)kmapx_recording_load(recording, bytes, 4),
		.misc = (uint16_t)kmapx_recording_load(recording, bytes + 4, 2),
		.size = kmapx_recording_load(recording, bytes + 6, 2),
		.bytes = bytes,
	};
	if (record->size < PERF_RECORD_BODY || !record->type)
		return corrupt(walk, "corrupt: not a record", error);
	if (record->type == PERF_USER_TRACING_DATA && record->size >= PERF_RECORD_BODY + 4 &&
	    room >= record->size) {
		payload = kmapx_recording_load(recording, bytes + PERF_RECORD_BODY, 4);
		if (payload > PAYLOAD_MAX)
			return corrupt(walk, "corrupt: too much tracing data", error);
		record->size += kmapx_align(payload, 8);
	}
	return room >= record->size;
}

static void consume(struct kmapx_bytes *buffer, size_t size)
{
	buffer->data.count -= size;
	memmove(buffer->data.at, buffer->data.at + size, buffer->data.count);
}

#ifdef KMAPX_LACKS_LIBZSTD
static int visit_compressed(struct walk *walk, const struct kmapx_record *record,
			    struct kmapx_error *error)
{
	return corrupt(walk, KMAPX_LACKS_LIBZSTD, error);
}
#else
static int visit_plain(struct walk *walk, struct kmapx_error *error)
{
	struct kmapx_record record;
	size_t at = 0;
	int got;

	while ((got = frame(walk, &walk->plain, at, &record, error)) > 0) {
		got = visit_record(walk, &record, error);
		if (got)
			return got;
		at += record.size;
	}
	consume(&walk->plain, at);
	return got;
}

static int visit_compressed(struct walk *walk, const struct kmapx_record *record,
			    struct kmapx_error *error)
{
	ZSTD_inBuffer in = { record->bytes, record->size, PERF_RECORD_BODY };
	ZSTD_outBuffer out = { 0 };
	int err = 0;

	/* The second form is padded, and so says how much of it is data. */
	if (record->type == PERF_USER_COMPRESSED2) {
		in.pos += 8;
		if (in.size < in.pos ||
		    kmapx_recording_load(walk->recording, record->bytes + PERF_RECORD_BODY, 8) >
			    in.size - in.pos)
			return corrupt(walk, "corrupt: compressed data doesn't fit its record",
				       error);
		in.size = in.pos + kmapx_recording_load(walk->recording,
							record->bytes + PERF_RECORD_BODY, 8);
	}
	if (!walk->zstd) {
		err = kmapx_dlopen(KMAPX_LIBZSTD, error);
		if (err)
			return err;
		walk->zstd = ZSTD_createDStream();
	}
	while (!err && (in.pos < in.size || out.pos == out.size)) {
		out = (ZSTD_outBuffer){ kmapx_bytes_extend(&walk->plain, CHUNK_SIZE), CHUNK_SIZE,
					0 };
		if (!out.dst || !walk->zstd)
			return kmapx_fail_memory(error);
		if (ZSTD_isError(ZSTD_decompressStream(walk->zstd, &out, &in)))
			return corrupt(walk, "corrupt: bad compressed data", error);
		walk->plain.data.count -= out.size - out.pos;
		err = visit_plain(walk, error);
	}
	return err;
}
#endif

static int visit_chunk(struct walk *walk, struct kmapx_bytes *buffer, struct kmapx_error *error)
{
	struct kmapx_record record;
	size_t at = 0;
	int got;

	while ((got = frame(walk, buffer, at, &record, error)) > 0) {
		if (record.type == PERF_USER_COMPRESSED || record.type == PERF_USER_COMPRESSED2)
			got = visit_compressed(walk, &record, error);
		else
			got = visit_record(walk, &record, error);
		if (got)
			return got;
		at += record.size;
		walk->offset += record.size;
	}
	consume(buffer, at);
	return got;
}

int kmapx_recording_walk(struct kmapx_recording *recording, kmapx_record_fn *visit, void *context,
			 struct kmapx_error *error)
{
	struct walk walk = { .recording = recording,
			     .visit = visit,
			     .context = context,
			     .offset = recording->data.offset };
	struct kmapx_bytes buffer = { 0 };
	uint64_t done = 0, total = recording->data.size;
	int err = 0;

	if (recording->is_pipe)
		recording->attrs.count = recording->ids.count = 0;
	while (!err && done < total) {
		struct kmapx_file_part chunk = { recording->data.offset + done,
						 total - done < CHUNK_SIZE ? total - done :
									     CHUNK_SIZE };

		err = kmapx_recording_read(recording, chunk, &buffer, error);
		if (!err)
			err = visit_chunk(&walk, &buffer, error);
		done += chunk.size;
		if (recording->progress)
			recording->progress(err ? total : done, total);
	}
	if (!err && (buffer.data.count || walk.plain.data.count))
		err = corrupt(&walk, "the last record is cut short", error);
	if (!err && !recording->attrs.count)
		err = corrupt(&walk, "cut short: it describes no event", error);
#ifndef KMAPX_LACKS_LIBZSTD
	ZSTD_freeDStream(walk.zstd);
#endif
	kmapx_bytes_deinit(&walk.plain);
	kmapx_bytes_deinit(&buffer);
	return err;
}

int kmapx_recording_walk_build_ids(const struct kmapx_recording *recording, kmapx_record_fn *visit,
				   void *context, struct kmapx_error *error)
{
	struct kmapx_record record = { .type = PERF_USER_BUILD_ID };
	struct kmapx_bytes table = { 0 };
	int err = kmapx_recording_read(recording, recording->features[PERF_FEATURE_BUILD_ID],
				       &table, error);

	for (size_t at = 0; !err && at < table.data.count; at += record.size) {
		size_t room = table.data.count - at;

		record.bytes = table.data.at + at;
		record.size = room < PERF_BUILD_ID_NAME ?
				      0 :
				      kmapx_recording_load(recording, record.bytes + 6, 2);
		if (record.size < PERF_BUILD_ID_NAME || record.size > room) {
			err = kmapx_recording_fail(recording, error,
						   "its table of build-ids is corrupt");
			break;
		}
		record.misc = (uint16_t)kmapx_recording_load(recording, record.bytes + 4, 2);
		err = visit(context, &record, error);
	}
	kmapx_bytes_deinit(&table);
	return err;
}
