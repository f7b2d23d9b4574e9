// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the stubs that the loader has added to a module, and names each after its target. */
#include <inttypes.h>

#include "common/stubs.h"
#include "model/machine.h"
#include "walk/module.h"

/* The sections that have slots, on each machine. */
static const struct {
	enum kmapx_isa isa;
	const char *section;
	const struct kmapx_slot_format *format;
} places[] = {
	{ KMAPX_ISA_ARM64, ".plt", &kmapx_arm64_plt },
	{ KMAPX_ISA_ARM64, ".text.ftrace_trampoline", &kmapx_arm64_plt },
	{ KMAPX_ISA_ARM64, ".init.plt", &kmapx_arm64_plt },
	{ KMAPX_ISA_ARM64, ".init.text.ftrace_trampoline", &kmapx_arm64_plt },
	{ KMAPX_ISA_PPC64LE, ".stubs", &kmapx_ppc64_stubs },
	{ KMAPX_ISA_RISCV64, ".plt", &kmapx_riscv_plt },
	{ KMAPX_ISA_S390, ".plt", &kmapx_s390_long_plt },
	{ KMAPX_ISA_S390, ".plt", &kmapx_s390_short_plt },
};

static u64 read_own_pointer(const void *context, u64 address)
{
	const struct kmapx_module_walk *module = context;

	if (kmapx_module_bytes_from(module, address) < KMAPX_WORD_SIZE)
		return 0;
	return kmapx_walk_number(module->walk, address, KMAPX_WORD_SIZE);
}

/* Reads nothing outside the module's own memory. */
static void scan_range(struct kmapx_module_walk *module, uint64_t start, uint64_t size,
		       const struct kmapx_slot_format *format)
{
	struct kmapx_found_stub stub = { .owner = module->owner, .format = format };
	uint8_t copy[KMAPX_SLOT_SIZE_MAX];
	struct kmapx_slot slot = { .bytes = copy,
				   .read_pointer = read_own_pointer,
				   .module = module };
	struct kmapx_walk *walk = module->walk;

	size = kmapx_min(size, kmapx_module_bytes_from(module, start));
	for (uint64_t offset = 0; offset + format->size <= size; offset += format->size) {
		stub.address = slot.address = start + offset;
		if (!kmapx_walk_read(walk, slot.address, copy, format->size))
			return;
		stub.target = format->target(&slot);
		if (stub.target && kmapx_array_push(&walk->stubs, stub))
			kmapx_walk_fail_memory(walk);
	}
}

/* ppc64 keeps its stubs for ftrace apart. */
static void find_ftrace_stubs(struct kmapx_module_walk *module)
{
	const struct kmapx_module_fields *fields = module->fields;
	const struct kmapx_slot_format *format = &kmapx_ppc64_ftrace_stubs;
	uint64_t start = kmapx_module_field(module, fields->ftrace_stubs);
	uint64_t count = kmapx_module_field(module, fields->nr_ftrace_stubs);

	if (fields->ftrace_stub.size == kmapx_ppc64_ftrace_stubs_with_ops.size)
		format = &kmapx_ppc64_ftrace_stubs_with_ops;
	scan_range(module, start, count * format->size, format);
}

void kmapx_module_find_stubs(struct kmapx_module_walk *module)
{
	enum kmapx_isa isa = kmapx_machine_of(&module->owner->snapshot->kernel)->isa;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const struct kmapx_section *section;

		if (places[i].isa != isa)
			continue;
		section = kmapx_module_section(module, places[i].section);
		if (section)
			scan_range(module, section->start, section->size, places[i].format);
	}
	if (isa == KMAPX_ISA_PPC64LE)
		find_ftrace_stubs(module);
}

/* Returns the name of @owner's function that holds @address, or NULL. */
static const char *function_around(const struct kmapx_owner *owner, uint64_t address)
{
	const struct kmapx_entry *entries = owner->symtab->entries.at;
	size_t i;

	kmapx_array_bisect(i, &owner->symtab->entries, entries[i].address <= address);
	while (i && entries[i - 1].kind != KMAPX_FUNC)
		i--;
	if (!i || !kmapx_entry_holds(&entries[i - 1], address))
		return NULL;
	return kmapx_function_at(owner, entries[i - 1].address);
}

/*
 * A slot may lead to the module's own init code, whose address is reused once it is freed. A true
 * import is in the core, or in a module that was loaded, and so is listed, earlier.
 */
static const char *name_import(const struct kmapx_owner *importer, uint64_t address)
{
	const struct kmapx_region *region = kmapx_region_find(importer->snapshot, address);
	const struct kmapx_owner *owner = kmapx_core(importer->snapshot);
	struct kmapx_entry_run aliases;
	const struct kmapx_entry *entry;

	if (region && region->owner->index < importer->index)
		owner = region->owner;
	aliases = kmapx_symtab_range(owner->symtab, address, 1);
	kmapx_array_for_each(entry, &aliases)
		if (!kmapx_name_is_label(kmapx_entry_name(owner, entry)))
			return kmapx_entry_name(owner, entry);
	return NULL;
}

/* Appends the stub's name to @names. An address stands in for a target that has none. */
static void put_name(struct kmapx_bytes *names, const struct kmapx_found_stub *stub)
{
	const char *suffix = stub->format->for_ftrace ? KMAPX_FTRACE_SUFFIX : KMAPX_PLT_SUFFIX;
	char number[sizeof("0xffffffffffffffff")];
	const char *name;

	if (stub->format->for_ftrace)
		name = function_around(stub->owner, stub->target);
	else
		name = kmapx_function_at(stub->owner, stub->target);
	if (!name && !stub->format->for_ftrace)
		name = name_import(stub->owner, stub->target);
	if (!name) {
		snprintf(number, sizeof(number), "0x%" PRIx64, stub->target);
		name = number;
	}
	kmapx_bytes_put(names, name, strlen(name));
	kmapx_bytes_string(names, suffix, 1);
}

/* Adding a symbol unsorts a symtab, so every stub is named before any is added. */
int kmapx_walk_name_stubs(struct kmapx_walk *walk)
{
	struct kmapx_bytes names KMAPX_CLEANUP(kmapx_bytes_deinit) = { 0 };
	const struct kmapx_found_stub *stub;
	size_t next = 0;

	if (kmapx_draft_sort(kmapx_walk_draft(walk)))
		return kmapx_fail_memory(walk->error);
	kmapx_array_for_each(stub, &walk->stubs)
		put_name(&names, stub);
	if (names.failed)
		return kmapx_fail_memory(walk->error);
	if (!names.data.at)
		return 0;

	kmapx_array_for_each(stub, &walk->stubs) {
		struct kmapx_entry entry = kmapx_generated_entry(stub->address, stub->format->size);
		const char *name = (const char *)names.data.at + next;
		size_t size = strlen(name) + 1;

		entry.kind = KMAPX_STUB;
		if (kmapx_symtab_add(stub->owner->symtab, entry, name, size))
			return kmapx_fail_memory(walk->error);
		next += size;
	}
	return 0;
}
