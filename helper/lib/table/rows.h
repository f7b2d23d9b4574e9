/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Parses one row of a table into the model. */
#ifndef KMAPX_TABLE_ROWS_H
#define KMAPX_TABLE_ROWS_H

#include "table/schema.h"

struct kmapx_row_parser {
	struct kmapx_map *map;
	/* Rows come in runs of one owner, and of the same words. */
	struct kmapx_owner *last_owner;
	uint8_t last_words[KMAPX_COLUMNS_MAX];
};

/* @whole is false for a last line that has no newline, and so may be cut. */
int kmapx_row_parse(struct kmapx_row_parser *parser, enum kmapx_table table, char *line, bool whole,
		    struct kmapx_error *error);

#endif
