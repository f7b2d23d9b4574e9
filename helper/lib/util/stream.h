/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bytes of a file, as they were before it was compressed or put into an archive. */
#ifndef KMAPX_UTIL_STREAM_H
#define KMAPX_UTIL_STREAM_H

#include <sys/types.h>

#include "util/bytes.h"
#include "util/file.h"

/* What a file may turn out to be. Unless it is plain, a stream waits for a block of input. */
enum kmapx_packing {
	KMAPX_PLAIN,
	/* Plain, or compressed with gzip, xz, zstd or bzip2. */
	KMAPX_COMPRESSED,
	/* Plain or compressed, and perhaps a tar or zip archive. */
	KMAPX_ARCHIVED,
};

struct kmapx_stream {
	/* For messages. */
	char *path;
	/* -1 for bytes in memory. */
	int fd;
	enum kmapx_packing packing;
	/* What the file has turned out to be. */
	bool is_compressed, is_archive;
	/* The type of the file once it is decompressed. A KMAPX_PLAIN stream doesn't look. */
	enum kmapx_file_type type;
	/* Unpacking has failed, and can't go on. */
	bool has_failed;
	/* In an archive: the name of the file that reads come from, or NULL after the last. */
	const char *member;

	/* Private to stream.c. */
	bool is_open;
	struct kmapx_unpacker *unpacker;
	const uint8_t *unread;
	size_t nr_unread;
};

/* "-" is standard input. On failure there is nothing to close. */
int kmapx_stream_open(struct kmapx_stream *stream, const char *path, enum kmapx_packing packing,
		      struct kmapx_error *error);
/* Reads @bytes, which must outlive the stream. @path is only for messages. */
int kmapx_stream_open_memory(struct kmapx_stream *stream, const char *path,
			     const struct kmapx_bytes *bytes, enum kmapx_packing packing,
			     struct kmapx_error *error);
/* Does nothing to a stream that is all zeros or has failed to open, as KMAPX_CLEANUP needs. */
void kmapx_stream_close(struct kmapx_stream *stream);

/* Returns how many bytes it has read, 0 at the end, or a negative errno. */
ssize_t kmapx_stream_read(struct kmapx_stream *stream, void *to, size_t size,
			  struct kmapx_error *error);
/*
 * Appends what is left to @bytes; with NULL it only finds out whether that can be read. Returns
 * -EFBIG, with no message, once @bytes holds more than @most.
 */
int kmapx_stream_read_rest(struct kmapx_stream *stream, struct kmapx_bytes *bytes, size_t most,
			   struct kmapx_error *error);
/* Writes all that is left to @fd. */
int kmapx_stream_copy(struct kmapx_stream *stream, int fd, struct kmapx_error *error);
/* Moves on to an archive's next regular file, and sets ->member. */
int kmapx_stream_next_member(struct kmapx_stream *stream, struct kmapx_error *error);

#endif
