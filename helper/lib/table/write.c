// SPDX-License-Identifier: GPL-2.0-or-later
#include "table/schema.h"
#include "table/table.h"
#include "table/title.h"

static void write_row(FILE *to, const struct kmapx_map *map, const struct kmapx_schema *schema,
		      const struct kmapx_row *row)
{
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

/* The caller checks the stream for errors. */
void kmapx_table_write(FILE *to, const struct kmapx_map *map, enum kmapx_table table)
{
	const struct kmapx_schema *schema = &kmapx_schemas[table];
	size_t rows = kmapx_table_size(map, table);
	struct kmapx_row row;

	kmapx_title_print(to, &map->kernel, schema->name, KMAPX_FORMAT_VERSION, rows);
	fputc('#', to);
	for (size_t i = 0; i < schema->nr_columns; i++)
		fprintf(to, " %s", schema->columns[i].name);
	fputc('\n', to);
	for (size_t i = 0; i < rows; i++) {
		kmapx_table_row(map, table, i, &row);
		write_row(to, map, schema, &row);
	}
}
