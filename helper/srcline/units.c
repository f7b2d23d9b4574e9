// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds an address's compile unit, its row in the unit's line table, and the functions that were
 * inlined there. libdw's dwarf_getscopes() walks a unit anew for each address, so each unit gets an
 * index of its functions instead.
 */
#include <dwarf.h>
#include <search.h>

#include "alloc/alloc.h"
#include "srcline/units.h"
#include "util/range_index.h"

/* No compiler nests scopes this deep, and a damaged file must not use up the stack. */
#define DEPTH_MAX 1000
/* A kernel starts with a few assembler files. A C file comes within this many units. */
#define FIRST_UNITS 8
#define NONE SIZE_MAX

/* Finds which of some DIEs has an address. Each may have many ranges. */
struct die_index {
	KMAPX_ARRAY(struct kmapx_range) ranges;
	/* The number of each range's DIE, which never falls. */
	KMAPX_ARRAY(size_t) numbers;
	struct kmapx_range_index by_address;
};

/* A function, or an inlined call of one. */
struct scope {
	Dwarf_Die die;
	/* The number of the scope that this call was inlined into, or NONE. */
	size_t caller;
};

struct unit {
	/* Where the unit's DIE is in .debug_info. */
	Dwarf_Off offset;
	/* A scope comes before those within it. */
	KMAPX_ARRAY(struct scope) scopes;
	struct die_index index;
	/* The names that the calls refer to by number, or NULL. */
	Dwarf_Files *files;
	size_t nr_files;
	/* Where the compiler ran, or NULL. */
	const char *build_folder;
	/* Rust may define a type's functions within the type. */
	bool has_code_in_types;
};

struct kmapx_units {
	Dwarf *dwarf;
	/* The units that have been read, for tsearch(). */
	void *tree;
	/* The top of the kernel's source, or NULL. */
	char *top;

	/* Every unit's DIE. They are listed only once .debug_aranges has failed to tell. */
	bool is_listed;
	KMAPX_ARRAY(Dwarf_Die) dies;
	struct die_index index;
};

/* Returns whether @die has any code. */
static bool die_index_add(struct die_index *index, Dwarf_Die *die, size_t number)
{
	const size_t old_count = index->ranges.count;
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		const struct kmapx_range range = { .first = start, .last = end - 1 };

		if (start >= end)
			continue;
		xarray_push(&index->ranges, range);
		xarray_push(&index->numbers, number);
	}
	return index->ranges.count > old_count;
}

static void die_index_finish(struct die_index *index)
{
	xcheck(kmapx_range_index_init(&index->by_address, index->ranges.at, index->ranges.count));
}

static void die_index_deinit(struct die_index *index)
{
	kmapx_range_index_deinit(&index->by_address);
	free(index->ranges.at);
	free(index->numbers.at);
}

/* Returns the highest number of a DIE that has @address, or NONE. */
static size_t die_index_find(const struct die_index *index, uint64_t address)
{
	struct kmapx_range_search search = kmapx_range_search_start(&index->by_address, address,
								    address);
	size_t found = NONE;

	while (kmapx_range_search_next(&search)) {
		const size_t number = index->numbers.at[search.at[search.count - 1]];

		if (found == NONE || number > found)
			found = number;
	}
	return found;
}

static bool may_hold_code(const struct unit *unit, int tag)
{
	switch (tag) {
	case DW_TAG_lexical_block:
	case DW_TAG_namespace:
		return true;
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		return unit->has_code_in_types;
	default:
		return false;
	}
}

/* Adds the scopes below @parent, which is or lies in the scope numbered @caller. */
static void add_scopes(struct unit *unit, Dwarf_Die *parent, size_t caller, unsigned int depth)
{
	Dwarf_Die die;

	if (depth > DEPTH_MAX || dwarf_child(parent, &die))
		return;
	do {
		const int tag = dwarf_tag(&die);
		const size_t number = unit->scopes.count;
		struct scope scope = { .die = die, .caller = NONE };

		if (may_hold_code(unit, tag))
			add_scopes(unit, &die, caller, depth + 1);
		if (tag == DW_TAG_inlined_subroutine)
			scope.caller = caller;
		else if (tag != DW_TAG_subprogram)
			continue;
		/* A call that has no code of its own may hold one that has. */
		if (!die_index_add(&unit->index, &die, number) && tag == DW_TAG_subprogram)
			continue;
		xarray_push(&unit->scopes, scope);
		add_scopes(unit, &die, number, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static void read_unit(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	unit->build_folder = string_of(die, DW_AT_comp_dir);
	/* With CONFIG_DEBUG_INFO_SPLIT, the functions are in a .dwo file, which libdw looks for. */
	dwarf_cu_info(die->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type == DW_UT_skeleton && split.addr)
		die = &split;
	if (dwarf_getsrcfiles(die, &unit->files, &unit->nr_files))
		unit->nr_files = 0;
	unit->has_code_in_types = dwarf_srclang(die) == DW_LANG_Rust;
	add_scopes(unit, die, NONE, 0);
	die_index_finish(&unit->index);
}

static int compare_units(const void *left, const void *right)
{
	const struct unit *a = left, *b = right;

	return KMAPX_COMPARE(a->offset, b->offset);
}

/* Reads the unit of @die, unless that has been done. */
static const struct unit *get_unit(struct kmapx_units *units, Dwarf_Die *die)
{
	const struct unit key = { .offset = dwarf_dieoffset(die) };
	struct unit **found = (struct unit **)tfind(&key, &units->tree, compare_units);
	struct unit *unit;

	if (found)
		return *found;
	unit = xcalloc(1, sizeof(*unit));
	unit->offset = key.offset;
	read_unit(unit, die);
	xcheck_pointer(tsearch(unit, &units->tree, compare_units));
	return unit;
}

static void destroy_unit(void *node)
{
	struct unit *unit = node;

	die_index_deinit(&unit->index);
	free(unit->scopes.at);
	free(unit);
}

/* Reads no more of each unit than its own DIE. */
static void list_units(struct kmapx_units *units)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (dwarf_get_units(units->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
		if (die.addr && die_index_add(&units->index, &die, units->dies.count))
			xarray_push(&units->dies, die);
	die_index_finish(&units->index);
	units->is_listed = true;
}

/* clang writes no .debug_aranges, so a file may have that for some units or for none. */
static bool find_unit(struct kmapx_units *units, uint64_t address, Dwarf_Die *die)
{
	size_t number;

	if (dwarf_addrdie(units->dwarf, address, die))
		return true;
	if (!units->is_listed)
		list_units(units);
	number = die_index_find(&units->index, address);
	if (number == NONE)
		return false;
	*die = units->dies.at[number];
	return true;
}

/* Returns the top of the kernel's source, to free(); or NULL. */
static char *find_top(Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	char *top = NULL;

	for (int i = 0; i < FIRST_UNITS && !top; i++) {
		Dwarf_Files *files;
		Dwarf_Die die;
		size_t count;

		if (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
			break;
		if (die.addr && dwarf_getsrcfiles(&die, &files, &count) == 0)
			top = kmapx_source_top(files, count);
	}
	return top;
}

struct kmapx_units *kmapx_units_create(Dwarf *dwarf)
{
	struct kmapx_units *units = xcalloc(1, sizeof(*units));

	units->dwarf = dwarf;
	units->top = find_top(dwarf);
	return units;
}

void kmapx_units_destroy(struct kmapx_units *units)
{
	if (!units)
		return;
	tdestroy(units->tree, destroy_unit);
	die_index_deinit(&units->index);
	free(units->dies.at);
	free(units->top);
	free(units);
}

/* Returns the name that the function's symbol has or would have, or NULL. */
static const char *function_name(Dwarf_Die *die)
{
	const char *name = string_of(die, DW_AT_linkage_name);

	return name ? name : string_of(die, DW_AT_name);
}

/* Finds where the inlined call @die is in the source. Returns its file, or NULL if unknown. */
static const char *find_call(const struct unit *unit, Dwarf_Die *die, unsigned int *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	*line = 0;
	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &number) == 0)
		*line = (unsigned int)number;
	if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &number) ||
	    number >= unit->nr_files)
		return NULL;
	return dwarf_filesrc(unit->files, number, NULL, NULL);
}

void kmapx_units_find(struct kmapx_units *units, uint64_t address, struct kmapx_srclines *lines)
{
	struct kmapx_srcline found = { 0 };
	const struct unit *unit;
	const char *path;
	Dwarf_Line *row;
	Dwarf_Die die;
	size_t number;
	int line;

	if (!find_unit(units, address, &die))
		return;
	row = dwarf_getsrc_die(&die, address);
	if (!row || dwarf_lineno(row, &line))
		return;
	path = dwarf_linesrc(row, NULL, NULL);
	found.line = (unsigned int)line;

	unit = get_unit(units, &die);
	number = die_index_find(&unit->index, address);
	while (path) {
		struct scope *scope = number == NONE ? NULL : &unit->scopes.at[number];

		found.file = kmapx_source_path(path, units->top, unit->build_folder);
		found.function = scope ? function_name(&scope->die) : NULL;
		xarray_push(&lines->list, found);
		if (!scope || scope->caller == NONE)
			return;
		path = find_call(unit, &scope->die, &found.line);
		number = scope->caller;
	}
}
