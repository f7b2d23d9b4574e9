/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The text format of kmapx(5) and docs/formats.md, in both directions. */
#ifndef KMAPX_FORMAT_TABLE_H
#define KMAPX_FORMAT_TABLE_H

#include <stdio.h>

#include "format/escape.h"
#include "model/history.h"
#include "util/lines.h"

/* The section that marks a file as kmapx-elf's own. */
#define KMAPX_NOTE_SECTION ".note.kmapx"

/* The one that holds the modules table, to tell later whether the file still fits. */
#define KMAPX_MODULES_SECTION ".kmapx.modules"

struct kmapx_title {
	const char *table;
	uint64_t version, rows;
	/* Its strings point into the line. */
	struct kmapx_kernel kernel;
	/* Regions and text sizes are upper bounds, worked out without the module. */
	bool bounds_only;
	/* Only a history has these: when it was read, and the steps of the time of day. */
	struct kmapx_time until;
	const char *wall;
};

bool kmapx_title_starts(const char *line);
int kmapx_title_parse(char *line, struct kmapx_title *title, struct kmapx_error *error);
/* The same for the next line, which must be a title. */
int kmapx_title_read(struct kmapx_lines *lines, struct kmapx_title *title,
		     struct kmapx_error *error);
int kmapx_title_adopt(struct kmapx_snapshot *draft, const struct kmapx_kernel *kernel, bool first,
		      struct kmapx_error *error);

/* The title that one of @snap's tables gets. It points into @snap. */
struct kmapx_title kmapx_title_of(const struct kmapx_snapshot *snap, const char *table,
				  size_t rows);
void kmapx_title_print(FILE *to, const struct kmapx_title *title);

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

bool kmapx_history_is_named(const char *table);
/* Reads what follows @title into a new draft->history. */
int kmapx_history_read(struct kmapx_snapshot *draft, const struct kmapx_title *title,
		       struct kmapx_lines *lines, struct kmapx_error *error);
/* Appends up to @most events, and stops at a title or at the end of the file. */
int kmapx_history_read_events(struct kmapx_snapshot *draft, struct kmapx_lines *lines, size_t most,
			      struct kmapx_error *error);
void kmapx_history_write(FILE *to, const struct kmapx_snapshot *snap);

#endif
