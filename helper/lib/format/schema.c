// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives each table's rows as cells, for whatever prints them. */
#include <inttypes.h>

#include "format/table.h"

size_t kmapx_table_size(const struct kmapx_snapshot *snap, enum kmapx_table table)
{
	const size_t sizes[] = { snap->modules.count, snap->regions.count, snap->sections.count,
				 snap->nr_symbols };

	return sizes[table];
}

static struct kmapx_cell number_cell(uint64_t number, bool present)
{
	return (struct kmapx_cell){ .present = present, .number = number };
}

static struct kmapx_cell text_cell(const char *text)
{
	return (struct kmapx_cell){ .present = text, .text = text };
}

static struct kmapx_cell owner_cell(struct kmapx_row *row, const struct kmapx_owner *owner)
{
	row->owner = owner;
	return (struct kmapx_cell){ .present = true,
				    .text = owner->name,
				    .escape = kmapx_owner_escape(owner) };
}

static void module_row(const struct kmapx_snapshot *snap, size_t index, struct kmapx_row *row)
{
	const struct kmapx_owner *module = kmapx_module_at(snap, index);
	struct kmapx_cell *cell = row->cells;

	row->scratch = kmapx_build_id_format(&module->build_id);
	*cell++ = owner_cell(row, module);
	*cell++ = number_cell(module->base, module->has_base);
	*cell++ = number_cell(module->text_start, module->has_text);
	*cell++ = number_cell(module->text_size, module->has_text);
	*cell++ = number_cell(module->core_size, module->has_core_size);
	*cell++ = text_cell(kmapx_module_state(module));
	*cell++ = number_cell(module->load_id, module->has_load_id);
	*cell = text_cell(module->build_id.size ? row->scratch.text : NULL);
}

static void region_row(const struct kmapx_snapshot *snap, size_t index, struct kmapx_row *row)
{
	const struct kmapx_region *region = kmapx_region_at(snap, index);
	struct kmapx_cell *cell = row->cells;

	*cell++ = owner_cell(row, region->owner);
	*cell++ = text_cell(kmapx_region_kind(region));
	*cell++ = number_cell(region->start, true);
	*cell = number_cell(region->size, true);
}

static void section_row(const struct kmapx_snapshot *snap, size_t index, struct kmapx_row *row)
{
	const struct kmapx_section *section = &snap->sections.at[index];
	struct kmapx_cell *cell = row->cells;

	*cell++ = owner_cell(row, section->owner);
	*cell++ = text_cell(section->name);
	*cell++ = number_cell(section->start, true);
	*cell++ = number_cell(section->size, true);
	*cell = text_cell(kmapx_bases[section->basis]);
}

static void symbol_row(const struct kmapx_snapshot *snap, size_t index, struct kmapx_row *row)
{
	struct kmapx_cell *cell = row->cells;
	struct kmapx_symbol symbol;

	kmapx_symbol_at(snap, index, &symbol);
	row->scratch = (struct kmapx_build_id_text){ { symbol.type } };
	*cell++ = number_cell(symbol.address, true);
	*cell++ = number_cell(symbol.size, true);
	*cell++ = text_cell(row->scratch.text);
	*cell++ = text_cell(symbol.name);
	*cell++ = owner_cell(row, symbol.owner);
	*cell++ = text_cell(symbol.kind);
	*cell = text_cell(symbol.basis);
}

void kmapx_table_row(const struct kmapx_snapshot *snap, enum kmapx_table table, size_t index,
		     struct kmapx_row *row)
{
	static void (*const fill[])(const struct kmapx_snapshot *, size_t, struct kmapx_row *) = {
		module_row,
		region_row,
		section_row,
		symbol_row,
	};

	fill[table](snap, index, row);
}

struct kmapx_number_text kmapx_number_format(const struct kmapx_snapshot *snap,
					     enum kmapx_cell_type type, uint64_t number)
{
	int digits = type != KMAPX_CELL_ADDRESS ? 1 : snap->kernel.bits == 32 ? 8 : 16;
	struct kmapx_number_text out;

	if (type == KMAPX_CELL_DECIMAL)
		snprintf(out.text, sizeof(out.text), "%" PRIu64, number);
	else
		snprintf(out.text, sizeof(out.text), "0x%0*" PRIx64, digits, number);
	return out;
}
