/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Private to target/. A dump's file gives notes and physical memory (dump_file.c, and kdump.c for
 * the compressed form). The kernel's page tables lead to that from its addresses (paging.c).
 */
#ifndef KMAPX_TARGET_DUMP_FILE_H
#define KMAPX_TARGET_DUMP_FILE_H

#include "target/segments.h"
#include "target/target.h"

/* No machine has smaller pages, so one that is missing or unmapped takes at least this much. */
#define KMAPX_DUMP_PAGE ((uint64_t)4096)

struct kmapx_dump_file {
	/* For messages. */
	char *path;
	int fd;
	uint64_t size;
	/* uname's name for the machine, or NULL if the file doesn't tell. */
	const char *arch;
	/* ELF notes, in their own byte order. */
	struct kmapx_bytes notes;

	/* The physical memory that the file may have. Only an ELF file has offsets here. */
	struct kmapx_segments segments;
	/* The index of the segment that was last read from. */
	size_t last_segment;
	/* libkdumpfile's, or NULL for an ELF file. */
	void *kdump;
	/* The pages that libkdumpfile has unpacked, or NULL if they are not kept. */
	struct kmapx_kept_pages *kept;
};

/* @file is all zeros, and needs kmapx_dump_file_close() even after a failure. */
int kmapx_dump_file_open(struct kmapx_dump_file *file, const char *path, struct kmapx_error *error);
void kmapx_dump_file_close(struct kmapx_dump_file *file);
/*
 * Reads all @size bytes of physical memory, which are within one KMAPX_DUMP_PAGE. Returns -ENODATA,
 * with no message, for a page that was left out; or -EBADMSG for one that is damaged.
 */
int kmapx_dump_file_read(struct kmapx_dump_file *file, uint64_t address, void *to, size_t size,
			 struct kmapx_error *error);

/* See kmapx_dump_keep_pages(). */
int kmapx_dump_file_keep_pages(struct kmapx_dump_file *file);

/* For dump_file.c and kdump.c. */

/* Reads all @size bytes at @offset of the file itself. */
int kmapx_dump_file_pread(const struct kmapx_dump_file *file, uint64_t offset, void *to,
			  size_t size, struct kmapx_error *error);
/* Makes room for @size bytes of notes, which the caller then reads. */
int kmapx_dump_file_reserve_notes(struct kmapx_dump_file *file, uint64_t size,
				  struct kmapx_error *error);
int kmapx_dump_file_fail_cut(const struct kmapx_dump_file *file, struct kmapx_error *error);

int kmapx_kdump_open(struct kmapx_dump_file *file, bool is_flattened, struct kmapx_error *error);
void kmapx_kdump_close(struct kmapx_dump_file *file);
int kmapx_kdump_read(const struct kmapx_dump_file *file, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error);

#define KMAPX_PAGING_LEVELS_MAX 5

/* One reading of a kernel's page tables. */
struct kmapx_paging {
	const struct kmapx_page_format *format;
	/* The top table's physical address. */
	uint64_t root;
	/*
	 * The table at a level is indexed by an address's bits from the next shift up to its own.
	 */
	uint8_t shifts[KMAPX_PAGING_LEVELS_MAX + 1];
	unsigned int nr_levels;
	/* The bits of an entry that are no part of an address, such as AMD's for encryption. */
	uint64_t ignored_bits;
};

/* A page, of any size. */
struct kmapx_mapping {
	uint64_t start, size, physical;
};

#define KMAPX_PAGINGS_MAX 2

/*
 * Fills in the ways in which the kernel of @vmcoreinfo may have laid out its page tables, the
 * likeliest first. Returns how many there are.
 */
size_t kmapx_paging_guess(struct kmapx_dump_file *file, const char *vmcoreinfo,
			  struct kmapx_paging pagings[KMAPX_PAGINGS_MAX]);
/* Finds the page that holds @address. Fails as kmapx_dump_file_read() does. */
int kmapx_paging_translate(const struct kmapx_paging *paging, struct kmapx_dump_file *file,
			   uint64_t address, struct kmapx_mapping *page, struct kmapx_error *error);

#endif
