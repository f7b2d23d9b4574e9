/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A kernel that has not been booted, as a target: a vmlinuz, a vmlinux, or a file of kmapx-elf's.
 */
#ifndef KMAPX_TARGET_IMAGE_H
#define KMAPX_TARGET_IMAGE_H

#include "target/segments.h"
#include "target/target.h"
#include "util/stream.h"

struct kmapx_boot_image {
	struct kmapx_target target;
	/* uname's name for the machine. */
	const char *arch;
	/* The kernel, unpacked, if that is an ELF file. Otherwise NULL. */
	Elf *elf;
	/* Where @bytes lie, at the addresses that the kernel was linked for. */
	struct kmapx_segments segments;

	/* Private to target/. The kernel's bytes lie in one of the two buffers. */
	uint8_t *bytes;
	size_t size;
	struct kmapx_bytes unpacked;
	void *mapping;
	size_t mapping_size;
};

/*
 * Reads @stream, whose type is KMAPX_FILE_ELF or KMAPX_FILE_BOOT_IMAGE. Close ->target when done.
 */
int kmapx_boot_image_open(struct kmapx_stream *stream, struct kmapx_boot_image **image,
			  struct kmapx_error *error);

/* Private to target/. */

/* Takes off each wrapping, until ->bytes are an ELF file, or raw memory of the machine ->arch. */
int kmapx_boot_image_unwrap(struct kmapx_boot_image *image, struct kmapx_error *error);

/* The largest debug vmlinux has less than half of this. */
#define KMAPX_BOOT_IMAGE_SIZE_MAX ((size_t)2000 << 20)

#endif
