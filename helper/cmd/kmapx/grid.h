/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints part of a table, a row at a time: there may be millions. */
#ifndef KMAPX_KMAPX_GRID_H
#define KMAPX_KMAPX_GRID_H

#include "table/schema.h"

#define GRID_COLUMNS_MAX (2 * KMAPX_COLUMNS_MAX)

struct selection {
	const struct kmapx_map *map;
	enum kmapx_table table;
	KMAPX_ARRAY(size_t) rows;
	size_t columns[GRID_COLUMNS_MAX], nr_columns;
};

enum grid_form {
	GRID_ALIGNED,
	GRID_JSON,
	/* Fields split by one space, with no headings. */
	GRID_RAW,
};

void grid_print(const struct selection *selection, enum grid_form form, bool with_headings);

#endif
