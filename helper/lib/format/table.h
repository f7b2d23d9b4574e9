/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The text format of kmapx(5) and docs/formats.md, in both directions. */
#ifndef KMAPX_FORMAT_TABLE_H
#define KMAPX_FORMAT_TABLE_H

#include "format/schema.h"
#include "model/snapshot.h"
#include "util/lines.h"

/* @known is NULL, or for the module's own file the symtabs whose rows need not be read again. */
int kmapx_tables_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_symtabs *known, struct kmapx_error *error);

/* The caller checks the stream for errors. */
void kmapx_columns_write(FILE *to, const struct kmapx_schema *schema);
void kmapx_heading_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
			 size_t rows);
void kmapx_row_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
		     const struct kmapx_row *row);
void kmapx_rows_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table);
void kmapx_table_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table);
/* Every table that it has, and the history. */
void kmapx_snapshot_write(FILE *to, const struct kmapx_snapshot *snap);

#endif
