/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one loader. The public sources are built on it, and the commands call it too. */
#ifndef KMAPX_LOAD_H
#define KMAPX_LOAD_H

#include "model/snapshot.h"

struct kmapx_code_changes;

struct kmapx_request {
	/* As for kmapx_open(). */
	const char *path;
	struct kmapx_options options;
	/* The tables that the caller can't do without, as KMAPX_TABLE_BIT()s. */
	unsigned int needs;
	/* If set, a list ended by NULL: the only owners to keep beside the core. */
	char *const *modules;
	/* Of a dump, read only the core's symbols, with gaps for sizes, and where its BTF lies. */
	bool wants_only_core_names;
	/* The caller will read a dump's code and BTF again, so unpacked pages are worth keeping. */
	bool rereads_memory;
	/*
	 * The caller takes addresses only from a struct kmapx_symbol or kmapx_symtab_address(), and
	 * neither copies the snapshot nor asks for a range of entries. The index's entries then
	 * stay as they are mapped. To relocate them all takes longer than the whole of a short
	 * "kmapx lookup".
	 */
	bool only_searches;
};

/* Reads a saved file or the running kernel. */
int kmapx_snapshot_open(const struct kmapx_request *request, struct kmapx_snapshot **snap,
			struct kmapx_error *error);

/* What is known to have happened to the running kernel since a snapshot was read. */
struct kmapx_news {
	/* No module has come, gone or ended its init. */
	bool has_same_modules;
	/* Generated code need not be looked for again: @code tells of every change. */
	bool knows_generated_code;
	/* Generated code that has come or gone. NULL if some of that news was lost. */
	const struct kmapx_code_changes *code;
};

/* Reads the running kernel again, and takes from @earlier whatever still holds. */
int kmapx_snapshot_refresh(struct kmapx_snapshot *earlier, const struct kmapx_options *options,
			   const struct kmapx_news *news, struct kmapx_snapshot **snap,
			   struct kmapx_error *error);

/* Reads the running kernel's /proc and /sys, though the kmapx module may be loaded. */
int kmapx_snapshot_open_procfs(const struct kmapx_request *request, struct kmapx_snapshot **snap,
			       struct kmapx_error *error);
/* Reads tables or a list of symbols from memory, and adds no sizes. @name is for messages. */
int kmapx_snapshot_parse(const char *name, const struct kmapx_bytes *text,
			 struct kmapx_snapshot **snap, struct kmapx_error *error);

/*
 * Lists the modules that are loaded now, so that kmapx_same_load() can hold those of @snap to them.
 * Returns NULL if they can't be read, or can't be compared with those of @snap.
 */
struct kmapx_snapshot *kmapx_current_modules(const struct kmapx_snapshot *snap);

/* Counts a try that ended in @err. A module that went while it was read is worth a few more. */
bool kmapx_should_try_again(int err, int *nr_tries);

#define KMAPX_KEEP_UNLOADING "modules keep being unloaded while they are read"

#endif
