/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parses one row of a table into a draft. Private to format/. */
#ifndef KMAPX_FORMAT_ROWS_H
#define KMAPX_FORMAT_ROWS_H

#include "format/table.h"
#include "model/builder.h"

/* The text of a symbol row's last three fields, and what it was parsed into. */
struct kmapx_row_tail {
	char text[96];
	/* 0 if the text was too long to keep. */
	size_t length;
	struct kmapx_owner *owner;
	uint8_t kind, basis;
};

/* What is kept from one row of a table to the next. Set ->draft, and the rest to zero. */
struct kmapx_row_parser {
	struct kmapx_snapshot *draft;
	/*
	 * The last few tails that differed. Nearly every row ends as one of them did, and looking
	 * up its owner and words again would make parsing take two thirds longer.
	 */
	struct kmapx_row_tail tails[4];
	size_t nr_tails_parsed;
	/* Set by a row that is not added, because its owner has this finished symtab already. */
	const struct kmapx_symtab *known;
};

/* Adds the current line to the draft as a row of @table. It takes the line apart. */
int kmapx_row_parse(struct kmapx_row_parser *parser, enum kmapx_table table,
		    struct kmapx_lines *lines, struct kmapx_error *error);

#endif
