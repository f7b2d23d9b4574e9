// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "refine/linker.h"

static int compare_values(const void *left, const void *right)
{
	const struct kmapx_linker_symbol *a = left, *b = right;

	return KMAPX_COMPARE(a->value, b->value);
}

void kmapx_linker_table_sort(struct kmapx_linker_table *table)
{
	kmapx_array_sort(&table->symbols, compare_values);
}

static Elf_Scn *find_symtab(Elf *elf, GElf_Shdr *header)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(elf, scn)))
		if (gelf_getshdr(scn, header) && header->sh_type == SHT_SYMTAB)
			break;
	return scn;
}

/* Leaves the table unsorted. Returns -ENODATA for a stripped file. */
int kmapx_linker_table_read(struct kmapx_linker_table *table, Elf *elf, struct kmapx_error *error)
{
	GElf_Shdr header;
	Elf_Scn *scn = find_symtab(elf, &header);
	Elf_Data *data = scn ? elf_getdata(scn, NULL) : NULL;
	GElf_Sym entry;

	if (!data)
		return kmapx_fail(error, ENODATA, "it has no symbol table");
	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		struct kmapx_linker_symbol symbol = {
			.name = elf_strptr(elf, header.sh_link, entry.st_name),
			.value = entry.st_value,
			.size = entry.st_size,
			.section = entry.st_shndx,
			.type = GELF_ST_TYPE(entry.st_info),
		};

		if (symbol.name && symbol.name[0] && symbol.section != SHN_UNDEF &&
		    symbol.type != STT_FILE && kmapx_array_push(&table->symbols, symbol))
			return kmapx_fail_memory(error);
	}
	return 0;
}

const struct kmapx_linker_symbol *kmapx_linker_find(const struct kmapx_linker_table *table,
						    uint64_t value, const char *name)
{
	const struct kmapx_linker_symbol *at = table->symbols.at;
	size_t low = 0, high = table->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (at[middle].value < value)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < table->symbols.count && at[low].value == value; low++)
		if (strcmp(at[low].name, name) == 0)
			return &at[low];
	return NULL;
}

static void take_size(const struct kmapx_map *map, struct kmapx_symbol *symbol,
		      const struct kmapx_linker_symbol *truth)
{
	const struct kmapx_region *region;

	symbol->size = truth->size;
	symbol->basis = KMAPX_BASIS_ELF;
	if (symbol->kind != KMAPX_FUNC && symbol->kind != KMAPX_OBJECT &&
	    symbol->kind != KMAPX_MARKER)
		return;
	region = kmapx_map_region_of(map, symbol);
	if (truth->type == STT_FUNC || truth->type == STT_OBJECT)
		symbol->kind = truth->type == STT_FUNC ? KMAPX_FUNC : KMAPX_OBJECT;
	else if (symbol->kind == KMAPX_MARKER)
		symbol->kind = region && kmapx_region_is_code(region) ? KMAPX_FUNC : KMAPX_OBJECT;
	/* Memory that no region vouches for may have been freed. */
	if (!region && (map->tables & KMAPX_TABLE_BIT(KMAPX_REGIONS)))
		symbol->kind = KMAPX_FREED;
}

/* With sizes known, a name that has none is a label if it lies within one that has. */
void kmapx_linker_demote_labels(struct kmapx_symbol_run run)
{
	struct kmapx_symbol *first = run.at, *end = run.count ? first + run.count : first;
	uint64_t covered = 0;

	for (struct kmapx_symbol *symbol = first; symbol < end; symbol++) {
		if (symbol == first || symbol[-1].address != symbol->address)
			for (const struct kmapx_symbol *alias = symbol;
			     alias < end && alias->address == symbol->address; alias++)
				if (kmapx_symbol_is_placed(alias) &&
				    alias->basis == KMAPX_BASIS_ELF &&
				    alias->address + alias->size > covered)
					covered = alias->address + alias->size;
		if (kmapx_symbol_is_placed(symbol) && !kmapx_basis_is_exact(symbol->basis) &&
		    symbol->address < covered) {
			symbol->kind = KMAPX_MARKER;
			symbol->basis = KMAPX_BASIS_NONE;
			symbol->size = 0;
		}
	}
}

/* A symbol takes a size only from an entry with both its name and its address. */
void kmapx_linker_apply(struct kmapx_map *map, const struct kmapx_owner *owner,
			const struct kmapx_linker_table *table, uint64_t slide)
{
	struct kmapx_symbol_run run = kmapx_map_symbols_in(map, owner, 0, UINT64_MAX);
	struct kmapx_symbol *symbol;

	kmapx_array_for_each(symbol, &run) {
		const struct kmapx_linker_symbol *truth;

		truth = kmapx_linker_find(table, symbol->address - slide, symbol->name);
		/* An offset doesn't slide. */
		if (!truth && symbol->kind == KMAPX_PERCPU)
			truth = kmapx_linker_find(table, symbol->address, symbol->name);
		/* For anything but an object, 0 means that nobody recorded a size. */
		if (truth && (truth->size || truth->type == STT_OBJECT))
			take_size(map, symbol, truth);
	}
	kmapx_linker_demote_labels(run);
}
