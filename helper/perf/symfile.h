/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ELF file that perf reads for one region (symfile.c), and the code and source lines that it
 * can borrow from a .ko (ko_layout.c).
 *
 * The file's build-id is "derived": a hash of its symbols. Under the real id it would stand in for
 * the real file in other recordings.
 */
#ifndef KMAPX_PERF_SYMFILE_H
#define KMAPX_PERF_SYMFILE_H

#include "model/snapshot.h"
#include "util/dlopen.h"
#include "util/elf_file.h"

/* This section is empty, and says that a module's code was copied from the running kernel. */
#define KMAPX_LIVE_SECTION ".kmapx.live"
/*
 * The core's table of linker markers, such as __lock_text_start. perf reads this table as well as
 * .symtab. objdump doesn't, and so cuts no instruction at a marker.
 */
#define KMAPX_MARKERS_SECTION ".dynsym"

/* Derives the id of the file for @region. @is_core is as in struct kmapx_symfile. */
int kmapx_id_derive(struct kmapx_build_id *id, const struct kmapx_region *region, bool is_core,
		    struct kmapx_error *error);
/* Whether @id is derived, and is for the core's record or a module's code. */
bool kmapx_id_is_for_code(const struct kmapx_build_id *id);
/* Whether @id is derived, and is for any other region. */
bool kmapx_id_is_for_data(const struct kmapx_build_id *id);
bool kmapx_id_is_derived(const struct kmapx_build_id *id);

/*
 * A return address can lie in no function: just past one whose last instruction is a call, or in
 * the init code that started the idle task, which has been freed. Such a caller gets one more byte
 * in its file, or a place there at all, once a call chain has been seen to need that.
 */
struct kmapx_callers {
	/* Of each such function, from the start of the file's region. There are few. */
	KMAPX_ARRAY(uint64_t) offsets;
};

/* Adds @offset unless it is there. */
void kmapx_callers_add(struct kmapx_callers *callers, uint64_t offset);
/* If the return address @address lies in no function, adds the one that made the call. */
void kmapx_callers_note(struct kmapx_callers *callers, const struct kmapx_region *region,
			uint64_t address);
/* Adds the callers that an earlier kmapx_symfile_write() listed in @file. */
void kmapx_callers_read(struct kmapx_callers *callers, const struct kmapx_elf_file *file);

/* Something that a module's code refers to outside its region, by its distance from the start. */
struct kmapx_callee {
	const char *name;
	uint64_t offset, size;
};

struct kmapx_callees {
	KMAPX_ARRAY(struct kmapx_callee) list;
};

struct kmapx_symfile {
	/* Gives the file its machine, word size and byte order. */
	const struct kmapx_kernel *kernel;
	const struct kmapx_region *region;
	/* For the core's record. perf takes any other file for a module's, whoever owns it. */
	bool is_core;
	struct kmapx_build_id id;

	/* The rest may be unset. */
	struct kmapx_callers callers;
	/* The region's bytes, and whether they are the running kernel's. */
	const uint8_t *code;
	bool code_is_live;
	struct kmapx_callees callees;
	/* A file whose DWARF has offsets within the region for addresses. */
	Elf *dwarf;
};

/* Whether the file for @symbol's region would have it. */
bool kmapx_symfile_wants(const struct kmapx_entry *symbol);
int kmapx_symfile_write(const struct kmapx_symfile *file, int fd, struct kmapx_error *error);

/* Returns @region's bytes as the .ko @file has them, unrelocated, to free(); or NULL. */
uint8_t *kmapx_ko_code(const struct kmapx_elf_file *file, const struct kmapx_region *region);
/*
 * Returns a copy of the .ko @file in which the DWARF has offsets within @region for addresses; or
 * NULL. The copy lasts until dwfl_end(*@dwfl), which is needed either way.
 */
Elf *kmapx_ko_dwarf(const struct kmapx_elf_file *file, const struct kmapx_region *region,
		    Dwfl **dwfl);

#endif
