// SPDX-License-Identifier: GPL-2.0-or-later
/* A recording's header, attrs and table of features. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/data/recording.h"
#include "util/file.h"

/* Far above what perf writes for thousands of events on thousands of CPUs. */
#define ATTR_ENTRY_MAX 4096
#define IDS_MAX ((size_t)1 << 24)

static int check_part(const struct kmapx_recording *recording, struct kmapx_file_part part,
		      const char *name, struct kmapx_error *error)
{
	if (part.offset > recording->size || part.size > recording->size - part.offset)
		return kmapx_recording_fail(recording, error,
					    "cut short or corrupt: %s has %" PRIu64
					    " bytes at offset %" PRIu64 ", in a file of %" PRIu64,
					    name, part.size, part.offset, recording->size);
	return 0;
}

int kmapx_recording_read(const struct kmapx_recording *recording, struct kmapx_file_part part,
			 struct kmapx_bytes *to, struct kmapx_error *error)
{
	int err = check_part(recording, part, "a section", error);
	uint8_t *at = err ? NULL : kmapx_bytes_extend(to, part.size);

	if (!at)
		return err ? err : kmapx_fail_memory(error);
	while (part.size) {
		ssize_t got = pread(recording->fd, at, part.size, (off_t)part.offset);

		if (got < 0)
			return kmapx_fail_errno(error, "cannot read %s", recording->path);
		if (got == 0)
			return kmapx_recording_fail(recording, error,
						    "it shrank while it was read");
		at += got;
		part.offset += (uint64_t)got;
		part.size -= (uint64_t)got;
	}
	return 0;
}

static struct kmapx_file_part part_at(const struct kmapx_recording *recording, const uint8_t *at)
{
	return (struct kmapx_file_part){ kmapx_recording_load(recording, at, 8),
					 kmapx_recording_load(recording, at + 8, 8) };
}

int kmapx_recording_add_attr(struct kmapx_recording *recording, const uint8_t *attr, size_t size,
			     const uint8_t *ids, size_t nr_ids, struct kmapx_error *error)
{
	uint64_t flags = kmapx_recording_load(recording, attr + PERF_ATTR_FLAGS, 8);
	struct kmapx_attr added = {
		.sample_type = kmapx_recording_load(recording, attr + PERF_ATTR_SAMPLE_TYPE, 8),
		.sample_id_all = flags &
				 perf_attr_flag(PERF_FLAG_SAMPLE_ID_ALL, recording->big_endian),
		.read_format = kmapx_recording_load(recording, attr + PERF_ATTR_READ_FORMAT, 8),
		.defers_chains = flags &
				 perf_attr_flag(PERF_FLAG_DEFER_CALLCHAIN, recording->big_endian),
		.clock = -1,
	};

	if (size >= PERF_ATTR_CLOCKID + 4 &&
	    (flags & perf_attr_flag(PERF_FLAG_USE_CLOCKID, recording->big_endian)))
		added.clock = (int)kmapx_recording_load(recording, attr + PERF_ATTR_CLOCKID, 4);
	if (nr_ids > IDS_MAX - recording->ids.count)
		return kmapx_recording_fail(recording, error, "more than %zu event ids", IDS_MAX);
	if (kmapx_array_push(&recording->attrs, added) ||
	    kmapx_array_reserve(&recording->ids, nr_ids))
		return kmapx_fail_memory(error);
	recording->attrs_differ |= added.sample_type != recording->attrs.at[0].sample_type;
	recording->ids_sorted = false;
	for (size_t i = 0; i < nr_ids; i++)
		recording->ids.at[recording->ids.count++] = (struct kmapx_attr_id){
			kmapx_recording_load(recording, ids + 8 * i, 8), recording->attrs.count - 1
		};
	return 0;
}

static int compare_ids(const void *left, const void *right)
{
	const struct kmapx_attr_id *a = left, *b = right;

	return KMAPX_COMPARE(a->id, b->id);
}

/* As in perf, an id that is unknown selects the first event. */
const struct kmapx_attr *kmapx_recording_attr(struct kmapx_recording *recording, uint64_t id)
{
	const struct kmapx_attr_id key = { .id = id }, *found = NULL;

	if (!recording->ids_sorted)
		kmapx_array_sort(&recording->ids, compare_ids);
	recording->ids_sorted = true;
	if (recording->ids.count)
		found = bsearch(&key, recording->ids.at, recording->ids.count, sizeof(key),
				compare_ids);
	return &recording->attrs.at[found ? found->attr : 0];
}

static int read_attr(struct kmapx_recording *recording, uint64_t offset, struct kmapx_error *error)
{
	size_t entry = recording->attr_entry_size;
	struct kmapx_bytes bytes = { 0 };
	struct kmapx_file_part ids = { 0 };
	int err = kmapx_recording_read(recording, (struct kmapx_file_part){ offset, entry }, &bytes,
				       error);

	if (!err) {
		ids = part_at(recording, bytes.data.at + entry - PERF_SECTION_SIZE);
		err = ids.size > 8 * IDS_MAX ?
			      kmapx_recording_fail(recording, error,
						   "corrupt: an event has too many ids") :
			      kmapx_recording_read(recording, ids, &bytes, error);
	}
	if (!err)
		err = kmapx_recording_add_attr(recording, bytes.data.at, entry - PERF_SECTION_SIZE,
					       bytes.data.at + entry, ids.size / 8, error);
	if (!err)
		recording->attrs.at[recording->attrs.count - 1].ids = ids;
	kmapx_bytes_deinit(&bytes);
	return err;
}

static int read_attrs(struct kmapx_recording *recording, struct kmapx_error *error)
{
	struct kmapx_file_part table = recording->attr_table;
	uint64_t entry = recording->attr_entry_size;
	int err = check_part(recording, table, "the table of events", error);

	if (!err && (entry < PERF_ATTR_SIZE_VER0 + PERF_SECTION_SIZE || entry > ATTR_ENTRY_MAX ||
		     !table.size || table.size % entry))
		return kmapx_recording_fail(recording, error,
					    "corrupt: its table of events has %" PRIu64
					    " bytes, in entries of %" PRIu64,
					    table.size, entry);
	for (uint64_t at = 0; !err && at < table.size; at += entry)
		err = read_attr(recording, table.offset + at, error);
	return err;
}

static int read_features(struct kmapx_recording *recording, const uint8_t *bits,
			 struct kmapx_error *error)
{
	struct kmapx_file_part slot = { recording->data.offset + recording->data.size,
					PERF_SECTION_SIZE };
	struct kmapx_bytes bytes = { 0 };
	size_t word = 8;
	int err = 0;

	/* The bits are an array of the writer's longs, and perf always sets the hostname's. */
	if (!(kmapx_recording_load(recording, bits, 8) >> PERF_FEATURE_HOSTNAME & 1) &&
	    (kmapx_recording_load(recording, bits, 4) >> PERF_FEATURE_HOSTNAME & 1))
		word = 4;
	recording->feature_word = word;
	for (size_t i = 0; !err && i < PERF_NR_FEATURES; i++) {
		if (!(kmapx_recording_load(recording, bits + i / (8 * word) * word, word) >>
			      i % (8 * word) &
		      1))
			continue;
		bytes.data.count = 0;
		err = kmapx_recording_read(recording, slot, &bytes, error);
		if (err)
			break;
		slot.offset += slot.size;
		recording->has_feature[i] = true;
		recording->features[i] = part_at(recording, bytes.data.at);
		err = check_part(recording, recording->features[i], "a header feature", error);
	}
	kmapx_bytes_deinit(&bytes);
	return err;
}

int kmapx_recording_refuse_aux(const struct kmapx_recording *recording, struct kmapx_error *error)
{
	return kmapx_recording_fail(
		recording, error,
		"it has an AUX trace (Intel PT, CoreSight, SPE...), which kmapx can't handle");
}

static int refuse_folder(const struct kmapx_recording *recording, struct kmapx_error *error)
{
	return kmapx_recording_fail(
		recording, error,
		"a recording in a folder (--threads or --kcore), which kmapx can't handle");
}

static int read_file_header(struct kmapx_recording *recording, const uint8_t *header,
			    struct kmapx_error *error)
{
	int err;

	recording->attr_entry_size = kmapx_recording_load(recording, header + PERF_HEADER_ATTR_SIZE,
							  8);
	recording->attr_table = part_at(recording, header + PERF_HEADER_ATTRS);
	recording->data = part_at(recording, header + PERF_HEADER_DATA);
	if (!recording->data.size)
		return kmapx_recording_fail(recording, error,
					    "its data size is 0: perf did not finish it");
	err = check_part(recording, recording->data, "the data", error);
	if (!err)
		err = read_attrs(recording, error);
	if (!err)
		err = read_features(recording, header + PERF_HEADER_FEATURES, error);
	if (!err && recording->has_feature[PERF_FEATURE_AUXTRACE])
		return kmapx_recording_refuse_aux(recording, error);
	if (!err && recording->has_feature[PERF_FEATURE_DIR_FORMAT])
		return refuse_folder(recording, error);
	return err;
}

int kmapx_recording_init(struct kmapx_recording *recording, const char *path, int fd,
			 struct kmapx_error *error)
{
	uint8_t header[PERF_HEADER_END] = { 0 };
	struct stat status;
	uint64_t size;

	*recording = (struct kmapx_recording){ .path = path, .fd = fd };
	if (fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
		return refuse_folder(recording, error);
	if (fstat(fd, &status) || pread(fd, header, sizeof(header), 0) < 0)
		return kmapx_fail_errno(error, "cannot read %s", path);
	recording->size = (uint64_t)status.st_size;
	recording->big_endian = kmapx_load(header, 8, true) == PERF_MAGIC;
	if (recording->size < PERF_HEADER_SIZE)
		return kmapx_recording_fail(recording, error, "it is %s",
					    recording->size ? "cut short" : "empty");
	if (kmapx_file_type_of(header, sizeof(header)) == KMAPX_FILE_PERF_DATA_V1)
		return kmapx_recording_fail(
			recording, error,
			"version 1 of perf's format, from Linux 3.3 or before, is too old for kmapx");
	if (kmapx_file_type_of(header, sizeof(header)) != KMAPX_FILE_PERF_DATA)
		return kmapx_recording_fail(recording, error, "not a perf.data file");

	size = kmapx_recording_load(recording, header + PERF_HEADER_SIZE, 8);
	if (size > recording->size || (size != PERF_PIPE_HEADER_END && size != PERF_HEADER_END))
		return kmapx_recording_fail(recording, error, "its header is cut short or corrupt");
	if (size == PERF_HEADER_END)
		return read_file_header(recording, header, error);
	recording->is_pipe = true;
	recording->data = (struct kmapx_file_part){ size, recording->size - size };
	return 0;
}

void kmapx_recording_deinit(struct kmapx_recording *recording)
{
	free(recording->attrs.at);
	free(recording->ids.at);
}
