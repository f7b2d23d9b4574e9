// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Gives the core's variables the sizes that the kernel's BTF has for them. Most kernels' BTF lists
 * only the per-CPU variables.
 */
#include <bpf/btf.h>
#include <elf.h>

#include "sizes/sizes.h"
#include "target/target.h"

/* A variable whose type ends in an array with no length can be longer than BTF says. */
static bool ends_in_flexible_array(const struct btf *btf, uint32_t id)
{
	for (int depth = 0; depth < KMAPX_TYPE_DEPTH_MAX; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

		if (!type)
			return false;
		if (btf_is_array(type))
			return btf_array(type)->nelems == 0;
		if (!btf_is_struct(type) || !btf_vlen(type))
			return false;
		id = btf_members(type)[btf_vlen(type) - 1].type;
	}
	/* The type is too deep to tell, so its size is not trusted. */
	return true;
}

/*
 * Adds the variables of the BTF_KIND_DATASEC @section to @sizes. Returns 0 or -ENOMEM.
 *
 * BTF has each variable's offset from the start of its section. Only the per-CPU section's start is
 * known, so the variables of any other are found by name.
 */
static int read_section(const struct kmapx_region *percpu, const struct btf *btf,
			const struct btf_type *section, struct kmapx_sizes *sizes)
{
	bool is_percpu = strcmp(btf__name_by_offset(btf, section->name_off), ".data..percpu") == 0;

	for (unsigned int i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *info = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, info->type);
		struct kmapx_size size = { .size = info->size, .type = STT_OBJECT };

		if (!variable)
			continue;
		size.name = btf__name_by_offset(btf, variable->name_off);
		if (!size.name)
			continue;

		if (is_percpu) {
			size.value = percpu->start + info->offset;
		} else {
			const struct kmapx_entry *entry;

			entry = kmapx_only_variable(percpu->owner, size.name, false);
			if (!entry || ends_in_flexible_array(btf, info->type))
				continue;
			size.value = entry->address;
		}
		if (kmapx_array_push(&sizes->list, size))
			return -ENOMEM;
	}
	return 0;
}

/* Whether any per-CPU variable has only the gap to the next symbol for its size. */
static bool has_gap_sizes(const struct kmapx_region *percpu)
{
	struct kmapx_entry_run entries = kmapx_region_entries(percpu);
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &entries)
		if (entry->kind == KMAPX_PERCPU && entry->basis == KMAPX_BASIS_GAP && entry->size)
			return true;
	return false;
}

int kmapx_sizes_apply_btf(struct kmapx_snapshot *draft, const struct btf *btf,
			  struct kmapx_error *error)
{
	const struct kmapx_owner *core = kmapx_core(draft);
	const struct kmapx_region *percpu = kmapx_owner_region(core, KMAPX_PERCPU_AREA);
	struct kmapx_sizes sizes = { .basis = KMAPX_BASIS_BTF };

	if (!percpu || !has_gap_sizes(percpu))
		return 0;
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_datasec(type) && read_section(percpu, btf, type, &sizes)) {
			free(sizes.list.at);
			return kmapx_fail_memory(error);
		}
	}
	kmapx_sizes_merge(core, &sizes);
	free(sizes.list.at);
	return 0;
}

int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error)
{
	const struct kmapx_region *percpu = kmapx_owner_region(kmapx_core(draft),
							       KMAPX_PERCPU_AREA);
	struct kmapx_error ignored;
	struct btf *btf;
	int err;

	/* A saved file got these sizes when it was saved. */
	if (!options->search || options->skips_btf || !draft->caps.is_running)
		return 0;
	if (!percpu || !has_gap_sizes(percpu))
		return 0;
	if (kmapx_base_btf_read(draft, &btf, &ignored))
		return 0;
	err = kmapx_sizes_apply_btf(draft, btf, error);
	btf__free(btf);
	return err;
}
