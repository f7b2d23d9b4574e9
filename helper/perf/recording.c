// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a perf.data: first its header, attrs and features, and then one record after another. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "alloc/alloc.h"
#include "lacking.h"
#include "perf/data.h"
#include "util/dlopen.h"
#include "util/file.h"

/* Far above what perf writes for thousands of events on thousands of CPUs. */
#define ATTR_ENTRY_MAX 4096
#define IDS_MAX ((size_t)1 << 24)
/* Tracing data describes every tracepoint that is recorded: megabytes at most. */
#define TRACING_DATA_MAX ((size_t)64 << 20)
/* A walk reads or decompresses this much at a time. */
#define CHUNK_SIZE ((size_t)256 * 1024)

/* Sets the message, behind the recording's path, and gives -EINVAL. */
#define refuse(recording, error, ...)                                                             \
	(kmapx_error_set(error, __VA_ARGS__), kmapx_error_prefix(error, "%s", (recording)->path), \
	 -EINVAL)

#define HAS_AUX "it has an AUX trace (Intel PT, CoreSight, SPE...), which kmapx can't handle"
#define IS_FOLDER "a recording in a folder (--threads or --kcore), which kmapx can't handle"

static int check_part(const struct kmapx_recording *recording, struct kmapx_file_part part,
		      const char *name, struct kmapx_error *error)
{
	if (part.offset <= recording->size && part.size <= recording->size - part.offset)
		return 0;
	return refuse(recording, error,
		      "cut short or corrupt: %s has %" PRIu64 " bytes at offset %" PRIu64
		      ", in a file of %" PRIu64,
		      name, part.size, part.offset, recording->size);
}

int kmapx_recording_read(const struct kmapx_recording *recording, struct kmapx_file_part part,
			 struct kmapx_bytes *to, struct kmapx_error *error)
{
	uint8_t *at;

	if (check_part(recording, part, "a section", error))
		return -EINVAL;
	at = xcheck_pointer(kmapx_bytes_extend(to, part.size));
	while (part.size) {
		ssize_t got = pread(recording->fd, at, part.size, (off_t)part.offset);

		if (got < 0)
			return kmapx_fail_errno(error, "cannot read %s", recording->path);
		if (got == 0)
			return refuse(recording, error, "it shrank while it was read");
		at += got;
		part.offset += (uint64_t)got;
		part.size -= (uint64_t)got;
	}
	return 0;
}

static struct kmapx_file_part parse_section(const struct kmapx_recording *recording,
					    const uint8_t *at)
{
	return (struct kmapx_file_part){
		.offset = kmapx_recording_word(recording, at),
		.size = kmapx_recording_word(recording, at + PERF_WORD),
	};
}

static struct kmapx_attr parse_attr(const struct kmapx_recording *recording, const uint8_t *bytes,
				    size_t size)
{
	const uint64_t flags = kmapx_recording_word(recording, bytes + PERF_ATTR_FLAGS);
	const bool big_endian = recording->big_endian;
	const bool uses_clockid = flags & perf_attr_flag(PERF_FLAG_USE_CLOCKID, big_endian);
	struct kmapx_attr attr = {
		.sample_type = kmapx_recording_word(recording, bytes + PERF_ATTR_SAMPLE_TYPE),
		.read_format = kmapx_recording_word(recording, bytes + PERF_ATTR_READ_FORMAT),
		.sample_id_all = flags & perf_attr_flag(PERF_FLAG_SAMPLE_ID_ALL, big_endian),
		.defers_chains = flags & perf_attr_flag(PERF_FLAG_DEFER_CALLCHAIN, big_endian),
		.clock = PERF_DEFAULT_CLOCK,
	};

	if (uses_clockid && size >= PERF_ATTR_CLOCKID + sizeof(int32_t))
		attr.clock = (int)kmapx_recording_load(recording, bytes + PERF_ATTR_CLOCKID,
						       sizeof(int32_t));
	return attr;
}

static int add_attr(struct kmapx_recording *recording, struct kmapx_attr attr, const uint8_t *ids,
		    size_t nr_ids, struct kmapx_error *error)
{
	if (nr_ids > IDS_MAX - recording->ids.count)
		return refuse(recording, error, "more than %zu event ids", IDS_MAX);
	for (size_t i = 0; i < nr_ids; i++) {
		const struct kmapx_attr_id entry = {
			.id = kmapx_recording_word(recording, ids + i * PERF_WORD),
			.attr = recording->attrs.count,
		};

		xarray_push(&recording->ids, entry);
	}
	recording->ids_sorted = false;

	xarray_push(&recording->attrs, attr);
	if (attr.sample_type != recording->attrs.at[0].sample_type)
		recording->attrs_differ = true;
	return 0;
}

static int compare_ids(const void *left, const void *right)
{
	const struct kmapx_attr_id *a = left, *b = right;

	return KMAPX_COMPARE(a->id, b->id);
}

/* As in perf, an id that is unknown selects the first event. */
static const struct kmapx_attr *find_attr(struct kmapx_recording *recording, uint64_t id)
{
	const struct kmapx_attr_id key = { .id = id };
	const struct kmapx_attr_id *found;

	if (!recording->ids.count)
		return &recording->attrs.at[0];
	if (!recording->ids_sorted) {
		kmapx_array_sort(&recording->ids, compare_ids);
		recording->ids_sorted = true;
	}
	found = bsearch(&key, recording->ids.at, recording->ids.count, sizeof(key), compare_ids);
	return &recording->attrs.at[found ? found->attr : 0];
}

/* An entry of the table of attrs is an attr, and then the section that has its ids. */
static int read_attr(struct kmapx_recording *recording, struct kmapx_file_part entry,
		     struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes bytes = { 0 };
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes ids = { 0 };
	const size_t attr_size = entry.size - PERF_SECTION_SIZE;
	struct kmapx_attr attr;

	if (kmapx_recording_read(recording, entry, &bytes, error))
		return -EINVAL;
	attr = parse_attr(recording, bytes.data.at, attr_size);
	attr.ids = parse_section(recording, bytes.data.at + attr_size);
	if (attr.ids.size > IDS_MAX * PERF_WORD)
		return refuse(recording, error, "corrupt: an event has too many ids");
	if (kmapx_recording_read(recording, attr.ids, &ids, error))
		return -EINVAL;
	return add_attr(recording, attr, ids.data.at, ids.data.count / PERF_WORD, error);
}

static int read_attrs(struct kmapx_recording *recording, struct kmapx_error *error)
{
	const struct kmapx_file_part table = recording->attr_table;
	struct kmapx_file_part entry = { .offset = table.offset,
					 .size = recording->attr_entry_size };
	const bool is_plausible = entry.size >= PERF_ATTR_SIZE_VER0 + PERF_SECTION_SIZE &&
				  entry.size <= ATTR_ENTRY_MAX;

	if (check_part(recording, table, "the table of events", error))
		return -EINVAL;
	if (!is_plausible || !table.size || table.size % entry.size)
		return refuse(recording, error,
			      "corrupt: its table of events has %" PRIu64
			      " bytes, in entries of %" PRIu64,
			      table.size, entry.size);
	for (; entry.offset < table.offset + table.size; entry.offset += entry.size)
		if (read_attr(recording, entry, error))
			return -EINVAL;
	return 0;
}

/* @bitmap is an array of the writer's longs, which have @word bytes each. */
static bool test_bit(const struct kmapx_recording *recording, const uint8_t *bitmap, size_t word,
		     size_t bit)
{
	const size_t word_bits = word * CHAR_BIT;
	const uint8_t *at = bitmap + bit / word_bits * word;

	return kmapx_recording_load(recording, at, word) & (1ULL << (bit % word_bits));
}

/* The data is followed by a section for each feature whose bit is set. */
static int read_features(struct kmapx_recording *recording, const uint8_t *bitmap,
			 struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes bytes = { 0 };
	struct kmapx_file_part slot = {
		.offset = recording->data.offset + recording->data.size,
		.size = PERF_SECTION_SIZE,
	};

	/* perf always sets the hostname's bit, so where that lands tells the size of a long. */
	recording->feature_word = sizeof(uint64_t);
	if (!test_bit(recording, bitmap, sizeof(uint64_t), PERF_FEATURE_HOSTNAME) &&
	    test_bit(recording, bitmap, sizeof(uint32_t), PERF_FEATURE_HOSTNAME))
		recording->feature_word = sizeof(uint32_t);

	for (size_t i = 0; i < PERF_NR_FEATURES; i++) {
		if (!test_bit(recording, bitmap, recording->feature_word, i))
			continue;
		bytes.data.count = 0;
		if (kmapx_recording_read(recording, slot, &bytes, error))
			return -EINVAL;
		slot.offset += slot.size;

		recording->has_feature[i] = true;
		recording->features[i] = parse_section(recording, bytes.data.at);
		if (check_part(recording, recording->features[i], "a header feature", error))
			return -EINVAL;
	}
	return 0;
}

static int read_file_header(struct kmapx_recording *recording, const uint8_t *header,
			    struct kmapx_error *error)
{
	recording->attr_entry_size = kmapx_recording_word(recording,
							  header + PERF_HEADER_ATTR_SIZE);
	recording->attr_table = parse_section(recording, header + PERF_HEADER_ATTRS);
	recording->data = parse_section(recording, header + PERF_HEADER_DATA);
	if (!recording->data.size)
		return refuse(recording, error, "its data size is 0: perf did not finish it");
	if (check_part(recording, recording->data, "the data", error) ||
	    read_attrs(recording, error) ||
	    read_features(recording, header + PERF_HEADER_FEATURES, error))
		return -EINVAL;

	if (recording->has_feature[PERF_FEATURE_AUXTRACE])
		return refuse(recording, error, HAS_AUX);
	if (recording->has_feature[PERF_FEATURE_DIR_FORMAT])
		return refuse(recording, error, IS_FOLDER);
	return 0;
}

static int check_magic(const struct kmapx_recording *recording, const uint8_t *header,
		       struct kmapx_error *error)
{
	const enum kmapx_file_type type = kmapx_file_type_of(header, PERF_HEADER_END);

	if (!recording->size)
		return refuse(recording, error, "it is empty");
	if (recording->size < sizeof(PERF_MAGIC))
		return refuse(recording, error, "it is cut short");
	if (type == KMAPX_FILE_PERF_DATA_V1)
		return refuse(
			recording, error,
			"version 1 of perf's format, from Linux 3.3 or before, is too old for kmapx");
	if (type != KMAPX_FILE_PERF_DATA)
		return refuse(recording, error, "not a perf.data file");
	return 0;
}

int kmapx_recording_init(struct kmapx_recording *recording, const char *path, int fd,
			 struct kmapx_error *error)
{
	uint8_t header[PERF_HEADER_END] = { 0 };
	uint64_t header_size;
	struct stat status;

	*recording = (struct kmapx_recording){ .path = path, .fd = fd };
	if (fstat(fd, &status))
		return kmapx_fail_errno(error, "cannot read %s", path);
	if (S_ISDIR(status.st_mode))
		return refuse(recording, error, IS_FOLDER);
	if (pread(fd, header, sizeof(header), 0) < 0)
		return kmapx_fail_errno(error, "cannot read %s", path);
	recording->size = (uint64_t)status.st_size;
	if (check_magic(recording, header, error))
		return -EINVAL;

	recording->big_endian = kmapx_load(header, PERF_WORD, true) == PERF_MAGIC;
	header_size = kmapx_recording_word(recording, header + PERF_HEADER_SIZE);
	recording->is_pipe = header_size == PERF_PIPE_HEADER_END;
	if (header_size > recording->size ||
	    (!recording->is_pipe && header_size != PERF_HEADER_END))
		return refuse(recording, error, "its header is cut short or corrupt");
	if (!recording->is_pipe)
		return read_file_header(recording, header, error);

	recording->data.offset = header_size;
	recording->data.size = recording->size - header_size;
	return 0;
}

void kmapx_recording_deinit(struct kmapx_recording *recording)
{
	free(recording->attrs.at);
	free(recording->ids.at);
}

/* One pass over the records. */
struct walk {
	struct kmapx_recording *recording;
	kmapx_record_fn *visit;
	void *context;
	/* The file offset of the current record, or of the one that it was compressed into. */
	uint64_t offset;
	/* Bytes of the file that have not been visited yet. */
	struct kmapx_bytes unread;
	/* The compressed records form one stream, so a record may straddle two of them. */
	struct ZSTD_DCtx_s *zstd;
	struct kmapx_bytes decompressed;
};

static void walk_deinit(struct walk *walk)
{
#ifndef KMAPX_LACKS_LIBZSTD
	if (walk->zstd)
		ZSTD_freeDStream(walk->zstd);
#endif
	kmapx_bytes_deinit(&walk->decompressed);
	kmapx_bytes_deinit(&walk->unread);
}

static int refuse_record(const struct walk *walk, const char *cause, struct kmapx_error *error)
{
	return refuse(walk->recording, error, "offset %" PRIu64 ": %s", walk->offset, cause);
}

/* Events whose records differ in layout put an id first in a sample, and last in a trailer. */
static const struct kmapx_attr *attr_of_record(struct kmapx_recording *recording,
					       const struct kmapx_record *record)
{
	const struct kmapx_attr *first = &recording->attrs.at[0];
	size_t offset = record->size - PERF_WORD;

	if (!recording->attrs_differ || !(first->sample_type & PERF_SAMPLE_IDENTIFIER) ||
	    record->size < PERF_RECORD_BODY + PERF_WORD)
		return first;
	if (record->type == PERF_RECORD_SAMPLE)
		offset = PERF_RECORD_BODY;
	return find_attr(recording, kmapx_recording_word(recording, record->bytes + offset));
}

/*
 * Returns where a record's time is, given that the fields from it on take @size bytes. They end the
 * record, but for three types: the kernel adds to their size for each listener that comes before
 * perf, and the excess holds stale bytes of the ring.
 */
static size_t time_offset(const struct kmapx_recording *recording,
			  const struct kmapx_record *record, size_t size)
{
	const size_t tid_size = perf_fields_size(record->attr->sample_type, PERF_SAMPLE_TID);
	const size_t latest = record->size - size;
	const uint8_t *bytes = record->bytes;
	size_t body_end = latest;

	if (record->type == PERF_RECORD_KSYMBOL && latest > PERF_KSYMBOL_NAME) {
		const char *name = (const char *)bytes + PERF_KSYMBOL_NAME;

		body_end = PERF_KSYMBOL_NAME + strnlen(name, latest - PERF_KSYMBOL_NAME) + 1;
	} else if (record->type == PERF_RECORD_BPF_EVENT) {
		body_end = PERF_BPF_EVENT_END;
	} else if (record->type == PERF_TYPE_TEXT_POKE && latest > PERF_POKE_BYTES) {
		body_end = PERF_POKE_BYTES;
		body_end += kmapx_recording_load(recording, bytes + PERF_POKE_OLD_SIZE,
						 sizeof(uint16_t));
		body_end += kmapx_recording_load(recording, bytes + PERF_POKE_NEW_SIZE,
						 sizeof(uint16_t));
	}
	return kmapx_min(kmapx_align(body_end, PERF_WORD) + tid_size, latest);
}

/* Fills in the event, the time and the ip of a record that the kernel wrote. */
static int read_event_fields(struct walk *walk, struct kmapx_record *record,
			     struct kmapx_error *error)
{
	const uint64_t up_to_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				    PERF_SAMPLE_TIME;
	const uint64_t from_time_on = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				      PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	struct kmapx_recording *recording = walk->recording;
	const bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const uint8_t *body = record->bytes + PERF_RECORD_BODY;
	const uint8_t *time;
	uint64_t type;
	size_t size;

	if (!recording->attrs.count)
		return refuse_record(walk, "corrupt: a record comes before any event is described",
				     error);
	if (!is_sample && !recording->attrs.at[0].sample_id_all)
		return 0;

	/* A sample starts with its fields. Any other record ends with them, in its trailer. */
	record->attr = attr_of_record(recording, record);
	type = record->attr->sample_type;
	size = perf_fields_size(type, is_sample ? up_to_time : from_time_on);
	if (record->size < PERF_RECORD_BODY + size)
		return refuse_record(walk, "corrupt: a record is too short for its event", error);
	if (is_sample)
		time = body + size - PERF_WORD;
	else
		time = record->bytes + time_offset(recording, record, size);

	if (is_sample && (type & PERF_SAMPLE_IP))
		record->ip = kmapx_recording_word(
			recording, body + perf_fields_size(type, PERF_SAMPLE_IDENTIFIER));
	if (type & PERF_SAMPLE_TIME)
		record->time = kmapx_recording_word(recording, time);
	if (record->time == UINT64_MAX)
		record->time = 0;
	return 0;
}

/* The record's body is an attr, and then its ids. */
static int add_pipe_attr(struct walk *walk, const struct kmapx_record *record,
			 struct kmapx_error *error)
{
	struct kmapx_recording *recording = walk->recording;
	const uint8_t *body = record->bytes + PERF_RECORD_BODY;
	const size_t body_size = record->size - PERF_RECORD_BODY;
	size_t size = 0;

	if (body_size >= PERF_ATTR_SIZE_VER0)
		size = kmapx_recording_load(recording, body + PERF_ATTR_SIZE, sizeof(uint32_t));
	if (size < PERF_ATTR_SIZE_VER0 || size > body_size)
		return refuse_record(walk, "corrupt: an event's attr doesn't fit its record",
				     error);
	return add_attr(recording, parse_attr(recording, body, size), body + size,
			(body_size - size) / PERF_WORD, error);
}

static int visit_record(struct walk *walk, struct kmapx_record *record, struct kmapx_error *error)
{
	int err = 0;

	if (record->type < PERF_USER_FIRST)
		err = read_event_fields(walk, record, error);
	else if (record->type == PERF_USER_AUXTRACE_INFO || record->type == PERF_USER_AUXTRACE)
		err = refuse(walk->recording, error, HAS_AUX);
	else if (record->type == PERF_USER_ATTR && walk->recording->is_pipe)
		err = add_pipe_attr(walk, record, error);
	if (err)
		return err;
	return walk->visit(walk->context, record, error);
}

/* This runs for every record of every pass. Returning the struct is measurably slower. */
static inline void parse_record_header(const struct kmapx_recording *recording,
				       const uint8_t *bytes, struct kmapx_record *record)
{
	*record = (struct kmapx_record){
		.type = (uint32_t)kmapx_recording_load(recording, bytes, sizeof(uint32_t)),
		.misc = (uint16_t)kmapx_recording_load(recording, bytes + PERF_RECORD_MISC,
						       sizeof(uint16_t)),
		.size = kmapx_recording_load(recording, bytes + PERF_RECORD_SIZE, sizeof(uint16_t)),
		.bytes = bytes,
	};
}

/* Returns 1 with the record at @offset in @buffer, 0 if that isn't all there yet, or an error. */
static inline int next_record(const struct walk *walk, const struct kmapx_bytes *buffer,
			      size_t offset, struct kmapx_record *record, struct kmapx_error *error)
{
	const size_t available = buffer->data.count - offset;

	if (available < PERF_RECORD_BODY)
		return 0;
	parse_record_header(walk->recording, buffer->data.at + offset, record);
	if (record->size < PERF_RECORD_BODY || !record->type)
		return refuse_record(walk, "corrupt: not a record", error);
	if (available < record->size)
		return 0;

	/* Tracing data follows its record, and is not counted in the header's size. */
	if (record->type == PERF_USER_TRACING_DATA &&
	    record->size >= PERF_RECORD_BODY + sizeof(uint32_t)) {
		size_t size = kmapx_recording_load(
			walk->recording, record->bytes + PERF_RECORD_BODY, sizeof(uint32_t));

		if (size > TRACING_DATA_MAX)
			return refuse_record(walk, "corrupt: too much tracing data", error);
		record->size += kmapx_align(size, PERF_WORD);
		if (available < record->size)
			return 0;
	}
	return 1;
}

static int visit_buffer(struct walk *walk, struct kmapx_bytes *buffer, struct kmapx_error *error);

#ifdef KMAPX_LACKS_LIBZSTD
static int visit_compressed(struct walk *walk, const struct kmapx_record *record,
			    struct kmapx_error *error)
{
	return refuse_record(walk, KMAPX_LACKS_LIBZSTD, error);
}
#else
/* Returns false if the data doesn't fit. COMPRESSED2 is padded, and so starts with a size. */
static bool find_compressed_data(const struct kmapx_recording *recording,
				 const struct kmapx_record *record, ZSTD_inBuffer *in)
{
	uint64_t size;

	if (record->type == PERF_USER_COMPRESSED)
		return true;

	in->pos += PERF_WORD;
	if (record->size < in->pos)
		return false;
	size = kmapx_recording_word(recording, record->bytes + PERF_RECORD_BODY);
	if (size > record->size - in->pos)
		return false;
	in->size = in->pos + size;
	return true;
}

static int visit_compressed(struct walk *walk, const struct kmapx_record *record,
			    struct kmapx_error *error)
{
	ZSTD_outBuffer out = { .size = CHUNK_SIZE };
	ZSTD_inBuffer in = { .src = record->bytes, .size = record->size, .pos = PERF_RECORD_BODY };

	if (!find_compressed_data(walk->recording, record, &in))
		return refuse_record(walk, "corrupt: compressed data doesn't fit its record",
				     error);
	if (!walk->zstd) {
		if (kmapx_dlopen(KMAPX_LIBZSTD, error))
			return -ENOTSUP;
		walk->zstd = xcheck_pointer(ZSTD_createDStream());
	}

	/* If zstd has filled a chunk, it may hold more output even though no input is left. */
	do {
		out.dst = xcheck_pointer(kmapx_bytes_extend(&walk->decompressed, out.size));
		out.pos = 0;
		if (ZSTD_isError(ZSTD_decompressStream(walk->zstd, &out, &in)))
			return refuse_record(walk, "corrupt: bad compressed data", error);
		walk->decompressed.data.count -= out.size - out.pos;
		if (visit_buffer(walk, &walk->decompressed, error))
			return -EINVAL;
	} while (in.pos < in.size || out.pos == out.size);
	return 0;
}
#endif

/* Visits the whole records in @buffer, which is one of the walk's two, and keeps the rest. */
static int visit_buffer(struct walk *walk, struct kmapx_bytes *buffer, struct kmapx_error *error)
{
	const bool is_from_file = buffer == &walk->unread;
	struct kmapx_record record;
	size_t offset = 0;
	int found, err;

	while ((found = next_record(walk, buffer, offset, &record, error)) > 0) {
		if (is_from_file &&
		    (record.type == PERF_USER_COMPRESSED || record.type == PERF_USER_COMPRESSED2))
			err = visit_compressed(walk, &record, error);
		else
			err = visit_record(walk, &record, error);
		if (err)
			return err;
		offset += record.size;
		if (is_from_file)
			walk->offset += record.size;
	}
	buffer->data.count -= offset;
	memmove(buffer->data.at, buffer->data.at + offset, buffer->data.count);
	return found;
}

int kmapx_recording_walk(struct kmapx_recording *recording, kmapx_record_fn *visit, void *context,
			 struct kmapx_error *error)
{
	const struct kmapx_file_part data = recording->data;
	KMAPX_CLEANUP(walk_deinit) struct walk walk = {
		.recording = recording,
		.visit = visit,
		.context = context,
		.offset = data.offset,
	};

	if (recording->is_pipe) {
		recording->attrs.count = 0;
		recording->ids.count = 0;
	}
	for (uint64_t done = 0; done < data.size; done += CHUNK_SIZE) {
		const struct kmapx_file_part chunk = {
			.offset = data.offset + done,
			.size = kmapx_min(data.size - done, (uint64_t)CHUNK_SIZE),
		};
		const bool failed = kmapx_recording_read(recording, chunk, &walk.unread, error) ||
				    visit_buffer(&walk, &walk.unread, error);

		/* After a failure, this takes the progress line away before the error is shown. */
		if (recording->progress)
			recording->progress(failed ? data.size : done + chunk.size, data.size);
		if (failed)
			return -EINVAL;
	}

	if (walk.unread.data.count || walk.decompressed.data.count)
		return refuse_record(&walk, "the last record is cut short", error);
	if (!recording->attrs.count)
		return refuse_record(&walk, "cut short: it describes no event", error);
	return 0;
}

int kmapx_recording_walk_build_ids(const struct kmapx_recording *recording, kmapx_record_fn *visit,
				   void *context, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes table = { 0 };
	size_t offset = 0;
	int err = kmapx_recording_read(recording, recording->features[PERF_FEATURE_BUILD_ID],
				       &table, error);

	if (err)
		return err;
	while (offset < table.data.count) {
		const size_t available = table.data.count - offset;
		struct kmapx_record record = { 0 };

		if (available >= PERF_BUILD_ID_NAME)
			parse_record_header(recording, table.data.at + offset, &record);
		if (record.size < PERF_BUILD_ID_NAME || record.size > available)
			return refuse(recording, error, "its table of build-ids is corrupt");
		/* perf gives the table's entries no type. */
		record.type = PERF_USER_BUILD_ID;
		if (visit(context, &record, error))
			return -EINVAL;
		offset += record.size;
	}
	return 0;
}
