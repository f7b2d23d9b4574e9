/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a command's map comes from. */
#ifndef KMAPX_SOURCE_SOURCE_H
#define KMAPX_SOURCE_SOURCE_H

#include "map.h"

struct kmapx_source {
	/* A file or a folder, "-" for standard input, or NULL for the running kernel. */
	const char *from;
	/* The machine, for a folder or a kallsyms file that doesn't say. */
	const char *arch;
	/* Where else sizes may come from. */
	const char *vmlinux;
	bool debuginfod, no_refine;
	/* Read the running kernel's events too, if the module is there. */
	bool with_history;
	/* The tables that the command can't do without, as KMAPX_TABLE_BIT()s. */
	unsigned int needs;
};

/*
 * A short cut for the running kernel: a map with just the symbols that have one of @names in them.
 * Returns NULL wherever the whole map could give another answer.
 */
struct kmapx_map *kmapx_source_load_some(const struct kmapx_source *source, char *const *names);
/* Whether every module of a live map is still there, and so was while its memory was read. */
bool kmapx_source_still_holds(const struct kmapx_map *map);
int kmapx_source_load(const struct kmapx_source *source, struct kmapx_map **result,
		      struct kmapx_error *error);

#endif
