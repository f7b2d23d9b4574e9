// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a file, a pipe or memory that may be packed. zlib undoes gzip and passes other data
 * through, because libarchive doesn't test gzip's checksum. libarchive undoes all else.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lacking.h"
#include "util/stream.h"

#define BLOCK_SIZE ((size_t)64 * 1024)
#define GZIP_MAGIC "\x1f\x8b"

/* A stream may be copied, so what libarchive calls back with lies apart from it. */
struct kmapx_unpacker {
	/* NULL for plain bytes in memory. */
	gzFile gzip;
	/* The first undoes any other compression. The second, if there is one, finds the members.
	 */
	struct archive *filter, *archive;
	/* What each of those two was last given. */
	char filter_input[BLOCK_SIZE], archive_input[BLOCK_SIZE];
};

/* A library's @code may be no error of the system's, but its own for bad data. */
static int fail_unpacking(struct kmapx_stream *stream, int code, const char *cause,
			  struct kmapx_error *error)
{
	stream->has_failed = true;
	errno = code;
	if (code > 0 && code != EILSEQ && code != EINVAL)
		return kmapx_fail_errno(error, "cannot read %s", stream->path);
	return kmapx_fail(error, EINVAL, "%s: the compressed data is cut short or corrupt: %s",
			  stream->path, cause ? cause : "it ends early");
}

/* Returns zlib's reason for a failure and sets errno, or NULL if nothing has failed. */
static const char *gzip_failure(gzFile gzip)
{
	int code;
	const char *cause = gzerror(gzip, &code), *after_path = strstr(cause, ": ");

	if (code == Z_OK)
		return NULL;
	if (code != Z_ERRNO)
		errno = code == Z_MEM_ERROR ? ENOMEM : EILSEQ;
	return after_path ? after_path + 2 : cause;
}

static int gzip_open(struct kmapx_stream *stream, int fd, struct kmapx_error *error)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	gzFile gzip = stream->unpacker->gzip = gzdopen(copy, "r");
	const char *cause;

	if (!gzip) {
		int err = kmapx_fail_errno(error, "cannot read %s", stream->path);

		if (copy >= 0)
			close(copy);
		return err;
	}
	stream->is_compressed = !gzdirect(gzip);
	cause = gzip_failure(gzip);
	return cause ? fail_unpacking(stream, errno, cause, error) : 0;
}

/* zlib reads only from a descriptor. */
static int gzip_open_memory(struct kmapx_stream *stream, struct kmapx_error *error)
{
	int fd, err;

	if (stream->nr_unread < 2 || memcmp(stream->unread, GZIP_MAGIC, 2) != 0)
		return 0;
	fd = memfd_create("kmapx", MFD_CLOEXEC);
	if (fd < 0)
		return kmapx_fail_errno(error, "cannot read %s", stream->path);
	err = kmapx_write_all(fd, stream->unread, stream->nr_unread, error);
	lseek(fd, 0, SEEK_SET);
	if (!err)
		err = gzip_open(stream, fd, error);
	close(fd);
	return err;
}

static ssize_t gzip_read(struct kmapx_stream *stream, void *to, size_t size,
			 struct kmapx_error *error)
{
	int got = gzread(stream->unpacker->gzip, to, (unsigned int)size);
	const char *cause = gzip_failure(stream->unpacker->gzip);

	return cause ? fail_unpacking(stream, errno, cause, error) : got;
}

#ifdef KMAPX_LACKS_LIBARCHIVE
static int archives_open(struct kmapx_stream *stream, off_t start, struct kmapx_error *error)
{
	return 0;
}

static void archives_close(struct kmapx_unpacker *unpacker)
{
}

static ssize_t archives_read(struct kmapx_stream *stream, void *to, size_t size,
			     struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBARCHIVE);
}

int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBARCHIVE);
}
#else
#include <archive.h>
#include <archive_entry.h>

static int fail_archive(struct kmapx_stream *stream, struct archive *archive,
			struct kmapx_error *error)
{
	return fail_unpacking(stream, archive_errno(archive), archive_error_string(archive), error);
}

/* The reader that the stream's bytes come from. */
static struct archive *last_reader(const struct kmapx_stream *stream)
{
	return stream->unpacker->archive ? stream->unpacker->archive : stream->unpacker->filter;
}

/* Passes over folders and links. To libarchive, a file that is no archive has one member. */
static int find_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct archive_entry *entry;
	int status;

	do {
		status = archive_read_next_header(last_reader(stream), &entry);
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF)
			return fail_archive(stream, last_reader(stream), error);
		stream->at_end = status == ARCHIVE_EOF;
		stream->member = stream->at_end ? NULL : archive_entry_pathname(entry);
	} while (!stream->at_end && (!stream->member || archive_entry_filetype(entry) != AE_IFREG));
	return 0;
}

/*
 * A compressor's checksum comes after the archive's end mark, so the rest is read too. That also
 * keeps tar from dying of SIGPIPE over its padding.
 */
int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;
	int err = find_member(stream, error);
	la_ssize_t got;

	if (err || stream->member || !unpacker->filter)
		return err;
	do
		got = archive_read_data(unpacker->filter, unpacker->archive_input, BLOCK_SIZE);
	while (got > 0);
	return got < 0 ? fail_archive(stream, unpacker->filter, error) : 0;
}

static la_ssize_t feed_filter(struct archive *filter, void *context, const void **block)
{
	struct kmapx_unpacker *unpacker = context;
	int got = gzread(unpacker->gzip, unpacker->filter_input, BLOCK_SIZE);
	const char *cause = gzip_failure(unpacker->gzip);

	*block = unpacker->filter_input;
	if (!cause)
		return got;
	archive_set_error(filter, errno, "%s", cause);
	return ARCHIVE_FATAL;
}

static la_ssize_t feed_archive(struct archive *archive, void *context, const void **block)
{
	struct kmapx_unpacker *unpacker = context;
	la_ssize_t got = archive_read_data(unpacker->filter, unpacker->archive_input, BLOCK_SIZE);

	*block = unpacker->archive_input;
	if (got >= 0)
		return got;
	archive_copy_error(archive, unpacker->filter);
	return ARCHIVE_FATAL;
}

/* The formats are named because libarchive would take some plain text for one of its others. */
static struct archive *new_reader(void)
{
	struct archive *reader = archive_read_new();

	if (reader) {
		archive_read_support_format_empty(reader);
		archive_read_support_format_raw(reader);
	}
	return reader;
}

static int filter_open(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;
	struct archive *filter = unpacker->filter = new_reader();

	if (!filter)
		return kmapx_fail_memory(error);
	archive_read_support_filter_gzip(filter);
	archive_read_support_filter_xz(filter);
	archive_read_support_filter_zstd(filter);
	archive_read_support_filter_bzip2(filter);
	if (unpacker->gzip ? archive_read_open(filter, unpacker, NULL, feed_filter, NULL) :
			     archive_read_open_memory(filter, stream->unread, stream->nr_unread))
		return fail_archive(stream, filter, error);
	for (int i = 0; i < archive_filter_count(filter); i++)
		if (archive_filter_code(filter, i) == ARCHIVE_FILTER_GZIP)
			return kmapx_fail(
				error, EINVAL,
				"%s was compressed again after gzip, which hides gzip's checksum: unpack it once",
				stream->path);
	stream->is_compressed |= archive_filter_code(filter, 0) != ARCHIVE_FILTER_NONE;
	return find_member(stream, error);
}

/* What is not compressed is read directly: only by seeking can libarchive tell a zip's links. */
static int connect_archive(struct kmapx_stream *stream, off_t start)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;
	struct stat status;

	if (stream->is_compressed ||
	    (stream->fd >= 0 && (fstat(stream->fd, &status) || !S_ISREG(status.st_mode) ||
				 lseek(stream->fd, start, SEEK_SET) < 0)))
		return archive_read_open(unpacker->archive, unpacker, NULL, feed_archive, NULL);
	archive_read_free(unpacker->filter);
	unpacker->filter = NULL;
	if (stream->fd >= 0)
		return archive_read_open_fd(unpacker->archive, stream->fd, BLOCK_SIZE);
	return archive_read_open_memory(unpacker->archive, stream->unread, stream->nr_unread);
}

/* @start is where the descriptor stood before zlib looked at the file. */
static int archives_open(struct kmapx_stream *stream, off_t start, struct kmapx_error *error)
{
	int err = filter_open(stream, error);
	struct archive *archive;

	if (err || stream->packing != KMAPX_ARCHIVED || stream->at_end)
		return err;
	archive = stream->unpacker->archive = new_reader();
	if (!archive)
		return kmapx_fail_memory(error);
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	if (connect_archive(stream, start))
		return fail_archive(stream, archive, error);
	err = find_member(stream, error);
	stream->is_archive = stream->member && archive_format(archive) != ARCHIVE_FORMAT_RAW;
	return err;
}

static void archives_close(struct kmapx_unpacker *unpacker)
{
	archive_read_free(unpacker->archive);
	archive_read_free(unpacker->filter);
}

static ssize_t archives_read(struct kmapx_stream *stream, void *to, size_t size,
			     struct kmapx_error *error)
{
	ssize_t got = stream->at_end ? 0 : archive_read_data(last_reader(stream), to, size);

	stream->at_end = !got;
	return got < 0 ? fail_archive(stream, last_reader(stream), error) : got;
}
#endif

static int unpacker_open(struct kmapx_stream *stream, struct kmapx_error *error)
{
	off_t start = stream->fd < 0 ? 0 : lseek(stream->fd, 0, SEEK_CUR);
	int err;

	stream->unpacker = malloc(sizeof(*stream->unpacker));
	if (!stream->unpacker)
		return kmapx_fail_memory(error);
	stream->unpacker->gzip = NULL;
	stream->unpacker->filter = stream->unpacker->archive = NULL;
	err = stream->fd < 0 ? gzip_open_memory(stream, error) :
			       gzip_open(stream, stream->fd, error);
	return err ? err : archives_open(stream, start, error);
}

static void unpacker_close(struct kmapx_unpacker *unpacker)
{
	archives_close(unpacker);
	if (unpacker->gzip)
		gzclose(unpacker->gzip);
	free(unpacker);
}

static int start(struct kmapx_stream *stream, const char *path, struct kmapx_error *error)
{
	int err = 0;

	stream->path = strdup(path);
	if (!stream->path)
		err = kmapx_fail_memory(error);
	else if (stream->packing != KMAPX_PLAIN)
		err = unpacker_open(stream, error);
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
	return start(stream, name, error);
}

int kmapx_stream_open_memory(struct kmapx_stream *stream, const char *path,
			     const struct kmapx_bytes *bytes, enum kmapx_packing packing,
			     struct kmapx_error *error)
{
	*stream = (struct kmapx_stream){ .packing = packing,
					 .fd = -1,
					 .unread = bytes->data.at,
					 .nr_unread = bytes->data.count };
	return start(stream, path, error);
}

void kmapx_stream_close(struct kmapx_stream *stream)
{
	if (stream->unpacker)
		unpacker_close(stream->unpacker);
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->path);
}

ssize_t kmapx_stream_read(struct kmapx_stream *stream, void *to, size_t size,
			  struct kmapx_error *error)
{
	ssize_t got;

	if (stream->unpacker && (stream->unpacker->filter || stream->unpacker->archive))
		return archives_read(stream, to, size, error);
	if (stream->unpacker && stream->unpacker->gzip)
		return gzip_read(stream, to, size, error);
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
