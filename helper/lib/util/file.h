/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files on disk: their paths, their types, and writing them whole or not at all. */
#ifndef KMAPX_UTIL_FILE_H
#define KMAPX_UTIL_FILE_H

#include <stdbool.h>
#include <stddef.h>

enum kmapx_file_type {
	/* None of the others, with no NUL among the first bytes. An empty file is text. */
	KMAPX_FILE_TEXT,
	/* None of the others, with a NUL. */
	KMAPX_FILE_BINARY,
	KMAPX_FILE_GZIP,
	KMAPX_FILE_XZ,
	KMAPX_FILE_ZSTD,
	KMAPX_FILE_BZIP2,
	/* A tar archive from before POSIX has no magic number, and counts as binary. */
	KMAPX_FILE_TAR,
	KMAPX_FILE_ZIP,
	/* Any ELF file but a core file. */
	KMAPX_FILE_ELF,
	/* A crash dump: an ELF core file, or one of makedumpfile's two formats. */
	KMAPX_FILE_DUMP,
	/* A perf.data file in either byte order. */
	KMAPX_FILE_PERF_DATA,
	/* The format that perf wrote until Linux 3.3. */
	KMAPX_FILE_PERF_DATA_V1,
};

/* How many of a file's first bytes tell its type. */
#define KMAPX_FILE_TYPE_BYTES 512

/* Tells a file's type by its first @size bytes. */
enum kmapx_file_type kmapx_file_type_of(const void *start, size_t size);
bool kmapx_file_type_is_compressed(enum kmapx_file_type type);

#endif
