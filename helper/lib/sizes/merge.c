// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks each provider for sizes, and lets the most trusted one win. */
#include <gelf.h>

#include "sizes/sizes.h"

static Elf_Scn *find_symtab(Elf *elf, GElf_Shdr *header)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(elf, scn)))
		if (gelf_getshdr(scn, header) && header->sh_type == SHT_SYMTAB)
			break;
	if (scn && (header->sh_flags & SHF_COMPRESSED) && elf_compress(scn, 0, 0) < 0)
		return NULL;
	return scn;
}

int kmapx_sizes_read_elf(struct kmapx_sizes *sizes, Elf *elf, struct kmapx_error *error)
{
	GElf_Shdr header;
	Elf_Scn *scn = find_symtab(elf, &header);
	Elf_Data *data = scn ? elf_getdata(scn, NULL) : NULL;
	GElf_Sym entry;

	sizes->basis = KMAPX_BASIS_ELF;
	if (!data)
		return kmapx_fail(error, ENODATA, "it has no symbol table");
	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		struct kmapx_size symbol = {
			.name = elf_strptr(elf, header.sh_link, entry.st_name),
			.value = entry.st_value,
			.size = entry.st_size,
			.section = entry.st_shndx,
			.type = GELF_ST_TYPE(entry.st_info),
			.is_global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
		};

		if (symbol.name && symbol.name[0] && symbol.section != SHN_UNDEF &&
		    symbol.type != STT_FILE && kmapx_array_push(&sizes->list, symbol))
			return kmapx_fail_memory(error);
	}
	return 0;
}

static int compare_values(const void *left, const void *right)
{
	const struct kmapx_size *a = left, *b = right;

	return KMAPX_COMPARE(a->value, b->value);
}

static const struct kmapx_size *find(const struct kmapx_sizes *sizes, uint64_t value,
				     const char *name)
{
	size_t i;

	kmapx_array_bisect(i, &sizes->list, sizes->list.at[i].value < value);
	for (; i < sizes->list.count && sizes->list.at[i].value == value; i++)
		if (strcmp(sizes->list.at[i].name, name) == 0)
			return &sizes->list.at[i];
	return NULL;
}

static void take_kind(const struct kmapx_owner *owner, struct kmapx_entry *entry, uint8_t elf_type)
{
	const struct kmapx_region *region = kmapx_owner_region_at(owner, entry->address);
	bool in_code = region ? kmapx_region_is_code(region) : kmapx_entry_has_code_letter(entry);

	if (elf_type == STT_FUNC || elf_type == STT_OBJECT)
		entry->kind = elf_type == STT_FUNC ? KMAPX_FUNC : KMAPX_OBJECT;
	else if (entry->kind == KMAPX_MARKER)
		entry->kind = in_code ? KMAPX_FUNC : KMAPX_OBJECT;
	/* Memory that no region vouches for may have been freed. */
	if (!region && (owner->snapshot->tables & KMAPX_TABLE_BIT(KMAPX_REGIONS)))
		entry->kind = KMAPX_FREED;
}

/* A symbol takes a size only from one with both its name and its address. */
void kmapx_sizes_merge(const struct kmapx_owner *owner, struct kmapx_sizes *sizes)
{
	struct kmapx_entry *entry;

	kmapx_array_sort(&sizes->list, compare_values);
	kmapx_array_for_each(entry, &owner->symtab->entries) {
		const char *name = kmapx_entry_name(owner, entry);
		const struct kmapx_size *found = find(sizes, entry->address - sizes->slide, name);

		/* An offset doesn't slide. */
		if (!found && entry->kind == KMAPX_PERCPU)
			found = find(sizes, entry->address, name);
		/* 0 means that nobody recorded a size, unless it is an object's and no header
		 * disagrees. */
		if (!found || entry->basis > sizes->basis ||
		    (!found->size &&
		     (found->type != STT_OBJECT || entry->basis == KMAPX_BASIS_DECL)))
			continue;
		entry->size = found->size;
		entry->basis = sizes->basis;
		if (entry->kind == KMAPX_FUNC || entry->kind == KMAPX_OBJECT ||
		    entry->kind == KMAPX_MARKER)
			take_kind(owner, entry, found->type);
	}
	if (sizes->basis == KMAPX_BASIS_ELF)
		kmapx_symtab_demote_labels(owner->symtab);
}

int kmapx_sizes_add(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
		    struct kmapx_error *error)
{
	/* The most trusted come first, so that the others can see what is left to do. */
	static kmapx_size_provider *const providers[] = { kmapx_sizes_from_vmlinux,
							  kmapx_sizes_from_modules,
							  kmapx_sizes_from_btf };
	int err = 0;

	/* A core that is shared with an earlier snapshot has had its sizes. */
	for (size_t i = 0;
	     !err && !kmapx_core(draft)->symtab->is_finished && i < ARRAY_SIZE(providers); i++)
		err = providers[i](draft, options, error);
	return err;
}
