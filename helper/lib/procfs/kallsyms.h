/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A list of symbols such as /proc/kallsyms or System.map, with what gets saved around it. */
#ifndef KMAPX_PROCFS_KALLSYMS_H
#define KMAPX_PROCFS_KALLSYMS_H

#include "model/builder.h"
#include "util/lines.h"

struct kmapx_generated;

/* Passes over prompts. Returns 1 if kallsyms lines follow, 0 if others do, or an error. */
int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error);
/* Adds every symbol, with no kind yet, and sorts them. Generated code goes to @generated. */
int kmapx_kallsyms_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error);

#endif
