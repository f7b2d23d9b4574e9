// SPDX-License-Identifier: LGPL-2.1-or-later
/* Asks each source for types, and takes those of the variables that BTF itself lists. */
#include <bpf/btf.h>

#include "format/attached.h"
#include "model/machine.h"
#include "target/target.h"
#include "types/spelling.h"

static struct kmapx_types *types_create(struct kmapx_snapshot *snap)
{
	struct kmapx_types *types = calloc(1, sizeof(*types));

	if (!types)
		return NULL;
	types->owners = calloc(snap->owners.count, sizeof(*types->owners));
	if (!types->owners) {
		free(types);
		return NULL;
	}
	types->snap = kmapx_snapshot_ref(snap);
	return types;
}

void kmapx_types_destroy(struct kmapx_types *types)
{
	if (!types)
		return;
	for (size_t i = 0; i < types->snap->owners.count; i++) {
		btf__free(types->owners[i].btf);
		free(types->owners[i].ids);
	}
	btf__free(types->base);
	free(types->owners);
	free(types->inputs.files.at);
	kmapx_snapshot_unref(types->snap);
	free(types);
}

int kmapx_types_forget(struct kmapx_types *types, const struct kmapx_owner *owner)
{
	struct kmapx_owner_types *own = &types->owners[owner->index];

	btf__free(own->btf);
	own->btf = btf__new_empty_split(types->base);
	memset(own->ids, 0, owner->symtab->entries.count * sizeof(*own->ids));
	return own->btf ? 0 : -ENOMEM;
}

bool kmapx_types_has_own(const struct kmapx_types *types, const struct kmapx_owner *owner)
{
	return btf__type_cnt(kmapx_btf_of(types, owner)) > btf__type_cnt(types->base);
}

uint32_t kmapx_types_first_id(const struct kmapx_types *types, const struct kmapx_owner *owner)
{
	/* Id 0 is void. */
	return kmapx_owner_is_core(owner) ? 1 : btf__type_cnt(types->base);
}

/* Whether only LLVM has such a type. pahole makes up an index type too, but of 4 bytes. */
static bool is_llvm_type(const struct btf *btf, const struct btf_type *type)
{
	const char *name = btf_is_int(type) ? btf__name_by_offset(btf, type->name_off) : NULL;

	if (!name)
		return false;
	/* GCC says "long unsigned int". */
	if (strcmp(name, "unsigned long") == 0)
		return true;
	return type->size == sizeof(uint64_t) && strcmp(name, "__ARRAY_SIZE_TYPE__") == 0;
}

bool kmapx_btf_has_llvm_type(const struct btf *btf, uint32_t first_id, uint32_t end_id)
{
	for (uint32_t id = first_id; id < end_id; id++)
		if (is_llvm_type(btf, btf__type_by_id(btf, id)))
			return true;
	return false;
}

/* Starts the base, and each owner's BTF, empty where the target gave none. Returns 0 or -ENOMEM. */
static int fill_with_empty(struct kmapx_types *types)
{
	const struct kmapx_snapshot *snap = types->snap;

	if (!types->base) {
		types->base = btf__new_empty();
		if (!types->base)
			return -ENOMEM;
		btf__set_pointer_size(types->base, snap->kernel.bits / 8);
	}
	for (size_t i = 0; i < snap->owners.count; i++) {
		struct kmapx_owner_types *own = &types->owners[i];

		if (!own->btf)
			own->btf = btf__new_empty_split(types->base);
		own->ids = calloc(snap->owners.at[i]->symtab->entries.count + 1, sizeof(*own->ids));
		if (!own->btf || !own->ids)
			return -ENOMEM;
	}
	return 0;
}

static int use_dwarf(void *types, const struct kmapx_elf_file *file, struct kmapx_error *error)
{
	return kmapx_types_from_dwarf(types, file, error);
}

/* Call this once the target has given what BTF it has. */
static int read_vmlinux(struct kmapx_types *types, const struct kmapx_options *options,
			struct kmapx_error *error)
{
	const struct kmapx_size_options where = {
		.vmlinux = options->vmlinux,
		.search = !(options->flags & KMAPX_NO_REFINE),
		.debuginfod = options->flags & KMAPX_DEBUGINFOD,
	};

	if (fill_with_empty(types))
		return kmapx_fail_memory(error);
	return kmapx_vmlinux_use(types->snap, &where, &types->inputs, use_dwarf, types, error);
}

/* For an error of read_vmlinux(): the file has no types, or debuginfod has no file. */
static bool is_only_missing(int err)
{
	return err == -ENODATA || err == -ENOENT;
}

/* For a target with no BTF, for which @no_btf is the reason and @btf_err the error. */
static int read_without_btf(struct kmapx_types *types, const struct kmapx_options *options,
			    int btf_err, const struct kmapx_error *no_btf,
			    struct kmapx_error *error)
{
	int err = read_vmlinux(types, options, error);

	if (err && !is_only_missing(err))
		return err;
	if (kmapx_types_has_own(types, kmapx_core(types->snap)))
		return 0;
	if (err && options->vmlinux)
		return err;
	*error = *no_btf;
	return btf_err;
}

/* BTF has only names. One that two symbols have tells nothing about either. */
static void take_btf_variables(struct kmapx_types *types, const struct kmapx_owner *owner)
{
	const struct btf *btf = kmapx_btf_of(types, owner);
	uint32_t end_id = btf__type_cnt(btf);

	for (uint32_t id = kmapx_types_first_id(types, owner); id < end_id; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const struct kmapx_entry *entry;
		const char *name;

		if (!btf_is_var(type))
			continue;
		name = btf__name_by_offset(btf, type->name_off);
		entry = name ? kmapx_only_variable(owner, name, false) : NULL;
		if (entry && !*kmapx_type_of(types, owner, entry))
			*kmapx_type_of(types, owner, entry) = type->type;
	}
}

/*
 * Older releases of pahole mark no kind of char as signed. Without the headers' word, the machine's
 * own rule is then taken, up to Linux 6.2, from which char is unsigned everywhere.
 */
static bool guess_char_is_signed(const struct kmapx_types *types)
{
	const struct kmapx_kernel *kernel = &types->snap->kernel;
	int id = btf__find_by_name_kind(types->base, "signed char", BTF_KIND_INT);

	if (id < 0 || btf_int_encoding(btf__type_by_id(types->base, id)) & BTF_INT_SIGNED)
		return false;
	return kmapx_machine_of(kernel)->has_signed_char && kernel->release &&
	       strverscmp(kernel->release, "6.2") < 0;
}

/* BTF follows the headers, because it gives an array one dimension however many it has. */
static int read_declarations(struct kmapx_types *types, const struct kmapx_type_index *index,
			     struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = types->snap;
	int err;

	types->char_is_signed = guess_char_is_signed(types);
	err = kmapx_types_from_headers(types, index, error);
	if (err)
		return err;
	take_btf_variables(types, kmapx_core(snap));
	for (size_t i = 0; i < snap->modules.count; i++)
		take_btf_variables(types, snap->modules.at[i]);
	return 0;
}

static int read_with_btf(struct kmapx_types *types, struct kmapx_target *target,
			 const struct kmapx_options *options, bool uses_table,
			 struct kmapx_error *error)
{
	struct kmapx_type_index index KMAPX_CLEANUP(kmapx_type_index_deinit) = { 0 };
	const struct kmapx_snapshot *snap = types->snap;
	/* A dump's snapshot has attachments from a kept file of its boot. */
	bool has_saved_variables = target->has_saved_results ||
				   kmapx_attachment_find(snap, kmapx_core(snap),
							 KMAPX_FULL_VARIABLES);
	int err;

	types->is_by_clang = kmapx_btf_has_llvm_type(types->base, 1, btf__type_cnt(types->base));
	for (size_t i = 0; i < snap->owners.count; i++) {
		err = kmapx_target_btf(target, snap->owners.at[i], types->base,
				       &types->owners[i].btf, error);
		if (err)
			return err;
	}
	err = read_vmlinux(types, options, error);
	if (err && !is_only_missing(err))
		return err;
	if ((uses_table || !has_saved_variables) && kmapx_type_index_init(&index, types->base))
		return kmapx_fail_memory(error);

	if (has_saved_variables)
		err = kmapx_types_from_attachments(types, error);
	else
		err = read_declarations(types, &index, error);
	if (err)
		return err;
	if (uses_table && kmapx_types_from_table(types, &index, target, kmapx_declarations))
		return kmapx_fail_memory(error);
	return 0;
}

static int read_all(struct kmapx_types *types, const struct kmapx_options *options, bool uses_table,
		    struct kmapx_error *error)
{
	struct kmapx_target *target;
	struct kmapx_error no_btf;
	int err = kmapx_target_open(types->snap, &target, error);

	if (err)
		return err;
	err = kmapx_target_btf(target, NULL, NULL, &types->base, &no_btf);
	if (!err)
		err = read_with_btf(types, target, options, uses_table, error);
	else if (err == -EBADMSG)
		*error = no_btf;
	else
		err = read_without_btf(types, options, err, &no_btf, error);
	kmapx_target_close(target);
	return err;
}

/* Hands @types to the caller, or destroys them if reading has failed with @err. */
static int finish(struct kmapx_types *types, int err, struct kmapx_types **result)
{
	if (err)
		kmapx_types_destroy(types);
	else
		*result = types;
	return err;
}

int kmapx_types_read(struct kmapx_snapshot *snap, const struct kmapx_options *options,
		     bool uses_table, struct kmapx_types **result, struct kmapx_error *error)
{
	struct kmapx_types *types = types_create(snap);

	if (!types)
		return kmapx_fail_memory(error);
	return finish(types, read_all(types, options, uses_table, error), result);
}

int kmapx_types_read_file(struct kmapx_snapshot *snap, const struct kmapx_elf_file *file,
			  struct kmapx_types **result, struct kmapx_error *error)
{
	struct kmapx_types *types = types_create(snap);

	if (!types || fill_with_empty(types))
		return finish(types, kmapx_fail_memory(error), result);
	return finish(types, kmapx_types_from_dwarf(types, file, error), result);
}
