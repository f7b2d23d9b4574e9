// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A dump in makedumpfile's compressed form, plain or flattened. libkdumpfile reads its pages. The
 * header is read here, because that library takes what is cut off a file for zeros, and gives no
 * registers from QEMU's dumps, which name no machine.
 */
#include <inttypes.h>

#include "target/dump_file.h"
#include "util/dlopen.h"

#ifdef KMAPX_LACKS_LIBKDUMPFILE
int kmapx_kdump_open(struct kmapx_dump_file *file, bool is_flattened, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, "%s: " KMAPX_LACKS_LIBKDUMPFILE, file->path);
}

void kmapx_kdump_close(struct kmapx_dump_file *file)
{
}

int kmapx_kdump_read(const struct kmapx_dump_file *file, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error)
{
	return -ENODATA;
}
#else
/* Offsets in struct disk_dump_header, which is the first block, for a 64-bit machine. */
#define HEADER_VERSION 8
#define HEADER_BLOCK_SIZE 428
#define HEADER_SUB_HEADER_BLOCKS 432
#define HEADER_BITMAP_BLOCKS 436
#define HEADER_SIZE 440
/* Offsets in struct kdump_sub_header, which is the second block. Version 4 added the notes. */
#define SUB_HEADER_NOTES_OFFSET 48
#define SUB_HEADER_NOTES_SIZE 56
#define SUB_HEADER_SIZE 64
#define VERSION_WITH_NOTES 4
#define BLOCK_SIZE_MAX ((uint64_t)256 << 10)
/* A struct page_desc starts with the page's offset, in 8 bytes, and its size, in 4. */
#define DESCRIPTOR_SIZE 24
#define DESCRIPTORS_PER_READ 512

/* A flattened file is a header, and records of a big-endian offset, a size and that many bytes. */
#define FLAT_HEADER_SIZE 4096
#define FLAT_RECORD_SIZE 16
#define FLAT_END UINT64_MAX

/* Page tables are read again and again, and most other pages once. */
#define CACHED_PAGES 64

/* Where a compressed dump has its parts. */
struct layout {
	bool is_flattened;
	uint64_t block_size;
	/* The second of two bitmaps, which has a bit for each page that the dump keeps. */
	uint64_t bitmap, bitmap_size;
};

/* Gathers bytes of the dump that a flattened file stands for. Headers come in its first records. */
static int read_flattened(const struct kmapx_dump_file *file, uint64_t offset, uint8_t *to,
			  size_t size, struct kmapx_error *error)
{
	uint64_t next = FLAT_HEADER_SIZE;
	size_t nr_found = 0;

	memset(to, 0, size);
	while (nr_found < size) {
		uint8_t record[FLAT_RECORD_SIZE];
		uint64_t start, length, from, end;
		int err = kmapx_dump_file_pread(file, next, record, sizeof(record), error);

		if (err)
			return err;
		start = kmapx_load(record, 8, true);
		length = kmapx_load(record + 8, 8, true);
		if (length > file->size)
			return kmapx_dump_file_fail_cut(file, error);
		next += sizeof(record);

		from = kmapx_max(start, offset);
		end = kmapx_min(start + length, offset + size);
		if (from < end) {
			err = kmapx_dump_file_pread(file, next + (from - start),
						    to + (from - offset), (size_t)(end - from),
						    error);
			if (err)
				return err;
			nr_found += (size_t)(end - from);
		}
		next += length;
	}
	return 0;
}

static int read_part(const struct kmapx_dump_file *file, const struct layout *layout,
		     uint64_t offset, void *to, size_t size, struct kmapx_error *error)
{
	if (layout->is_flattened)
		return read_flattened(file, offset, to, size, error);
	return kmapx_dump_file_pread(file, offset, to, size, error);
}

static uint64_t number_at(const struct kmapx_dump_file *file, const uint8_t *bytes, size_t size)
{
	return kmapx_load(bytes, size, file->notes.big_endian);
}

static int read_header(struct kmapx_dump_file *file, struct layout *layout,
		       struct kmapx_error *error)
{
	uint8_t header[HEADER_SIZE];
	uint64_t nr_blocks_before;
	int err = read_part(file, layout, 0, header, sizeof(header), error);

	if (err)
		return err;
	/* The version is a small number. */
	file->notes.big_endian = !header[HEADER_VERSION];
	layout->block_size = number_at(file, header + HEADER_BLOCK_SIZE, 4);
	if (layout->block_size < KMAPX_DUMP_PAGE || layout->block_size > BLOCK_SIZE_MAX ||
	    number_at(file, header + HEADER_VERSION, 4) < VERSION_WITH_NOTES)
		return kmapx_fail(error, EBADMSG,
				  "%s has no header of a 64-bit kernel's compressed dump",
				  file->path);

	nr_blocks_before = 1 + number_at(file, header + HEADER_SUB_HEADER_BLOCKS, 4);
	layout->bitmap_size = number_at(file, header + HEADER_BITMAP_BLOCKS, 4) *
			      layout->block_size / 2;
	layout->bitmap = nr_blocks_before * layout->block_size + layout->bitmap_size;
	return layout->bitmap_size > file->size ? kmapx_dump_file_fail_cut(file, error) : 0;
}

static int read_notes(struct kmapx_dump_file *file, const struct layout *layout,
		      struct kmapx_error *error)
{
	uint8_t header[SUB_HEADER_SIZE];
	int err = read_part(file, layout, layout->block_size, header, sizeof(header), error);

	if (err)
		return err;
	err = kmapx_dump_file_reserve_notes(
		file, number_at(file, header + SUB_HEADER_NOTES_SIZE, 8), error);
	if (err)
		return err;
	return read_part(file, layout, number_at(file, header + SUB_HEADER_NOTES_OFFSET, 8),
			 file->notes.data.at, file->notes.data.count, error);
}

static int count_pages(const struct kmapx_dump_file *file, const struct layout *layout,
		       uint64_t *count, struct kmapx_error *error)
{
	uint64_t words[512];

	*count = 0;
	for (uint64_t done = 0; done < layout->bitmap_size; done += sizeof(words)) {
		size_t size = (size_t)kmapx_min(layout->bitmap_size - done,
						(uint64_t)sizeof(words));
		int err = kmapx_dump_file_pread(file, layout->bitmap + done, words, size, error);

		if (err)
			return err;
		for (size_t i = 0; i < size / sizeof(words[0]); i++)
			*count += (uint64_t)__builtin_popcountll(words[i]);
	}
	return 0;
}

static bool is_whole_page(const struct kmapx_dump_file *file, const struct layout *layout,
			  const uint8_t *descriptor)
{
	uint64_t offset = number_at(file, descriptor, 8);
	uint64_t size = number_at(file, descriptor + 8, 4);

	return size && size <= layout->block_size && offset <= file->size &&
	       size <= file->size - offset;
}

/* Checks that each page lies within the file, and would fit in libkdumpfile's buffer. */
static int check_pages(const struct kmapx_dump_file *file, const struct layout *layout,
		       struct kmapx_error *error)
{
	uint8_t descriptors[DESCRIPTORS_PER_READ][DESCRIPTOR_SIZE];
	uint64_t next = layout->bitmap + layout->bitmap_size;
	uint64_t nr_left;
	int err = count_pages(file, layout, &nr_left, error);

	if (err)
		return err;
	while (nr_left) {
		size_t count = (size_t)kmapx_min(nr_left, (uint64_t)DESCRIPTORS_PER_READ);

		err = kmapx_dump_file_pread(file, next, descriptors, count * DESCRIPTOR_SIZE,
					    error);
		if (err)
			return err;
		for (size_t i = 0; i < count; i++)
			if (!is_whole_page(file, layout, descriptors[i]))
				return kmapx_dump_file_fail_cut(file, error);
		next += sizeof(descriptors);
		nr_left -= count;
	}
	return 0;
}

static int check_end_record(const struct kmapx_dump_file *file, struct kmapx_error *error)
{
	uint8_t record[FLAT_RECORD_SIZE];
	int err = kmapx_dump_file_pread(file, file->size - sizeof(record), record, sizeof(record),
					error);

	if (err)
		return err;
	return kmapx_load(record, 8, true) == FLAT_END ? 0 : kmapx_dump_file_fail_cut(file, error);
}

static int start_reader(struct kmapx_dump_file *file, const struct layout *layout,
			struct kmapx_error *error)
{
	int err = kmapx_dlopen(KMAPX_LIBKDUMPFILE, error);
	kdump_ctx_t *reader;

	if (err)
		return err;
	reader = kdump_new();
	if (!reader)
		return kmapx_fail_memory(error);
	/* A mapped file would count as this process's memory. */
	kdump_set_number_attr(reader, KDUMP_ATTR_FILE_MMAP_POLICY, KDUMP_MMAP_NEVER);
	kdump_set_number_attr(reader, "cache.size", CACHED_PAGES);
	/* libkdumpfile 0.5.1 crashes if it is asked to free a reader after this has failed. */
	if (kdump_set_number_attr(reader, KDUMP_ATTR_FILE_FD, file->fd))
		return kmapx_fail(error, EINVAL, "libkdumpfile cannot read %s: %s", file->path,
				  kdump_get_err(reader));
	file->kdump = reader;
	/*
	 * VMCOREINFO has overruled the header, but QEMU dumps arm64 in blocks of 64 KiB regardless.
	 */
	if (kdump_set_number_attr(reader, KDUMP_ATTR_PAGE_SIZE, layout->block_size))
		return kmapx_fail(error, EINVAL, "libkdumpfile cannot read %s: %s", file->path,
				  kdump_get_err(reader));
	return 0;
}

static int open_checked(struct kmapx_dump_file *file, struct layout *layout,
			struct kmapx_error *error)
{
	GElf_Phdr all_memory = { 0 };
	int err = read_header(file, layout, error);

	if (err)
		return err;
	err = read_notes(file, layout, error);
	if (err)
		return err;
	err = layout->is_flattened ? 0 : check_pages(file, layout, error);
	if (err)
		return err;
	all_memory.p_filesz = layout->bitmap_size * 8 * layout->block_size;
	if (kmapx_array_push(&file->segments.loads, all_memory))
		return kmapx_fail_memory(error);
	return start_reader(file, layout, error);
}

int kmapx_kdump_open(struct kmapx_dump_file *file, bool is_flattened, struct kmapx_error *error)
{
	struct layout layout = { .is_flattened = is_flattened };
	int err;

	if (!is_flattened)
		return open_checked(file, &layout, error);

	err = check_end_record(file, error);
	if (err) {
		kmapx_error_prefix(error, "a flattened dump lacks its end");
		return err;
	}
	/* libkdumpfile knows this form from release 0.5.3 on. */
	err = open_checked(file, &layout, error);
	if (err == -EINVAL || err == -EBADMSG)
		kmapx_error_set(
			error,
			"%s is a flattened dump that can't be read here as it is: convert it with 'makedumpfile -R NEW <FLATTENED'",
			file->path);
	return err;
}

void kmapx_kdump_close(struct kmapx_dump_file *file)
{
	if (file->kdump)
		kdump_free(file->kdump);
}

int kmapx_kdump_read(const struct kmapx_dump_file *file, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error)
{
	kdump_status status = kdump_read(file->kdump, KDUMP_MACHPHYSADDR, address, to, &size);

	if (status == KDUMP_OK)
		return 0;
	if (status == KDUMP_ERR_NODATA)
		return -ENODATA;
	if (status == KDUMP_ERR_CORRUPT)
		return kmapx_fail(error, EBADMSG,
				  "%s is corrupt: its page at 0x%" PRIx64 " can't be unpacked: %s",
				  file->path, address, kdump_get_err(file->kdump));
	return kmapx_fail(error, EBADMSG,
			  "libkdumpfile cannot read the page at 0x%" PRIx64 " of %s: %s", address,
			  file->path, kdump_get_err(file->kdump));
}
#endif
