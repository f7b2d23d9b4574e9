/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text format of docs/formats.md, in both directions. */
#ifndef KMAPX_TABLE_TABLE_H
#define KMAPX_TABLE_TABLE_H

#include "lines.h"
#include "map.h"
#include "table/schema.h"

int kmapx_tables_read(struct kmapx_map *map, struct kmapx_lines *lines, struct kmapx_error *error);

/* The caller checks the stream for errors. */
void kmapx_heading_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table,
			 size_t rows);
void kmapx_row_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table,
		     const struct kmapx_row *row);
void kmapx_rows_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table);
void kmapx_table_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table);

#endif
