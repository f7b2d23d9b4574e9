// SPDX-License-Identifier: LGPL-2.1-or-later
/* Prints a snapshot's tables in the text format. */
#include "format/table.h"

void kmapx_row_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
		     const struct kmapx_row *row)
{
	const struct kmapx_schema *schema = &kmapx_schemas[table];

	for (size_t i = 0; i < schema->nr_columns; i++) {
		const struct kmapx_cell *cell = &row->cells[i];

		if (!cell->present)
			fputc_unlocked('-', to);
		else if (cell->text)
			kmapx_name_print(to, cell->text, KMAPX_ESCAPE_TERMINAL | cell->escape);
		else
			fputs_unlocked(
				kmapx_number_format(snap, schema->columns[i].type, cell->number)
					.text,
				to);
		fputc_unlocked(i + 1 < schema->nr_columns ? ' ' : '\n', to);
	}
}

void kmapx_rows_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	struct kmapx_row row;

	for (size_t i = 0; i < kmapx_table_size(snap, table); i++) {
		kmapx_table_row(snap, table, i, &row);
		kmapx_row_write(to, snap, table, &row);
	}
}

void kmapx_columns_write(FILE *to, const struct kmapx_schema *schema)
{
	fputc('#', to);
	for (size_t i = 0; i < schema->nr_columns; i++)
		fprintf(to, " %s", schema->columns[i].name);
	fputc('\n', to);
}

void kmapx_heading_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
			 size_t rows)
{
	const struct kmapx_title title = kmapx_title_of(snap, kmapx_schemas[table].name, rows);

	kmapx_title_print(to, &title);
	kmapx_columns_write(to, &kmapx_schemas[table]);
}

void kmapx_table_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	kmapx_heading_write(to, snap, table, kmapx_table_size(snap, table));
	kmapx_rows_write(to, snap, table);
}

void kmapx_snapshot_write(FILE *to, const struct kmapx_snapshot *snap)
{
	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (snap->tables & KMAPX_TABLE_BIT(table))
			kmapx_table_write(to, snap, (enum kmapx_table)table);
	if (snap->history)
		kmapx_history_write(to, snap);
}
