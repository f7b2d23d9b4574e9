/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finds the source line of a place in the kernel's code, and the calls that were inlined there.
 *
 * finder.c opens each owner's debug file once. functions.c finds the table's symbol in that file,
 * and so it doesn't matter where the code was loaded. units.c reads the DWARF for that address.
 */
#ifndef KMAPX_SRCLINE_SRCLINE_H
#define KMAPX_SRCLINE_SRCLINE_H

#include "sizes/debug_files.h"

struct kmapx_srcline {
	/* Relative to the top of the source, if it lies below that. */
	char *file;
	/* 0 if the compiler gave the code no line. */
	unsigned int line;
	/* The function that the line is in. NULL if unknown, as in assembler code. */
	const char *function;
};

/*
 * The lines of one instruction. The first is its own. Each further one has the call by which the
 * function of the one before was inlined. The names last as long as the finder.
 */
struct kmapx_srclines {
	KMAPX_ARRAY(struct kmapx_srcline) list;
};

/* Leaves @lines all zeros. */
void kmapx_srclines_deinit(struct kmapx_srclines *lines);

struct kmapx_srcline_finder;

/*
 * Makes a finder for any snapshot of @snap's kernel. The strings in @options must outlast it.
 * @cache is perf's, or "". Returns NULL if libdw can't be loaded.
 */
struct kmapx_srcline_finder *kmapx_srcline_finder_create(struct kmapx_snapshot *snap,
							 const struct kmapx_size_options *options,
							 const char *cache,
							 struct kmapx_error *error);
/* Takes NULL too. */
void kmapx_srcline_finder_destroy(struct kmapx_srcline_finder *finder);

/*
 * Fills in the empty @lines for the byte at @offset in @symbol. They stay empty for data, generated
 * code and code without a line, which is no error. Returns -ENOENT if the owner's debug file wasn't
 * found, -ENODATA if there is no build-id to find it by, or -EINVAL if it can't be read.
 */
int kmapx_srcline_find(struct kmapx_srcline_finder *finder, const struct kmapx_symbol *symbol,
		       uint64_t offset, struct kmapx_srclines *lines, struct kmapx_error *error);

#endif
