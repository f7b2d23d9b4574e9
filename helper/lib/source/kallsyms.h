/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text of /proc/kallsyms, which is System.map's too. */
#ifndef KMAPX_SOURCE_KALLSYMS_H
#define KMAPX_SOURCE_KALLSYMS_H

#include "lines.h"
#include "map.h"

struct kmapx_generated;

/* Its strings point into the line. */
struct kmapx_kallsyms_line {
	uint64_t address;
	/* How many digits the address had. */
	size_t width;
	char type;
	const char *name;
	/* Without its brackets; NULL for the core. */
	const char *module;
};

/* Passes over prompts. Returns 1 if kallsyms lines follow, 0 if others do, or an error. */
int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error);
/* Adds every symbol, with no kind or size yet. Generated code goes to @generated. */
int kmapx_kallsyms_read(struct kmapx_map *map, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error);
bool kmapx_kallsyms_parse(char *text, struct kmapx_kallsyms_line *line);
bool kmapx_kallsyms_is_pseudo(const struct kmapx_kallsyms_line *line);
struct kmapx_owner *kmapx_kallsyms_owner(struct kmapx_map *map,
					 const struct kmapx_kallsyms_line *line);

#endif
