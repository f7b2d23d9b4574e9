// SPDX-License-Identifier: GPL-2.0-or-later
/* A module's symbols, with the sizes that the loader keeps but never shows. */
#include <linux/bsearch.h>
#include <linux/ctype.h>
#include <linux/elf.h>
#include <linux/string.h>

#include "arch/arch.h"
#include "compat.h"
#include "modsyms.h"

/* Enough, on average, for the names of most modules that are written in C. */
#define USUAL_NAME_SIZE 32

struct export_key {
	const struct kmapx_owner *owner;
	const char *name;
};

/* The layout is private, so read nothing that is not in the module's own memory. */
static int compare_export(const void *wanted, const void *entry)
{
	const struct kmapx_export *export = entry;
	const struct export_key *key = wanted;
	unsigned long name, room;

	if (kmapx_owner_bytes_from(key->owner, (unsigned long)export) < sizeof(*export))
		return 1;
	name = kmapx_export_field(export, name);
	room = kmapx_owner_bytes_from(key->owner, name);
	if (!room || strnlen((const char *)name, room) == room)
		return 1;
	return strcmp(key->name, (const char *)name);
}

/* /proc/kallsyms uses upper case for what is in ->syms, not for what is global. */
static bool is_exported(const struct kmapx_owner *owner, const struct module *mod, const char *name,
			unsigned long address)
{
	const struct export_key key = { owner, name };
	const struct kmapx_export *export;

	export = bsearch(&key, mod->syms, mod->num_syms, sizeof(*export), compare_export);
	return export && kmapx_export_field(export, value) == address;
}

static enum kmapx_symbol_kind kind_of(const Elf_Sym *sym, const char *name, bool in_code)
{
	switch (ELF_ST_TYPE(sym->st_info)) {
	case STT_FUNC:
		return kmapx_code_kind(name);
	case STT_OBJECT:
		return KMAPX_OBJECT;
	default:
		/* Assembly code may have a size and no type. */
		if (!sym->st_size)
			return KMAPX_MARKER;
		return in_code ? KMAPX_FUNC : KMAPX_OBJECT;
	}
}

/* Sets kind, size and basis. Returns false for an entry that isn't this module's. */
static bool classify(struct kmapx_symbol *symbol, const struct kmapx_owner *owner,
		     const Elf_Sym *sym, const char *name, bool whole_table)
{
	const struct kmapx_region *percpu = kmapx_owner_region(owner, KMAPX_PERCPU_AREA);
	const struct kmapx_region *region = kmapx_owner_region_at(owner, symbol->address);

	if (percpu && kmapx_region_holds(percpu, symbol->address)) {
		region = percpu;
		symbol->kind = KMAPX_PERCPU;
	} else if (region || (!whole_table && !sym->st_size)) {
		/* Something empty can lie at a region's end, or in an empty section. */
		symbol->kind = kind_of(sym, name, region && kmapx_region_is_code(region));
	} else {
		return false;
	}
	if (symbol->kind == KMAPX_MARKER)
		return true;

	symbol->size = sym->st_size;
	symbol->basis = KMAPX_BASIS_ELF;
	/* Nothing checks a .size directive. */
	if (region && symbol->size > region->start + region->size - symbol->address) {
		symbol->size = region->start + region->size - symbol->address;
		symbol->basis = KMAPX_BASIS_GAP;
	}
	return true;
}

static bool is_wanted(const struct kmapx_owner *owner, const Elf_Sym *sym,
		      enum kmapx_symbol_set set)
{
	const struct kmapx_region *region;

	if (sym->st_shndx == SHN_UNDEF || sym->st_shndx >= SHN_LORESERVE)
		return false;
	if (set == KMAPX_ALL_SYMBOLS)
		return true;
	if (!sym->st_size || ELF_ST_TYPE(sym->st_info) == STT_OBJECT)
		return false;
	region = kmapx_owner_region_at(owner, kallsyms_symbol_value(sym));
	return region && (region->kind == KMAPX_INIT_TEXT ||
			  (region->kind == KMAPX_TEXT && set == KMAPX_CODE_SYMBOLS));
}

/* Asks both arrays, so that a fixed table learns of both needs from one try. */
static int reserve(struct kmapx_symtab *symtab, size_t count)
{
	int err = kmapx_vec_reserve(&symtab->symbols, count);

	return kmapx_vec_reserve(&symtab->names.bytes, count * USUAL_NAME_SIZE) ?: err;
}

static int copy_symbols(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			const struct module *mod, enum kmapx_symbol_set set)
{
	/*
	 * The table with the init symbols lives in init memory, which goes only
	 * after a notification that our caller is holding up. It has entries
	 * for other objects too, and so has a livepatch's core table.
	 */
	bool whole_table = owner->has_init || is_livepatch_module((struct module *)mod);
	const struct mod_kallsyms *table = owner->has_init ?
						   rcu_dereference_protected(mod->kallsyms, true) :
						   &mod->core_kallsyms;
	unsigned int i;
	int err = set == KMAPX_ALL_SYMBOLS ? reserve(symtab, table->num_symtab) : 0;

	for (i = 1; !err && i < table->num_symtab; i++) {
		const Elf_Sym *sym = &table->symtab[i];
		const char *name = table->strtab + sym->st_name;
		struct kmapx_symbol symbol = { .address = kallsyms_symbol_value(sym) };
		char type = table->typetab[i];

		if (!is_wanted(owner, sym, set) || !*name ||
		    !classify(&symbol, owner, sym, name, whole_table))
			continue;
		if (ELF_ST_BIND(sym->st_info) != STB_LOCAL &&
		    is_exported(owner, mod, name, symbol.address))
			type = toupper(type);
		symbol.type = isascii(type) && isgraph(type) ? type : '?';
		err = kmapx_symtab_add(symtab, symbol, name, strlen(name));
	}
	return err;
}

int kmapx_modsyms_read(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		       const struct module *mod, enum kmapx_symbol_set set)
{
	int err = copy_symbols(symtab, owner, mod, set);

	if (!err && set != KMAPX_INIT_SYMBOLS)
		err = kmapx_arch_stubs(symtab, owner, mod);
	if (!err && owner->has_init)
		err = kmapx_arch_init_stubs(symtab, owner);
	return err;
}
