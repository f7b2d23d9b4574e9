// SPDX-License-Identifier: GPL-2.0-or-later
/* The only data that the kernel's BTF describes is the per-CPU variables. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "lacking.h"
#include "refine/linker.h"
#include "refine/refine.h"
#include "source/btf.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_refine_from_btf(struct kmapx_map *map, struct kmapx_error *error)
{
	return 0;
}
#else
#include <bpf/btf.h>

static int read_variables(const struct btf *btf, struct kmapx_linker_table *table)
{
	int id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	for (unsigned int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *entry = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, entry->type);
		struct kmapx_linker_symbol symbol = {
			.name = variable ? btf__name_by_offset(btf, variable->name_off) : NULL,
			.value = entry->offset,
			.size = entry->size,
		};

		if (symbol.name && kmapx_array_push(&table->symbols, symbol))
			return -ENOMEM;
	}
	kmapx_linker_table_sort(table);
	return 0;
}

static bool needs_size(const struct kmapx_symbol *symbol)
{
	return symbol->owner == 0 && symbol->kind == KMAPX_PERCPU &&
	       symbol->basis == KMAPX_BASIS_GAP;
}

static bool any_needs_size(const struct kmapx_map *map)
{
	for (size_t i = 0; i < map->symbols.count; i++)
		if (needs_size(&map->symbols.at[i]))
			return true;
	return false;
}

int kmapx_refine_from_btf(struct kmapx_map *map, struct kmapx_error *error)
{
	const struct kmapx_region *area = kmapx_map_owner_region(map, map->owners.at[0],
								 KMAPX_PERCPU);
	struct btf *btf = area && any_needs_size(map) ? kmapx_btf_load("vmlinux", NULL) : NULL;
	struct kmapx_linker_table table = { 0 };
	struct kmapx_symbol *symbol;
	int err;

	if (!btf)
		return 0;
	err = read_variables(btf, &table) ? kmapx_fail_memory(error) : 0;
	kmapx_array_for_each(symbol, &map->symbols) {
		const struct kmapx_linker_symbol *truth;

		if (err || !needs_size(symbol))
			continue;
		truth = kmapx_linker_find(&table, symbol->address - area->start, symbol->name);
		if (truth) {
			symbol->size = truth->size;
			symbol->basis = KMAPX_BASIS_BTF;
		}
	}
	free(table.symbols.at);
	btf__free(btf);
	return err;
}
#endif
