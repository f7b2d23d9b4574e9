// SPDX-License-Identifier: LGPL-2.1-or-later
/* The steps of a load, in order: tables, sizes, generated code, and then what else was asked for.
 */
#include "format/attached.h"
#include "kernel/code_changes.h"
#include "kernel/memory.h"
#include "loader.h"
#include "sizes/debug_files.h"
#include "types/types.h"

/* How often to start again because a module went while it was being read. */
#define TRIES_MAX 5
/* Parsing this many rows at each open costs less than writing the index again. */
#define UNINDEXED_ROWS_MAX 2000
/* The features that are read from the kernel's memory, or its BTF. */
#define DEBUGGING_FEATURES (~0U << KMAPX_TYPES)

/* Takes @draft over, which may be NULL for want of memory. */
static int replace_draft(struct kmapx_loader *l, struct kmapx_snapshot *draft,
			 struct kmapx_error *error)
{
	if (!draft)
		return kmapx_fail_memory(error);
	kmapx_snapshot_unref(l->draft);
	l->draft = l->generated.draft = draft;
	l->generated.pieces.count = 0;
	draft->live = !l->request->path;
	return 0;
}

int kmapx_loader_restart(struct kmapx_loader *l, struct kmapx_error *error)
{
	return replace_draft(l, kmapx_draft_create(), error);
}

static int read_tables(struct kmapx_loader *l, struct kmapx_error *error)
{
	const struct kmapx_request *request = l->request;
	int err;

	if (request->keeps_modules)
		return replace_draft(l, kmapx_draft_copy(request->earlier, NULL), error);
	err = kmapx_loader_restart(l, error);
	if (!err)
		err = (request->path ? kmapx_load_saved : kmapx_load_live)(l, error);
	for (int table = 0; !err && table < KMAPX_NR_TABLES; table++)
		if (request->needs & ~l->draft->tables & KMAPX_TABLE_BIT(table))
			err = kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_MISSING_TABLE,
						 "%s has no %s table", l->draft->origin,
						 kmapx_schemas[table].name);
	if (!err && (kmapx_draft_sort(l->draft) || kmapx_index_relocate(l->draft)))
		return kmapx_fail_memory(error);
	return err;
}

static int add_sizes(struct kmapx_loader *l, struct kmapx_error *error)
{
	const struct kmapx_options *options = &l->request->options;
	/* What goes into the index must do for the next caller too. */
	bool are_wanted = (l->request->needs & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)) || l->index.name;
	const struct kmapx_size_options sizes = { options->vmlinux,
						  are_wanted && !(options->flags & KMAPX_NO_REFINE),
						  are_wanted &&
							  (options->flags & KMAPX_DEBUGINFOD) };

	return kmapx_sizes_add(l->draft, &sizes, error);
}

/* Returns 0 or -ENOMEM. A list of symbols has already given what it had. */
static int add_generated_code(struct kmapx_loader *l)
{
	const struct kmapx_request *request = l->request;
	bool is_bounded = l->draft->kernel.bounds_only, ignored;
	bool may_search = l->draft->live && !(request->options.flags & KMAPX_NO_REFINE) &&
			  !kmapx_wants_only_modules(request);
	int err = 0;

	/* A module's bounds can hide generated code, which shows again once they have changed. */
	if (request->keeps_generated &&
	    (request->keeps_modules || (!is_bounded && !request->earlier->kernel.bounds_only)))
		err = kmapx_generated_inherit(&l->generated, request->earlier);
	else if (may_search)
		err = is_bounded ? kmapx_generated_add_bpf(&l->generated, &ignored) :
				   kmapx_generated_scan(&l->generated);
	if (!err && request->changes && (may_search || is_bounded))
		err = kmapx_generated_change(&l->generated, request->changes);
	return err ? err : kmapx_generated_place(&l->generated);
}

/* Finishes the draft, and brings the index up to date if that is worth while. */
static int finish(struct kmapx_loader *l, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = l->draft;
	size_t nr_parsed = 0;
	int err;

	if (!kmapx_core(draft)->symtab->is_finished)
		l->index.vmlinux = draft->inputs.count ? draft->inputs.at[0] :
							 (struct kmapx_file_id){ 0 };
	else if (l->index.vmlinux.inode && kmapx_array_push(&draft->inputs, l->index.vmlinux))
		return kmapx_fail_memory(error);
	for (size_t i = 0; l->index.name && i < draft->owners.count; i++)
		if (!draft->owners.at[i]->symtab->is_finished &&
		    kmapx_index_can_hold(draft->owners.at[i]))
			nr_parsed += draft->owners.at[i]->symtab->entries.count;
	err = kmapx_draft_finish(draft, error);
	if (!err && nr_parsed > UNINDEXED_ROWS_MAX && !draft->new_words.count)
		kmapx_index_write(&l->index, draft);
	return err;
}

/* The whole snapshot is finished first, for the index's sake. */
static int choose_modules(struct kmapx_loader *l, struct kmapx_error *error)
{
	for (char *const *name = l->request->modules; *name; name++)
		if (!kmapx_module_find(l->draft, *name))
			return kmapx_fail(error, ENOENT, "%s has no module called '%s'",
					  l->draft->origin, *name);
	if (replace_draft(l, kmapx_draft_copy(l->draft, l->request->modules), error))
		return -ENOMEM;
	return kmapx_draft_finish(l->draft, error);
}

int kmapx_snapshot_add_types(struct kmapx_snapshot *snap, const struct kmapx_options *options,
			     struct kmapx_error *error)
{
	const struct kmapx_size_options where = { options->vmlinux,
						  !(options->flags & KMAPX_NO_REFINE),
						  options->flags & KMAPX_DEBUGINFOD };

	return kmapx_types_read(snap, &where, error);
}

/* These hang on the owners and regions, and change nothing that has been indexed. */
static int add_features(struct kmapx_snapshot *draft, const struct kmapx_request *request,
			struct kmapx_error *error)
{
	unsigned int features = request->features;
	struct kmapx_error why;

	if (((features & KMAPX_FEATURE_BIT(KMAPX_PATHS)) && kmapx_ko_locate_all(draft)) ||
	    ((features & KMAPX_FEATURE_BIT(KMAPX_TYPES)) &&
	     kmapx_draft_lack(draft, KMAPX_TYPES,
			      kmapx_snapshot_add_types(draft, &request->options, &why), &why)) ||
	    (draft->live && kmapx_memory_read(draft, features)))
		return kmapx_fail_memory(error);
	return kmapx_attachments(draft)->list.count ?
		       kmapx_attached_memory_read(draft, features, error) :
		       0;
}

/* What was read from memory and BTF may be another module's. Its tables still hold. */
static int forget_features(struct kmapx_owner *module)
{
	struct kmapx_region *region;

	module->unwind.rows.count = 0;
	kmapx_array_for_each(region, &module->snapshot->regions) {
		if (region->owner != module)
			continue;
		free(region->code);
		region->code = NULL;
	}
	return kmapx_types_forget(module);
}

/* Whether every module is still there, and so was while /proc or its memory was read. */
static bool still_holds(struct kmapx_snapshot *snap, bool spares_departed)
{
	/* The module may be there and yet have had no part in @snap, so ask the same source. */
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_MODULES),
					       .without_module = snap->kernel.bounds_only };
	struct kmapx_loader now = { .request = &request };
	struct kmapx_error ignored;
	bool holds = read_tables(&now, &ignored) == 0 && !kmapx_load_ids_restarted(now.draft, snap);

	for (size_t i = 0; holds && i < snap->modules.count; i++)
		holds = kmapx_same_load(now.draft, snap->modules.at[i]) ||
			(spares_departed && !snap->kernel.bounds_only &&
			 forget_features(snap->modules.at[i]) == 0);
	kmapx_snapshot_unref(now.draft);
	return holds;
}

static int try_load(struct kmapx_loader *l, struct kmapx_error *error)
{
	const struct kmapx_request *request = l->request;
	int err = read_tables(l, error);
	bool is_of_one_instant;

	if (!err)
		err = add_sizes(l, error);
	if (!err)
		err = add_generated_code(l) ? kmapx_fail_memory(error) : finish(l, error);
	if (!err && request->modules)
		err = choose_modules(l, error);
	if (!err)
		err = add_features(l->draft, request, error);
	if (err)
		return err;
	is_of_one_instant = !(request->features & DEBUGGING_FEATURES) &&
			    (!l->draft->kernel.bounds_only || !l->draft->nr_symbols ||
			     request->keeps_modules);
	if (l->draft->live && !is_of_one_instant &&
	    !still_holds(l->draft, request->spares_departed))
		return kmapx_fail(error, EAGAIN, "modules keep being unloaded while they are read");
	return 0;
}

int kmapx_snapshot_load(const struct kmapx_request *request, struct kmapx_snapshot **snap,
			struct kmapx_error *error)
{
	struct kmapx_loader loader = { .request = request };
	int err, tries = 0;

	do {
		loader.index = (struct kmapx_index){ 0 };
		err = try_load(&loader, error);
	} while (err == -EAGAIN && !request->path && ++tries < TRIES_MAX);
	free(loader.generated.pieces.at);
	if (err)
		kmapx_snapshot_unref(loader.draft);
	else
		*snap = loader.draft;
	return err;
}
