// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "source/generated.h"

/* With a @size of 0, it is worked out from what the kernel allocates for such code. */
int kmapx_generated_add(struct kmapx_generated *all, const struct kmapx_kallsyms_line *line,
			uint64_t size)
{
	const struct kmapx_owner *owner = kmapx_kallsyms_owner(all->map, line);
	uint64_t page = all->map->kernel.page_size;
	struct kmapx_symbol symbol = {
		.address = line->address,
		.size = size,
		.name = kmapx_map_string(all->map, line->name),
		.type = line->type,
		.kind = KMAPX_FUNC,
		.basis = KMAPX_BASIS_KERNEL,
	};

	if (!owner || !symbol.name)
		return -ENOMEM;
	symbol.owner = owner->index;
	if (!size) {
		symbol.size = page ? page : 0x1000;
		if (!page || strcmp(line->module, "__builtin__kprobes") != 0)
			symbol.basis = KMAPX_BASIS_GAP;
	}
	return symbol.address + symbol.size < symbol.address ?
		       0 :
		       kmapx_array_push(&all->symbols, symbol);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kmapx_symbol *a = left, *b = right;

	return a->address != b->address ? KMAPX_COMPARE(a->address, b->address) :
					  KMAPX_COMPARE(a->basis, b->basis);
}

/*
 * How much from @address on belongs to none of the regions from @next to @count. It moves @next
 * past those that end before, so it must be asked in order of address.
 */
static uint64_t free_room(const struct kmapx_map *map, size_t *next, size_t count, uint64_t address)
{
	for (; *next < count; ++*next) {
		const struct kmapx_region *region = &map->regions.at[*next];

		if (region->kind == KMAPX_PERCPU)
			continue;
		if (region->start > address)
			return region->start - address;
		if (address - region->start < region->size)
			return 0;
	}
	return UINT64_MAX;
}

/*
 * Gives each symbol a region of its own, and frees the list. They were read
 * after the tables, so one that clashes with a module is left out.
 */
int kmapx_generated_finish(struct kmapx_generated *all)
{
	struct kmapx_map *map = all->map;
	struct kmapx_symbol *symbol,
		*end = all->symbols.count ? all->symbols.at + all->symbols.count : NULL;
	size_t nr_regions = map->regions.count, next_region = 0;
	uint64_t taken = 0;
	int err = 0;

	kmapx_array_sort(&all->symbols, compare_symbols);
	kmapx_array_for_each(symbol, &all->symbols) {
		uint64_t room = free_room(map, &next_region, nr_regions, symbol->address);
		struct kmapx_region region = { .start = symbol->address,
					       .owner = kmapx_symbol_owner(map, symbol) };
		const struct kmapx_symbol *next = symbol;

		while (next < end && next->address == symbol->address)
			next++;
		if (next < end && next->address - symbol->address < room)
			room = next->address - symbol->address;
		if (symbol->basis == KMAPX_BASIS_GAP && symbol->size > room)
			symbol->size = room;
		if (err || symbol->address < taken || !symbol->size || symbol->size > room)
			continue;
		taken = symbol->address + symbol->size;
		region.size = symbol->size;
		region.kind = strcmp(region.owner->name, "[bpf]") == 0 ? KMAPX_TEXT :
									 KMAPX_TRAMPOLINES;
		if (kmapx_array_push(&map->regions, region) ||
		    kmapx_array_push(&map->symbols, *symbol))
			err = -ENOMEM;
	}
	free(all->symbols.at);
	return err;
}
