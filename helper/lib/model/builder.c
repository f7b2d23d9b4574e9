// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds to a draft, or starts one from a finished snapshot. */
#include <search.h>
#include <sys/stat.h>

#include "model/builder.h"

struct kmapx_snapshot *kmapx_draft_create(void)
{
	struct kmapx_snapshot *draft = calloc(1, sizeof(*draft));

	if (!draft)
		return NULL;
	atomic_init(&draft->refs, 1);
	draft->kernel.kallsyms_all = -1;
	draft->origin = "";
	if (kmapx_draft_owner(draft, KMAPX_OWNER_CORE, "vmlinux"))
		return draft;
	kmapx_snapshot_unref(draft);
	return NULL;
}

const char *kmapx_draft_string(struct kmapx_snapshot *draft, const char *text)
{
	char *copy = strdup(text);

	if (copy && kmapx_array_push(&draft->strings, copy) == 0)
		return copy;
	free(copy);
	return NULL;
}

struct kmapx_owner *kmapx_draft_owner(struct kmapx_snapshot *draft, enum kmapx_owner_type type,
				      const char *name)
{
	struct kmapx_owner *owner = kmapx_owner_find(draft, type, name);

	if (owner || kmapx_array_reserve(&draft->owners, 1) || !(owner = malloc(sizeof(*owner))))
		return owner;
	*owner = (struct kmapx_owner){ .snapshot = draft,
				       .name = kmapx_draft_string(draft, name),
				       .type = type,
				       .index = (uint32_t)draft->owners.count,
				       .symtab = kmapx_symtab_create() };
	if (owner->name && owner->symtab && tsearch(owner, &draft->owner_tree, kmapx_owner_compare))
		return draft->owners.at[draft->owners.count++] = owner;
	kmapx_symtab_unref(owner->symtab);
	free(owner);
	return NULL;
}

int kmapx_draft_word(struct kmapx_snapshot *draft, const char *const *words, const char *text)
{
	size_t i;

	for (i = 0; words[i]; i++)
		if (strcmp(text, words[i]) == 0)
			return (int)i;
	for (i = 0; i < draft->new_words.count; i++)
		if (strcmp(text, draft->new_words.at[i]) == 0)
			return KMAPX_FIRST_NEW_WORD + (int)i;
	if (KMAPX_FIRST_NEW_WORD + i > UINT8_MAX)
		return -E2BIG;
	text = kmapx_draft_string(draft, text);
	if (!text || kmapx_array_push(&draft->new_words, text))
		return -ENOMEM;
	return KMAPX_FIRST_NEW_WORD + (int)i;
}

int kmapx_draft_add_input(struct kmapx_snapshot *draft, int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	return kmapx_array_push(&draft->inputs,
				((struct kmapx_file_id){ status.st_dev, status.st_ino }));
}

int kmapx_draft_lack(struct kmapx_snapshot *draft, enum kmapx_feature feature, int err,
		     const struct kmapx_error *why)
{
	if (!err || err == -ENOMEM)
		return err;
	draft->lacks[feature] = malloc(sizeof(*why));
	if (!draft->lacks[feature])
		return -ENOMEM;
	*draft->lacks[feature] = *why;
	return 0;
}

static void share_symtab(struct kmapx_owner *owner, struct kmapx_symtab *symtab)
{
	kmapx_symtab_unref(owner->symtab);
	owner->symtab = kmapx_symtab_ref(symtab);
}

struct kmapx_owner *kmapx_draft_owner_like(struct kmapx_snapshot *draft,
					   const struct kmapx_owner *from)
{
	struct kmapx_owner *copy = kmapx_draft_owner(draft, from->type, from->name), owner = *from;

	if (!copy)
		return NULL;
	share_symtab(copy, owner.symtab);
	owner.snapshot = draft;
	owner.name = copy->name;
	owner.index = copy->index;
	owner.types = NULL;
	owner.variable_types = NULL;
	owner.unwind = (struct kmapx_unwind){ 0 };
	*copy = owner;
	return copy;
}

struct kmapx_snapshot *kmapx_event_draft(const struct kmapx_snapshot *snap)
{
	struct kmapx_snapshot *draft = kmapx_draft_create();

	if (draft) {
		draft->kernel.bits = snap->kernel.bits;
		draft->origin = "an event";
		draft->tables = KMAPX_ALL_TABLES;
	}
	return draft;
}

/*
 * The module's rows for an owner stay the same for as long as all that goes into its key does.
 * No address does: the index holds the keys, and KASLR has few enough choices to try them all.
 */
void kmapx_draft_reuse(struct kmapx_snapshot *draft, const struct kmapx_symtabs *known)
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
		uint64_t *key = &region->owner->symtab->key;

		*key = kmapx_hash(*key, shape, sizeof(shape));
	}
	for (size_t i = 0; i < draft->owners.count; i++)
		for (size_t j = 0; j < known->list.count; j++)
			if (known->list.at[j]->key == draft->owners.at[i]->symtab->key)
				share_symtab(draft->owners.at[i], known->list.at[j]);
}

static bool is_chosen(const struct kmapx_owner *owner, char *const *modules)
{
	for (char *const *name = modules; name && *name; name++)
		if (kmapx_module_find(owner->snapshot, *name) == owner)
			return true;
	return kmapx_owner_is_core(owner) || (!modules && owner->type == KMAPX_OWNER_MODULE);
}

/* @copies gets each owner's copy, by its index in @snap. */
static int copy_rows(struct kmapx_snapshot *draft, const struct kmapx_snapshot *snap,
		     char *const *modules, struct kmapx_owner **copies)
{
	int err = 0;

	for (size_t i = 0; i < snap->owners.count; i++)
		if (is_chosen(snap->owners.at[i], modules) &&
		    !(copies[i] = kmapx_draft_owner_like(draft, snap->owners.at[i])))
			return -ENOMEM;
	for (size_t i = 0; !err && i < snap->modules.count; i++)
		if (copies[snap->modules.at[i]->index])
			err = kmapx_array_push(&draft->modules, copies[snap->modules.at[i]->index]);
	for (size_t i = 0; !err && i < snap->regions.count; i++) {
		struct kmapx_region region = snap->regions.at[i];

		region.code = NULL;
		if ((region.owner = copies[region.owner->index]))
			err = kmapx_array_push(&draft->regions, region);
	}
	for (size_t i = 0; !err && i < snap->sections.count; i++) {
		struct kmapx_section section = snap->sections.at[i];

		if ((section.owner = copies[section.owner->index]))
			err = kmapx_array_push(&draft->sections, section);
	}
	return err;
}

/* Its types, unwind rows and code stay behind. So does its history, unless all modules come too. */
struct kmapx_snapshot *kmapx_draft_copy(struct kmapx_snapshot *snap, char *const *modules)
{
	struct kmapx_owner **copies = (struct kmapx_owner **)calloc(snap->owners.count,
								    sizeof(*copies));
	struct kmapx_snapshot *draft = copies ? kmapx_draft_create() : NULL;
	int err = draft ? copy_rows(draft, snap, modules, copies) : -ENOMEM;

	free((void *)copies);
	for (size_t i = 0; !err && i < snap->inputs.count; i++)
		err = kmapx_array_push(&draft->inputs, snap->inputs.at[i]);
	for (size_t i = 0; !err && i < snap->new_words.count; i++)
		err = kmapx_array_push(&draft->new_words, snap->new_words.at[i]);
	if (!err && snap->lacks[KMAPX_MODULE_TABLES])
		err = kmapx_draft_lack(draft, KMAPX_MODULE_TABLES, -ENODATA,
				       snap->lacks[KMAPX_MODULE_TABLES]);
	if (err) {
		kmapx_snapshot_unref(draft);
		return NULL;
	}
	draft->original = kmapx_snapshot_ref(snap->original ? snap->original : snap);
	draft->kernel = snap->kernel;
	draft->origin = snap->origin;
	draft->root = snap->root;
	draft->history = modules ? NULL : snap->history;
	/* Regions that were inferred are there now, and the symtabs' indexes go with them. */
	draft->tables = snap->tables | KMAPX_TABLE_BIT(KMAPX_REGIONS);
	draft->live = snap->live;
	draft->modules_stamp = snap->modules_stamp;
	return draft;
}
