// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Opens a dump's file, and reads one that is ELF. libkdumpfile isn't asked for those: it refuses
 * QEMU's dump of a guest whose byte order is not the host's.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/dump_file.h"
#include "util/elf_file.h"
#include "util/file.h"

/* The notes of 8,192 CPUs take less than half of this. */
#define NOTES_SIZE_MAX ((uint64_t)32 << 20)

int kmapx_dump_file_fail_cut(const struct kmapx_dump_file *file, struct kmapx_error *error)
{
	return kmapx_fail(error, EBADMSG,
			  "%s is cut short or corrupt: it ends before its contents do", file->path);
}

int kmapx_dump_file_pread(const struct kmapx_dump_file *file, uint64_t offset, void *to,
			  size_t size, struct kmapx_error *error)
{
	ssize_t got;

	if (offset > file->size || size > file->size - offset)
		return kmapx_dump_file_fail_cut(file, error);
	got = pread(file->fd, to, size, (off_t)offset);
	if (got < 0)
		return kmapx_fail_errno(error, "cannot read %s", file->path);
	return (size_t)got == size ? 0 : kmapx_dump_file_fail_cut(file, error);
}

int kmapx_dump_file_reserve_notes(struct kmapx_dump_file *file, uint64_t size,
				  struct kmapx_error *error)
{
	if (size > NOTES_SIZE_MAX)
		return kmapx_fail(error, EBADMSG, "%s is corrupt: its notes are too large",
				  file->path);
	return kmapx_bytes_extend(&file->notes, (size_t)size) ? 0 : kmapx_fail_memory(error);
}

static int open_elf(struct kmapx_dump_file *file, struct kmapx_error *error)
{
	const GElf_Phdr *notes = &file->segments.notes;
	int err;

	if (!kmapx_segments_read_fd(&file->segments, file->fd) || !file->segments.loads.count ||
	    !kmapx_segments_fit(&file->segments, file->size))
		return kmapx_dump_file_fail_cut(file, error);
	file->arch = kmapx_segments_machine(&file->segments);
	file->notes.big_endian = file->segments.header.e_ident[EI_DATA] == ELFDATA2MSB;
	err = kmapx_dump_file_reserve_notes(file, notes->p_filesz, error);
	if (err)
		return err;
	return kmapx_dump_file_pread(file, notes->p_offset, file->notes.data.at,
				     file->notes.data.count, error);
}

static int open_by_magic(struct kmapx_dump_file *file, struct kmapx_error *error)
{
	char start[KMAPX_FILE_TYPE_BYTES + 1] = { 0 };
	size_t size = (size_t)kmapx_min(file->size, (uint64_t)KMAPX_FILE_TYPE_BYTES);
	int err = kmapx_dump_file_pread(file, 0, start, size, error);

	if (err)
		return err;
	if (kmapx_file_type_of(start, size) != KMAPX_FILE_DUMP)
		return kmapx_fail(error, EINVAL,
				  "%s is not a crash dump, or is one that must be unpacked first",
				  file->path);
	if (kmapx_starts_with(start, KMAPX_LIBVIRT_STATE_MAGIC))
		return kmapx_fail(
			error, EINVAL,
			"%s is a guest's saved state: 'virsh dump --memory-only' makes a dump",
			file->path);
	if (kmapx_starts_with(start, ELFMAG))
		return open_elf(file, error);
	return kmapx_kdump_open(file, kmapx_starts_with(start, KMAPX_FLATTENED_MAGIC), error);
}

int kmapx_dump_file_open(struct kmapx_dump_file *file, const char *path, struct kmapx_error *error)
{
	struct stat status;
	off_t size;

	/* Opening a pipe that has no writer would wait for one. */
	if (strcmp(path, "-") == 0)
		file->fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else
		file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0 || fstat(file->fd, &status))
		return kmapx_fail_errno(error, "cannot open %s", path);
	file->path = strdup(strcmp(path, "-") == 0 ? "standard input" : path);
	if (!file->path)
		return kmapx_fail_memory(error);
	/* Nothing would keep the reading of a dump from memory that must not be read. */
	if (kmapx_is_kcore(file->fd))
		return kmapx_fail(error, EINVAL, "%s is the running kernel's memory, not a dump",
				  path);

	size = S_ISREG(status.st_mode) ? status.st_size : lseek(file->fd, 0, SEEK_END);
	if (size < 0)
		return kmapx_fail(error, ESPIPE, "%s is a pipe: a dump must be in a file",
				  file->path);
	file->size = (uint64_t)size;
	return open_by_magic(file, error);
}

void kmapx_dump_file_close(struct kmapx_dump_file *file)
{
	kmapx_kdump_close(file);
	free(file->kept);
	if (file->fd >= 0)
		close(file->fd);
	free(file->segments.loads.at);
	kmapx_bytes_deinit(&file->notes);
	free(file->path);
}

/* The search starts with the segment of the last read, where the next one mostly lies too. */
static const GElf_Phdr *find_segment(struct kmapx_dump_file *file, uint64_t address, size_t size)
{
	size_t count = file->segments.loads.count;

	for (size_t i = 0; i < count; i++) {
		size_t index = (file->last_segment + i) % count;
		const GElf_Phdr *segment = &file->segments.loads.at[index];
		uint64_t offset = address - segment->p_paddr;

		if (offset < segment->p_filesz && size <= segment->p_filesz - offset) {
			file->last_segment = index;
			return segment;
		}
	}
	return NULL;
}

/* A page has one slot, by its number. A kernel's image is contiguous, and has fewer pages. */
#define NR_KEPT_PAGES 16384

/* libkdumpfile's own cache is a list, which is slow to search at this size. */
struct kmapx_kept_pages {
	/* 1 + the number of the page in each slot, or 0. */
	uint64_t numbers[NR_KEPT_PAGES];
	uint8_t pages[NR_KEPT_PAGES][KMAPX_DUMP_PAGE];
};

int kmapx_dump_file_keep_pages(struct kmapx_dump_file *file)
{
	if (!file->kdump || file->kept)
		return 0;
	file->kept = calloc(1, sizeof(*file->kept));
	return file->kept ? 0 : -ENOMEM;
}

static int read_kept(struct kmapx_dump_file *file, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error)
{
	uint64_t number = address / KMAPX_DUMP_PAGE;
	size_t slot = number % NR_KEPT_PAGES;
	uint8_t *page = file->kept->pages[slot];

	if (file->kept->numbers[slot] != number + 1) {
		int err = kmapx_kdump_read(file, number * KMAPX_DUMP_PAGE, page, KMAPX_DUMP_PAGE,
					   error);

		file->kept->numbers[slot] = err ? 0 : number + 1;
		if (err)
			return err;
	}
	memcpy(to, page + address % KMAPX_DUMP_PAGE, size);
	return 0;
}

int kmapx_dump_file_read(struct kmapx_dump_file *file, uint64_t address, void *to, size_t size,
			 struct kmapx_error *error)
{
	const GElf_Phdr *segment;

	/* Only a corrupt page table can lead to a read across two pages. */
	if (file->kept && size <= KMAPX_DUMP_PAGE - address % KMAPX_DUMP_PAGE)
		return read_kept(file, address, to, size, error);
	if (file->kdump)
		return kmapx_kdump_read(file, address, to, size, error);
	/* What makedumpfile leaves out lies past a segment's bytes, and was not all zeros. */
	segment = find_segment(file, address, size);
	if (!segment)
		return -ENODATA;
	return kmapx_dump_file_pread(file, segment->p_offset + (address - segment->p_paddr), to,
				     size, error);
}
