// SPDX-License-Identifier: LGPL-2.1-or-later
/* The only data that the kernel's BTF describes is the per-CPU variables. */
#include <elf.h>

#include "kernel/btf.h"
#include "lacking.h"
#include "sizes/sizes.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error)
{
	return 0;
}
#else
#include <bpf/btf.h>

static int read_variables(const struct btf *btf, struct kmapx_sizes *sizes)
{
	int id = btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC);
	const struct btf_type *section = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	for (unsigned int i = 0; section && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *entry = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, entry->type);
		struct kmapx_size symbol = {
			.name = variable ? btf__name_by_offset(btf, variable->name_off) : NULL,
			.value = entry->offset,
			.size = entry->size,
			.type = STT_OBJECT,
		};

		if (symbol.name && kmapx_array_push(&sizes->list, symbol))
			return -ENOMEM;
	}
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

int kmapx_sizes_from_btf(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			 struct kmapx_error *error)
{
	const struct kmapx_region *area = kmapx_owner_region(kmapx_core(draft), KMAPX_PERCPU_AREA);
	struct kmapx_sizes sizes = { .basis = KMAPX_BASIS_BTF };
	struct btf *btf;
	int err;

	if (!options->search || !draft->live || !area || !any_needs_size(area) ||
	    !(btf = kmapx_btf_load("vmlinux", NULL)))
		return 0;
	sizes.slide = area->start;
	err = read_variables(btf, &sizes) ? kmapx_fail_memory(error) : 0;
	if (!err)
		kmapx_sizes_merge(area->owner, &sizes);
	free(sizes.list.at);
	btf__free(btf);
	return err;
}
#endif
