/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A snapshot made without the module: from /proc and /sys, or from a copy of them. */
#ifndef KMAPX_PROCFS_SYSTEM_H
#define KMAPX_PROCFS_SYSTEM_H

#include "kernel/generated.h"
#include "procfs/folder.h"
#include "procfs/kallsyms.h"

/* The fields of a line in /proc/modules. */
enum {
	KMAPX_MODULE_NAME,
	KMAPX_MODULE_SIZE,
	KMAPX_MODULE_USE_COUNT,
	KMAPX_MODULE_USERS,
	KMAPX_MODULE_STATE,
	KMAPX_MODULE_BASE,
	KMAPX_NR_MODULE_FIELDS
};

/*
 * Fills in @generated and its draft. With a NULL @folder there is only the list of symbols in
 * @lines; with NULL @lines, there are no symbols. @arch, if not NULL, names the machine.
 */
int kmapx_system_read(struct kmapx_generated *generated, const struct kmapx_folder *folder,
		      struct kmapx_lines *lines, const char *arch, struct kmapx_error *error);
/* The same, with the folder's own list. */
int kmapx_system_read_folder(struct kmapx_generated *generated, const struct kmapx_folder *folder,
			     const char *arch, struct kmapx_error *error);

/* In identity.c and modules.c. For the first, @folder may be NULL. */
int kmapx_system_read_identity(struct kmapx_snapshot *draft, const struct kmapx_folder *folder,
			       const char *arch, struct kmapx_error *error);
int kmapx_system_read_modules(const struct kmapx_folder *folder, struct kmapx_error *error);
/* From a file of ELF notes, if it has one. Returns whether they are big-endian. */
bool kmapx_system_read_build_id(const struct kmapx_folder *folder, const char *file,
				struct kmapx_build_id *id);
/* Adds the boot id and build-id to a live snapshot, where the module could not learn them. */
void kmapx_system_complete_identity(struct kmapx_snapshot *draft);
/* In stamp.c: a number that changes whenever a module comes, goes or ends its init. Never 0. */
uint64_t kmapx_modules_stamp(void);

#endif
