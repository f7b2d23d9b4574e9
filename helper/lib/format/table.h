/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The text format of kmapx(5) and docs/formats.md, in both directions. A table is a title, a line
 * of column names, and rows. A history has the same shape, with an event in place of each row.
 */
#ifndef KMAPX_FORMAT_TABLE_H
#define KMAPX_FORMAT_TABLE_H

#include <stdio.h>

#include "format/escape.h"
#include "model/history.h"
#include "util/lines.h"

/* The name under which the kmapx module's "events" file is saved. */
#define KMAPX_HISTORY_TABLE "history"
/* Besides regions and symbols, an event has a line for its module and one that counts regions. */
#define KMAPX_EVENT_FIXED_LINES 2

/* The ELF section that marks a file as written by kmapx-elf. */
#define KMAPX_NOTE_SECTION ".note.kmapx"
/* The section of such a file that holds the modules table, to tell later whether it still fits. */
#define KMAPX_MODULES_SECTION ".kmapx.modules"

/* The line that starts a table: "# kmapx NAME VERSION key=value ...". */
struct kmapx_title {
	/* A title's strings point into the line or the snapshot that it was made from. */
	const char *table;
	uint64_t version, rows;
	struct kmapx_kernel kernel;
	/* Regions and text sizes are upper bounds, worked out without the module. */
	bool bounds_only;
	/* The tables are exact, but have no word on modules, as those of a kernel image. */
	bool core_only;
	/* When a history was read. */
	struct kmapx_time until;
	/* A history's steps of the time of day, as "FROM:AHEAD" with commas between; or NULL. */
	const char *wall;
	/* What a history knows of ftrace's clocks. */
	struct kmapx_trace_clocks trace;
};

bool kmapx_title_starts(const char *line);
/*
 * Parses, in place, a line for which kmapx_title_starts() holds. The keys of a later format version
 * are not read. On failure ->table is still set, unless the title lacks even a version.
 */
int kmapx_title_parse(char *line, struct kmapx_title *title, struct kmapx_error *error);
/* Parses the next line, which must be a title. */
int kmapx_title_read(struct kmapx_lines *lines, struct kmapx_title *title,
		     struct kmapx_error *error);
/* Takes a title's facts about the @kernel into @draft. Fails if earlier titles disagree. */
int kmapx_title_adopt(struct kmapx_snapshot *draft, const struct kmapx_kernel *kernel,
		      struct kmapx_error *error);
/* Returns the title for one of @snap's tables, without what only a saved file has. */
struct kmapx_title kmapx_title_of(const struct kmapx_snapshot *snap, const char *table,
				  size_t rows);
void kmapx_title_print(FILE *to, const struct kmapx_title *title);

/*
 * Reads a file of tables, and any history in it, into @draft. @known is NULL, or for the kmapx
 * module's own file the symtabs whose rows need not be read again.
 */
int kmapx_tables_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines,
		      struct kmapx_symtabs *known, struct kmapx_error *error);

enum kmapx_rows_form {
	KMAPX_ROWS_OF_TABLE,
	/* A table of regions that has the columns of kmapx_made_regions_schema. */
	KMAPX_ROWS_WITH_MADE,
	KMAPX_ROWS_OF_EVENT,
};

/* Reads the next @nr_rows lines into @draft as rows of @table, or of an event's part of it. */
int kmapx_rows_read(struct kmapx_snapshot *draft, struct kmapx_lines *lines, enum kmapx_table table,
		    uint64_t nr_rows, enum kmapx_rows_form form, struct kmapx_error *error);
/* Reads what follows the @title of a history, or of "events", into a new draft->history. */
int kmapx_history_read(struct kmapx_snapshot *draft, const struct kmapx_title *title,
		       struct kmapx_lines *lines, struct kmapx_error *error);
/* Appends up to @most events to draft->history, and stops at a title or at the end of the file. */
int kmapx_history_read_events(struct kmapx_snapshot *draft, struct kmapx_lines *lines, size_t most,
			      struct kmapx_error *error);

/* One value of a row: @text, or if that is NULL @number. */
struct kmapx_cell {
	/* False for "-". */
	bool present;
	uint64_t number;
	const char *text;
	/* The enum kmapx_escape bits that @text needs beyond KMAPX_ESCAPE_FIELD. */
	unsigned int escape;
};

/* One row of a table, with a cell for each column of its schema. */
struct kmapx_row {
	const struct kmapx_owner *owner;
	struct kmapx_cell cells[KMAPX_COLUMNS_MAX];
	/* Holds the text of a cell that the model keeps in another form. */
	struct kmapx_build_id_text scratch;
};

/* Room for any number as a table shows it. */
struct kmapx_number_text {
	char text[24];
};

/* Returns how many rows @table has. */
size_t kmapx_table_size(const struct kmapx_snapshot *snap, enum kmapx_table table);
/* Fills in @row with the cells of row @index. A cell may point into @row, so don't copy that. */
void kmapx_table_row(const struct kmapx_snapshot *snap, enum kmapx_table table, size_t index,
		     struct kmapx_row *row);
/* Returns @number as a column of that @type shows it. */
struct kmapx_number_text kmapx_number_format(const struct kmapx_snapshot *snap,
					     enum kmapx_cell_type type, uint64_t number);

/* The writers report no errors: the caller checks the stream. */

/* Writes the title and the column names of a table that is to have @rows rows. */
void kmapx_heading_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
			 size_t rows);
void kmapx_row_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
		     const struct kmapx_row *row);
/* Writes the heading and every row. */
void kmapx_table_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table);
/* Writes a saved file: every table that @snap has, its history, and all that dates a line. */
void kmapx_snapshot_write(FILE *to, const struct kmapx_snapshot *snap);

#endif
