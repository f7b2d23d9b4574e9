// SPDX-License-Identifier: LGPL-2.1-or-later
/* A draft, from its start to its finish: adding to it, sorting it and checking it. */
#include <inttypes.h>
#include <search.h>

#include "model/builder.h"
#include "model/loads.h"

struct kmapx_snapshot *kmapx_draft_create(void)
{
	struct kmapx_snapshot *draft = calloc(1, sizeof(*draft));

	if (!draft)
		return NULL;
	atomic_init(&draft->refs, 1);
	draft->kernel.kallsyms_all = -1;
	draft->origin = "";
	draft->moment = KMAPX_LAST_MOMENT;
	draft->attachments = &draft->own_attachments;
	if (!kmapx_draft_owner(draft, KMAPX_OWNER_CORE, "vmlinux")) {
		kmapx_snapshot_unref(draft);
		return NULL;
	}
	return draft;
}

struct kmapx_snapshot *kmapx_event_draft(const struct kmapx_snapshot *snap)
{
	struct kmapx_snapshot *draft = kmapx_draft_create();

	if (!draft)
		return NULL;
	draft->kernel.bits = snap->kernel.bits;
	draft->origin = "an event";
	draft->tables = KMAPX_ALL_TABLES;
	kmapx_draft_set_from_module(draft);
	return draft;
}

const char *kmapx_draft_string(struct kmapx_snapshot *draft, const char *text)
{
	char *copy = strdup(text);

	if (!copy || kmapx_array_push(&draft->strings, copy)) {
		free(copy);
		return NULL;
	}
	return copy;
}

struct kmapx_owner *kmapx_draft_owner(struct kmapx_snapshot *draft, enum kmapx_owner_type type,
				      const char *name)
{
	struct kmapx_owner *owner = kmapx_owner_find(draft, type, name);

	if (owner)
		return owner;
	/* Room is made first, so that nothing can fail once the owner is in the tree. */
	if (kmapx_array_reserve(&draft->owners, 1))
		return NULL;
	owner = malloc(sizeof(*owner));
	if (!owner)
		return NULL;
	*owner = (struct kmapx_owner){
		.snapshot = draft,
		.name = kmapx_draft_string(draft, name),
		.type = type,
		.index = (uint32_t)draft->owners.count,
		.symtab = kmapx_symtab_create(),
	};
	if (!owner->name || !owner->symtab ||
	    !tsearch(owner, &draft->owner_tree, kmapx_owner_compare)) {
		kmapx_symtab_unref(owner->symtab);
		free(owner);
		return NULL;
	}
	draft->owners.at[draft->owners.count++] = owner;
	return owner;
}

int kmapx_draft_word(struct kmapx_snapshot *draft, const char *const *words, const char *text)
{
	int next_number = KMAPX_FIRST_NEW_WORD + (int)draft->new_words.count;
	const char *copy;

	for (int i = 0; words[i]; i++)
		if (strcmp(text, words[i]) == 0)
			return i;
	for (size_t i = 0; i < draft->new_words.count; i++)
		if (strcmp(text, draft->new_words.at[i]) == 0)
			return KMAPX_FIRST_NEW_WORD + (int)i;

	if (next_number > UINT8_MAX)
		return -E2BIG;
	copy = kmapx_draft_string(draft, text);
	if (!copy || kmapx_array_push(&draft->new_words, copy))
		return -ENOMEM;
	return next_number;
}

void kmapx_draft_set_from_module(struct kmapx_snapshot *draft)
{
	draft->caps.has_exact_regions = true;
	draft->caps.has_module_sizes = true;
	draft->caps.has_load_ids = true;
	draft->caps.has_generation = true;
}

void kmapx_owner_share_symtab(struct kmapx_owner *owner, struct kmapx_symtab *symtab)
{
	kmapx_symtab_unref(owner->symtab);
	owner->symtab = kmapx_symtab_ref(symtab);
}

/*
 * The kmapx module's rows for an owner stay the same for as long as all that goes into its key
 * does. No address goes in: the index file holds the keys, and KASLR has few enough choices for a
 * reader of that file to try them all.
 */
static void set_symtab_keys(struct kmapx_snapshot *draft)
{
	const struct kmapx_region *region;

	for (size_t i = 0; i < draft->owners.count; i++) {
		const struct kmapx_owner *owner = draft->owners.at[i];
		const uint64_t load[] = { draft->kernel.instance, draft->kernel.revision,
					  owner->load_id, owner->state };

		owner->symtab->key = kmapx_hash(0, load, sizeof(load));
	}
	kmapx_array_for_each(region, &draft->regions) {
		const uint64_t shape[] = { region->size, region->kind };
		struct kmapx_symtab *symtab = region->owner->symtab;

		symtab->key = kmapx_hash(symtab->key, shape, sizeof(shape));
	}
}

static int compare_symtab_keys(const void *left, const void *right)
{
	const struct kmapx_symtab *a = *(struct kmapx_symtab *const *)left;
	const struct kmapx_symtab *b = *(struct kmapx_symtab *const *)right;

	return KMAPX_COMPARE(a->key, b->key);
}

void kmapx_draft_reuse(struct kmapx_snapshot *draft, struct kmapx_symtabs *known)
{
	set_symtab_keys(draft);
	kmapx_array_sort(&known->list, compare_symtab_keys);
	for (size_t i = 0; i < draft->owners.count; i++) {
		struct kmapx_owner *owner = draft->owners.at[i];
		uint64_t key = owner->symtab->key;
		size_t found;

		kmapx_array_bisect(found, &known->list, known->list.at[found]->key < key);
		if (found < known->list.count && known->list.at[found]->key == key)
			kmapx_owner_share_symtab(owner, known->list.at[found]);
	}
}

static int compare_regions(const void *left, const void *right)
{
	const struct kmapx_region *a = left;
	const struct kmapx_region *b = right;

	if (a->start != b->start)
		return KMAPX_COMPARE(a->start, b->start);
	if (a->owner != b->owner)
		return KMAPX_COMPARE(a->owner->index, b->owner->index);
	return KMAPX_COMPARE(a->kind, b->kind);
}

/* Makes each owner's lists of regions and of sections. Going backwards leaves them in order. */
static void link_to_owners(struct kmapx_snapshot *draft)
{
	for (size_t i = 0; i < draft->owners.count; i++) {
		draft->owners.at[i]->first_region = 0;
		draft->owners.at[i]->first_section = 0;
	}
	for (uint32_t link = (uint32_t)draft->regions.count; link; link--) {
		struct kmapx_region *region = &draft->regions.at[link - 1];

		region->next = region->owner->first_region;
		region->owner->first_region = link;
	}
	for (uint32_t link = (uint32_t)draft->sections.count; link; link--) {
		struct kmapx_section *section = &draft->sections.at[link - 1];

		section->next = section->owner->first_section;
		section->owner->first_section = link;
	}
}

int kmapx_draft_sort(struct kmapx_snapshot *draft)
{
	kmapx_array_sort(&draft->regions, compare_regions);
	link_to_owners(draft);
	for (size_t i = 0; i < draft->owners.count; i++)
		if (kmapx_symtab_sort(draft->owners.at[i]->symtab))
			return -ENOMEM;
	return 0;
}

static int add_region_for_each_symbol(struct kmapx_snapshot *draft, struct kmapx_owner *owner)
{
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		struct kmapx_region region = {
			.start = entry->address,
			.size = entry->size,
			.owner = owner,
			.kind = kmapx_entry_is_code(entry) ? KMAPX_TEXT : KMAPX_DATA,
		};

		if (!kmapx_entry_is_placed(entry) || !entry->size)
			continue;
		if (kmapx_array_push(&draft->regions, region))
			return -ENOMEM;
	}
	return 0;
}

/* Whether @next, which starts no lower than @region, is more of the same memory. */
static bool continues_region(const struct kmapx_region *region, const struct kmapx_region *next)
{
	uint64_t offset = next->start - region->start;

	if (next->owner != region->owner)
		return false;
	if (offset < region->size)
		return true;
	return next->kind == region->kind && offset - region->size <= KMAPX_HOLE_SIZE;
}

/* The draft's regions are sorted, and there is at least one. None overlap afterwards. */
static void merge_regions(struct kmapx_snapshot *draft)
{
	struct kmapx_region *last = &draft->regions.at[0];

	for (size_t i = 1; i < draft->regions.count; i++) {
		const struct kmapx_region *next = &draft->regions.at[i];
		uint64_t offset = next->start - last->start;

		if (continues_region(last, next)) {
			last->size = kmapx_max(last->size, offset + next->size);
			continue;
		}
		last->size = kmapx_min(last->size, offset);
		last++;
		*last = *next;
	}
	draft->regions.count = (size_t)(last - draft->regions.at) + 1;
}

/* Stands in for a missing regions table: each run of one owner's code, or data, is a region. */
static int infer_regions(struct kmapx_snapshot *draft)
{
	for (size_t i = 0; i < draft->owners.count; i++)
		if (add_region_for_each_symbol(draft, draft->owners.at[i]))
			return -ENOMEM;
	if (!draft->regions.count)
		return 0;
	kmapx_array_sort(&draft->regions, compare_regions);
	merge_regions(draft);
	link_to_owners(draft);
	return 0;
}

static int check_no_overlap(const struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	const struct kmapx_region *last = NULL;
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &draft->regions) {
		if (!kmapx_region_is_placed(region))
			continue;
		if (last && kmapx_region_holds(last, region->start))
			return kmapx_fail(error, EINVAL,
					  "%s: regions of %s and %s overlap at 0x%" PRIx64,
					  draft->origin, last->owner->name, region->owner->name,
					  region->start);
		last = region;
	}
	return 0;
}

/* One symbol or region may really lie at 0. But if several do and none is elsewhere, none does. */
static bool addresses_are_hidden(const struct kmapx_snapshot *draft)
{
	bool has_zero_base = false;
	size_t nr_symbols = 0;

	for (size_t i = 0; i < draft->owners.count; i++) {
		const struct kmapx_symtab *symtab = draft->owners.at[i]->symtab;
		size_t count = symtab->entries.count;

		/* The last entry has the highest address. */
		if (count && symtab->entries.at[count - 1].address)
			return false;
		nr_symbols += count;
	}
	for (size_t i = 0; i < draft->regions.count; i++)
		if (draft->regions.at[i].start)
			return false;
	if (nr_symbols > 1 || draft->regions.count > 1)
		return true;

	/* The source may have only a table of modules, none of which can lie at 0. */
	for (size_t i = 0; i < draft->modules.count; i++) {
		if (draft->modules.at[i]->base)
			return false;
		if (draft->modules.at[i]->has_base)
			has_zero_base = true;
	}
	return has_zero_base;
}

static void finish_symtabs(struct kmapx_snapshot *draft)
{
	for (size_t i = 0; i < draft->owners.count; i++) {
		struct kmapx_owner *owner = draft->owners.at[i];

		/* Other threads may be reading a symtab that is finished already. */
		if (!owner->symtab->is_finished)
			owner->symtab->is_finished = true;
		owner->nr_symbols_before = draft->nr_symbols;
		draft->nr_symbols += owner->symtab->entries.count;
	}
}

int kmapx_draft_finish(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	bool has_regions_table = draft->tables & KMAPX_TABLE_BIT(KMAPX_REGIONS);
	int err;

	if (kmapx_draft_sort(draft))
		return kmapx_fail_memory(error);
	if (addresses_are_hidden(draft))
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_ZERO_ADDRESSES,
					  "%s: " KMAPX_HIDDEN, draft->origin);
	if (!has_regions_table && infer_regions(draft))
		return kmapx_fail_memory(error);
	err = check_no_overlap(draft, error);
	if (err)
		return err;
	if (kmapx_draft_index_addresses(draft))
		return kmapx_fail_memory(error);
	finish_symtabs(draft);

	if (draft->modules.count)
		draft->caps.lists_modules = true;
	if (draft->history && !draft->loads) {
		draft->loads = kmapx_loads_create(draft);
		if (!draft->loads)
			return kmapx_fail_memory(error);
	}
	return 0;
}

int kmapx_draft_hand_over(struct kmapx_snapshot *draft, int err, struct kmapx_snapshot **snap,
			  struct kmapx_error *error)
{
	if (err)
		err = kmapx_fail_memory(error);
	else
		err = kmapx_draft_finish(draft, error);
	if (err)
		kmapx_snapshot_unref(draft);
	else
		*snap = draft;
	return err;
}
