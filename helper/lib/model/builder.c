// SPDX-License-Identifier: LGPL-2.1-or-later
/* Starts a draft, and adds owners, words and strings to it. */
#include <search.h>
#include <sys/stat.h>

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

int kmapx_inputs_add(struct kmapx_inputs *inputs, int fd)
{
	struct kmapx_file_id file;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	file = (struct kmapx_file_id){ .device = status.st_dev, .inode = status.st_ino };
	return kmapx_array_push(&inputs->files, file);
}

void kmapx_draft_set_from_module(struct kmapx_snapshot *draft)
{
	draft->caps.has_exact_regions = true;
	draft->caps.has_module_sizes = true;
	draft->caps.has_load_ids = true;
	draft->caps.has_generation = true;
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

void kmapx_owner_share_symtab(struct kmapx_owner *owner, struct kmapx_symtab *symtab)
{
	kmapx_symtab_unref(owner->symtab);
	owner->symtab = kmapx_symtab_ref(symtab);
}

/*
 * The module's rows for an owner stay the same for as long as all that goes into its key does.
 * No address does: the index holds the keys, and KASLR has few enough choices to try them all.
 */
static void set_keys(struct kmapx_snapshot *draft)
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
}

static int compare_keys(const void *left, const void *right)
{
	const struct kmapx_symtab *a = *(struct kmapx_symtab *const *)left;
	const struct kmapx_symtab *b = *(struct kmapx_symtab *const *)right;

	return KMAPX_COMPARE(a->key, b->key);
}

void kmapx_draft_reuse(struct kmapx_snapshot *draft, struct kmapx_symtabs *known)
{
	set_keys(draft);
	kmapx_array_sort(&known->list, compare_keys);
	for (size_t i = 0; i < draft->owners.count; i++) {
		struct kmapx_owner *owner = draft->owners.at[i];
		uint64_t key = owner->symtab->key;
		size_t found;

		kmapx_array_bisect(found, &known->list, known->list.at[found]->key < key);
		if (found < known->list.count && known->list.at[found]->key == key)
			kmapx_owner_share_symtab(owner, known->list.at[found]);
	}
}
