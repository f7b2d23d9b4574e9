/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Regions, kinds and gaps for a map that was made without the module. */
#ifndef KMAPX_GUESS_GUESS_H
#define KMAPX_GUESS_GUESS_H

#include "map.h"

/* Both return 0 or -ENOMEM. */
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
