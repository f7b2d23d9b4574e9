/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A snapshot made without the module: from /proc and /sys, from a copy of them, or from a list of
 * symbols such as System.map.
 */
#ifndef KMAPX_PROCFS_SYSTEM_H
#define KMAPX_PROCFS_SYSTEM_H

#include "kernel/generated.h"
#include "procfs/folder.h"

/*
 * Fills in @generated and its draft. With a NULL @folder there is only the list of symbols in
 * @lines; with NULL @lines, there are no symbols. @arch, if not NULL, names the machine.
 */
int kmapx_system_read(struct kmapx_generated *generated, const struct kmapx_folder *folder,
		      struct kmapx_lines *lines, const char *arch, struct kmapx_error *error);

/* Calls kmapx_system_read() with the folder's own proc/kallsyms, which a saved copy may lack. */
int kmapx_system_read_folder(struct kmapx_generated *generated, const struct kmapx_folder *folder,
			     const char *arch, struct kmapx_error *error);

/* Fills in which kernel, machine and boot the draft describes. @folder and @arch may be NULL. */
int kmapx_system_read_identity(struct kmapx_snapshot *draft, const struct kmapx_folder *folder,
			       const char *arch, struct kmapx_error *error);

/* Adds the boot's date to a live snapshot, and its ids where the module could not learn them. */
void kmapx_system_complete_identity(struct kmapx_snapshot *draft);

/* Returns a number, never 0, that changes whenever a module comes, goes or ends its init. */
uint64_t kmapx_modules_stamp(void);
/* Returns a number that is new for each load of a module of that name, or 0 if none is loaded. */
uint64_t kmapx_module_inode(const char *name);

/* Passes over other text. Returns 1 at a list's first row, and 0 at a title or for no text. */
int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error);

/* Lists the modules in proc/modules, and adds the sections that sys/module has for one of them. */
int kmapx_system_list_modules(const struct kmapx_folder *folder, struct kmapx_error *error);
int kmapx_system_read_sections(const struct kmapx_folder *folder, struct kmapx_owner *module,
			       struct kmapx_error *error);

/* The rest is private to procfs/: the steps of kmapx_system_read(), in order. */

/* Reads proc/modules, and each module's folder in sys/module. */
int kmapx_system_read_modules(const struct kmapx_folder *folder, struct kmapx_error *error);

/* Adds every symbol, with no kind yet, and sorts them. Generated code goes to @generated. */
int kmapx_kallsyms_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error);

/* Gives the core its built-in modules' symbols, its kinds and its regions. Returns 0 or -ENOMEM. */
int kmapx_infer_core(struct kmapx_snapshot *draft);

/* Gives the modules their kinds and regions. Returns 0 or -ENOMEM. */
int kmapx_infer_modules(struct kmapx_snapshot *draft, const struct kmapx_generated *generated);

/* Sizes an owner's sections and symbols, up to the next symbol, section or region's end. */
void kmapx_infer_gaps(const struct kmapx_owner *owner);

/* Whether one of the core's symbols is a number that only happens to look like its addresses. */
bool kmapx_infer_is_constant(const struct kmapx_owner *core, const struct kmapx_entry *symbol);

#endif
