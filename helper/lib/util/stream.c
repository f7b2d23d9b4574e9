// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads a file, a pipe or memory that may be packed. The bytes pass through up to three stages:
 *
 *   gzip	zlib undoes gzip, because libarchive doesn't test gzip's checksum
 *   filter	libarchive undoes xz, zstd, bzip2, and the others that kernels are packed with
 *   archive	libarchive finds the members of a tar or zip archive
 *
 * The first block out of each stage tells whether another is needed. So libarchive isn't even
 * loaded for a plain or gzip'ed file.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/dlopen.h"
#include "util/elf_file.h"
#include "util/stream.h"

#define BLOCK_SIZE ((size_t)64 * 1024)

enum {
	GZIP_BLOCK,
	FILTER_BLOCK,
	NR_BLOCKS
};

/* A stream may be copied, so the context of libarchive's callbacks lies apart from it. */
struct kmapx_unpacker {
	/* NULL for bytes in memory that aren't gzip'ed. zlib passes a plain file through. */
	gzFile gzip;
	/* NULL where the stage isn't needed. */
	struct archive *filter, *archive;
	/* The last stage is at the end of the file, or of the current member. */
	bool at_end;
	/* How much of the last stage's first block is yet to be passed on, and where that is. */
	size_t nr_pending;
	const char *pending;
	/* The stages' output. It is not zeroed, which would slow the reading of small files. */
	char blocks[][BLOCK_SIZE];
};

/* Takes note of a stage's first @block. @got is the result of reading it. */
static int take_first_block(struct kmapx_stream *stream, const char *block, ssize_t got)
{
	if (got < 0)
		return (int)got;
	stream->unpacker->pending = block;
	stream->unpacker->nr_pending = (size_t)got;
	stream->type = kmapx_file_type_of(block, (size_t)got);
	return 0;
}

/* @code is an errno, but the libraries give EILSEQ, EINVAL or none at all for bad data. */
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
	const char *cause = gzerror(gzip, &code);
	const char *after_path;

	if (code == Z_OK)
		return NULL;
	if (code == Z_MEM_ERROR)
		errno = ENOMEM;
	else if (code != Z_ERRNO)
		errno = EILSEQ;
	after_path = strstr(cause, ": ");
	return after_path ? after_path + strlen(": ") : cause;
}

/* Reads at most a block, so that damage later in the file hides little that is sound. */
static ssize_t gzip_read(struct kmapx_stream *stream, void *to, size_t size,
			 struct kmapx_error *error)
{
	int got = gzread(stream->unpacker->gzip, to, (unsigned int)kmapx_min(size, BLOCK_SIZE));
	const char *cause = gzip_failure(stream->unpacker->gzip);

	if (cause)
		return fail_unpacking(stream, errno, cause, error);
	return got;
}

/* Opens the stage on a copy of @fd, and reads the first block. */
static int gzip_open(struct kmapx_stream *stream, int fd, struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	ssize_t got;

	unpacker->gzip = gzdopen(copy, "r");
	if (!unpacker->gzip) {
		int err = kmapx_fail_errno(error, "cannot read %s", stream->path);

		if (copy >= 0)
			close(copy);
		return err;
	}
	stream->is_compressed = !gzdirect(unpacker->gzip);
	got = gzip_read(stream, unpacker->blocks[GZIP_BLOCK], BLOCK_SIZE, error);
	return take_first_block(stream, unpacker->blocks[GZIP_BLOCK], got);
}

static int gzip_open_memory(struct kmapx_stream *stream, struct kmapx_error *error)
{
	int fd, err;

	stream->type = kmapx_file_type_of(stream->unread, stream->nr_unread);
	if (stream->type != KMAPX_FILE_GZIP)
		return 0;

	/* zlib reads only from a descriptor. */
	fd = memfd_create("kmapx", MFD_CLOEXEC);
	if (fd < 0)
		return kmapx_fail_errno(error, "cannot read %s", stream->path);
	err = kmapx_write_all(fd, stream->unread, stream->nr_unread, error);
	if (err == 0) {
		lseek(fd, 0, SEEK_SET);
		err = gzip_open(stream, fd, error);
	}
	close(fd);
	return err;
}

static int load_libarchive(const struct kmapx_stream *stream, struct kmapx_error *error)
{
	int err = kmapx_dlopen(KMAPX_LIBARCHIVE, error);

	if (err)
		kmapx_error_prefix(error, "cannot unpack %s", stream->path);
	return err;
}

#ifdef KMAPX_LACKS_LIBARCHIVE
static int filter_open(struct kmapx_stream *stream, struct kmapx_error *error)
{
	return load_libarchive(stream, error);
}

static int archive_open(struct kmapx_stream *stream, off_t start, struct kmapx_error *error)
{
	return load_libarchive(stream, error);
}

static ssize_t reader_read(struct kmapx_stream *stream, struct archive *reader, void *to,
			   size_t size, struct kmapx_error *error)
{
	return load_libarchive(stream, error);
}

int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	return load_libarchive(stream, error);
}
#else
static int fail_reader(struct kmapx_stream *stream, struct archive *reader,
		       struct kmapx_error *error)
{
	return fail_unpacking(stream, archive_errno(reader), archive_error_string(reader), error);
}

/* The formats are named because libarchive would take some plain text for one of its others. */
static int reader_create(struct kmapx_stream *stream, struct archive **reader,
			 struct kmapx_error *error)
{
	int err = load_libarchive(stream, error);

	if (err)
		return err;
	*reader = archive_read_new();
	if (!*reader)
		return kmapx_fail_memory(error);
	archive_read_support_format_empty(*reader);
	archive_read_support_format_raw(*reader);
	return 0;
}

static ssize_t reader_read(struct kmapx_stream *stream, struct archive *reader, void *to,
			   size_t size, struct kmapx_error *error)
{
	ssize_t got;

	if (stream->unpacker->at_end)
		return 0;
	got = archive_read_data(reader, to, size);
	if (got < 0)
		return fail_reader(stream, reader, error);
	stream->unpacker->at_end = got == 0;
	return got;
}

/* Passes over folders and links. To libarchive, a file that is no archive has one member. */
static int find_member(struct kmapx_stream *stream, struct archive *reader,
		       struct kmapx_error *error)
{
	for (;;) {
		struct archive_entry *entry;
		int status = archive_read_next_header(reader, &entry);

		if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF)
			return fail_reader(stream, reader, error);
		stream->unpacker->at_end = status == ARCHIVE_EOF;
		if (status == ARCHIVE_EOF) {
			stream->member = NULL;
			return 0;
		}
		stream->member = archive_entry_pathname(entry);
		if (stream->member && archive_entry_filetype(entry) == AE_IFREG)
			return 0;
	}
}

static la_ssize_t hand_over_pending(struct kmapx_unpacker *unpacker)
{
	size_t size = unpacker->nr_pending;

	unpacker->nr_pending = 0;
	return (la_ssize_t)size;
}

/* libarchive's read callback for a stage that follows zlib. */
static la_ssize_t feed_from_gzip(struct archive *reader, void *context, const void **bytes)
{
	struct kmapx_unpacker *unpacker = context;
	char *block = unpacker->blocks[GZIP_BLOCK];
	const char *cause;
	int got;

	*bytes = block;
	if (unpacker->nr_pending)
		return hand_over_pending(unpacker);
	got = gzread(unpacker->gzip, block, BLOCK_SIZE);
	cause = gzip_failure(unpacker->gzip);
	if (!cause)
		return got;
	archive_set_error(reader, errno, "%s", cause);
	return ARCHIVE_FATAL;
}

/* libarchive's read callback for the stage that follows the filter. */
static la_ssize_t feed_from_filter(struct archive *reader, void *context, const void **bytes)
{
	struct kmapx_unpacker *unpacker = context;
	char *block = unpacker->blocks[FILTER_BLOCK];
	la_ssize_t got;

	*bytes = block;
	if (unpacker->nr_pending)
		return hand_over_pending(unpacker);
	got = archive_read_data(unpacker->filter, block, BLOCK_SIZE);
	if (got >= 0)
		return got;
	archive_copy_error(reader, unpacker->filter);
	return ARCHIVE_FATAL;
}

/* Has @reader take its input from zlib, or from memory. Returns libarchive's status. */
static int connect_to_source(struct kmapx_stream *stream, struct archive *reader)
{
	if (stream->unpacker->gzip)
		return archive_read_open(reader, stream->unpacker, NULL, feed_from_gzip, NULL);
	return archive_read_open_memory(reader, stream->unread, stream->nr_unread);
}

/* Opens the stage, and reads the first block. */
static int filter_open(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;
	int err = reader_create(stream, &unpacker->filter, error);
	struct archive *filter = unpacker->filter;
	ssize_t got;

	if (err)
		return err;
	archive_read_support_filter_gzip(filter);
	archive_read_support_filter_xz(filter);
	archive_read_support_filter_zstd(filter);
	archive_read_support_filter_bzip2(filter);
	archive_read_support_filter_lz4(filter);
	archive_read_support_filter_lzma(filter);
	archive_read_support_filter_lzop(filter);
	if (connect_to_source(stream, filter))
		return fail_reader(stream, filter, error);
	for (int i = 0; i < archive_filter_count(filter); i++)
		if (archive_filter_code(filter, i) == ARCHIVE_FILTER_GZIP)
			return kmapx_fail(
				error, EINVAL,
				"%s was compressed again after gzip, which hides gzip's checksum: unpack it once",
				stream->path);
	if (archive_filter_code(filter, 0) != ARCHIVE_FILTER_NONE)
		stream->is_compressed = true;
	err = find_member(stream, filter, error);
	if (err)
		return err;

	got = reader_read(stream, filter, unpacker->blocks[FILTER_BLOCK], BLOCK_SIZE, error);
	return take_first_block(stream, unpacker->blocks[FILTER_BLOCK], got);
}

/* Seeks back to @start, if the file is regular and not compressed. */
static bool rewind_plain_file(const struct kmapx_stream *stream, off_t start)
{
	struct stat status;

	if (stream->is_compressed || stream->fd < 0)
		return false;
	if (fstat(stream->fd, &status) || !S_ISREG(status.st_mode))
		return false;
	return lseek(stream->fd, start, SEEK_SET) >= 0;
}

/* Returns libarchive's status. */
static int connect_archive(struct kmapx_stream *stream, off_t start)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;

	if (unpacker->filter)
		return archive_read_open(unpacker->archive, unpacker, NULL, feed_from_filter, NULL);
	if (!rewind_plain_file(stream, start))
		return connect_to_source(stream, unpacker->archive);

	/* Only by seeking can libarchive tell a zip's links, so it reads the file directly. */
	gzclose(unpacker->gzip);
	unpacker->gzip = NULL;
	return archive_read_open_fd(unpacker->archive, stream->fd, BLOCK_SIZE);
}

/* @start is where the descriptor stood before zlib looked at the file. */
static int archive_open(struct kmapx_stream *stream, off_t start, struct kmapx_error *error)
{
	int err = reader_create(stream, &stream->unpacker->archive, error);
	struct archive *archive = stream->unpacker->archive;

	if (err)
		return err;
	archive_read_support_format_tar(archive);
	archive_read_support_format_zip(archive);
	if (connect_archive(stream, start))
		return fail_reader(stream, archive, error);
	err = find_member(stream, archive, error);
	stream->is_archive = stream->member && archive_format(archive) != ARCHIVE_FORMAT_RAW;
	return err;
}

/*
 * Reads what follows an archive's end mark. A compressor's checksum comes there, and tar would die
 * of SIGPIPE over its padding.
 */
static int read_trailer(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;
	char *scratch = unpacker->blocks[FILTER_BLOCK];
	ssize_t got = 0;

	if (unpacker->filter) {
		do
			got = archive_read_data(unpacker->filter, scratch, BLOCK_SIZE);
		while (got > 0);
		if (got < 0)
			return fail_reader(stream, unpacker->filter, error);
	} else if (unpacker->gzip) {
		do
			got = gzip_read(stream, scratch, BLOCK_SIZE, error);
		while (got > 0);
	}
	return (int)got;
}

int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error)
{
	int err = find_member(stream, stream->unpacker->archive, error);

	if (err || stream->member)
		return err;
	return read_trailer(stream, error);
}
#endif

static bool may_be_archive(enum kmapx_file_type type)
{
	struct kmapx_error ignored;

	if (type == KMAPX_FILE_TAR || type == KMAPX_FILE_ZIP)
		return true;
	/* Some archives have no magic at the start, but a binary file is seldom one of them. */
	return type == KMAPX_FILE_BINARY && kmapx_dlopen(KMAPX_LIBARCHIVE, &ignored) == 0;
}

static int unpacker_open(struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = malloc(sizeof(*unpacker) + NR_BLOCKS * BLOCK_SIZE);
	off_t start = 0;
	int err;

	if (!unpacker)
		return kmapx_fail_memory(error);
	*unpacker = (struct kmapx_unpacker){ 0 };
	stream->unpacker = unpacker;
	if (stream->fd < 0) {
		err = gzip_open_memory(stream, error);
	} else {
		start = lseek(stream->fd, 0, SEEK_CUR);
		err = gzip_open(stream, stream->fd, error);
	}
	if (err)
		return err;

	if (kmapx_file_type_is_compressed(stream->type)) {
		err = filter_open(stream, error);
		if (err)
			return err;
	}
	if (stream->packing == KMAPX_ARCHIVED && may_be_archive(stream->type))
		return archive_open(stream, start, error);
	return 0;
}

/* Closes @stream on failure. */
static int finish_opening(struct kmapx_stream *stream, const char *path, struct kmapx_error *error)
{
	int err = 0;

	stream->is_open = true;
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
	*stream = (struct kmapx_stream){ .packing = packing };
	if (strcmp(path, "-") == 0) {
		path = "standard input";
		stream->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	} else {
		stream->fd = open(path, O_RDONLY | O_CLOEXEC);
	}
	if (stream->fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path);
	/* Memory follows its headers, and a read of a hypervisor's page would stop the machine. */
	if (kmapx_is_kcore(stream->fd)) {
		close(stream->fd);
		return kmapx_fail(
			error, EINVAL,
			"%s is the running kernel's memory, which can't be read as a file", path);
	}
	return finish_opening(stream, path, error);
}

int kmapx_stream_open_memory(struct kmapx_stream *stream, const char *path,
			     const struct kmapx_bytes *bytes, enum kmapx_packing packing,
			     struct kmapx_error *error)
{
	*stream = (struct kmapx_stream){
		.packing = packing,
		.fd = -1,
		.unread = bytes->data.at,
		.nr_unread = bytes->data.count,
	};
	return finish_opening(stream, path, error);
}

void kmapx_stream_close(struct kmapx_stream *stream)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;

	if (!stream->is_open)
		return;
	stream->is_open = false;
	if (unpacker) {
#ifndef KMAPX_LACKS_LIBARCHIVE
		archive_read_free(unpacker->archive);
		archive_read_free(unpacker->filter);
#endif
		if (unpacker->gzip)
			gzclose(unpacker->gzip);
		free(unpacker);
	}
	if (stream->fd >= 0)
		close(stream->fd);
	free(stream->path);
}

static ssize_t read_plain(struct kmapx_stream *stream, void *to, size_t size,
			  struct kmapx_error *error)
{
	if (stream->fd >= 0) {
		ssize_t got = read(stream->fd, to, size);

		if (got < 0)
			return kmapx_fail_errno(error, "cannot read %s", stream->path);
		return got;
	}
	size = kmapx_min(size, stream->nr_unread);
	if (!size)
		return 0;
	memcpy(to, stream->unread, size);
	stream->unread += size;
	stream->nr_unread -= size;
	return (ssize_t)size;
}

ssize_t kmapx_stream_read(struct kmapx_stream *stream, void *to, size_t size,
			  struct kmapx_error *error)
{
	struct kmapx_unpacker *unpacker = stream->unpacker;

	if (!unpacker)
		return read_plain(stream, to, size, error);
	if (unpacker->archive)
		return reader_read(stream, unpacker->archive, to, size, error);
	if (unpacker->nr_pending) {
		size = kmapx_min(size, unpacker->nr_pending);
		memcpy(to, unpacker->pending, size);
		unpacker->pending += size;
		unpacker->nr_pending -= size;
		return (ssize_t)size;
	}
	if (unpacker->filter)
		return reader_read(stream, unpacker->filter, to, size, error);
	if (unpacker->gzip)
		return gzip_read(stream, to, size, error);
	return read_plain(stream, to, size, error);
}

int kmapx_stream_read_rest(struct kmapx_stream *stream, struct kmapx_bytes *bytes, size_t most,
			   struct kmapx_error *error)
{
	char block[BLOCK_SIZE];

	for (;;) {
		ssize_t got = kmapx_stream_read(stream, block, sizeof(block), error);

		if (got <= 0)
			return (int)got;
		if (!bytes)
			continue;
		kmapx_bytes_put(bytes, block, (size_t)got);
		if (bytes->failed)
			return kmapx_fail_memory(error);
		if (bytes->data.count > most)
			return -EFBIG;
	}
}

int kmapx_stream_copy(struct kmapx_stream *stream, int fd, struct kmapx_error *error)
{
	char block[BLOCK_SIZE];

	for (;;) {
		ssize_t got = kmapx_stream_read(stream, block, sizeof(block), error);
		int err;

		if (got <= 0)
			return (int)got;
		err = kmapx_write_all(fd, block, (size_t)got, error);
		if (err) {
			kmapx_error_prefix(error, "a temporary copy of %s", stream->path);
			return err;
		}
	}
}
