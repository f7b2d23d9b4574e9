// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes symbols' sizes from a vmlinux and from .ko files, and lets the most trusted size win. */
#include "sizes/sizes.h"

/* Returns the symbol table's data, decompressed, and fills in its @header; or returns NULL. */
static Elf_Data *find_symtab(Elf *elf, GElf_Shdr *header)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(elf, scn))) {
		if (!gelf_getshdr(scn, header) || header->sh_type != SHT_SYMTAB)
			continue;
		if ((header->sh_flags & SHF_COMPRESSED) && elf_compress(scn, 0, 0) < 0)
			return NULL;
		return elf_getdata(scn, NULL);
	}
	return NULL;
}

int kmapx_sizes_read_elf(struct kmapx_sizes *sizes, Elf *elf, struct kmapx_error *error)
{
	GElf_Shdr header;
	Elf_Data *data = find_symtab(elf, &header);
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
		bool has_name = symbol.name && symbol.name[0];

		if (!has_name || symbol.section == SHN_UNDEF || symbol.type == STT_FILE)
			continue;
		if (kmapx_array_push(&sizes->list, symbol))
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_sizes_read_vmlinux(struct kmapx_sizes *sizes, const struct kmapx_snapshot *draft,
			     const struct kmapx_elf_file *file, struct kmapx_error *error)
{
	const struct kmapx_entry *stext = kmapx_core_entry(draft, "_stext");
	int err = kmapx_sizes_read_elf(sizes, file->elf, error);
	const struct kmapx_size *symbol;

	if (err)
		return err;
	kmapx_array_for_each(symbol, &sizes->list) {
		if (stext && strcmp(symbol->name, "_stext") == 0) {
			sizes->slide = stext->address - symbol->value;
			return 0;
		}
	}
	return kmapx_fail(error, ENODATA, "it has no _stext in common with the kernel");
}

const struct kmapx_entry *kmapx_owner_entry_at(const struct kmapx_owner *owner, uint64_t address,
					       const char *name)
{
	const struct kmapx_entry_run run = kmapx_symtab_range(owner->symtab, address, 1);

	for (size_t i = 0; i < run.count; i++)
		if (strcmp(kmapx_entry_name(owner, &run.at[i]), name) == 0)
			return &run.at[i];
	return NULL;
}

static int compare_values(const void *left, const void *right)
{
	const struct kmapx_size *a = left;
	const struct kmapx_size *b = right;

	return KMAPX_COMPARE(a->value, b->value);
}

static const struct kmapx_size *find_size(const struct kmapx_sizes *sizes, uint64_t value,
					  const char *name)
{
	size_t i;

	kmapx_array_bisect(i, &sizes->list, sizes->list.at[i].value < value);
	for (; i < sizes->list.count && sizes->list.at[i].value == value; i++)
		if (strcmp(sizes->list.at[i].name, name) == 0)
			return &sizes->list.at[i];
	return NULL;
}

/* @sizes must be sorted. */
static int compare_with_core(const struct kmapx_sizes *sizes, const struct kmapx_owner *core,
			     struct kmapx_error *error)
{
	size_t nr_functions = 0, nr_listed = 0;
	const struct kmapx_entry *entry;
	const struct kmapx_size *symbol;

	kmapx_array_for_each(entry, &core->symtab->entries) {
		const char *name = kmapx_entry_name(core, entry);

		/* Constants and per-CPU offsets don't slide. */
		symbol = find_size(sizes, entry->address - sizes->slide, name);
		if (!symbol)
			symbol = find_size(sizes, entry->address, name);
		if (!symbol)
			return kmapx_fail(
				error, EINVAL,
				"it is of another build: it doesn't have %s where %s does", name,
				core->snapshot->origin);
		if (symbol->type == STT_FUNC)
			nr_listed++;
	}
	kmapx_array_for_each(symbol, &sizes->list)
		if (symbol->type == STT_FUNC)
			nr_functions++;
	/*
	 * A part of a list says too little. No list has quite all: some leave out padding's names.
	 */
	if (nr_listed * 3 <= nr_functions)
		return kmapx_fail(
			error, ENODATA,
			"it can't be checked, because %s has no build-id, and only %zu of its %zu functions",
			core->snapshot->origin, nr_listed, nr_functions);
	return 0;
}

int kmapx_sizes_check_vmlinux(const struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			      struct kmapx_error *error)
{
	struct kmapx_sizes sizes = { 0 };
	int err = kmapx_sizes_read_vmlinux(&sizes, snap, file, error);

	if (err == 0) {
		kmapx_array_sort(&sizes.list, compare_values);
		err = compare_with_core(&sizes, kmapx_core(snap), error);
	}
	free(sizes.list.at);
	return err;
}

/* A size of 0 means that nobody recorded one, unless it is an object's and no header disagrees. */
static bool has_size(const struct kmapx_size *symbol, const struct kmapx_entry *entry)
{
	return symbol->size || (symbol->type == STT_OBJECT && entry->basis != KMAPX_BASIS_DECL);
}

/* Corrects the kind of an @entry that has just been given a size. */
static void take_kind(const struct kmapx_owner *owner, struct kmapx_entry *entry, uint8_t elf_type)
{
	bool has_regions = owner->snapshot->tables & KMAPX_TABLE_BIT(KMAPX_REGIONS);
	const struct kmapx_region *region;
	bool in_code;

	if (entry->kind != KMAPX_FUNC && entry->kind != KMAPX_OBJECT && entry->kind != KMAPX_MARKER)
		return;
	region = kmapx_owner_region_at(owner, entry->address);
	if (region)
		in_code = kmapx_region_is_code(region);
	else
		in_code = kmapx_entry_has_code_letter(entry);

	/* Memory that no region vouches for may have been freed. */
	if (has_regions && !region)
		entry->kind = KMAPX_FREED;
	else if (elf_type == STT_FUNC)
		entry->kind = KMAPX_FUNC;
	else if (elf_type == STT_OBJECT)
		entry->kind = KMAPX_OBJECT;
	else if (entry->kind == KMAPX_MARKER)
		entry->kind = in_code ? KMAPX_FUNC : KMAPX_OBJECT;
}

void kmapx_sizes_merge(const struct kmapx_owner *owner, struct kmapx_sizes *sizes)
{
	struct kmapx_entry *entry;

	kmapx_array_sort(&sizes->list, compare_values);
	kmapx_array_for_each(entry, &owner->symtab->entries) {
		const char *name = kmapx_entry_name(owner, entry);
		const struct kmapx_size *found;

		if (entry->basis > sizes->basis)
			continue;
		found = find_size(sizes, entry->address - sizes->slide, name);
		/* A per-CPU variable's address may be an offset, which doesn't slide. */
		if (!found && entry->kind == KMAPX_PERCPU)
			found = find_size(sizes, entry->address, name);
		if (!found || !has_size(found, entry))
			continue;
		/* Only a corrupt file has a symbol that runs past the end of the address space. */
		if (found->size > kmapx_highest_address(owner->snapshot) - entry->address)
			continue;
		entry->size = found->size;
		entry->basis = sizes->basis;
		take_kind(owner, entry, found->type);
	}
	if (sizes->basis == KMAPX_BASIS_ELF)
		kmapx_symtab_demote_labels(owner->symtab);
}

static int apply_vmlinux(void *context, const struct kmapx_elf_file *file,
			 struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = context;
	struct kmapx_sizes sizes = { 0 };
	int err;

	if (!(draft->tables & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)))
		return 0;
	err = kmapx_sizes_read_vmlinux(&sizes, draft, file, error);
	if (err == 0)
		kmapx_sizes_merge(kmapx_core(draft), &sizes);
	free(sizes.list.at);
	return err;
}

/* Returns a pointer to the address where a section of a .ko was loaded, or NULL. */
static const uint64_t *section_address(const struct kmapx_owner *module, Elf *elf, Elf_Scn *scn)
{
	GElf_Shdr header;
	const char *name = kmapx_elf_section_name(elf, scn, &header);
	const struct kmapx_section *section;
	const struct kmapx_entry *entry;

	if (!name || !header.sh_size)
		return NULL;
	section = kmapx_owner_section(module, name);
	if (section)
		return &section->start;
	/* sysfs doesn't list the per-CPU section, but its first variable lies at its start. */
	if (strcmp(name, ".data..percpu") == 0)
		kmapx_array_for_each(entry, &module->symtab->entries)
			if (entry->kind == KMAPX_PERCPU)
				return &entry->address;
	return NULL;
}

/* Turns the offsets in @sizes into addresses, and drops the symbols of unknown sections. */
static int relocate(struct kmapx_sizes *sizes, const struct kmapx_owner *module, Elf *elf,
		    struct kmapx_error *error)
{
	const uint64_t **addresses;
	struct kmapx_size *symbol;
	size_t nr_sections = 0;
	size_t nr_kept = 0;

	elf_getshdrnum(elf, &nr_sections);
	/* Higher numbers in a symbol, such as SHN_ABS, are not indexes. */
	nr_sections = kmapx_min(nr_sections, (size_t)SHN_LORESERVE);
	addresses = (const uint64_t **)calloc(nr_sections + 1, sizeof(*addresses));
	if (!addresses)
		return kmapx_fail_memory(error);
	for (size_t i = 1; i < nr_sections; i++)
		addresses[i] = section_address(module, elf, elf_getscn(elf, i));

	kmapx_array_for_each(symbol, &sizes->list) {
		if (symbol->section >= nr_sections || !addresses[symbol->section])
			continue;
		symbol->value += *addresses[symbol->section];
		sizes->list.at[nr_kept++] = *symbol;
	}
	sizes->list.count = nr_kept;
	free((void *)addresses);
	return 0;
}

static int apply_ko(const struct kmapx_owner *module, Elf *elf, struct kmapx_error *error)
{
	struct kmapx_sizes sizes = { 0 };
	int err = kmapx_sizes_read_elf(&sizes, elf, error);

	/* A stripped file only has no sizes to give. */
	if (err == 0 || err == -ENODATA)
		err = relocate(&sizes, module, elf, error);
	if (err == 0)
		kmapx_sizes_merge(module, &sizes);
	free(sizes.list.at);
	return err;
}

static int apply_modules(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	struct kmapx_ko_finder *finder = kmapx_ko_finder_create(draft);
	int err = 0;

	if (!finder)
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < draft->modules.count; i++) {
		const struct kmapx_owner *module = draft->modules.at[i];
		struct kmapx_elf_file file;

		if (!kmapx_ko_open(finder, module, &file))
			continue;
		if (kmapx_inputs_add(&draft->inputs, file.fd))
			err = kmapx_fail_memory(error);
		else
			err = apply_ko(module, file.elf, error);
		kmapx_elf_file_close(&file);
		if (err)
			break;
	}
	kmapx_ko_finder_destroy(finder);
	return err;
}

int kmapx_sizes_add(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
		    struct kmapx_error *error)
{
	int err;

	/* A core that is shared with an earlier snapshot has had its sizes. */
	if (kmapx_core(draft)->symtab->is_finished)
		return 0;

	/* The most trusted come first, so that the others can see what is left to do. */
	if (!draft->vmlinux || options->vmlinux) {
		err = kmapx_vmlinux_use(draft, options, &draft->inputs, apply_vmlinux, draft,
					error);
		if (err)
			return err;
	}
	/* The kmapx module's tables have the sizes of modules' symbols already. */
	if (options->search && !draft->caps.has_module_sizes) {
		err = apply_modules(draft, error);
		if (err)
			return err;
	}
	return kmapx_sizes_from_btf(draft, options, error);
}
