// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a file, a pipe or memory, through libarchive or zlib where it may be packed. */
#include <fcntl.h>
#include <unistd.h>

#include "lacking.h"
#include "util/stream.h"

#define BLOCK_SIZE ((size_t)64 * 1024)

/* A library's @code may be no error of the system's, but its own for bad data. */
static int fail_unpacking(const struct kmapx_stream *stream, int code, const char *cause,
			  struct kmapx_error *error)
{
	errno = code;
	if (code > 0 && code != EILSEQ && code != EINVAL)
		return kmapx_fail_errno(error, "cannot read %s", stream->path);
	return kmapx_fail(error, EINVAL, "%s: the compressed data is cut short or corrupt: %s",
			  stream->path, cause ? cause : "it ends early");
}

#ifdef KMAPX_LACKS_LIBARCHIVE
#include <zlib.h>

static int unpacker_open(struct kmapx_stream *stream, const struct kmapx_bytes *memory,
			 struct kmapx_error *error)
{
	if (memory)
		return 0;
	stream->unpacker = gzdopen(fcntl(stream->fd, F_DUPFD_CLOEXEC, 0), "r");
	if (!stream->unpacker)
		return kmapx_fail_errno(error, "cannot read %s", stream->path);
	stream->is_compressed = !gzdirect(stream->unpacker);
	return 0;
}

static void unpacker_close(struct kmapx_stream *stream)
{
	gzclose(stream->unpacker);
}

static ssize_t unpacker_read(struct kmapx_stream *stream, void *to, size_t size,
			     struct kmapx_error *error)
{
	int got = gzread(stream->unpacker, to, (unsigned int)size), code;
	const char *cause = gzerror(stream->unpacker, &code);

	return got > 0 || code == Z_OK ?
		       got :
		       fail_unpacking(stream, code == Z_ERRNO ? errno : 0, cause, error);
}

int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBARCHIVE);
}
#else
#include <archive.h>
#include <archive_entry.h>

static int fail_archive(const struct kmapx_stream *stream, struct kmapx_error *error)
{
	return fail_unpacking(stream, archive_errno(stream->unpacker),
			      archive_error_string(stream->unpacker), error);
}

/* Passes over folders and links. To libarchive, a file that is no archive has one member. */
int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct archive_entry *entry;
	int status;

	do {
		status = archive_read_next_header(stream->unpacker, &entry);
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF)
			return fail_archive(stream, error);
		stream->at_end = status == ARCHIVE_EOF;
		stream->member = stream->at_end ? NULL : archive_entry_pathname(entry);
	} while (!stream->at_end && (!stream->member || archive_entry_filetype(entry) != AE_IFREG));
	return 0;
}

/* The formats are named because libarchive would take some plain text for one of its others. */
static int unpacker_open(struct kmapx_stream *stream, const struct kmapx_bytes *memory,
			 struct kmapx_error *error)
{
	struct archive *archive = stream->unpacker = archive_read_new();
	int err;

	if (!archive)
		return kmapx_fail_memory(error);
	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_format_empty(archive);
	archive_read_support_format_raw(archive);
	if (stream->packing == KMAPX_ARCHIVED) {
		archive_read_support_format_tar(archive);
		archive_read_support_format_zip(archive);
	}
	if (memory ? archive_read_open_memory(archive, memory->data.at, memory->data.count) :
		     archive_read_open_fd(archive, stream->fd, BLOCK_SIZE))
		return fail_archive(stream, error);
	err = kmapx_stream_next_member(stream, error);
	stream->is_compressed = archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE;
	stream->is_archive = stream->member && archive_format(archive) != ARCHIVE_FORMAT_RAW;
	return err;
}

static void unpacker_close(struct kmapx_stream *stream)
{
	char padding[4096];

	archive_read_free(stream->unpacker);
	/* tar pads its last block, and at the far end of a pipe it would die if that went unread.
	 */
	for (int i = 0; i < 256 && stream->is_archive && !stream->member; i++)
		if (read(stream->fd, padding, sizeof(padding)) <= 0)
			break;
}

static ssize_t unpacker_read(struct kmapx_stream *stream, void *to, size_t size,
			     struct kmapx_error *error)
{
	ssize_t got = stream->at_end ? 0 : archive_read_data(stream->unpacker, to, size);

	stream->at_end = !got;
	return got < 0 ? fail_archive(stream, error) : got;
}
#endif

static int start(struct kmapx_stream *stream, const char *path, const struct kmapx_bytes *memory,
		 struct kmapx_error *error)
{
	int err = 0;

	stream->path = strdup(path);
	if (!stream->path)
		err = kmapx_fail_memory(error);
	else if (stream->packing != KMAPX_PLAIN)
		err = unpacker_open(stream, memory, error);
	if (err)
		kmapx_stream_close(stream);
	return err;
}

int kmapx_stream_open(struct kmapx_stream *stream, const char *path, enum kmapx_packing packing,
		      struct kmapx_error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	const char *name = is_stdin ? "standard input" : path;

	*stream = (struct kmapx_stream){ .packing = packing,
					 .fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
							  open(path, O_RDONLY | O_CLOEXEC) };
	if (stream->fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", name);
	return start(stream, name, NULL, error);
}

int kmapx_stream_open_memory(struct kmapx_stream *stream, const char *path,
			     const struct kmapx_bytes *bytes, enum kmapx_packing packing,
			     struct kmapx_error *error)
{
	*stream = (struct kmapx_stream){ .packing = packing,
					 .fd = -1,
					 .unread = bytes->data.at,
					 .nr_unread = bytes->data.count };
	return start(stream, path, bytes, error);
}

void kmapx_stream_close(struct kmapx_stream *stream)
{
	if (stream->unpacker)
		unpacker_close(stream);
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->path);
}

ssize_t kmapx_stream_read(struct kmapx_stream *stream, void *to, size_t size,
			  struct kmapx_error *error)
{
	ssize_t got;

	if (stream->unpacker)
		return unpacker_read(stream, to, size, error);
	if (stream->fd < 0) {
		size = size < stream->nr_unread ? size : stream->nr_unread;
		if (!size)
			return 0;
		stream->nr_unread -= size;
		memcpy(to, stream->unread, size);
		stream->unread += size;
		return (ssize_t)size;
	}
	got = read(stream->fd, to, size);
	return got < 0 ? kmapx_fail_errno(error, "cannot read %s", stream->path) : got;
}

int kmapx_stream_read_rest(struct kmapx_stream *stream, struct kmapx_bytes *bytes, size_t most,
			   struct kmapx_error *error)
{
	char block[BLOCK_SIZE];
	ssize_t got;

	while ((got = kmapx_stream_read(stream, block, sizeof(block), error)) > 0) {
		if (!bytes)
			continue;
		kmapx_bytes_put(bytes, block, (size_t)got);
		if (bytes->failed)
			return kmapx_fail_memory(error);
		if (bytes->data.count > most)
			return -EFBIG;
	}
	return (int)got;
}

int kmapx_stream_copy(struct kmapx_stream *stream, int fd, struct kmapx_error *error)
{
	char block[BLOCK_SIZE];
	ssize_t got;

	while ((got = kmapx_stream_read(stream, block, sizeof(block), error)) > 0) {
		int err = kmapx_write_all(fd, block, (size_t)got, error);

		if (err) {
			kmapx_error_prefix(error, "a temporary copy of %s", stream->path);
			return err;
		}
	}
	return (int)got;
}
