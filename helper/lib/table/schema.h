/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tables' columns, and the model seen as rows of cells. */
#ifndef KMAPX_TABLE_SCHEMA_H
#define KMAPX_TABLE_SCHEMA_H

#include "map.h"

#define KMAPX_FORMAT_VERSION 1
#define KMAPX_COLUMNS_MAX 8

enum kmapx_cell_type {
	KMAPX_CELL_TEXT,
	KMAPX_CELL_ADDRESS,
	KMAPX_CELL_SIZE,
	KMAPX_CELL_DECIMAL,
};

struct kmapx_column {
	const char *name;
	enum kmapx_cell_type type;
};

struct kmapx_schema {
	const char *name;
	size_t nr_columns;
	struct kmapx_column columns[KMAPX_COLUMNS_MAX];
};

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

extern const struct kmapx_schema kmapx_schemas[KMAPX_NR_TABLES];

size_t kmapx_table_size(const struct kmapx_map *map, enum kmapx_table table);
void kmapx_table_row(const struct kmapx_map *map, enum kmapx_table table, size_t index,
		     struct kmapx_row *row);
struct kmapx_number_text kmapx_number_format(const struct kmapx_map *map, enum kmapx_cell_type type,
					     uint64_t number);

#endif
