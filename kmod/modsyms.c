// SPDX-License-Identifier: GPL-2.0-or-later
/* A module's symbols, with the sizes that the loader keeps but never shows. */
#include <linux/bsearch.h>
#include <linux/ctype.h>
#include <linux/elf.h>
#include <linux/string.h>

#include "../common/modsyms.h"
#include "compat.h"
#include "internal.h"

/* Enough, on average, for the names of most modules that are written in C. */
#define USUAL_NAME_SIZE 32

struct export_key {
	const struct kmapx_owner *owner;
	const char *name;
};

/* struct kernel_symbol is private, so this reads nothing that is not in the module's own memory. */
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

static bool is_exported(const struct kmapx_owner *owner, const struct module *mod, const char *name,
			unsigned long address)
{
	const struct export_key key = { .owner = owner, .name = name };
	const struct kmapx_export *export;

	export = bsearch(&key, mod->syms, mod->num_syms, sizeof(*export), compare_export);
	return export && kmapx_export_field(export, value) == address;
}

/* /proc/kallsyms uses upper case for what is in ->syms, not for what is global. */
static char type_letter(const struct kmapx_owner *owner, const struct module *mod,
			const Elf_Sym *sym, const char *name, char type)
{
	bool is_local = ELF_ST_BIND(sym->st_info) == STB_LOCAL;

	if (!is_local && is_exported(owner, mod, name, kallsyms_symbol_value(sym)))
		type = toupper(type);
	if (!isascii(type) || !isgraph(type))
		return '?';
	return type;
}

/* Unlike kmapx_owner_region_at(), this finds the per-CPU area too. */
static const struct kmapx_region *region_of(const struct kmapx_owner *owner, const Elf_Sym *sym)
{
	const struct kmapx_region *percpu = kmapx_owner_region(owner, KMAPX_PERCPU_AREA);
	unsigned long address = kallsyms_symbol_value(sym);

	if (percpu && kmapx_region_holds(percpu, address))
		return percpu;
	return kmapx_owner_region_at(owner, address);
}

/* @region is NULL for a symbol that lies in none. */
static struct kmapx_entry describe_symbol(const Elf_Sym *sym, const char *name,
					  const struct kmapx_region *region)
{
	struct kmapx_module_symbol symbol = {
		.name = name,
		.address = kallsyms_symbol_value(sym),
		.size = sym->st_size,
		.is_function = ELF_ST_TYPE(sym->st_info) == STT_FUNC,
		.is_object = ELF_ST_TYPE(sym->st_info) == STT_OBJECT,
		.area = KMAPX_AREA_NONE,
	};

	if (region) {
		symbol.area = region->kind;
		symbol.area_end = (u64)region->start + region->size;
	}
	return kmapx_module_symbol_entry(&symbol);
}

static bool is_in_set(const struct kmapx_owner *owner, const Elf_Sym *sym,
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
	if (!region)
		return false;
	if (set == KMAPX_INIT_SYMBOLS)
		return region->kind == KMAPX_INIT_TEXT;
	return kmapx_region_is_code(region);
}

/* Asks both arrays even if one fails, so that a preallocated symtab learns both needs at once. */
static int reserve_symbols(struct kmapx_symtab *symtab, size_t count)
{
	int symbols_err = kmapx_vec_reserve(&symtab->symbols, count);
	int names_err = kmapx_vec_reserve(&symtab->names.bytes, count * USUAL_NAME_SIZE);

	return names_err ?: symbols_err;
}

static const struct mod_kallsyms *choose_table(const struct kmapx_owner *owner,
					       const struct module *mod)
{
	if (!owner->has_init)
		return &mod->core_kallsyms;
	/*
	 * The table with the init symbols lives in init memory, which goes only after a
	 * notification that our caller is holding up.
	 */
	return rcu_dereference_protected(mod->kallsyms, true);
}

static int copy_symbols(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			const struct module *mod, enum kmapx_symbol_set set)
{
	/* The table in init memory, and a livepatch's core table, list other objects' symbols. */
	bool lists_others = owner->has_init || is_livepatch_module((struct module *)mod);
	const struct mod_kallsyms *table = choose_table(owner, mod);
	unsigned int i;
	int err;

	if (set == KMAPX_ALL_SYMBOLS) {
		err = reserve_symbols(symtab, table->num_symtab);
		if (err)
			return err;
	}

	for (i = 1; i < table->num_symtab; i++) {
		const Elf_Sym *sym = &table->symtab[i];
		const char *name = table->strtab + sym->st_name;
		const struct kmapx_region *region;
		struct kmapx_entry symbol;

		if (!is_in_set(owner, sym, set) || !*name)
			continue;
		/* Only something empty can lie at a region's end, or in an empty section. */
		region = region_of(owner, sym);
		if (!region && (lists_others || sym->st_size))
			continue;

		symbol = describe_symbol(sym, name, region);
		symbol.type = type_letter(owner, mod, sym, name, table->typetab[i]);
		err = kmapx_symtab_add(symtab, symbol, name, strlen(name));
		if (err)
			return err;
	}
	return 0;
}

int kmapx_modsyms_read(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		       const struct module *mod, enum kmapx_symbol_set set)
{
	int err;

	err = copy_symbols(symtab, owner, mod, set);
	if (err)
		return err;

	if (set != KMAPX_INIT_SYMBOLS) {
		err = kmapx_stubs_find(symtab, owner, mod);
		if (err)
			return err;
	}
	if (!owner->has_init)
		return 0;
	return kmapx_stubs_find_init(symtab, owner);
}
