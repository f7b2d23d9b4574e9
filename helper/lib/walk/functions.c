// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sizes the core's functions, by feeding their code to the machine's rule in common/extent/. */
#include "model/machine.h"
#include "walk/walk.h"

/* The code is read this far ahead. */
#define WINDOW_SIZE ((uint64_t)64 << 10)

static kmapx_extent_fn *const rules[] = {
	[KMAPX_ISA_X86_64] = kmapx_extent_x86,	  [KMAPX_ISA_ARM64] = kmapx_extent_arm64,
	[KMAPX_ISA_S390] = kmapx_extent_s390,	  [KMAPX_ISA_PPC64LE] = kmapx_extent_powerpc,
	[KMAPX_ISA_RISCV64] = kmapx_extent_riscv,
};

struct sizer {
	struct kmapx_walk *walk;
	kmapx_extent_fn *rule;
	struct kmapx_codegen codegen;
	/* The @size bytes of code from @start on, in room for KMAPX_EXTENT_MAX. */
	uint8_t *window;
	uint64_t start, size;
	/* The first function whose code the target lacks, or 0. */
	uint64_t missing;
};

const char *kmapx_function_at(const struct kmapx_owner *owner, uint64_t address)
{
	struct kmapx_entry_run aliases = kmapx_symtab_range(owner->symtab, address, 1);
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &aliases)
		if (entry->kind == KMAPX_FUNC)
			return kmapx_entry_name(owner, entry);
	return NULL;
}

static const char *name_at(const void *core, u64 address)
{
	return kmapx_function_at(core, address);
}

/* Returns the bytes of @function, up to the next symbol, or NULL. None is read past its @region. */
static const uint8_t *get_code(struct sizer *sizer, const struct kmapx_region *region,
			       const struct kmapx_entry *function)
{
	uint64_t offset = function->address - sizer->start;
	uint64_t room = region->start + region->size - function->address;
	uint64_t wanted = kmapx_min(kmapx_max(function->size, WINDOW_SIZE), room);

	if (offset < sizer->size && function->size <= sizer->size - offset)
		return sizer->window + offset;
	sizer->start = function->address;
	sizer->size = kmapx_target_read_some(sizer->walk->target, sizer->start, sizer->window,
					     (size_t)wanted);
	if (sizer->size >= function->size)
		return sizer->window;
	if (!sizer->missing)
		sizer->missing = sizer->start + sizer->size;
	return NULL;
}

/* Returns the function's size, or KMAPX_EXTENT_UNKNOWN. */
static uint32_t measure(struct sizer *sizer, const struct kmapx_region *region,
			const struct kmapx_entry *function)
{
	const struct kmapx_symtab *symtab = region->owner->symtab;
	struct kmapx_code code = {
		.name = kmapx_entry_name(region->owner, function),
		.address = function->address,
		.size = (uint32_t)function->size,
		.codegen = &sizer->codegen,
		.image_end = symtab->entries.at[symtab->entries.count - 1].address,
		.name_at = name_at,
		.symbols = region->owner,
	};

	if (!function->size || function->size > KMAPX_EXTENT_MAX)
		return KMAPX_EXTENT_UNKNOWN;
	code.bytes = get_code(sizer, region, function);
	return code.bytes ? sizer->rule(&code) : KMAPX_EXTENT_UNKNOWN;
}

/* @first is where the code starts: what comes before is a boot loader's header. */
static void size_region(struct sizer *sizer, const struct kmapx_region *region, uint64_t first)
{
	struct kmapx_entry_run entries = kmapx_region_entries(region);
	const struct kmapx_entry *previous = NULL;
	uint32_t size = KMAPX_EXTENT_UNKNOWN;
	struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &entries) {
		if (entry->kind != KMAPX_FUNC || entry->basis != KMAPX_BASIS_GAP ||
		    entry->address < first)
			continue;
		/* Aliases share one measurement. */
		if (!previous || previous->address != entry->address)
			size = measure(sizer, region, entry);
		previous = entry;
		if (size != KMAPX_EXTENT_UNKNOWN) {
			entry->size = size;
			entry->basis = KMAPX_BASIS_CODE;
		}
	}
}

int kmapx_walk_functions(struct kmapx_walk *walk)
{
	const struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	enum kmapx_isa isa = kmapx_machine_of(&draft->kernel)->isa;
	uint64_t first = isa == KMAPX_ISA_ARM64 ? kmapx_core_address(draft, "_stext") : 0;
	struct sizer sizer = { .walk = walk, .rule = rules[isa] };
	const struct kmapx_region *region;

	if (!sizer.rule)
		return 0;
	sizer.window = malloc(KMAPX_EXTENT_MAX);
	if (!sizer.window)
		return kmapx_fail_memory(walk->error);
	sizer.codegen = kmapx_walk_codegen(walk);
	kmapx_owner_for_each_region(region, kmapx_core(draft))
		if (kmapx_region_is_code(region))
			size_region(&sizer, region, first);
	free(sizer.window);

	/* In the running kernel that is code which must not be read, and a file may have none. */
	if (sizer.missing && draft->caps.is_dumped)
		kmapx_walk_number(walk, sizer.missing, 1);
	return kmapx_walk_end_part(walk, "sizes for some of the core's functions");
}
