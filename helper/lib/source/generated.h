/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code that the kernel generates: BPF programs, ftrace trampolines and kprobe slots. */
#ifndef KMAPX_SOURCE_GENERATED_H
#define KMAPX_SOURCE_GENERATED_H

#include "source/kallsyms_line.h"

struct kmapx_generated {
	struct kmapx_map *map;
	KMAPX_ARRAY(struct kmapx_symbol) symbols;
};

/* Each returns 0 or -ENOMEM. */
int kmapx_generated_add(struct kmapx_generated *all, const struct kmapx_kallsyms_line *line,
			uint64_t size);
int kmapx_generated_finish(struct kmapx_generated *all);

/* In bpf.c. Sets @has_trampolines if a program is of a type that runs through one. */
int kmapx_generated_add_bpf(struct kmapx_generated *all, bool *has_trampolines);

#endif
