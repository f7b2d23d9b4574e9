/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a debugger needs beyond names: types, code, unwind rows and the KASLR slide. They are read
 * from a snapshot's target when a writer asks, and lie beside the snapshot, which stays as it is.
 */
#ifndef KMAPX_DEBUGINFO_H
#define KMAPX_DEBUGINFO_H

#include "load.h"
#include "types/types.h"
#include "unwind/unwind.h"

struct kmapx_debug_request {
	/* The parts to read, as far as the target has them. */
	bool types, slide, code, unwind;
	/* Don't look for the functions' entries, even if both types and unwind rows are read. */
	bool no_entries;
	/* Leave out the shipped table's types. A saved file gets those when it is read. */
	bool only_recorded_types;
	/* If a module goes while it is read, do without its parts, and don't start again. */
	bool ignore_unloaded_modules;
	/* If set, may replace the snapshot before any part is read. */
	void (*amend)(struct kmapx_snapshot **snap);
};

struct kmapx_debuginfo {
	/* A reference. */
	struct kmapx_snapshot *snap;

	/* NULL if there are none. */
	struct kmapx_types *types;
	/* How far KASLR has moved the core from where it was linked. */
	uint64_t slide;
	/* By the index of a region: its bytes, or NULL. */
	uint8_t **code;
	/* By the index of an owner. */
	struct kmapx_unwind *unwind;

	/* The code has zeros where a hypervisor's is. */
	bool hides_hypervisor;
	/* The unwind rows are the kernel's own, and not worked out from its code. */
	bool unwinds_by_orc;

	/*
	 * Why a part that was asked for is missing, or NULL. Without the memory, the three parts
	 * that need it have no reasons of their own.
	 */
	struct kmapx_error *no_types, *no_memory, *no_slide, *no_code, *no_unwind;
	/*
	 * Why some owner is without its code or its unwind rows, though others have theirs; or
	 * NULL.
	 */
	struct kmapx_error *incomplete;
};

/*
 * Opens a snapshot, and reads its debug info. Both are of the same loads of the same modules. A
 * part that is missing is no error. On failure there is nothing to close.
 */
int kmapx_debuginfo_open(struct kmapx_debuginfo *debug, const struct kmapx_request *request,
			 const struct kmapx_debug_request *parts, struct kmapx_error *error);
void kmapx_debuginfo_close(struct kmapx_debuginfo *debug);

/* For debuginfo.c: adds to the rows of the core's ORC table. Returns 0 or -ENOMEM. */
int kmapx_fill_orc_gaps(struct kmapx_unwind *unwind, const struct kmapx_target *target);

/* Adds every part, and the reason for each missing one, to a full file. Returns 0 or -ENOMEM. */
int kmapx_debuginfo_attach(const struct kmapx_debuginfo *debug, struct kmapx_file_set *files);

static inline const uint8_t *kmapx_debuginfo_code(const struct kmapx_debuginfo *debug,
						  const struct kmapx_region *region)
{
	return debug->code[region - debug->snap->regions.at];
}

#endif
