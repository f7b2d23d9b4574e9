// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives each symbol the type of the variable that a vmlinux's DWARF has at its address. */
#include <dwarf.h>

#include "lacking.h"
#include "types/dwarf_types.h"
#include "types/types.h"

#ifndef KMAPX_LACKS_LIBBPF
/* A function's statics lie within its blocks. */
#define NESTING_MAX 64
/* Older copies of <dwarf.h> lack it. */
#define LANG_RUST 0x1c

struct walk {
	struct kmapx_dwarf_types converter;
	struct kmapx_types *types;
	const struct kmapx_owner *core;
	uint64_t slide;
};

/* Most variables are locals, and the first byte shows that at far less cost than libdw's parser. */
static bool has_fixed_address(Dwarf_Die *die, uint64_t *address)
{
	Dwarf_Attribute location, indirect;
	Dwarf_Block block;
	Dwarf_Op *steps;
	size_t count;

	if (dwarf_formblock(dwarf_attr(die, DW_AT_location, &location), &block) || !block.length ||
	    (block.data[0] != DW_OP_addr && block.data[0] != DW_OP_addrx) ||
	    dwarf_getlocation(&location, &steps, &count) || count != 1)
		return false;
	*address = steps->number;
	return steps->atom == DW_OP_addr || (!dwarf_getlocation_attr(&location, steps, &indirect) &&
					     !dwarf_formaddr(&indirect, address));
}

/* A function's static has its name between dots: "count.3" from gcc, "f.count" from clang. */
static bool is_named(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	for (const char *part = symbol; part;
	     part = strchr(part, '.') ? strchr(part, '.') + 1 : NULL)
		if (strncmp(part, name, length) == 0 && (!part[length] || part[length] == '.'))
			return true;
	return false;
}

/* Code that is linked apart, such as that for early boot, has names such as "__pi_NAME". */
static bool is_prefixed(const char *symbol, const char *name)
{
	size_t length = strlen(symbol), prefix = length - strlen(name);

	return length > strlen(name) + 2 && strncmp(symbol, "__", 2) == 0 &&
	       symbol[prefix - 1] == '_' && strcmp(symbol + prefix, name) == 0;
}

/* A variable of size 0 shares its address with the next. */
static bool has_size(Dwarf_Die *variable, uint64_t size)
{
	Dwarf_Attribute attribute;
	Dwarf_Word bytes;
	Dwarf_Die type;

	return dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type) &&
	       !dwarf_aggregate_size(&type, &bytes) && bytes == size;
}

static int take_variable(struct walk *w, Dwarf_Die *die, uint64_t address, bool only_percpu)
{
	struct kmapx_entry_run run = kmapx_symtab_range(w->core->symtab, address, 1);
	const char *name = dwarf_diename(die);
	bool has_named = false;

	for (const struct kmapx_entry *entry = run.at; name && run.count--; entry++) {
		const char *symbol = kmapx_entry_name(w->core, entry);
		int id;

		if (!kmapx_entry_is_variable(entry) || *kmapx_type_of(w->types, w->core, entry) ||
		    (only_percpu && entry->kind != KMAPX_PERCPU))
			continue;
		if (!has_named && is_named(symbol, name))
			has_named = true;
		else if (!is_prefixed(symbol, name) || !has_size(die, entry->size))
			continue;
		id = kmapx_dwarf_type_of(&w->converter, die);
		if (id == -ENOMEM)
			return id;
		if (id > 0)
			*kmapx_type_of(w->types, w->core, entry) = (uint32_t)id;
	}
	return 0;
}

/* Returns 0 or -ENOMEM. */
static int visit_children(struct walk *w, Dwarf_Die *parent, unsigned int depth)
{
	uint64_t address;
	Dwarf_Die die;
	int err = 0;

	for (int more = dwarf_child(parent, &die); !err && !more;
	     more = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		/* A per-CPU variable that is an offset doesn't slide. */
		if (tag == DW_TAG_variable && has_fixed_address(&die, &address))
			err = take_variable(w, &die, address + w->slide, false) ||
					      take_variable(w, &die, address, true) ?
				      -ENOMEM :
				      0;
		else if (depth < NESTING_MAX &&
			 (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
			  tag == DW_TAG_inlined_subroutine))
			err = visit_children(w, &die, depth + 1);
	}
	return err;
}

/* BTF has no way to say Rust's types. */
static int visit_units(struct walk *w, Dwarf *dwarf, struct kmapx_error *error)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	int got;

	while (!(got = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)))
		if (dwarf_srclang(&die) != LANG_RUST && visit_children(w, &die, 0))
			return kmapx_fail_memory(error);
	return got < 0 ? kmapx_fail(error, EINVAL, "its DWARF is damaged: %s", dwarf_errmsg(-1)) :
			 0;
}

int kmapx_types_from_dwarf(struct kmapx_types *types, const struct kmapx_elf_file *file,
			   struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = types->snap;
	struct walk w = { .types = types, .core = kmapx_core(snap) };
	struct kmapx_sizes sizes = { 0 };
	int err = kmapx_dlopen(KMAPX_LIBDW, error);
	Dwarf *dwarf;

	if (err)
		return err;
	err = kmapx_sizes_read_vmlinux(&sizes, snap, file, error);
	dwarf = err ? NULL : dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	free(sizes.list.at);
	if (!dwarf)
		return err ? err : kmapx_fail(error, ENODATA, "it has no DWARF");
	w.slide = sizes.slide;
	w.converter.types = kmapx_btf_of(types, w.core);
	w.converter.big_endian = snap->kernel.big_endian;
	err = visit_units(&w, dwarf, error);
	kmapx_dwarf_types_deinit(&w.converter);
	dwarf_end(dwarf);
	return err;
}
#endif
