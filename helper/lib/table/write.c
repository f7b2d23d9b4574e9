// SPDX-License-Identifier: GPL-2.0-or-later
#include "table/schema.h"
#include "table/table.h"
#include "table/title.h"

void kmapx_row_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table,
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
				kmapx_number_format(map, schema->columns[i].type, cell->number)
					.text,
				to);
		fputc_unlocked(i + 1 < schema->nr_columns ? ' ' : '\n', to);
	}
}

void kmapx_rows_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table)
{
	struct kmapx_row row;

	for (size_t i = 0; i < kmapx_table_size(map, table); i++) {
		kmapx_table_row(map, table, i, &row);
		kmapx_row_write(to, map, table, &row);
	}
}

void kmapx_heading_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table, size_t rows)
{
	const struct kmapx_schema *schema = &kmapx_schemas[table];

	kmapx_title_print(to, &map->kernel, schema->name, KMAPX_FORMAT_VERSION, rows);
	fputc('#', to);
	for (size_t i = 0; i < schema->nr_columns; i++)
		fprintf(to, " %s", schema->columns[i].name);
	fputc('\n', to);
}

void kmapx_table_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table)
{
	kmapx_heading_write(to, map, table, kmapx_table_size(map, table));
	kmapx_rows_write(to, map, table);
}
