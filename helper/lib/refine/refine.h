/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ways to make a settled map more exact. Each leaves it to be settled again. */
#ifndef KMAPX_REFINE_REFINE_H
#define KMAPX_REFINE_REFINE_H

#include "source/elffile.h"

int kmapx_refine_from_vmlinux(struct kmapx_map *map, const char *path, struct kmapx_error *error);
int kmapx_refine_from_found_vmlinux(struct kmapx_map *map, struct kmapx_error *error);
bool kmapx_vmlinux_may_be_found(const struct kmapx_map *map);
int kmapx_refine_from_debuginfod(struct kmapx_map *map, struct kmapx_error *error);

/* For a map that was made without the module. A .ko that isn't found is not an error. */
int kmapx_refine_from_modules(struct kmapx_map *map, struct kmapx_error *error);

/* These two read the running kernel. What it can't tell is not an error. */
int kmapx_refine_from_btf(struct kmapx_map *map, struct kmapx_error *error);
int kmapx_refine_add_generated_code(struct kmapx_map *map, struct kmapx_error *error);

#endif
