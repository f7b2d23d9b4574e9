/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints part of a table, a row at a time: there may be millions. */
#ifndef KMAPX_KMAPX_COLUMNS_H
#define KMAPX_KMAPX_COLUMNS_H

#include "format/table.h"

#define COLUMNS_CHOSEN_MAX (2 * KMAPX_COLUMNS_MAX)

struct selection {
	const struct kmapx_snapshot *snap;
	enum kmapx_table table;
	KMAPX_ARRAY(size_t) rows;
	size_t columns[COLUMNS_CHOSEN_MAX], nr_columns;
};

enum columns_form {
	COLUMNS_ALIGNED,
	COLUMNS_JSON,
	/* Fields split by one space, with no headings. */
	COLUMNS_RAW,
};

void columns_print(const struct selection *selection, enum columns_form form, bool with_headings);

#endif
