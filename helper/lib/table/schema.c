// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "table/schema.h"

const struct kmapx_schema kmapx_schemas[KMAPX_NR_TABLES] = {
	[KMAPX_MODULES] = { "modules",
			    8,
			    {
				    { "name", KMAPX_CELL_TEXT },
				    { "base", KMAPX_CELL_ADDRESS },
				    { "text_start", KMAPX_CELL_ADDRESS },
				    { "text_size", KMAPX_CELL_SIZE },
				    { "core_size", KMAPX_CELL_SIZE },
				    { "state", KMAPX_CELL_TEXT },
				    { "load_id", KMAPX_CELL_DECIMAL },
				    { "build_id", KMAPX_CELL_TEXT },
			    } },
	[KMAPX_REGIONS] = { "regions",
			    4,
			    {
				    { "owner", KMAPX_CELL_TEXT },
				    { "kind", KMAPX_CELL_TEXT },
				    { "start", KMAPX_CELL_ADDRESS },
				    { "size", KMAPX_CELL_SIZE },
			    } },
	[KMAPX_SECTIONS] = { "sections",
			     5,
			     {
				     { "owner", KMAPX_CELL_TEXT },
				     { "name", KMAPX_CELL_TEXT },
				     { "start", KMAPX_CELL_ADDRESS },
				     { "size", KMAPX_CELL_SIZE },
				     { "basis", KMAPX_CELL_TEXT },
			     } },
	[KMAPX_SYMBOLS] = { "symbols",
			    7,
			    {
				    { "address", KMAPX_CELL_ADDRESS },
				    { "size", KMAPX_CELL_SIZE },
				    { "type", KMAPX_CELL_TEXT },
				    { "name", KMAPX_CELL_TEXT },
				    { "owner", KMAPX_CELL_TEXT },
				    { "kind", KMAPX_CELL_TEXT },
				    { "basis", KMAPX_CELL_TEXT },
			    } },
};

size_t kmapx_table_size(const struct kmapx_map *map, enum kmapx_table table)
{
	const size_t sizes[] = { map->modules.count, map->regions.count, map->sections.count,
				 map->symbols.count };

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

static struct kmapx_cell word_cell(const struct kmapx_map *map, unsigned int word)
{
	return text_cell(kmapx_map_word_text(map, word));
}

static struct kmapx_cell owner_cell(struct kmapx_row *row, const struct kmapx_owner *owner)
{
	row->owner = owner;
	return (struct kmapx_cell){ .present = true,
				    .text = owner->name,
				    .escape = kmapx_owner_escape(owner) };
}

static void module_row(const struct kmapx_map *map, size_t index, struct kmapx_row *row)
{
	const struct kmapx_owner *module = map->modules.at[index];
	struct kmapx_cell *cell = row->cells;

	row->scratch = kmapx_build_id_format(&module->build_id);
	*cell++ = owner_cell(row, module);
	*cell++ = number_cell(module->base, module->has_base);
	*cell++ = number_cell(module->text_start, module->has_text);
	*cell++ = number_cell(module->text_size, module->has_text);
	*cell++ = number_cell(module->core_size, module->has_core_size);
	*cell++ = word_cell(map, module->state);
	*cell++ = number_cell(module->load_id, module->has_load_id);
	*cell = text_cell(module->build_id.size ? row->scratch.text : NULL);
}

static void region_row(const struct kmapx_map *map, size_t index, struct kmapx_row *row)
{
	const struct kmapx_region *region = &map->regions.at[index];
	struct kmapx_cell *cell = row->cells;

	*cell++ = owner_cell(row, region->owner);
	*cell++ = word_cell(map, region->kind);
	*cell++ = number_cell(region->start, true);
	*cell = number_cell(region->size, true);
}

static void section_row(const struct kmapx_map *map, size_t index, struct kmapx_row *row)
{
	const struct kmapx_section *section = &map->sections.at[index];
	struct kmapx_cell *cell = row->cells;

	*cell++ = owner_cell(row, section->owner);
	*cell++ = text_cell(section->name);
	*cell++ = number_cell(section->start, true);
	*cell++ = number_cell(section->size, true);
	*cell = word_cell(map, section->basis);
}

static void symbol_row(const struct kmapx_map *map, size_t index, struct kmapx_row *row)
{
	const struct kmapx_symbol *symbol = &map->symbols.at[index];
	struct kmapx_cell *cell = row->cells;

	row->scratch = (struct kmapx_build_id_text){ { symbol->type } };
	*cell++ = number_cell(symbol->address, true);
	*cell++ = number_cell(symbol->size, true);
	*cell++ = text_cell(row->scratch.text);
	*cell++ = text_cell(symbol->name);
	*cell++ = owner_cell(row, kmapx_symbol_owner(map, symbol));
	*cell++ = word_cell(map, symbol->kind);
	*cell = word_cell(map, symbol->basis);
}

void kmapx_table_row(const struct kmapx_map *map, enum kmapx_table table, size_t index,
		     struct kmapx_row *row)
{
	static void (*const fill[])(const struct kmapx_map *, size_t, struct kmapx_row *) = {
		module_row,
		region_row,
		section_row,
		symbol_row,
	};

	fill[table](map, index, row);
}

struct kmapx_number_text kmapx_number_format(const struct kmapx_map *map, enum kmapx_cell_type type,
					     uint64_t number)
{
	int digits = type != KMAPX_CELL_ADDRESS ? 1 : map->kernel.bits == 32 ? 8 : 16;
	struct kmapx_number_text out;

	if (type == KMAPX_CELL_DECIMAL)
		snprintf(out.text, sizeof(out.text), "%" PRIu64, number);
	else
		snprintf(out.text, sizeof(out.text), "0x%0*" PRIx64, digits, number);
	return out;
}
