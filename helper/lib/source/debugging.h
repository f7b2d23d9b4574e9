/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a live map's extras from the running kernel. */
#ifndef KMAPX_SOURCE_DEBUGGING_H
#define KMAPX_SOURCE_DEBUGGING_H

#include "extras.h"
#include "source/kcore.h"

int kmapx_extras_read_code(struct kmapx_extras *extras, const struct kmapx_map *map,
			   const struct kmapx_kcore *kcore, struct kmapx_error *error);
int kmapx_extras_check_unwind(const struct kmapx_map *map, struct kmapx_error *error);
int kmapx_extras_read_unwind(struct kmapx_extras *extras, const struct kmapx_map *map,
			     const struct kmapx_kcore *kcore, struct kmapx_error *error);
int kmapx_extras_read_slide(struct kmapx_extras *extras, const struct kmapx_map *map,
			    const struct kmapx_kcore *kcore, struct kmapx_error *error);
void kmapx_extras_deinit(struct kmapx_extras *extras);

#endif
