// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches a file's functions with an owner's, also where several have one name. */
#include "srcline/functions.h"
#include "alloc/alloc.h"

static int compare_names(const void *left, const void *right)
{
	const struct kmapx_size *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static void read_sections(struct kmapx_functions *functions, Elf *elf)
{
	GElf_Ehdr file;
	const bool is_linked = gelf_getehdr(elf, &file) && file.e_type != ET_REL;

	/* Higher numbers in a symbol, such as SHN_ABS, are not indexes. */
	for (size_t i = 1; i < functions->nr_sections && i < SHN_LORESERVE; i++) {
		struct kmapx_code_section *section = &functions->sections[i];
		GElf_Shdr header;
		const char *name = kmapx_elf_section_name(elf, elf_getscn(elf, i), &header);

		if (!name || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		section->name = name;
		section->size = header.sh_size;
		if (is_linked)
			section->origin = header.sh_addr;
	}
}

/* Drops the symbols that lie in no code, and turns the others' values into offsets. */
static void keep_code(struct kmapx_functions *functions)
{
	struct kmapx_sizes *symbols = &functions->symbols;
	struct kmapx_size *symbol;
	size_t nr_kept = 0;

	kmapx_array_for_each(symbol, &symbols->list) {
		const struct kmapx_code_section *section;

		if (symbol->section >= functions->nr_sections)
			continue;
		section = &functions->sections[symbol->section];
		symbol->value -= section->origin;
		if (symbol->value < section->size)
			symbols->list.at[nr_kept++] = *symbol;
	}
	symbols->list.count = nr_kept;
}

int kmapx_functions_init(struct kmapx_functions *functions, Elf *elf, struct kmapx_error *error)
{
	const struct kmapx_size *symbol;
	int err;

	*functions = (struct kmapx_functions){ 0 };
	if (elf_getshdrnum(elf, &functions->nr_sections))
		return kmapx_fail(error, EINVAL, "%s", elf_errmsg(-1));
	err = kmapx_sizes_read_elf(&functions->symbols, elf, error);
	if (err) {
		free(functions->symbols.list.at);
		return err;
	}
	functions->sections = xcalloc(functions->nr_sections, sizeof(*functions->sections));
	read_sections(functions, elf);
	keep_code(functions);
	kmapx_array_sort(&functions->symbols.list, compare_names);
	kmapx_array_for_each(symbol, &functions->symbols.list)
		xarray_push(&functions->sections[symbol->section].symbols, symbol);
	return 0;
}

void kmapx_functions_deinit(struct kmapx_functions *functions)
{
	for (size_t i = 0; i < functions->nr_sections; i++)
		free((void *)functions->sections[i].symbols.at);
	free(functions->sections);
	free(functions->symbols.list.at);
}

static bool has_unique_name(const struct kmapx_functions *functions,
			    const struct kmapx_size *symbol)
{
	const struct kmapx_size *first = functions->symbols.list.at;
	const struct kmapx_size *last = first + functions->symbols.list.count - 1;

	if (symbol != first && compare_names(symbol - 1, symbol) == 0)
		return false;
	return symbol == last || compare_names(symbol, symbol + 1) != 0;
}

bool kmapx_functions_place_section(const struct kmapx_functions *functions, size_t index,
				   const struct kmapx_owner *owner, uint64_t *address)
{
	const struct kmapx_size **symbol;

	kmapx_array_for_each(symbol, &functions->sections[index].symbols) {
		const struct kmapx_entry *entry;

		/* A name must be unique in the file too: a namesake may be in code that was freed.
		 */
		if ((*symbol)->type != STT_FUNC || !has_unique_name(functions, *symbol))
			continue;
		entry = kmapx_only_entry(owner, (*symbol)->name);
		if (entry) {
			*address = entry->address - (*symbol)->value;
			return true;
		}
	}
	return false;
}

/* Whether @owner has each of @section's functions where it would if that lay at @address. */
static bool has_functions_at(const struct kmapx_owner *owner,
			     const struct kmapx_code_section *section, uint64_t address)
{
	const struct kmapx_size **symbol;

	kmapx_array_for_each(symbol, &section->symbols)
		if ((*symbol)->type == STT_FUNC &&
		    !kmapx_owner_entry_at(owner, address + (*symbol)->value, (*symbol)->name))
			return false;
	return true;
}

enum likeness {
	IS_OTHER,
	MAY_BE_SAME,
	IS_SAME
};

/* Compares the table's @symbol with one of that name in the file. */
static enum likeness compare_namesake(const struct kmapx_functions *functions,
				      const struct kmapx_size *namesake,
				      const struct kmapx_symbol *symbol)
{
	const struct kmapx_code_section *section = &functions->sections[namesake->section];
	const struct kmapx_section *listed = kmapx_owner_section(symbol->owner, section->name);
	const uint64_t needed_address = symbol->address - namesake->value;
	uint64_t address;

	if (kmapx_functions_place_section(functions, namesake->section, symbol->owner, &address))
		return address == needed_address ? IS_SAME : IS_OTHER;

	/* The section has been freed, or all of its functions have namesakes. */
	if (listed && listed->start != needed_address)
		return IS_OTHER;
	if (symbol->entry->basis == KMAPX_BASIS_ELF && symbol->size != namesake->size)
		return IS_OTHER;
	return has_functions_at(symbol->owner, section, needed_address) ? MAY_BE_SAME : IS_OTHER;
}

const struct kmapx_size *kmapx_functions_find(const struct kmapx_functions *functions,
					      const struct kmapx_symbol *symbol)
{
	const struct kmapx_size *list = functions->symbols.list.at;
	const size_t count = functions->symbols.list.count;
	const struct kmapx_size *possible = NULL;
	size_t nr_possible = 0;
	size_t i;

	kmapx_array_bisect(i, &functions->symbols.list, strcmp(list[i].name, symbol->name) < 0);
	for (; i < count && strcmp(list[i].name, symbol->name) == 0; i++) {
		enum likeness likeness = compare_namesake(functions, &list[i], symbol);

		if (likeness == IS_SAME)
			return &list[i];
		if (likeness == MAY_BE_SAME) {
			possible = &list[i];
			nr_possible++;
		}
	}
	return nr_possible == 1 ? possible : NULL;
}
