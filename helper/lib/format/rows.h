/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses one row of a table into the model. */
#ifndef KMAPX_FORMAT_ROWS_H
#define KMAPX_FORMAT_ROWS_H

#include "format/table.h"
#include "model/builder.h"
#include "util/lines.h"

/* The last three fields of a symbol's row, and what they mean. */
struct kmapx_row_tail {
	char text[96];
	size_t length;
	struct kmapx_owner *owner;
	uint8_t kind, basis;
};

struct kmapx_row_parser {
	struct kmapx_snapshot *draft;
	/* Nearly every row ends as one of the last few did. */
	struct kmapx_row_tail tails[4];
	size_t nr_tails_seen;
	/* Set by a row that is not added, because its owner has this finished symtab already. */
	const struct kmapx_symtab *known;
};

/* Takes the current line. */
int kmapx_row_parse(struct kmapx_row_parser *parser, enum kmapx_table table,
		    struct kmapx_lines *lines, struct kmapx_error *error);

#endif
