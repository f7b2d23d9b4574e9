// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the kernel within a file that a boot loader takes, and unpacks it. */
#include <zlib.h>

#include "target/image.h"
#include "util/dlopen.h"

/* A UKI may hold a zboot image, which holds a compressed Image. */
#define WRAPPINGS_MAX 4

/* Documentation/arch/x86/boot.rst */
#define BZIMAGE_SETUP_SECTORS 0x1f1
#define BZIMAGE_PAYLOAD_OFFSET 0x248
#define BZIMAGE_PAYLOAD_LENGTH 0x24c
#define SECTOR_SIZE 512

#define ZBOOT_PAYLOAD_OFFSET 8
#define ZBOOT_PAYLOAD_LENGTH 12

/* In the flags of arm64's Image. */
#define ARM64_FLAGS 0x18
#define ARM64_BIG_ENDIAN 1

/* Where a PE file has the offset of its header; offsets in that; and in a section's header. */
#define PE_HEADER_POINTER 0x3c
#define PE_NR_SECTIONS 6
#define PE_OPTIONAL_HEADER_SIZE 20
#define PE_HEADER_SIZE 24
#define PE_SECTION_LENGTH 8
#define PE_SECTION_OFFSET 20
#define PE_SECTION_SIZE 40

/* s390's unpacker lies within this many bytes, and the kernel after it. */
#define S390_PAYLOAD_OFFSET_MAX ((size_t)1 << 20)

/* An xz stream ends with a checksum, the six bytes that it covers, and "YZ". */
#define XZ_FOOTER_SIZE 12
#define XZ_FOOTER_CHECKED 6

/* Returns the little-endian number at @offset, or 0 past the end. */
static size_t number_at(const struct kmapx_boot_image *image, size_t offset, size_t size)
{
	if (offset > image->size || size > image->size - offset)
		return 0;
	return (size_t)kmapx_load(image->bytes + offset, size, false);
}

static bool has_magic(const struct kmapx_boot_image *image, size_t offset, const char *magic,
		      size_t size)
{
	return image->size >= offset + size && memcmp(image->bytes + offset, magic, size) == 0;
}

#define HAS_MAGIC(image, name)                                              \
	has_magic(image, KMAPX_##name##_MAGIC_OFFSET, KMAPX_##name##_MAGIC, \
		  sizeof(KMAPX_##name##_MAGIC) - 1)

/* Leaves only @size bytes from @offset on. */
static int narrow(struct kmapx_boot_image *image, uint64_t offset, uint64_t size,
		  struct kmapx_error *error)
{
	if (offset > image->size || size > image->size - offset)
		return kmapx_fail(error, EINVAL,
				  "%s is cut short or corrupt: it ends before its kernel does",
				  image->target.name);
	image->bytes += offset;
	image->size = (size_t)size;
	return 0;
}

static size_t xz_stream_size(const uint8_t *bytes, size_t size)
{
	for (size_t end = size; end >= XZ_FOOTER_SIZE; end--) {
		const uint8_t *footer = bytes + end - XZ_FOOTER_SIZE;

		if (bytes[end - 2] == 'Y' && bytes[end - 1] == 'Z' &&
		    kmapx_load(footer, 4, false) == crc32(0, footer + 4, XZ_FOOTER_CHECKED))
			return end;
	}
	return size;
}

static size_t zstd_frame_size(const uint8_t *bytes, size_t size)
{
#ifndef KMAPX_LACKS_LIBZSTD
	struct kmapx_error ignored;

	if (kmapx_dlopen(KMAPX_LIBZSTD, &ignored) == 0)
		return kmapx_min(ZSTD_findFrameCompressedSize(bytes, size), size);
#endif
	return size;
}

/* The kernel's build appends a size and more, which to these two formats would be damage. */
static size_t compressed_size(const uint8_t *bytes, size_t size)
{
	enum kmapx_file_type type = kmapx_file_type_of(bytes, size);

	if (type == KMAPX_FILE_XZ)
		return xz_stream_size(bytes, size);
	if (type == KMAPX_FILE_ZSTD)
		return zstd_frame_size(bytes, size);
	return size;
}

/* Replaces the image with what its bytes from @offset on unpack to. On failure it stays. */
static int unpack(struct kmapx_boot_image *image, size_t offset, struct kmapx_error *error)
{
	struct kmapx_bytes packed = { .data.at = image->bytes + offset };
	struct kmapx_bytes unpacked = { 0 };
	struct kmapx_stream stream;
	int err;

	packed.data.count = compressed_size(packed.data.at, image->size - offset);
	err = kmapx_stream_open_memory(&stream, image->target.name, &packed, KMAPX_COMPRESSED,
				       error);
	if (err)
		return err;
	err = kmapx_stream_read_rest(&stream, &unpacked, KMAPX_BOOT_IMAGE_SIZE_MAX, error);
	kmapx_stream_close(&stream);
	if (err == -EFBIG)
		kmapx_error_set(error, "%s unpacks to more than any kernel", image->target.name);
	if (err) {
		kmapx_bytes_deinit(&unpacked);
		return err;
	}
	kmapx_bytes_deinit(&image->unpacked);
	image->unpacked = unpacked;
	image->bytes = unpacked.data.at;
	image->size = unpacked.data.count;
	return 0;
}

static bool is_compressed_at(const struct kmapx_boot_image *image, size_t offset)
{
	return kmapx_file_type_is_compressed(
		kmapx_file_type_of(image->bytes + offset, image->size - offset));
}

/*
 * No header tells where s390's kernel starts, and its unpacker has the same magic numbers in it. So
 * each is tried. Without any, the kernel is not compressed.
 */
static int unpack_s390(struct kmapx_boot_image *image, struct kmapx_error *error)
{
	size_t end = kmapx_min(image->size, S390_PAYLOAD_OFFSET_MAX);
	int err = 0;

	image->arch = "s390x";
	/* The kernel is aligned, as the unpacker's numbers need not be. */
	for (size_t offset = 0; offset < end; offset += 8) {
		if (!is_compressed_at(image, offset))
			continue;
		err = unpack(image, offset, error);
		if (!err || err == -ENOMEM)
			break;
	}
	return err;
}

/* A unified kernel image is a PE file with the kernel in a section of its own. */
static int narrow_to_linux_section(struct kmapx_boot_image *image, struct kmapx_error *error)
{
	size_t header = number_at(image, PE_HEADER_POINTER, 4);
	size_t count = number_at(image, header + PE_NR_SECTIONS, 2);
	size_t section = header + PE_HEADER_SIZE +
			 number_at(image, header + PE_OPTIONAL_HEADER_SIZE, 2);

	for (size_t i = 0; i < count; i++, section += PE_SECTION_SIZE)
		if (has_magic(image, section, ".linux", sizeof(".linux")))
			return narrow(image, number_at(image, section + PE_SECTION_OFFSET, 4),
				      number_at(image, section + PE_SECTION_LENGTH, 4), error);
	return kmapx_fail(error, EINVAL, "%s is a PE file with no kernel in it",
			  image->target.name);
}

static int unwrap_once(struct kmapx_boot_image *image, struct kmapx_error *error)
{
	if (HAS_MAGIC(image, ARM64_IMAGE)) {
		bool big_endian = number_at(image, ARM64_FLAGS, 1) & ARM64_BIG_ENDIAN;

		image->arch = big_endian ? "aarch64_be" : "aarch64";
		return 0;
	}
	if (HAS_MAGIC(image, RISCV_IMAGE)) {
		image->arch = "riscv64";
		return 0;
	}
	if (HAS_MAGIC(image, S390_IMAGE))
		return unpack_s390(image, error);
	if (HAS_MAGIC(image, BZIMAGE)) {
		uint64_t setup_size = (number_at(image, BZIMAGE_SETUP_SECTORS, 1) + 1) *
				      SECTOR_SIZE;

		return narrow(image, setup_size + number_at(image, BZIMAGE_PAYLOAD_OFFSET, 4),
			      number_at(image, BZIMAGE_PAYLOAD_LENGTH, 4), error);
	}
	if (HAS_MAGIC(image, ZBOOT))
		return narrow(image, number_at(image, ZBOOT_PAYLOAD_OFFSET, 4),
			      number_at(image, ZBOOT_PAYLOAD_LENGTH, 4), error);
	if (HAS_MAGIC(image, PE))
		return narrow_to_linux_section(image, error);
	if (is_compressed_at(image, 0))
		return unpack(image, 0, error);
	return kmapx_fail(error, EINVAL, "%s has its kernel in a form that kmapx doesn't know",
			  image->target.name);
}

int kmapx_boot_image_unwrap(struct kmapx_boot_image *image, struct kmapx_error *error)
{
	for (int depth = 0; depth <= WRAPPINGS_MAX; depth++) {
		int err;

		if (image->arch || has_magic(image, 0, ELFMAG, SELFMAG))
			return 0;
		err = unwrap_once(image, error);
		if (err)
			return err;
	}
	return kmapx_fail(error, EINVAL, "%s is wrapped more often than any kernel",
			  image->target.name);
}
