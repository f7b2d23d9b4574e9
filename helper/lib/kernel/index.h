/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The symbols table, parsed and indexed once and kept in /run/kmapx for the next process to
 * map. Only root uses it. It is a cache: whatever goes wrong, the tables are read instead.
 *
 * A root that the kernel shows no addresses to can read the file, so it holds none. A symbol's
 * place is an offset from one of its owner's regions, whose starts only the module gives out.
 */
#ifndef KMAPX_KERNEL_INDEX_H
#define KMAPX_KERNEL_INDEX_H

#include "model/snapshot.h"

/* The name of the usual index file. */
#define KMAPX_INDEX "index"
/* The name of the index file for callers with KMAPX_NO_REFINE. */
#define KMAPX_INDEX_UNREFINED "index.unrefined"

/* Which index file is wanted, and what it must have been made from. */
struct kmapx_index {
	const char *name;
	/* A hash of all that the sizes depend on: the boot, and the files that they came from. */
	uint64_t key;
	/* The vmlinux that the sizes came from; all zeros if there was none. */
	struct kmapx_file_id vmlinux;
};

/*
 * Appends the symtabs that the index has, if it has the same key, and sets ->vmlinux. They can't
 * be searched by address until kmapx_index_relocate().
 */
void kmapx_index_map(struct kmapx_index *index, struct kmapx_symtabs *symtabs);
/*
 * Gives addresses to the symtabs that @draft has from the index: to each entry, or with
 * @keeps_encoded only as the symtab's ->anchors. Returns 0 or -ENOMEM.
 */
int kmapx_index_relocate(struct kmapx_snapshot *draft, bool keeps_encoded);
/* Whether @owner's symbols can be written without giving an address away. */
bool kmapx_index_can_hold(const struct kmapx_owner *owner);
/* Replaces the file with @snap's symtabs. A process that has the old one mapped keeps it. */
void kmapx_index_write(const struct kmapx_index *index, const struct kmapx_snapshot *snap);

#endif
