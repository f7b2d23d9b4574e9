/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a command's map comes from. */
#ifndef KMAPX_SOURCE_SOURCE_H
#define KMAPX_SOURCE_SOURCE_H

#include "map.h"

struct kmapx_source {
	/* A file, "-" for standard input, or NULL for the running kernel. */
	const char *from;
	/* Where else sizes may come from. */
	const char *vmlinux;
	bool debuginfod, no_refine;
	/* The tables that the command can't do without, as KMAPX_TABLE_BIT()s. */
	unsigned int needs;
};

int kmapx_source_load(const struct kmapx_source *source, struct kmapx_map **result,
		      struct kmapx_error *error);

#endif
