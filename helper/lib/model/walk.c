// SPDX-License-Identifier: LGPL-2.1-or-later
/* The public view of a snapshot's kernel, modules, regions and symbols. */
#include "model/snapshot.h"

const char *kmapx_snapshot_arch(const struct kmapx_snapshot *snap)
{
	return snap->kernel.arch;
}

const char *kmapx_snapshot_release(const struct kmapx_snapshot *snap)
{
	return snap->kernel.release;
}

const char *kmapx_snapshot_boot_id(const struct kmapx_snapshot *snap)
{
	return snap->kernel.boot_id;
}

const struct kmapx_error *kmapx_snapshot_fallback(const struct kmapx_snapshot *snap)
{
	return snap->no_module_tables;
}

bool kmapx_symbol_at(const struct kmapx_snapshot *snap, size_t index, struct kmapx_symbol *symbol)
{
	const struct kmapx_owner *owner;
	size_t end;

	if (index >= snap->nr_symbols)
		return false;
	kmapx_array_bisect(end, &snap->owners, snap->owners.at[end]->nr_symbols_before <= index);
	owner = snap->owners.at[end - 1];
	*symbol = kmapx_symbol_of(owner,
				  &owner->symtab->entries.at[index - owner->nr_symbols_before]);
	return true;
}

const struct kmapx_owner *kmapx_module_at(const struct kmapx_snapshot *snap, size_t index)
{
	return index < snap->modules.count ? snap->modules.at[index] : NULL;
}

const struct kmapx_region *kmapx_region_at(const struct kmapx_snapshot *snap, size_t index)
{
	return index < snap->regions.count ? &snap->regions.at[index] : NULL;
}

enum kmapx_owner_type kmapx_owner_type(const struct kmapx_owner *owner)
{
	return owner->type;
}

const char *kmapx_owner_name(const struct kmapx_owner *owner)
{
	return owner->name;
}

size_t kmapx_owner_build_id(const struct kmapx_owner *owner, const uint8_t **bytes)
{
	const struct kmapx_build_id *id = kmapx_build_id_of(owner);

	*bytes = id->bytes;
	return id->size;
}

const char *kmapx_module_state(const struct kmapx_owner *module)
{
	return module->listed ? kmapx_word(module->snapshot, kmapx_states, module->state) : NULL;
}

uint64_t kmapx_module_base(const struct kmapx_owner *module)
{
	return module->has_base ? module->base : KMAPX_UNKNOWN;
}

uint64_t kmapx_module_text_start(const struct kmapx_owner *module)
{
	return module->has_text ? module->text_start : KMAPX_UNKNOWN;
}

uint64_t kmapx_module_text_size(const struct kmapx_owner *module)
{
	return module->has_text ? module->text_size : KMAPX_UNKNOWN;
}

uint64_t kmapx_module_core_size(const struct kmapx_owner *module)
{
	return module->has_core_size ? module->core_size : KMAPX_UNKNOWN;
}

uint64_t kmapx_module_load_id(const struct kmapx_owner *module)
{
	return module->has_load_id ? module->load_id : KMAPX_UNKNOWN;
}

const struct kmapx_owner *kmapx_region_owner(const struct kmapx_region *region)
{
	return region->owner;
}

const char *kmapx_region_kind(const struct kmapx_region *region)
{
	return kmapx_word(region->owner->snapshot, kmapx_region_kinds, region->kind);
}

uint64_t kmapx_region_start(const struct kmapx_region *region)
{
	return region->start;
}

uint64_t kmapx_region_size(const struct kmapx_region *region)
{
	return region->size;
}
