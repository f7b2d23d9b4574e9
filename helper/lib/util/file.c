// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes paths, writes a file under a temporary name until it is whole, and tells a file's type. */
#include <elf.h>
#include <libgen.h>
#include <stdarg.h>
#include <unistd.h>

#include "util/bytes.h"
#include "util/file.h"

struct kmapx_path kmapx_path_of(const char *format, ...)
{
	struct kmapx_path path;
	va_list args;

	va_start(args, format);
	if (vsnprintf(path.text, sizeof(path.text), format, args) >= (int)sizeof(path.text))
		path.text[0] = '\0';
	va_end(args);
	return path;
}

int kmapx_new_file_create(struct kmapx_new_file *file)
{
	file->folder_fd = AT_FDCWD;
	file->fd = mkostemp(file->temporary, O_CLOEXEC);
	return file->fd < 0 ? kmapx_negative_errno() : 0;
}

int kmapx_new_file_create_at(struct kmapx_new_file *file, int folder_fd)
{
	file->folder_fd = folder_fd;
	/* With O_EXCL, a link that is put there after this is not followed. */
	unlinkat(folder_fd, file->temporary, 0);
	/* The mode is private because addresses defeat KASLR. mkostemp() gives the same. */
	file->fd = openat(folder_fd, file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return file->fd < 0 ? kmapx_negative_errno() : 0;
}

/* Until the folder is on the disk too, a crash brings the old file back. */
static void sync_folder(const struct kmapx_new_file *file)
{
	struct kmapx_path path = kmapx_path_of("%s", file->path);
	int fd = openat(file->folder_fd, dirname(path.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

int kmapx_new_file_finish(struct kmapx_new_file *file, int err, struct kmapx_error *error)
{
	if (err)
		goto close_file;
	if (file->is_durable && fsync(file->fd)) {
		err = kmapx_fail_errno(error, "cannot write");
		goto close_file;
	}
	if (close(file->fd)) {
		err = kmapx_fail_errno(error, "cannot write");
		goto remove_file;
	}
	if (renameat(file->folder_fd, file->temporary, file->folder_fd, file->path)) {
		err = kmapx_fail_errno(error, "cannot replace it");
		goto remove_file;
	}
	if (file->is_durable)
		sync_folder(file);
	return 0;

close_file:
	close(file->fd);
remove_file:
	unlinkat(file->folder_fd, file->temporary, 0);
	return err;
}

struct magic {
	enum kmapx_file_type type;
	size_t offset;
	const char *bytes;
	size_t size;
};

#define MAGIC(type, offset, bytes) { type, offset, bytes, sizeof(bytes) - 1 }
#define TAR_MAGIC_OFFSET 257

static const struct magic magics[] = {
	MAGIC(KMAPX_FILE_GZIP, 0, "\x1f\x8b"),
	MAGIC(KMAPX_FILE_XZ, 0, "\3757zXZ\0"),
	MAGIC(KMAPX_FILE_ZSTD, 0, "\x28\xb5\x2f\xfd"),
	MAGIC(KMAPX_FILE_KERNEL_PACKED, 0, "\x02\x21\x4c\x18"),
	MAGIC(KMAPX_FILE_KERNEL_PACKED, 0, "\x5d\0\0\0"),
	MAGIC(KMAPX_FILE_KERNEL_PACKED, 0, "\x89LZO\0"),
	MAGIC(KMAPX_FILE_ELF, 0, ELFMAG),
	/* A tar archive starts with a member's name, which may look like any magic of letters. */
	MAGIC(KMAPX_FILE_TAR, TAR_MAGIC_OFFSET, "ustar\0"),
	MAGIC(KMAPX_FILE_TAR, TAR_MAGIC_OFFSET, "ustar  \0"),
	MAGIC(KMAPX_FILE_BZIP2, 0, "BZh"),
	MAGIC(KMAPX_FILE_ZIP, 0, "PK\3\4"),
	MAGIC(KMAPX_FILE_DUMP, 0, "KDUMP   "),
	MAGIC(KMAPX_FILE_DUMP, 0, KMAPX_FLATTENED_MAGIC),
	MAGIC(KMAPX_FILE_DUMP, 0, KMAPX_LIBVIRT_STATE_MAGIC),
	MAGIC(KMAPX_FILE_PERF_DATA, 0, "PERFILE2"),
	MAGIC(KMAPX_FILE_PERF_DATA, 0, "2ELIFREP"),
	MAGIC(KMAPX_FILE_PERF_DATA_V1, 0, "PERFFILE"),
};

#define BOOT_MAGIC(name) \
	MAGIC(KMAPX_FILE_BOOT_IMAGE, KMAPX_##name##_MAGIC_OFFSET, KMAPX_##name##_MAGIC)

/* A text may have the same letters, so these count only in a binary file. zboot's is PE too. */
static const struct magic boot_magics[] = {
	BOOT_MAGIC(ARM64_IMAGE), BOOT_MAGIC(RISCV_IMAGE), BOOT_MAGIC(S390_IMAGE),
	BOOT_MAGIC(BZIMAGE),	 BOOT_MAGIC(PE),
};

static bool has_magic(const struct magic *magic, const char *start, size_t size)
{
	return size >= magic->offset + magic->size &&
	       memcmp(start + magic->offset, magic->bytes, magic->size) == 0;
}

/* e_type lies at the same offset in both classes of ELF. */
static bool is_elf_core(const uint8_t *start, size_t size)
{
	const size_t offset = offsetof(Elf64_Ehdr, e_type);

	if (size < offset + sizeof(Elf64_Half))
		return false;
	return kmapx_load(start + offset, sizeof(Elf64_Half), start[EI_DATA] == ELFDATA2MSB) ==
	       ET_CORE;
}

/* pzstd starts its files with such a frame. The low four bits of the magic number are free. */
static bool is_zstd_skippable_frame(const uint8_t *start, size_t size)
{
	const uint32_t magic = 0x184d2a50;

	return size >= sizeof(magic) && (kmapx_load(start, sizeof(magic), false) & ~0xfU) == magic;
}

enum kmapx_file_type kmapx_file_type_of(const void *start, size_t size)
{
	size = kmapx_min(size, (size_t)KMAPX_FILE_TYPE_BYTES);
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++) {
		const struct magic *magic = &magics[i];

		if (!has_magic(magic, start, size))
			continue;
		if (magic->type == KMAPX_FILE_ELF && is_elf_core(start, size))
			return KMAPX_FILE_DUMP;
		return magic->type;
	}
	if (is_zstd_skippable_frame(start, size))
		return KMAPX_FILE_ZSTD;
	if (!size || !memchr(start, '\0', size))
		return KMAPX_FILE_TEXT;
	for (size_t i = 0; i < ARRAY_SIZE(boot_magics); i++)
		if (has_magic(&boot_magics[i], start, size))
			return KMAPX_FILE_BOOT_IMAGE;
	return KMAPX_FILE_BINARY;
}

bool kmapx_file_type_is_compressed(enum kmapx_file_type type)
{
	return type == KMAPX_FILE_GZIP || type == KMAPX_FILE_XZ || type == KMAPX_FILE_ZSTD ||
	       type == KMAPX_FILE_BZIP2 || type == KMAPX_FILE_KERNEL_PACKED;
}
