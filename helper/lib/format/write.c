// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives a snapshot's rows as cells, and writes its tables and its history in the text format. */
#include <inttypes.h>

#include "format/table.h"

/* Room for "FROM:AHEAD", and the comma or the NUL after it. */
#define WALL_STEP_SIZE sizeof("18446744073709551615:18446744073709551615")

size_t kmapx_table_size(const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	const size_t sizes[KMAPX_NR_TABLES] = {
		[KMAPX_MODULES] = snap->modules.count,
		[KMAPX_REGIONS] = snap->regions.count,
		[KMAPX_SECTIONS] = snap->sections.count,
		[KMAPX_SYMBOLS] = snap->nr_symbols,
	};

	return sizes[table];
}

static struct kmapx_cell optional_cell(bool present, uint64_t number)
{
	return (struct kmapx_cell){ .present = present, .number = number };
}

static struct kmapx_cell number_cell(uint64_t number)
{
	return optional_cell(true, number);
}

/* NULL gives "-". */
static struct kmapx_cell text_cell(const char *text)
{
	return (struct kmapx_cell){ .present = text != NULL, .text = text };
}

static struct kmapx_cell owner_cell(const struct kmapx_owner *owner)
{
	struct kmapx_cell cell = text_cell(owner->name);

	cell.escape = kmapx_owner_escape(owner);
	return cell;
}

void kmapx_table_row(const struct kmapx_snapshot *snap, enum kmapx_table table, size_t index,
		     struct kmapx_row *row)
{
	struct kmapx_cell *cell = row->cells;

	if (table == KMAPX_MODULES) {
		const struct kmapx_owner *module = snap->modules.at[index];

		row->owner = module;
		row->scratch = kmapx_build_id_format(&module->build_id);
		*cell++ = owner_cell(module);
		*cell++ = optional_cell(module->has_base, module->base);
		*cell++ = optional_cell(module->has_text, module->text_start);
		*cell++ = optional_cell(module->has_text, module->text_size);
		*cell++ = optional_cell(module->has_core_size, module->core_size);
		*cell++ = text_cell(kmapx_module_state(module));
		*cell++ = optional_cell(module->has_load_id, module->load_id);
		*cell = text_cell(module->build_id.size ? row->scratch.text : NULL);
	} else if (table == KMAPX_REGIONS) {
		const struct kmapx_region *region = &snap->regions.at[index];

		row->owner = region->owner;
		*cell++ = owner_cell(region->owner);
		*cell++ = text_cell(kmapx_region_kind(region));
		*cell++ = number_cell(region->start);
		*cell++ = number_cell(region->size);
		/* Only kmapx_made_regions_schema has this column. */
		*cell = optional_cell(region->made_mono_ns != 0, region->made_mono_ns);
	} else if (table == KMAPX_SECTIONS) {
		const struct kmapx_section *section = &snap->sections.at[index];

		row->owner = section->owner;
		*cell++ = owner_cell(section->owner);
		*cell++ = text_cell(section->name);
		*cell++ = number_cell(section->start);
		*cell++ = number_cell(section->size);
		*cell = text_cell(kmapx_bases[section->basis]);
	} else {
		struct kmapx_symbol symbol;

		kmapx_symbol_at(snap, index, &symbol);
		row->owner = symbol.owner;
		row->scratch.text[0] = symbol.type;
		row->scratch.text[1] = '\0';
		*cell++ = number_cell(symbol.address);
		*cell++ = number_cell(symbol.size);
		*cell++ = text_cell(row->scratch.text);
		*cell++ = text_cell(symbol.name);
		*cell++ = owner_cell(symbol.owner);
		*cell++ = text_cell(symbol.kind);
		*cell = text_cell(symbol.basis);
	}
}

struct kmapx_number_text kmapx_number_format(const struct kmapx_snapshot *snap,
					     enum kmapx_cell_type type, uint64_t number)
{
	int address_digits = snap->kernel.bits == 32 ? 8 : 16;
	struct kmapx_number_text out;

	if (type == KMAPX_CELL_DECIMAL)
		snprintf(out.text, sizeof(out.text), "%" PRIu64, number);
	else if (type == KMAPX_CELL_ADDRESS)
		snprintf(out.text, sizeof(out.text), "0x%0*" PRIx64, address_digits, number);
	else
		snprintf(out.text, sizeof(out.text), "0x%" PRIx64, number);
	return out;
}

static void write_cells(FILE *to, const struct kmapx_snapshot *snap,
			const struct kmapx_schema *schema, const struct kmapx_row *row)
{
	for (size_t i = 0; i < schema->nr_columns; i++) {
		const struct kmapx_cell *cell = &row->cells[i];
		enum kmapx_cell_type type = schema->columns[i].type;

		if (!cell->present)
			fputc_unlocked('-', to);
		else if (cell->text)
			kmapx_name_print(to, cell->text, KMAPX_ESCAPE_TERMINAL | cell->escape);
		else
			fputs_unlocked(kmapx_number_format(snap, type, cell->number).text, to);
		fputc_unlocked(i + 1 < schema->nr_columns ? ' ' : '\n', to);
	}
}

void kmapx_row_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
		     const struct kmapx_row *row)
{
	write_cells(to, snap, &kmapx_schemas[table], row);
}

static void write_rows_as(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table,
			  const struct kmapx_schema *schema)
{
	struct kmapx_row row;

	for (size_t i = 0; i < kmapx_table_size(snap, table); i++) {
		kmapx_table_row(snap, table, i, &row);
		write_cells(to, snap, schema, &row);
	}
}

static void write_rows(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	write_rows_as(to, snap, table, &kmapx_schemas[table]);
}

static void write_column_names(FILE *to, const struct kmapx_schema *schema)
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
	write_column_names(to, &kmapx_schemas[table]);
}

void kmapx_table_write(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	kmapx_heading_write(to, snap, table, kmapx_table_size(snap, table));
	write_rows(to, snap, table);
}

static bool has_made_times(const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &snap->regions)
		if (region->made_mono_ns)
			return true;
	return false;
}

/* Like kmapx_table_write(), but with the facts by which the lines of a log are dated. */
static void write_saved_table(FILE *to, const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	const struct kmapx_schema *schema = &kmapx_schemas[table];
	struct kmapx_title title = kmapx_title_of(snap, schema->name,
						  kmapx_table_size(snap, table));

	if (table == KMAPX_REGIONS && has_made_times(snap))
		schema = &kmapx_made_regions_schema;
	title.kernel.boot_date_ns = snap->kernel.boot_date_ns;
	title.kernel.utc_offset = snap->kernel.utc_offset;
	kmapx_title_print(to, &title);
	write_column_names(to, schema);
	write_rows_as(to, snap, table, schema);
}

static void write_history_title(FILE *to, const struct kmapx_snapshot *snap)
{
	const struct kmapx_history *history = snap->history;
	struct kmapx_title title = kmapx_title_of(snap, KMAPX_HISTORY_TABLE, history->events.count);
	size_t nr_steps = kmapx_min(history->wall.count, (size_t)KMAPX_WALL_STEPS_MAX);
	char wall[KMAPX_WALL_STEPS_MAX * WALL_STEP_SIZE];
	size_t length = 0;

	for (size_t i = 0; i < nr_steps; i++) {
		const struct kmapx_wall_step *step = &history->wall.at[i];

		if (i > 0)
			wall[length++] = ',';
		length += (size_t)snprintf(wall + length, sizeof(wall) - length,
					   "%" PRIu64 ":%" PRIu64, step->from_ns, step->ahead_ns);
	}
	title.kernel.since = history->since;
	title.until = history->until;
	title.trace = history->trace;
	if (nr_steps)
		title.wall = wall;
	kmapx_title_print(to, &title);
}

static void write_event(FILE *to, const struct kmapx_event *event)
{
	const struct kmapx_snapshot *body = event->snap;
	uint64_t count = event->nr_lost;

	if (body)
		count = KMAPX_EVENT_FIXED_LINES + body->regions.count + body->nr_symbols;
	fprintf(to, "%s %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", kmapx_event_types[event->type],
		event->time.local_ns, event->time.mono_ns, count);
	if (!body)
		return;
	write_rows(to, body, KMAPX_MODULES);
	fprintf(to, "%zu\n", body->regions.count);
	write_rows(to, body, KMAPX_REGIONS);
	write_rows(to, body, KMAPX_SYMBOLS);
}

void kmapx_snapshot_write(FILE *to, const struct kmapx_snapshot *snap)
{
	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (snap->tables & KMAPX_TABLE_BIT(table))
			write_saved_table(to, snap, (enum kmapx_table)table);
	if (!snap->history)
		return;
	write_history_title(to, snap);
	write_column_names(to, &kmapx_events_schema);
	for (size_t i = 0; i < snap->history->events.count; i++)
		write_event(to, &snap->history->events.at[i]);
}
