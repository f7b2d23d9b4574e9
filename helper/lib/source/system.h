/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A map made without the module: from /proc and /sys, or from a copy of them. */
#ifndef KMAPX_SOURCE_SYSTEM_H
#define KMAPX_SOURCE_SYSTEM_H

#include "source/kallsyms.h"

/* @root is "" for the running kernel. @arch may be NULL. */
int kmapx_system_read(struct kmapx_map *map, const char *root, const char *arch, unsigned int needs,
		      struct kmapx_error *error);
/* From a kallsyms or System.map file alone. */
int kmapx_system_read_kallsyms(struct kmapx_map *map, struct kmapx_lines *lines, const char *arch,
			       struct kmapx_error *error);

/* The steps, a file each. These two read files under @root: identity.c and procmodules.c. */
int kmapx_system_read_identity(struct kmapx_map *map, const char *root, const char *arch,
			       struct kmapx_error *error);
int kmapx_system_read_modules(struct kmapx_map *map, const char *root, struct kmapx_error *error);
void kmapx_system_read_build_id(const char *path, struct kmapx_build_id *id);

/* These work out regions, kinds and gaps, and return 0 or -ENOMEM: guess/core.c and
 * guess/modules.c. */
int kmapx_guess_core(struct kmapx_map *map);
int kmapx_guess_modules(struct kmapx_map *map);
/* Gives the symbols of one owner their gaps, which end at the next symbol, section or region. */
void kmapx_guess_gaps(const struct kmapx_map *map, const struct kmapx_owner *owner);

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
