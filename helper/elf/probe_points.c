// SPDX-License-Identifier: GPL-2.0-or-later
/* Describes the functions that have no type, where "perf probe" finds them and debuggers don't. */
#include "elf/probe_points.h"

void kmapx_die_begin_unit(struct kmapx_unit *unit, bool has_functions)
{
	kmapx_die_begin(unit, DW_TAG_compile_unit, true);
	kmapx_die_string(unit, DW_AT_producer, "kmapx, from BTF");
	kmapx_die_string(unit, DW_AT_name, KMAPX_UNIT_NAME);
	kmapx_die_number(unit, DW_AT_language, DW_FORM_udata, DW_LANG_C99);
	if (has_functions)
		kmapx_die_number(unit, DW_AT_stmt_list, DW_FORM_sec_offset, 0);
	kmapx_die_end(unit);
}

void kmapx_die_function_place(struct kmapx_unit *unit, const struct kmapx_image *image,
			      const struct kmapx_entry *symbol)
{
	kmapx_die_number(unit, DW_AT_low_pc, DW_FORM_addr,
			 kmapx_image_place(image, symbol->address));
	kmapx_die_number(unit, DW_AT_high_pc, DW_FORM_udata, symbol->size);
	kmapx_die_number(unit, DW_AT_decl_file, DW_FORM_udata, 1);
}

void kmapx_probe_points_add_file(struct kmapx_image *image)
{
	/* How to read a program, though none follows; the lengths of its opcodes; and no folder. */
	static const uint8_t settings[] = {
		1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0
	};
	/* The file's folder, time and size, and the end of the list. */
	const size_t nr_zeros = 4,
		     header_size = sizeof(settings) + sizeof(KMAPX_UNIT_NAME) + nr_zeros;
	struct kmapx_image_section table = { .type = SHT_PROGBITS,
					     .contents = kmapx_image_bytes(image) };

	kmapx_bytes_number(&table.contents, 2 + 4 + header_size, 4);
	kmapx_bytes_number(&table.contents, KMAPX_DWARF_VERSION, 2);
	kmapx_bytes_number(&table.contents, header_size, 4);
	kmapx_bytes_put(&table.contents, settings, sizeof(settings));
	kmapx_bytes_string(&table.contents, KMAPX_UNIT_NAME, 1);
	kmapx_bytes_zeros(&table.contents, nr_zeros);
	kmapx_image_add_section(image, ".debug_line", table);
}

struct point {
	const struct kmapx_entry *symbol;
	const char *name;
	/* How many others of its name come before it. */
	size_t rank;
};

static int compare_points(const void *left, const void *right)
{
	const struct point *a = left, *b = right;
	int order = a->rank != b->rank ? KMAPX_COMPARE(a->rank, b->rank) : strcmp(a->name, b->name);

	return order ? order : KMAPX_COMPARE(a->symbol, b->symbol);
}

/*
 * A debugger would take a function with no type to return void, and might prefer it to an alias
 * that has one. None looks within a declaration, so they all go into one.
 */
static void put_unit(struct kmapx_unit *unit, const struct kmapx_image *image,
		     const struct point *points, size_t count)
{
	kmapx_unit_next(unit);
	kmapx_die_begin_unit(unit, true);
	kmapx_die_begin(unit, DW_TAG_subprogram, true);
	kmapx_die_number(unit, DW_AT_declaration, DW_FORM_flag_present, 1);
	kmapx_die_end(unit);
	for (size_t i = 0; i < count; i++) {
		kmapx_die_begin(unit, DW_TAG_subprogram, false);
		kmapx_die_string(unit, DW_AT_name, points[i].name);
		kmapx_die_function_place(unit, image, points[i].symbol);
		kmapx_die_end(unit);
	}
	kmapx_die_end_children(unit);
	kmapx_die_end_children(unit);
}

/* perf takes one function of a name from each unit, so there is a unit for each rank. */
void kmapx_probe_points_add(struct kmapx_unit *unit, const struct kmapx_image *image,
			    const struct kmapx_owner *core, const bool *is_described)
{
	KMAPX_ARRAY(struct point) points = { 0 };

	for (size_t i = 0; i < core->symtab->entries.count; i++) {
		const struct kmapx_entry *symbol = &core->symtab->entries.at[i];
		const struct point point = { symbol, kmapx_entry_name(core, symbol), 0 };

		if (symbol->kind == KMAPX_FUNC && symbol->size && !is_described[i] &&
		    kmapx_array_push(&points, point))
			unit->info.failed = true;
	}
	kmapx_array_sort(&points, compare_points);
	for (size_t i = 1; i < points.count; i++)
		if (strcmp(points.at[i - 1].name, points.at[i].name) == 0)
			points.at[i].rank = points.at[i - 1].rank + 1;
	kmapx_array_sort(&points, compare_points);
	for (size_t first = 0, end = 1; end <= points.count; end++) {
		if (end < points.count && points.at[end].rank == points.at[first].rank)
			continue;
		put_unit(unit, image, points.at + first, end - first);
		first = end;
	}
	free(points.at);
}
