// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives each symbol the type of the variable that a vmlinux's DWARF has at its address. */
#include <dwarf.h>

#include "types/dwarf_types.h"
#include "types/types.h"

/* How deep within a function's blocks its statics are looked for. */
#define NESTING_MAX 64
/* DW_LANG_Rust, which older copies of <dwarf.h> lack. */
#define LANG_RUST 0x1c

struct walk {
	struct kmapx_dwarf_types converter;
	struct kmapx_types *types;
	const struct kmapx_owner *core;
	/* A symbol's address, less the address that the DWARF has for it. */
	uint64_t slide;
};

/* Returns false for a variable that has no fixed address. */
static bool get_address(Dwarf_Die *variable, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *operations;
	Dwarf_Block block;
	size_t count;

	if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block))
		return false;
	/* Most variables are locals, which the first byte shows at far less cost than parsing. */
	if (!block.length || (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx))
		return false;
	if (dwarf_getlocation(&location, &operations, &count) || count != 1)
		return false;
	if (operations->atom == DW_OP_addr) {
		*address = operations->number;
		return true;
	}
	/* DW_OP_addrx has an index into .debug_addr. */
	if (dwarf_getlocation_attr(&location, operations, &indexed))
		return false;
	return dwarf_formaddr(&indexed, address) == 0;
}

/* A function's static has its name between dots: "count.3" from gcc, "f.count" from clang. */
static bool has_name(const char *symbol, const char *name)
{
	size_t length = strlen(name);
	const char *part = symbol;

	for (;;) {
		if (strncmp(part, name, length) == 0 && (!part[length] || part[length] == '.'))
			return true;
		part = strchr(part, '.');
		if (!part)
			return false;
		part++;
	}
}

/* Code that is linked apart, such as that for early boot, has symbols such as "__pi_NAME". */
static bool has_prefixed_name(const char *symbol, const char *name)
{
	const char *suffix;

	if (!kmapx_starts_with(symbol, "__") || strlen(symbol) <= strlen("__") + strlen(name))
		return false;
	suffix = symbol + strlen(symbol) - strlen(name);
	return suffix[-1] == '_' && strcmp(suffix, name) == 0;
}

static bool has_size(Dwarf_Die *variable, uint64_t size)
{
	Dwarf_Word type_size;
	Dwarf_Die type;

	if (!kmapx_dwarf_get_type(variable, &type) || dwarf_aggregate_size(&type, &type_size))
		return false;
	return type_size == size;
}

/* Gives @variable's type to its symbols at @address that have none. Returns 0 or -ENOMEM. */
static int type_symbols_at(struct walk *w, Dwarf_Die *variable, uint64_t address, bool only_percpu)
{
	struct kmapx_entry_run candidates = kmapx_symtab_range(w->core->symtab, address, 1);
	const char *name = dwarf_diename(variable);
	const struct kmapx_entry *entry;
	bool is_name_taken = false;

	if (!name)
		return 0;
	kmapx_array_for_each(entry, &candidates) {
		const char *symbol = kmapx_entry_name(w->core, entry);
		uint32_t *symbol_type = kmapx_type_of(w->types, w->core, entry);
		int id;

		if (!kmapx_entry_is_variable(entry) || *symbol_type)
			continue;
		if (only_percpu && entry->kind != KMAPX_PERCPU)
			continue;
		/*
		 * A variable of size 0 shares its address with the next. So only one symbol goes by
		 * its name alone, and a prefixed one must have the variable's size too.
		 */
		if (!is_name_taken && has_name(symbol, name))
			is_name_taken = true;
		else if (!has_prefixed_name(symbol, name) || !has_size(variable, entry->size))
			continue;

		id = kmapx_dwarf_type_of(&w->converter, variable);
		if (id == -ENOMEM)
			return id;
		if (id > 0)
			*symbol_type = (uint32_t)id;
	}
	return 0;
}

/* Returns 0 or -ENOMEM. */
static int visit_variable(struct walk *w, Dwarf_Die *variable)
{
	uint64_t address;
	int err;

	if (!get_address(variable, &address))
		return 0;
	err = type_symbols_at(w, variable, address + w->slide, false);
	if (err)
		return err;
	/* A per-CPU variable that is an offset doesn't slide. */
	return type_symbols_at(w, variable, address, true);
}

static bool may_hold_statics(int tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_inlined_subroutine;
}

/* Returns 0 or -ENOMEM. */
static int visit_children(struct walk *w, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die child;

	for_each_child(&child, parent) {
		int tag = dwarf_tag(&child);
		int err = 0;

		if (tag == DW_TAG_variable)
			err = visit_variable(w, &child);
		else if (may_hold_statics(tag) && depth < NESTING_MAX)
			err = visit_children(w, &child, depth + 1);
		if (err)
			return err;
	}
	return 0;
}

static int visit_units(struct walk *w, Dwarf *dwarf, struct kmapx_error *error)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int status;

	while ((status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0) {
		/* BTF has no way to say Rust's types. */
		if (dwarf_srclang(&die) == LANG_RUST)
			continue;
		if (visit_children(w, &die, 0))
			return kmapx_fail_memory(error);
	}
	if (status < 0)
		return kmapx_fail(error, EINVAL, "its DWARF is damaged: %s", dwarf_errmsg(-1));
	return 0;
}

static int read_slide(const struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
		      uint64_t *slide, struct kmapx_error *error)
{
	struct kmapx_sizes symbols = { 0 };
	int err = kmapx_sizes_read_vmlinux(&symbols, snap, file, error);

	*slide = symbols.slide;
	free(symbols.list.at);
	return err;
}

int kmapx_types_from_dwarf(struct kmapx_types *types, const struct kmapx_elf_file *file,
			   struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = types->snap;
	struct walk w = {
		.converter.btf = kmapx_btf_of(types, kmapx_core(snap)),
		.converter.big_endian = snap->kernel.big_endian,
		.types = types,
		.core = kmapx_core(snap),
	};
	Dwarf *dwarf;
	int err = kmapx_dlopen(KMAPX_LIBDW, error);

	if (err)
		return err;
	err = read_slide(snap, file, &w.slide, error);
	if (err)
		return err;
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf)
		return kmapx_fail(error, ENODATA, "it has no DWARF");

	err = visit_units(&w, dwarf, error);
	kmapx_dwarf_types_deinit(&w.converter);
	dwarf_end(dwarf);
	return err;
}
