/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ELF file that perf reads for one region. Its build-id is derived from its symbols: under
 * the real one it would stand in for the real file in other recordings.
 */
#ifndef KMAPX_PERF_SYMFILE_H
#define KMAPX_PERF_SYMFILE_H

#include "perf/callers.h"

/* This section is empty, and says that a module's code was copied from the running kernel. */
#define KMAPX_LIVE_SECTION ".kmapx.live"

/* Something that a module's code refers to outside its region, by its distance from the start. */
struct kmapx_callee {
	const char *name;
	uint64_t offset, size;
};

struct kmapx_callees {
	KMAPX_ARRAY(struct kmapx_callee) list;
};

struct kmapx_symfile {
	const struct kmapx_region *region;
	/* It is for the core's record. perf takes any other for a module's, whoever owns it. */
	bool is_core;
	struct kmapx_build_id id;

	/* The rest may be unset. */
	struct kmapx_callers callers;
	/* The region's bytes, and whether they are the running kernel's: */
	const uint8_t *code;
	bool code_is_live;
	struct kmapx_callees callees;
	/* A file whose DWARF has offsets within the region for addresses. */
	Elf *dwarf;
};

/* Whether a file for its region would have that symbol. */
bool kmapx_symfile_wants(const struct kmapx_entry *symbol);
/* Fills in @file->id. */
int kmapx_symfile_derive_id(struct kmapx_symfile *file, struct kmapx_error *error);
/* A derived id is for code (the core's record or a module's), or for any other region. */
bool kmapx_symfile_is_for_code(const struct kmapx_build_id *id);
bool kmapx_symfile_is_for_data(const struct kmapx_build_id *id);

static inline bool kmapx_symfile_is_derived(const struct kmapx_build_id *id)
{
	return kmapx_symfile_is_for_code(id) || kmapx_symfile_is_for_data(id);
}

int kmapx_symfile_write(const struct kmapx_symfile *file, const struct kmapx_kernel *kernel, int fd,
			struct kmapx_error *error);

#endif
