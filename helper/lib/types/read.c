// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks each source for types, and takes those of the variables that BTF itself lists. */
#include "format/attached.h"
#include "kernel/btf.h"
#include "lacking.h"
#include "types/types.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_size_options *options,
		     struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

int kmapx_types_read_file(struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

int kmapx_types_forget(struct kmapx_owner *owner)
{
	return 0;
}
#else
#include <bpf/btf.h>

/* With no BTF from the kernel, the base is empty. A module that has none shares the base's. */
static int prepare(struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	bool has_btf = snap->base_types;

	if (!has_btf && !(snap->base_types = btf__new_empty()))
		return kmapx_fail_memory(error);
	if (!has_btf)
		btf__set_pointer_size(snap->base_types, snap->kernel.bits / 8);
	for (size_t i = 0; i < snap->owners.count; i++) {
		struct kmapx_owner *owner = snap->owners.at[i];

		if (has_btf && !snap->live &&
		    kmapx_attached_btf_read(snap, owner, &owner->types, error))
			return -EINVAL;
		if (has_btf && snap->live && owner->type == KMAPX_OWNER_MODULE &&
		    strcmp(owner->name, "vmlinux") != 0)
			owner->types = kmapx_btf_load(owner->name, snap->base_types);
		if (!owner->types)
			owner->types = btf__new_empty_split(snap->base_types);
		owner->variable_types = calloc(owner->symtab->entries.count + 1, sizeof(uint32_t));
		if (!owner->types || !owner->variable_types)
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_types_forget(struct kmapx_owner *owner)
{
	if (!owner->variable_types)
		return 0;
	btf__free(owner->types);
	owner->types = btf__new_empty_split(owner->snapshot->base_types);
	memset(owner->variable_types, 0, owner->symtab->entries.count * sizeof(uint32_t));
	return owner->types ? 0 : -ENOMEM;
}

/* BTF has only names. One that two symbols have tells nothing about either. */
static void take_btf_variables(struct kmapx_snapshot *snap, const struct kmapx_owner *owner)
{
	uint32_t first = kmapx_owner_is_core(owner) ? 1 : btf__type_cnt(snap->base_types);

	for (uint32_t id = first; id < btf__type_cnt(owner->types); id++) {
		const struct btf_type *type = btf__type_by_id(owner->types, id);
		const char *name = btf_is_var(type) ?
					   btf__name_by_offset(owner->types, type->name_off) :
					   NULL;
		const struct kmapx_entry *entry = name ? kmapx_only_variable(owner, name, false) :
							 NULL;

		if (entry && !*kmapx_type_of(owner, entry))
			*kmapx_type_of(owner, entry) = type->type;
		if (entry && entry->kind != KMAPX_PERCPU && kmapx_owner_is_core(owner))
			snap->lacks_declarations = false;
	}
}

static int load_base(struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	int err;

	if (snap->live)
		return kmapx_btf_load_core(&snap->base_types, error);
	err = kmapx_attached_btf_read(snap, NULL, &snap->base_types, error);
	if (err || snap->base_types || (err = kmapx_attached_lack(snap, KMAPX_TYPES, error)))
		return err;
	return kmapx_fail(error, ENODATA, "%s has none: give --vmlinux", snap->origin);
}

int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_size_options *options,
		     struct kmapx_error *error)
{
	struct kmapx_error why;
	int missed = load_base(snap, &why), err;

	if (missed && snap->base_types) {
		*error = why;
		return missed;
	}
	err = prepare(snap, error);
	if (!err)
		err = kmapx_vmlinux_use(snap, options, kmapx_types_from_dwarf, error);
	/* A vmlinux with no types, or none from debuginfod, is no error while there is BTF. */
	if (err && err != -ENODATA && err != -ENOENT)
		return err;
	if (missed && btf__type_cnt(kmapx_core(snap)->types) == 1) {
		if (err && options->vmlinux)
			return err;
		*error = why;
		return missed;
	}
	if (missed)
		return 0;
	if (!snap->live) {
		bool has_dwarf = !err && options->vmlinux;

		err = kmapx_types_from_attachments(snap, error);
		snap->lacks_declarations &= !has_dwarf;
		return err;
	}
	snap->lacks_declarations = btf__type_cnt(kmapx_core(snap)->types) ==
				   btf__type_cnt(snap->base_types);
	/* BTF comes last, because it gives an array one dimension however many it has. */
	err = kmapx_types_from_headers(snap, error);
	take_btf_variables(snap, kmapx_core(snap));
	for (size_t i = 0; i < snap->modules.count; i++)
		take_btf_variables(snap, snap->modules.at[i]);
	return err;
}

int kmapx_types_read_file(struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_error *error)
{
	int err = prepare(snap, error);

	return err ? err : kmapx_types_from_dwarf(snap, file, error);
}
#endif
