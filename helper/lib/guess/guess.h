/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Regions, kinds and gaps for a map that was made without the module. */
#ifndef KMAPX_GUESS_GUESS_H
#define KMAPX_GUESS_GUESS_H

#include "map.h"

/* Each returns 0 or -ENOMEM. The first gives the core the symbols of its built-in modules. */
int kmapx_guess_built_in(struct kmapx_map *map);
int kmapx_guess_core(struct kmapx_map *map);
int kmapx_guess_modules(struct kmapx_map *map);
/* Gives the symbols of one owner their gaps, which end at the next symbol, section or region. */
void kmapx_guess_gaps(const struct kmapx_map *map, const struct kmapx_owner *owner);

/* A number below 32 for each name that marks an edge of the core's parts, and -1 for others. */
int kmapx_guess_edge(const char *name);
/* Whether it is a number that only happens to look like one of the core's addresses. */
bool kmapx_guess_is_constant(const struct kmapx_symbol *symbol);

struct kmapx_section_run {
	struct kmapx_section *at;
	size_t count;
};

/* For sections that are in the order of their owners, as those read from sysfs are. */
struct kmapx_section_run kmapx_guess_sections_of(const struct kmapx_map *map,
						 const struct kmapx_owner *owner);

static inline bool kmapx_type_is_code(char type)
{
	return strchr("tTwW", type);
}

static inline uint8_t kmapx_guess_code_kind(const char *name)
{
	return kmapx_starts_with(name, "__pfx_") || kmapx_starts_with(name, "__cfi_") ?
		       KMAPX_PREFIX :
		       KMAPX_FUNC;
}

#endif
