/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A list of symbols such as /proc/kallsyms or System.map, with what gets saved around it. */
#ifndef KMAPX_SOURCE_KALLSYMS_H
#define KMAPX_SOURCE_KALLSYMS_H

#include "lines.h"
#include "map.h"

struct kmapx_generated;

/* Passes over prompts. Returns 1 if kallsyms lines follow, 0 if others do, or an error. */
int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error);
/* Adds every symbol, with no kind yet. Generated code goes to @generated. */
int kmapx_kallsyms_read(struct kmapx_map *map, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error);

#endif
