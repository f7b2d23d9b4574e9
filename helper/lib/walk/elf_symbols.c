// SPDX-License-Identifier: LGPL-2.1-or-later
/* Lists a vmlinux's own symbols as kallsyms would, had the kernel been built to list them all. */
#include <ctype.h>

#include "sizes/sizes.h"
#include "walk/walk.h"

/* Of the names for one address, one with a size comes first, and then the plainest. */
static int compare_symbols(const void *left, const void *right)
{
	const struct kmapx_size *a = left;
	const struct kmapx_size *b = right;

	if (a->value != b->value)
		return KMAPX_COMPARE(a->value, b->value);
	if (!a->size != !b->size)
		return a->size ? -1 : 1;
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return KMAPX_COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
	return strcmp(a->name, b->name);
}

static uint64_t value_of(const struct kmapx_sizes *symbols, const char *name)
{
	const struct kmapx_size *symbol;

	kmapx_array_for_each(symbol, &symbols->list)
		if (symbol->is_global && strcmp(symbol->name, name) == 0)
			return symbol->value;
	return 0;
}

/* Returns nm's letter for a local symbol, or 0 for one that is no place in the @image. */
static char letter_of(Elf *elf, const struct kmapx_size *symbol, struct kmapx_address_span image)
{
	GElf_Shdr section;

	if (symbol->type == STT_SECTION || kmapx_name_is_label(symbol->name))
		return 0;
	/* Older linkers make absolute symbols of the markers between sections too. */
	if (symbol->section == SHN_ABS) {
		if (symbol->value < image.start || symbol->value > image.end)
			return 0;
		return symbol->type == STT_FUNC ? 't' : 'd';
	}
	if (!gelf_getshdr(elf_getscn(elf, symbol->section), &section) ||
	    !(section.sh_flags & SHF_ALLOC))
		return 0;
	if (section.sh_flags & SHF_EXECINSTR)
		return 't';
	if (!(section.sh_flags & SHF_WRITE))
		return 'r';
	return section.sh_type == SHT_NOBITS ? 'b' : 'd';
}

static int add_symbols(struct kmapx_symtab *symtab, Elf *elf, struct kmapx_sizes *symbols)
{
	const struct kmapx_address_span image = { .start = value_of(symbols, "_stext"),
						  .end = value_of(symbols, "_end") };
	const struct kmapx_size *symbol;

	kmapx_array_sort(&symbols->list, compare_symbols);
	kmapx_array_for_each(symbol, &symbols->list) {
		struct kmapx_entry entry = { .address = symbol->value,
					     .type = letter_of(elf, symbol, image) };

		if (!entry.type)
			continue;
		if (symbol->is_global)
			entry.type = (char)toupper(entry.type);
		if (kmapx_symtab_add(symtab, entry, symbol->name, strlen(symbol->name) + 1))
			return -ENOMEM;
	}
	return 0;
}

int kmapx_walk_elf_symbols(struct kmapx_walk *walk, Elf *elf)
{
	struct kmapx_symtab *symtab = kmapx_core(kmapx_walk_draft(walk))->symtab;
	struct kmapx_sizes symbols = { 0 };
	int err = kmapx_sizes_read_elf(&symbols, elf, walk->error);

	if (!err) {
		symtab->entries.count = 0;
		symtab->names.count = 0;
		if (add_symbols(symtab, elf, &symbols))
			err = kmapx_fail_memory(walk->error);
	}
	free(symbols.list.at);
	return err;
}
