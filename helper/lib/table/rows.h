/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses one row of a table into the model. */
#ifndef KMAPX_TABLE_ROWS_H
#define KMAPX_TABLE_ROWS_H

#include "lines.h"
#include "table/schema.h"

/* The last three fields of a symbol's row, and what they mean. */
struct kmapx_row_tail {
	char text[96];
	size_t length;
	uint32_t owner;
	uint8_t kind, basis;
};

struct kmapx_row_parser {
	struct kmapx_map *map;
	/* Nearly every row ends as one of the last few did. */
	struct kmapx_row_tail tails[4];
	size_t nr_tails_seen;
};

/* Takes the current line. */
int kmapx_row_parse(struct kmapx_row_parser *parser, enum kmapx_table table,
		    struct kmapx_lines *lines, struct kmapx_error *error);

#endif
