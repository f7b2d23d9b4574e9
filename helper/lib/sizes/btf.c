// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sizes of the variables that the kernel's BTF lists. Most kernels' lists only the per-CPU
 * ones. */
#include <elf.h>

#include "lacking.h"
#include "sizes/sizes.h"
#include "target/target.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error)
{
	return 0;
}
#else
#include <bpf/btf.h>

/* A variable whose type ends in an array with no length can be longer than BTF says. */
static bool is_open_ended(const struct btf *btf, uint32_t id)
{
	for (int depth = 0; depth < KMAPX_TYPE_DEPTH_MAX; depth++) {
		const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

		if (!type || !btf_is_struct(type) || !btf_vlen(type))
			return type && btf_is_array(type) && !btf_array(type)->nelems;
		id = btf_members(type)[btf_vlen(type) - 1].type;
	}
	return true;
}

/* An offset is from the start of a section. Only the per-CPU one's is known, so others go by name.
 */
static int read_section(const struct kmapx_region *percpu, const struct btf *btf,
			const struct btf_type *section, struct kmapx_sizes *sizes)
{
	bool is_percpu = strcmp(btf__name_by_offset(btf, section->name_off), ".data..percpu") == 0;

	for (unsigned int i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *entry = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, entry->type);
		struct kmapx_size symbol = {
			.name = variable ? btf__name_by_offset(btf, variable->name_off) : NULL,
			.value = percpu->start + entry->offset,
			.size = entry->size,
			.type = STT_OBJECT,
		};
		const struct kmapx_entry *named = symbol.name && !is_percpu ?
							  kmapx_only_variable(percpu->owner,
									      symbol.name, false) :
							  NULL;

		if (!is_percpu && (!named || is_open_ended(btf, entry->type)))
			continue;
		if (named)
			symbol.value = named->address;
		if (symbol.name && kmapx_array_push(&sizes->list, symbol))
			return -ENOMEM;
	}
	return 0;
}

static int read_variables(const struct kmapx_region *percpu, const struct btf *btf,
			  struct kmapx_sizes *sizes)
{
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++)
		if (btf_is_datasec(btf__type_by_id(btf, id)) &&
		    read_section(percpu, btf, btf__type_by_id(btf, id), sizes))
			return -ENOMEM;
	return 0;
}

static bool any_needs_size(const struct kmapx_region *area)
{
	struct kmapx_entry_run run = kmapx_region_entries(area);

	for (size_t i = 0; i < run.count; i++)
		if (run.at[i].kind == KMAPX_PERCPU && run.at[i].basis == KMAPX_BASIS_GAP &&
		    run.at[i].size)
			return true;
	return false;
}

/* Returns NULL if the kernel has no BTF. */
static struct btf *load_btf(const struct kmapx_snapshot *draft)
{
	struct kmapx_target *target;
	struct kmapx_error ignored;
	struct btf *btf;

	if (kmapx_target_open(draft, &target, &ignored))
		return NULL;
	kmapx_target_btf(target, NULL, NULL, &btf, &ignored);
	kmapx_target_close(target);
	return btf;
}

int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error)
{
	const struct kmapx_region *area = kmapx_owner_region(kmapx_core(draft), KMAPX_PERCPU_AREA);
	struct kmapx_sizes sizes = { .basis = KMAPX_BASIS_BTF };
	struct btf *btf;
	int err;

	/* A saved file has had these sizes when it was saved. */
	if (!options->search || !draft->caps.is_running || !area || !any_needs_size(area))
		return 0;
	btf = load_btf(draft);
	if (!btf)
		return 0;
	err = read_variables(area, btf, &sizes) ? kmapx_fail_memory(error) : 0;
	if (!err)
		kmapx_sizes_merge(area->owner, &sizes);
	free(sizes.list.at);
	btf__free(btf);
	return err;
}
#endif
