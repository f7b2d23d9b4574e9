/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints lookup's answers. */
#ifndef KMAPX_KMAPX_ANSWER_H
#define KMAPX_KMAPX_ANSWER_H

#include "places.h"

/* With a NULL place->symbol, the answer is "unknown". */
void answer_print_text(const struct kmapx_map *map, uint64_t address,
		       const struct kmapx_place *place);
void answer_print_json(const struct kmapx_map *map, const char *query, uint64_t address,
		       const struct kmapx_place *place);

#endif
