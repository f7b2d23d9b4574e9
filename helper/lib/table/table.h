/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text format of docs/formats.md, in both directions. */
#ifndef KMAPX_TABLE_TABLE_H
#define KMAPX_TABLE_TABLE_H

#include "map.h"
#include "source/lines.h"

int kmapx_tables_read(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error);
void kmapx_table_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table);

#endif
