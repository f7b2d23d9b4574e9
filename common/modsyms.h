/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a symbol in a loaded module's ELF table becomes: its kind, its size and that size's basis.
 */
#ifndef KMAPX_MODSYMS_H
#define KMAPX_MODSYMS_H

#include "core.h"

struct kmapx_module_symbol {
	const char *name;
	u64 address, size;
	/* The symbol's type is STT_FUNC, or STT_OBJECT. */
	bool is_function, is_object;
	/* The kind of the region that holds the symbol, or KMAPX_AREA_NONE; and its end. */
	unsigned int area;
	u64 area_end;
};

static inline enum kmapx_symbol_kind kmapx_module_symbol_kind(const struct kmapx_module_symbol *sym)
{
	if (sym->area == KMAPX_PERCPU_AREA)
		return KMAPX_PERCPU;
	if (sym->is_function)
		return kmapx_code_kind(sym->name);
	if (sym->is_object)
		return KMAPX_OBJECT;

	/* Assembly code may have a size and no type. */
	if (!sym->size)
		return KMAPX_MARKER;
	if (sym->area == KMAPX_TEXT || sym->area == KMAPX_INIT_TEXT)
		return KMAPX_FUNC;
	return KMAPX_OBJECT;
}

/* Fills in all but the type letter and the name. */
static inline struct kmapx_entry kmapx_module_symbol_entry(const struct kmapx_module_symbol *sym)
{
	struct kmapx_entry entry = {
		.address = sym->address,
		.kind = kmapx_module_symbol_kind(sym),
	};

	if (entry.kind == KMAPX_MARKER)
		return entry;
	entry.size = sym->size;
	entry.basis = KMAPX_BASIS_ELF;

	/* Nothing checks a .size directive. */
	if (sym->area != KMAPX_AREA_NONE && entry.size > sym->area_end - entry.address) {
		entry.size = sym->area_end - entry.address;
		entry.basis = KMAPX_BASIS_GAP;
	}
	return entry;
}

#endif
