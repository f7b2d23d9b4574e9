/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints part of a table through libsmartcols. */
#ifndef KMAPX_KMAPX_GRID_H
#define KMAPX_KMAPX_GRID_H

#include "table/schema.h"

struct selection {
	const struct kmapx_map *map;
	enum kmapx_table table;
	KMAPX_ARRAY(size_t) rows;
	size_t columns[2 * KMAPX_COLUMNS_MAX], nr_columns;
};

enum grid_form {
	GRID_ALIGNED,
	GRID_JSON,
	/* Fields split by one space, with no headings. */
	GRID_RAW,
};

void grid_print(const struct selection *selection, enum grid_form form, bool with_headings);

#endif
