/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Files on disk: their paths, their types, and writing them, alone or in a tar archive. */
#ifndef KMAPX_UTIL_FILE_H
#define KMAPX_UTIL_FILE_H

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "util/error.h"

struct kmapx_path {
	char text[PATH_MAX];
};

/* Too long a path comes out empty. */
struct kmapx_path kmapx_path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/*
 * A file that appears whole or not at all, and that only its owner may read. It is written under a
 * temporary name, and then renamed.
 */
struct kmapx_new_file {
	/* The caller sets these. The two names must be on one file system, and outlive the file. */
	const char *path;
	char *temporary;
	/* The file is on the disk before it replaces the old one, and its name soon after. */
	bool is_durable;

	/* Open for reading and writing. */
	int fd;
	/* What the two names are relative to. */
	int folder_fd;
};

/*
 * Creates the temporary file, whose name ends in "XXXXXX" and is made unique in place. Returns 0,
 * or a negative errno with errno set and nothing to finish.
 */
int kmapx_new_file_create(struct kmapx_new_file *file);
/*
 * Like kmapx_new_file_create(), for a fixed temporary name that only one writer uses at a time. It
 * replaces whatever a killed writer has left there. @folder_fd may be AT_FDCWD.
 */
int kmapx_new_file_create_at(struct kmapx_new_file *file, int folder_fd);
/*
 * Closes the file. If the writer's result @err is 0, it puts the file in place; on any failure it
 * removes the file. Returns @err, or else its own result, whose message doesn't name the file.
 */
int kmapx_new_file_finish(struct kmapx_new_file *file, int err, struct kmapx_error *error);

/* A tar archive that is being written. */
struct kmapx_tar {
	/* Every member lies in this folder, and has this time. */
	const char *folder;
	time_t time;
	/* The compressor and its options, as libarchive names them. Either may be NULL. */
	const char *compressor, *options;

	/* Private to tar.c. */
	struct archive *archive;
};

/* The caller sets @tar's public members. It needs kmapx_tar_finish() even after a failure. */
int kmapx_tar_start(struct kmapx_tar *tar, int fd, struct kmapx_error *error);
/* Starts a file of @size bytes that only its owner may read; or with a @target, a link. */
int kmapx_tar_add(struct kmapx_tar *tar, const char *path, const char *target, uint64_t size,
		  struct kmapx_error *error);
/* Appends to the file that was added last. */
int kmapx_tar_write(struct kmapx_tar *tar, const void *bytes, size_t size,
		    struct kmapx_error *error);
/* Ends the archive, unless the writer's result @err is a failure. Returns @err, or else its own. */
int kmapx_tar_finish(struct kmapx_tar *tar, int err, struct kmapx_error *error);

enum kmapx_file_type {
	/* None of the others, with no NUL among the first bytes. An empty file is text. */
	KMAPX_FILE_TEXT,
	/* None of the others, with a NUL. */
	KMAPX_FILE_BINARY,
	KMAPX_FILE_GZIP,
	KMAPX_FILE_XZ,
	KMAPX_FILE_ZSTD,
	KMAPX_FILE_BZIP2,
	/*
	 * A compression that only the kernel's build still uses: lz4's legacy form, lzma or lzop.
	 */
	KMAPX_FILE_KERNEL_PACKED,
	/* A tar archive from before POSIX has no magic number, and counts as binary. */
	KMAPX_FILE_TAR,
	KMAPX_FILE_ZIP,
	/* Any ELF file but a core file. */
	KMAPX_FILE_ELF,
	/* A crash dump: an ELF core file, or one of makedumpfile's two formats. */
	KMAPX_FILE_DUMP,
	/*
	 * A kernel as a boot loader takes it, but for one that is plain ELF; or any other PE file.
	 */
	KMAPX_FILE_BOOT_IMAGE,
	/* A perf.data file in either byte order. */
	KMAPX_FILE_PERF_DATA,
	/* The format that perf wrote until Linux 3.3. */
	KMAPX_FILE_PERF_DATA_V1,
};

/* How many of a file's first bytes tell its type. */
#define KMAPX_FILE_TYPE_BYTES 520

/* The magic numbers by which the readers of dumps and of boot images tell their kinds apart. */
#define KMAPX_FLATTENED_MAGIC "makedumpfile"
#define KMAPX_LIBVIRT_STATE_MAGIC "LibvirtQemudSave"
#define KMAPX_ARM64_IMAGE_MAGIC "ARMd"
#define KMAPX_ARM64_IMAGE_MAGIC_OFFSET 0x38
#define KMAPX_RISCV_IMAGE_MAGIC "RSC\5"
#define KMAPX_RISCV_IMAGE_MAGIC_OFFSET 0x38
/* The first command of s390's boot record. */
#define KMAPX_S390_IMAGE_MAGIC "\x02\0\0\x18\x60\0\0\x50"
#define KMAPX_S390_IMAGE_MAGIC_OFFSET 8
#define KMAPX_BZIMAGE_MAGIC "HdrS"
#define KMAPX_BZIMAGE_MAGIC_OFFSET 0x202
#define KMAPX_ZBOOT_MAGIC "zimg"
#define KMAPX_ZBOOT_MAGIC_OFFSET 4
#define KMAPX_PE_MAGIC "MZ"
#define KMAPX_PE_MAGIC_OFFSET 0

/* Tells a file's type by its first @size bytes. */
enum kmapx_file_type kmapx_file_type_of(const void *start, size_t size);
bool kmapx_file_type_is_compressed(enum kmapx_file_type type);

#endif
