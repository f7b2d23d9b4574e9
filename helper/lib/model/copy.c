// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes one snapshot from another: a part of it, or its core at the boot or in another place. */
#include "model/copy.h"
#include "model/builder.h"
#include "model/loads.h"

/* Adds an owner that has @from's row and shares its symbols. */
static struct kmapx_owner *copy_owner(struct kmapx_snapshot *draft, const struct kmapx_owner *from)
{
	struct kmapx_owner *owner = kmapx_draft_owner(draft, from->type, from->name);
	struct kmapx_owner row = *from;

	if (!owner)
		return NULL;
	kmapx_owner_share_symtab(owner, from->symtab);
	row.snapshot = draft;
	row.name = owner->name;
	row.index = owner->index;
	*owner = row;
	return owner;
}

/* Gives a draft's owner an empty symtab of its own, in place of a shared one. */
static int unshare_symtab(struct kmapx_owner *owner)
{
	kmapx_symtab_unref(owner->symtab);
	owner->symtab = kmapx_symtab_create();
	return owner->symtab ? 0 : -ENOMEM;
}

/* Adds @entry, which is one of @from's or a changed copy of one, to @owner. */
static int add_entry(struct kmapx_owner *owner, const struct kmapx_owner *from,
		     struct kmapx_entry entry)
{
	const char *name = kmapx_entry_name(from, &entry);

	return kmapx_symtab_add(owner->symtab, entry, name, strlen(name) + 1);
}

/* Words that this release doesn't know are numbered anew in each snapshot. */
static int renumber_word(struct kmapx_snapshot *draft, const struct kmapx_owner *from,
			 const char *const *words, uint8_t *word)
{
	int number;

	if (*word < KMAPX_FIRST_NEW_WORD)
		return 0;
	number = kmapx_draft_word(draft, words, kmapx_word(from->snapshot, words, *word));
	if (number < 0)
		return number;
	*word = (uint8_t)number;
	return 0;
}

/* Copies the regions of @from's init code if @is_init, and otherwise all its other regions. */
static int copy_module_regions(struct kmapx_snapshot *draft, struct kmapx_owner *module,
			       const struct kmapx_owner *from, bool is_init)
{
	const struct kmapx_region *region;

	kmapx_owner_for_each_region(region, from) {
		struct kmapx_region copy = *region;

		if ((region->kind == KMAPX_INIT_TEXT) != is_init)
			continue;
		copy.owner = module;
		if (renumber_word(draft, from, kmapx_region_kinds, &copy.kind) ||
		    kmapx_array_push(&draft->regions, copy))
			return -ENOMEM;
	}
	return 0;
}

/* Copies the symbols of @from's init code if @is_init, and otherwise all its other symbols. */
static int copy_module_symbols(struct kmapx_snapshot *draft, struct kmapx_owner *module,
			       const struct kmapx_owner *from, bool is_init,
			       enum kmapx_symbol_choice choice)
{
	if (choice == KMAPX_NO_SYMBOLS)
		return 0;
	for (size_t i = 0; i < from->symtab->entries.count; i++) {
		struct kmapx_entry entry = from->symtab->entries.at[i];
		const struct kmapx_region *region = kmapx_owner_region_at(from, entry.address);
		bool is_in_init = region && region->kind == KMAPX_INIT_TEXT;

		if (is_in_init != is_init)
			continue;
		if (choice == KMAPX_CODE_SYMBOLS && !kmapx_entry_is_code(&entry))
			continue;
		if (renumber_word(draft, from, kmapx_symbol_kinds, &entry.kind) ||
		    add_entry(module, from, entry))
			return -ENOMEM;
	}
	return 0;
}

/* A symtab's index goes with its owner's regions, so it can be shared only if those stay. */
static bool can_share_symtab(const struct kmapx_owner *from, const struct kmapx_owner *init,
			     enum kmapx_symbol_choice choice)
{
	if (choice != KMAPX_ALL_SYMBOLS || from->snapshot->new_words.count)
		return false;
	if (kmapx_owner_region(from, KMAPX_INIT_TEXT))
		return init == from;
	return !init;
}

struct kmapx_owner *kmapx_draft_add_module(struct kmapx_snapshot *draft,
					   const struct kmapx_owner *from,
					   const struct kmapx_owner *init,
					   enum kmapx_symbol_choice choice)
{
	struct kmapx_owner *module = copy_owner(draft, from);

	if (!module || kmapx_array_push(&draft->modules, module) ||
	    renumber_word(draft, from, kmapx_states, &module->state) ||
	    copy_module_regions(draft, module, from, false))
		return NULL;
	if (init && copy_module_regions(draft, module, init, true))
		return NULL;
	if (can_share_symtab(from, init, choice))
		return module;

	if (unshare_symtab(module) || copy_module_symbols(draft, module, from, false, choice))
		return NULL;
	if (init && copy_module_symbols(draft, module, init, true, choice))
		return NULL;
	return module;
}

/* Copies one owner with its regions and sections. The draft must have the same new words. */
static int copy_whole_owner(struct kmapx_snapshot *draft, const struct kmapx_owner *from)
{
	struct kmapx_owner *owner = copy_owner(draft, from);
	const struct kmapx_section *section;
	const struct kmapx_region *region;

	if (!owner)
		return -ENOMEM;
	kmapx_owner_for_each_region(region, from) {
		struct kmapx_region copy = *region;

		copy.owner = owner;
		if (kmapx_array_push(&draft->regions, copy))
			return -ENOMEM;
	}
	kmapx_owner_for_each_section(section, from) {
		struct kmapx_section copy = *section;

		copy.owner = owner;
		if (kmapx_array_push(&draft->sections, copy))
			return -ENOMEM;
	}
	return 0;
}

int kmapx_draft_share_core(struct kmapx_snapshot *draft, const struct kmapx_snapshot *snap)
{
	draft->kernel.kallsyms_all = snap->kernel.kallsyms_all;
	return copy_whole_owner(draft, kmapx_core(snap));
}

/* Lists those of @snap's modules that the draft has got, in the same order. */
static int list_modules(struct kmapx_snapshot *draft, const struct kmapx_snapshot *snap)
{
	for (size_t i = 0; i < snap->modules.count; i++) {
		struct kmapx_owner *module = kmapx_owner_find(draft, KMAPX_OWNER_MODULE,
							      snap->modules.at[i]->name);

		if (module && kmapx_array_push(&draft->modules, module))
			return -ENOMEM;
	}
	return 0;
}

/* The snapshot that owns what @snap may only have borrowed, so that copies make no long chain. */
static struct kmapx_snapshot *find_original(struct kmapx_snapshot *snap)
{
	if (snap->loads)
		return snap->loads->snap;
	return snap->original ? snap->original : snap;
}

/* Copies all that @snap says of its kernel and its source. */
static int copy_identity(struct kmapx_snapshot *draft, struct kmapx_snapshot *snap)
{
	const struct kmapx_file_id *file;

	draft->original = kmapx_snapshot_ref(find_original(snap));
	draft->kernel = snap->kernel;
	draft->caps = snap->caps;
	draft->origin = snap->origin;
	draft->root = snap->root;
	draft->vmlinux = snap->vmlinux;
	draft->memory = snap->memory;
	draft->is_counted = snap->is_counted;
	draft->modules_stamp = snap->modules_stamp;
	draft->attachments = snap->attachments;
	/* Regions that were inferred are there now, and the symtabs' indexes go with them. */
	draft->tables = snap->tables | KMAPX_TABLE_BIT(KMAPX_REGIONS);

	kmapx_array_for_each(file, &snap->inputs.files)
		if (kmapx_array_push(&draft->inputs.files, *file))
			return -ENOMEM;
	for (size_t i = 0; i < snap->omissions.count; i++)
		if (kmapx_array_push(&draft->omissions, snap->omissions.at[i]))
			return -ENOMEM;
	for (size_t i = 0; i < snap->new_words.count; i++) {
		const char *word = kmapx_draft_string(draft, snap->new_words.at[i]);

		if (!word || kmapx_array_push(&draft->new_words, word))
			return -ENOMEM;
	}
	if (snap->no_kcore_tables &&
	    kmapx_error_save(&draft->no_kcore_tables, snap->no_kcore_tables))
		return -ENOMEM;
	if (snap->no_module_tables)
		return kmapx_error_save(&draft->no_module_tables, snap->no_module_tables);
	return 0;
}

static int fill_copy(struct kmapx_snapshot *draft, struct kmapx_snapshot *snap,
		     enum kmapx_copy_scope scope)
{
	if (copy_identity(draft, snap))
		return -ENOMEM;
	if (scope != KMAPX_COPY_ALL)
		draft->caps.lists_idle_code = false;
	if (scope == KMAPX_COPY_CORE)
		return copy_whole_owner(draft, kmapx_core(snap));

	draft->history = snap->history;
	draft->loads = snap->loads;
	draft->moment = snap->moment;
	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (owner->type == KMAPX_OWNER_GENERATED && scope != KMAPX_COPY_ALL)
			continue;
		if (copy_whole_owner(draft, owner))
			return -ENOMEM;
	}
	return list_modules(draft, snap);
}

struct kmapx_snapshot *kmapx_draft_copy(struct kmapx_snapshot *snap, enum kmapx_copy_scope scope)
{
	struct kmapx_snapshot *draft = kmapx_draft_create();

	if (!draft || fill_copy(draft, snap, scope) || kmapx_draft_sort(draft)) {
		kmapx_snapshot_unref(draft);
		return NULL;
	}
	return draft;
}

static int copy_named_modules(struct kmapx_snapshot *draft, const struct kmapx_snapshot *snap,
			      char *const *names)
{
	for (size_t i = 0; i < snap->owners.count; i++) {
		char *const *name = names;

		while (*name && kmapx_module_find(snap, *name) != snap->owners.at[i])
			name++;
		if (*name && copy_whole_owner(draft, snap->owners.at[i]))
			return -ENOMEM;
	}
	return list_modules(draft, snap);
}

int kmapx_snapshot_select(struct kmapx_snapshot *snap, char *const *names,
			  struct kmapx_snapshot **selected, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft;

	for (char *const *name = names; *name; name++)
		if (!kmapx_module_find(snap, *name))
			return kmapx_fail(error, ENOENT, "%s has no module called '%s'",
					  snap->origin, *name);
	draft = kmapx_draft_copy(snap, KMAPX_COPY_CORE);
	if (!draft)
		return kmapx_fail_memory(error);
	return kmapx_draft_hand_over(draft, copy_named_modules(draft, snap, names), selected,
				     error);
}

int kmapx_snapshot_with_history(struct kmapx_snapshot *snap, struct kmapx_history *history,
				struct kmapx_snapshot **copy, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(snap, KMAPX_COPY_ALL);

	if (!draft) {
		kmapx_history_destroy(history);
		return kmapx_fail_memory(error);
	}
	draft->history = history;
	draft->loads = NULL;
	return kmapx_draft_hand_over(draft, 0, copy, error);
}

/* Does nothing if the symbols don't show the init code, or a list has left it in another region. */
static int restore_init_text(struct kmapx_snapshot *draft, const struct kmapx_owner *from)
{
	const char *const *edges = kmapx_part_edges[KMAPX_PART_INIT_TEXT];
	uint64_t start = kmapx_core_address(draft, edges[0]);
	uint64_t end = kmapx_core_address(draft, edges[1]);
	struct kmapx_owner *core = kmapx_core(draft);
	const struct kmapx_region init = {
		.start = start, .size = end - start, .owner = core, .kind = KMAPX_INIT_TEXT
	};
	const struct kmapx_region *region;

	if (!start || end <= start)
		return 0;
	kmapx_array_for_each(region, &draft->regions)
		if (kmapx_regions_overlap(region, &init))
			return 0;

	if (unshare_symtab(core))
		return -ENOMEM;
	for (size_t i = 0; i < from->symtab->entries.count; i++) {
		struct kmapx_entry entry = from->symtab->entries.at[i];
		bool was_freed = entry.kind == KMAPX_FREED && entry.size;

		if (was_freed && kmapx_region_holds(&init, entry.address))
			entry.kind = kmapx_code_kind(kmapx_entry_name(from, &entry));
		if (add_entry(core, from, entry))
			return -ENOMEM;
	}
	return kmapx_array_push(&draft->regions, init);
}

int kmapx_snapshot_booting(struct kmapx_snapshot *snap, struct kmapx_snapshot **booting,
			   struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(snap, KMAPX_COPY_CORE);

	if (!draft)
		return kmapx_fail_memory(error);
	return kmapx_draft_hand_over(draft, restore_init_text(draft, kmapx_core(snap)), booting,
				     error);
}

/* Returns false if a region leaves the address space. */
static bool move_regions(struct kmapx_snapshot *draft)
{
	uint64_t highest = kmapx_highest_address(draft);
	struct kmapx_section *section;
	struct kmapx_region *region;

	kmapx_array_for_each(region, &draft->regions) {
		if (region->start < draft->moved_from)
			continue;
		region->start += draft->moved_by;
		if (region->start > highest || region->size > highest - region->start)
			return false;
	}
	kmapx_array_for_each(section, &draft->sections)
		section->start = kmapx_moved_address(draft, section->start);
	return true;
}

static int move_symbols(struct kmapx_snapshot *draft, const struct kmapx_owner *from)
{
	struct kmapx_owner *core = kmapx_core(draft);

	if (unshare_symtab(core))
		return -ENOMEM;
	for (size_t i = 0; i < from->symtab->entries.count; i++) {
		struct kmapx_entry entry = from->symtab->entries.at[i];

		entry.address = kmapx_moved_address(draft, entry.address);
		if (add_entry(core, from, entry))
			return -ENOMEM;
	}
	return 0;
}

int kmapx_snapshot_move(struct kmapx_snapshot *snap, uint64_t offset, struct kmapx_snapshot **moved,
			struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_copy(snap, KMAPX_COPY_CORE);
	uint64_t text = kmapx_core_start(snap);

	if (!draft)
		return kmapx_fail_memory(error);
	/* What lies far below the text is constants, or x86's per-CPU offsets, and stays. */
	draft->moved_from = text - kmapx_min(text, KMAPX_HOLE_SIZE);
	draft->moved_by = offset;
	if (!move_regions(draft)) {
		kmapx_snapshot_unref(draft);
		return kmapx_fail(error, ERANGE,
				  "the offset moves the kernel out of its address space");
	}
	return kmapx_draft_hand_over(draft, move_symbols(draft, kmapx_core(snap)), moved, error);
}
