// SPDX-License-Identifier: LGPL-2.1-or-later
/* A module's symbols, with the sizes that the loader keeps but never shows. */
#include <ctype.h>

#include "common/modsyms.h"
#include "format/table.h"
#include "walk/module.h"

/* The loader has no limit on a name, though kallsyms shows only its start. */
#define NAME_SIZE 4096
/* A struct kernel_symbol starts with the value and the name: two offsets, or two pointers. */
#define RELATIVE_EXPORT_SIZE_MAX 12

/* What the module exports: the address of a symbol, and that of its name. */
struct export
{
	uint64_t value, name;
};

/* The reading of one struct mod_kallsyms. */
struct table {
	struct kmapx_module_walk *module;
	uint64_t symtab, strtab, typetab;
	/* The table in init memory, and a livepatch's, list other objects' symbols too. */
	bool lists_others;
	/* Sorted by value. */
	KMAPX_ARRAY(struct export) exports;
};

/* @index counts the members of the struct kernel_symbol at @export. */
static uint64_t read_export_member(const struct table *table, uint64_t export, size_t index)
{
	struct kmapx_walk *walk = table->module->walk;
	uint64_t member = export + index * sizeof(int32_t);

	if (table->module->fields->export.size > RELATIVE_EXPORT_SIZE_MAX)
		return kmapx_walk_number(walk, export + index * KMAPX_WORD_SIZE, KMAPX_WORD_SIZE);
	return member + (uint64_t)(int32_t)kmapx_walk_number(walk, member, sizeof(int32_t));
}

static int compare_exports(const void *left, const void *right)
{
	return KMAPX_COMPARE(((const struct export *)left)->value,
			     ((const struct export *)right)->value);
}

static void read_exports(struct table *table)
{
	struct kmapx_module_walk *module = table->module;
	uint64_t size = module->fields->export.size;
	uint64_t first = kmapx_module_field(module, module->fields->exports);
	uint64_t count = kmapx_module_field(module, module->fields->nr_exports);

	if (!size || count > kmapx_module_bytes_from(module, first) / size)
		return;
	for (uint64_t i = 0; i < count && !module->walk->err; i++) {
		struct export export = { .value = read_export_member(table, first + i * size, 0) };

		export.name = read_export_member(table, first + i * size, 1);
		if (kmapx_array_push(&table->exports, export))
			kmapx_walk_fail_memory(module->walk);
	}
	kmapx_array_sort(&table->exports, compare_exports);
}

static bool is_exported(const struct table *table, const struct kmapx_module_symbol *symbol)
{
	const struct export *exports = table->exports.at;
	char name[NAME_SIZE];
	size_t i;

	kmapx_array_bisect(i, &table->exports, exports[i].value < symbol->address);
	for (; i < table->exports.count && exports[i].value == symbol->address; i++) {
		kmapx_walk_string(table->module->walk, exports[i].name, name, sizeof(name));
		if (strcmp(name, symbol->name) == 0)
			return true;
	}
	return false;
}

/* /proc/kallsyms uses upper case for what is exported, and not for what is global. */
static char type_letter(const struct table *table, uint64_t index, const Elf64_Sym *sym,
			const struct kmapx_module_symbol *symbol)
{
	int letter = (int)kmapx_walk_number(table->module->walk, table->typetab + index, 1);

	if (letter <= ' ' || letter > '~')
		return '?';
	if (ELF64_ST_BIND(sym->st_info) != STB_LOCAL && is_exported(table, symbol))
		letter = toupper(letter);
	return (char)letter;
}

static Elf64_Sym read_sym(struct kmapx_walk *walk, uint64_t address)
{
	bool big_endian = kmapx_walk_draft(walk)->kernel.big_endian;
	Elf64_Sym raw = { 0 };

	if (!kmapx_walk_read(walk, address, &raw, sizeof(raw)))
		return (Elf64_Sym){ 0 };
	return (Elf64_Sym){
		.st_name = (uint32_t)kmapx_load(&raw.st_name, sizeof(raw.st_name), big_endian),
		.st_info = raw.st_info,
		.st_shndx = (uint16_t)kmapx_load(&raw.st_shndx, sizeof(raw.st_shndx), big_endian),
		.st_value = kmapx_load(&raw.st_value, sizeof(raw.st_value), big_endian),
		.st_size = kmapx_load(&raw.st_size, sizeof(raw.st_size), big_endian),
	};
}

static void add_symbol(const struct table *table, uint64_t index)
{
	struct kmapx_module_walk *module = table->module;
	const Elf64_Sym sym = read_sym(module->walk, table->symtab + index * sizeof(sym));
	const struct kmapx_region *region = kmapx_module_region_at(module, sym.st_value, true);
	char name[NAME_SIZE];
	const struct kmapx_module_symbol symbol = {
		.name = name,
		.address = sym.st_value,
		.size = sym.st_size,
		.is_function = ELF64_ST_TYPE(sym.st_info) == STT_FUNC,
		.is_object = ELF64_ST_TYPE(sym.st_info) == STT_OBJECT,
		.area = region ? region->kind : KMAPX_AREA_NONE,
		.area_end = region ? region->start + region->size : 0,
	};
	struct kmapx_entry entry;
	size_t length;

	if (sym.st_shndx == SHN_UNDEF || sym.st_shndx >= SHN_LORESERVE)
		return;
	/* Only something empty can lie at a region's end, or in an empty section. */
	if (!region && (table->lists_others || sym.st_size))
		return;
	length = kmapx_walk_string(module->walk, table->strtab + sym.st_name, name, sizeof(name));
	if (!length)
		return;

	entry = kmapx_module_symbol_entry(&symbol);
	entry.type = type_letter(table, index, &sym, &symbol);
	if (!module->walk->err && kmapx_symtab_add(module->owner->symtab, entry, name, length + 1))
		kmapx_walk_fail_memory(module->walk);
}

void kmapx_module_read_symbols(struct kmapx_module_walk *module)
{
	const struct kmapx_module_fields *fields = module->fields;
	struct kmapx_walk *walk = module->walk;
	struct table table = { .module = module };
	uint64_t address = module->address + fields->core_symbols.offset;
	uint64_t count;

	if (module->has_init)
		address = kmapx_module_field(module, fields->symbols);
	table.symtab = kmapx_walk_field(walk, address, fields->symtab);
	table.strtab = kmapx_walk_field(walk, address, fields->strtab);
	table.typetab = kmapx_walk_field(walk, address, fields->typetab);
	table.lists_others = module->has_init || kmapx_module_field(module, fields->is_livepatch);
	count = kmapx_walk_field(walk, address, fields->nr_symbols);
	if (count > KMAPX_ROWS_MAX)
		kmapx_walk_fail_corrupt(walk, "%s has too many symbols", module->owner->name);

	read_exports(&table);
	for (uint64_t i = 1; i < count && !walk->err; i++)
		add_symbol(&table, i);
	free(table.exports.at);
	/* The tables of those that are left would pass for whole. */
	if (walk->err)
		module->owner->symtab->entries.count = 0;
}
