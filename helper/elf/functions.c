// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the DWARF of functions, from their prototypes in BTF.
 *
 * Given a file with DWARF, "perf probe" looks for functions there alone, and takes only those that
 * name their source file. So further units list the functions that BTF lacks, and a line table
 * names a file.
 */
#include "lacking.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <dwarf.h>

#include "elf/converter.h"

/* The name of every unit, and of the one source file, which doesn't exist. */
#define UNIT_NAME "vmlinux.btf"
/* That file's number in the line table. */
#define SOURCE_FILE 1
#define LINE_TABLE_VERSION 4
/*
 * gdb sets a breakpoint on a function at its first instruction, where the arguments are known, only
 * if the producer starts as that of GCC 4.5 or later. Otherwise it skips what looks like a
 * prologue.
 */
#define PRODUCER "GNU C 4.5 compatible: kmapx, from BTF"

static void begin_unit(struct converter *c, bool has_line_table)
{
	kmapx_die_begin(c->dwarf, DW_TAG_compile_unit, true);
	kmapx_die_string(c->dwarf, DW_AT_producer, PRODUCER);
	kmapx_die_string(c->dwarf, DW_AT_name, UNIT_NAME);
	kmapx_die_unsigned(c->dwarf, DW_AT_language, DW_LANG_C99);
	if (has_line_table)
		kmapx_die_section_offset(c->dwarf, DW_AT_stmt_list, 0);
}

/*
 * Adds the range of all the code that the file describes to the unit's DIE. gdb takes a unit with
 * no range to hold its variables' addresses too, and then reports an internal error for each that
 * lies outside the code and is not in a section of data, as a per-CPU variable does.
 */
static void put_code_range(struct converter *c)
{
	const struct kmapx_snapshot *snap = c->types->snap;
	uint64_t start = UINT64_MAX;
	uint64_t end = 0;

	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_entry *symbol;

		if (c->only && c->only != snap->owners.at[i])
			continue;
		kmapx_array_for_each(symbol, &snap->owners.at[i]->symtab->entries) {
			if (!kmapx_entry_is_sized_function(symbol))
				continue;
			start = kmapx_min(start, symbol->address);
			end = kmapx_max(end, symbol->address + symbol->size);
		}
	}
	if (start < end)
		kmapx_die_pc_range(c->dwarf, start, end - start);
}

void begin_compile_unit(struct converter *c, bool has_line_table)
{
	begin_unit(c, has_line_table);
	put_code_range(c);
}

/*
 * Adds the return type to the DIE of a function or of its type, and writes the parameters as its
 * children. They get their locations at the entry of @located, unless that is NULL.
 */
static void put_signature(struct converter *c, const struct btf_type *prototype,
			  const struct kmapx_entry *located)
{
	struct call call = { 0 };

	if (located)
		call = call_begin(&c->calls, c->btf, prototype->type);
	kmapx_die_flag(c->dwarf, DW_AT_prototyped);
	refer_to_type(c, prototype->type);

	for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];
		bool is_ellipsis = !parameter->type;
		uint8_t tag = is_ellipsis ? DW_TAG_unspecified_parameters : DW_TAG_formal_parameter;

		begin_named(c, tag, parameter->name_off, false);
		refer_to_type(c, parameter->type);
		if (located && !is_ellipsis)
			locate_argument(c, &call, parameter->type, located->address);
	}
	if (btf_vlen(prototype))
		kmapx_die_end_children(c->dwarf);
}

void put_prototype(struct converter *c, const struct btf_type *prototype)
{
	put_signature(c, prototype, NULL);
}

/*
 * If @func is a BTF_KIND_FUNC, returns the symbol that it describes, or NULL. BTF has only names,
 * and one that two symbols have tells nothing about either.
 */
static const struct kmapx_entry *find_function(const struct converter *c,
					       const struct btf_type *func)
{
	const struct kmapx_entry *symbol;

	if (!btf_is_func(func) || !name_at(c, func->name_off))
		return NULL;
	symbol = kmapx_only_entry(c->owner, name_at(c, func->name_off));
	return symbol && kmapx_entry_is_sized_function(symbol) ? symbol : NULL;
}

/* Adds what "perf probe" needs to a function's DIE: its place in memory, and its source file. */
static void locate_function(struct converter *c, const struct kmapx_entry *symbol)
{
	kmapx_die_pc_range(c->dwarf, symbol->address, symbol->size);
	kmapx_die_unsigned(c->dwarf, DW_AT_decl_file, SOURCE_FILE);
}

void put_function(struct converter *c, uint32_t id)
{
	const struct btf_type *func = type_by_id(c, id);
	const struct btf_type *prototype = type_by_id(c, func->type);
	const char *name = name_at(c, func->name_off);
	uint32_t number = c->function_symbols[label_of(c, id)];
	const struct kmapx_entry *symbol;
	struct function *function;

	if (!number || !prototype || !btf_is_func_proto(prototype))
		return;
	symbol = &c->owner->symtab->entries.at[number - 1];
	function = function_of(c, c->owner, symbol);
	/* Nothing tells which of several is the symbol's. */
	if (function->nr_prototypes > 1)
		return;

	kmapx_die_begin_named(c->dwarf, DW_TAG_subprogram, btf_vlen(prototype) > 0, name);
	kmapx_die_flag(c->dwarf, DW_AT_external);
	locate_function(c, symbol);
	put_signature(c, prototype, follows_convention(c, symbol, name) ? symbol : NULL);
	function->has_die = true;
}

/* Newer kernels sort their BTF by name. */
static bool are_functions_sorted(const struct converter *c, uint32_t first_id, uint32_t end_id)
{
	const char *last = "";

	for (uint32_t id = first_id; id < end_id; id++) {
		const struct btf_type *type = type_by_id(c, id);
		const char *name = btf_is_func(type) ? name_at(c, type->name_off) : NULL;

		if (!name)
			continue;
		if (strcmp(last, name) > 0)
			return false;
		last = name;
	}
	return true;
}

static bool ends_run(const struct btf_type *type)
{
	return !btf_is_func(type) && !btf_is_func_proto(type) && !btf_is_decl_tag(type);
}

void count_prototypes(struct converter *c, uint32_t first_id, uint32_t end_id)
{
	bool is_one_run = are_functions_sorted(c, first_id, end_id);
	uint32_t run = 1;

	prepare_arguments(c, end_id);
	for (uint32_t id = first_id; id < end_id; id++) {
		const struct btf_type *type = type_by_id(c, id);
		const struct kmapx_entry *symbol = find_function(c, type);

		if (!is_one_run && ends_run(type))
			run++;
		if (!symbol)
			continue;
		c->function_symbols[label_of(c, id)] =
			(uint32_t)(symbol - c->owner->symtab->entries.at) + 1;
		function_of(c, c->owner, symbol)->nr_prototypes++;
		function_of(c, c->owner, symbol)->run = run;
	}
}

/* A function of the core that has no prototype, and is written only for "perf probe". */
struct probe_point {
	const struct kmapx_entry *symbol;
	const char *name;
	/* How many others of its name come before it. */
	size_t rank;
};

static int compare_probe_points(const void *left, const void *right)
{
	const struct probe_point *a = left;
	const struct probe_point *b = right;
	int order;

	if (a->rank != b->rank)
		return KMAPX_COMPARE(a->rank, b->rank);
	order = strcmp(a->name, b->name);
	if (order)
		return order;
	return KMAPX_COMPARE(a->symbol, b->symbol);
}

/*
 * perf takes one function of a name from each unit, so there is a unit for each rank.
 *
 * A debugger would take a function with no type to return void, and might prefer it to an alias
 * that has one. No debugger looks within a declaration, so a unit's functions all go into one.
 */
void put_probe_points(struct converter *c, const struct kmapx_owner *core)
{
	KMAPX_ARRAY(struct probe_point) points = { 0 };
	const struct kmapx_entry *symbol;

	kmapx_array_for_each(symbol, &core->symtab->entries) {
		const char *name = kmapx_entry_name(core, symbol);
		const struct probe_point point = { .symbol = symbol, .name = name };

		if (kmapx_entry_is_sized_function(symbol) && !function_of(c, core, symbol)->has_die)
			xarray_push(&points, point);
	}

	/* While every rank is 0, this sorts by name. */
	kmapx_array_sort(&points, compare_probe_points);
	for (size_t i = 1; i < points.count; i++)
		if (strcmp(points.at[i - 1].name, points.at[i].name) == 0)
			points.at[i].rank = points.at[i - 1].rank + 1;
	kmapx_array_sort(&points, compare_probe_points);

	for (size_t i = 0, rank = 0; i < points.count; rank++) {
		kmapx_dwarf_next_unit(c->dwarf);
		begin_unit(c, true);
		kmapx_die_begin(c->dwarf, DW_TAG_subprogram, true);
		kmapx_die_flag(c->dwarf, DW_AT_declaration);
		for (; i < points.count && points.at[i].rank == rank; i++) {
			kmapx_die_begin_named(c->dwarf, DW_TAG_subprogram, false,
					      points.at[i].name);
			locate_function(c, points.at[i].symbol);
		}
		kmapx_die_end_children(c->dwarf); /* of the declaration */
		kmapx_die_end_children(c->dwarf); /* of the unit */
	}
	free(points.at);
}

/* Adds a line table that names the source file, and has no lines. */
void add_line_table(struct kmapx_image *image)
{
	/* clang-format off */
	static const uint8_t settings[] = {
		1, 1, /* minimum_instruction_length, maximum_operations_per_instruction */
		1, 0, 1, 13, /* default_is_stmt, line_base, line_range, opcode_base */
		0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, /* standard_opcode_lengths */
		0, /* the end of include_directories */
	};
	/* clang-format on */
	/* The file's directory, time and size, and the end of file_names. */
	static const uint8_t after_name[] = { 0, 0, 0, 0 };
	const size_t header_length = sizeof(settings) + sizeof(UNIT_NAME) + sizeof(after_name);
	const size_t unit_length = sizeof(uint16_t) + sizeof(uint32_t) + header_length;
	struct kmapx_bytes table = kmapx_image_bytes(image);

	kmapx_bytes_number(&table, unit_length, sizeof(uint32_t));
	kmapx_bytes_number(&table, LINE_TABLE_VERSION, sizeof(uint16_t));
	kmapx_bytes_number(&table, header_length, sizeof(uint32_t));
	kmapx_bytes_put(&table, settings, sizeof(settings));
	kmapx_bytes_put(&table, UNIT_NAME, sizeof(UNIT_NAME));
	kmapx_bytes_put(&table, after_name, sizeof(after_name));
	kmapx_image_add_bytes(image, ".debug_line", table);
}
#endif
