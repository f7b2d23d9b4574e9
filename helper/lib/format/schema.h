/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A snapshot seen as the tables' rows of cells. */
#ifndef KMAPX_FORMAT_SCHEMA_H
#define KMAPX_FORMAT_SCHEMA_H

#include "format/escape.h"

struct kmapx_cell {
	/* False for "-". */
	bool present;
	uint64_t number;
	const char *text;
	/* What @text needs beyond KMAPX_ESCAPE_FIELD. */
	unsigned int escape;
};

struct kmapx_row {
	const struct kmapx_owner *owner;
	struct kmapx_cell cells[KMAPX_COLUMNS_MAX];
	/* Holds the text of cells that the model keeps in another form. */
	struct kmapx_build_id_text scratch;
};

/* Room for any number as a table shows it. */
struct kmapx_number_text {
	char text[24];
};

size_t kmapx_table_size(const struct kmapx_snapshot *snap, enum kmapx_table table);
void kmapx_table_row(const struct kmapx_snapshot *snap, enum kmapx_table table, size_t index,
		     struct kmapx_row *row);
struct kmapx_number_text kmapx_number_format(const struct kmapx_snapshot *snap,
					     enum kmapx_cell_type type, uint64_t number);

#endif
