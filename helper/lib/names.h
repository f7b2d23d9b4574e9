/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a settled map's symbols by name. */
#ifndef KMAPX_NAMES_H
#define KMAPX_NAMES_H

#include "map.h"

struct kmapx_names {
	const struct kmapx_map *map;
	/* Chains of 1 + a symbol's index, in the map's order. */
	uint32_t *heads, *next;
	size_t mask;
};

/* Returns 0 or -ENOMEM. Needs _deinit() either way. */
int kmapx_names_init(struct kmapx_names *names, const struct kmapx_map *map);
void kmapx_names_deinit(struct kmapx_names *names);
/* The next symbol called @name, or @name and a suffix such as ".cold". @after is NULL at first. */
const struct kmapx_symbol *kmapx_names_next(const struct kmapx_names *names, const char *name,
					    const struct kmapx_symbol *after);

#endif
