// SPDX-License-Identifier: LGPL-2.1-or-later
/* A snapshot's lifetime, finding its owners and their parts, and the public view of all those. */
#include <limits.h>
#include <search.h>
#include <sys/stat.h>

#include "model/loads.h"

struct kmapx_snapshot *kmapx_snapshot_ref(struct kmapx_snapshot *snap)
{
	atomic_fetch_add(&snap->refs, 1);
	return snap;
}

static void owner_destroy(void *node)
{
	struct kmapx_owner *owner = node;

	kmapx_symtab_unref(owner->symtab);
	free(owner);
}

void kmapx_snapshot_unref(struct kmapx_snapshot *snap)
{
	if (!snap || atomic_fetch_sub(&snap->refs, 1) > 1)
		return;
	/* A copy only borrows the history, and the table of loads that points into it. */
	if (!snap->loads || snap->loads->snap == snap) {
		kmapx_loads_destroy(snap->loads);
		kmapx_history_destroy(snap->history);
	}
	tdestroy(snap->owner_tree, owner_destroy);
	for (size_t i = 0; i < snap->strings.count; i++)
		free(snap->strings.at[i]);
	free(snap->no_module_tables);
	free(snap->no_history);
	free(snap->no_kcore_tables);
	free((void *)snap->omissions.at);
	if (snap->close_memory)
		snap->close_memory(snap->memory);
	free((void *)snap->strings.at);
	free((void *)snap->new_words.at);
	free((void *)snap->owners.at);
	free((void *)snap->modules.at);
	kmapx_file_set_deinit(&snap->own_attachments);
	free(snap->inputs.files.at);
	free(snap->regions.at);
	free(snap->sections.at);
	kmapx_snapshot_unref(snap->original);
	free(snap);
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

int kmapx_owner_compare(const void *left, const void *right)
{
	const struct kmapx_owner *a = left;
	const struct kmapx_owner *b = right;

	if (a->type != b->type)
		return KMAPX_COMPARE(a->type, b->type);
	return strcmp(a->name, b->name);
}

struct kmapx_owner *kmapx_owner_find(const struct kmapx_snapshot *snap, enum kmapx_owner_type type,
				     const char *name)
{
	const struct kmapx_owner key = { .name = name, .type = type };
	void *node = tfind(&key, &snap->owner_tree, kmapx_owner_compare);

	return node ? *(struct kmapx_owner **)node : NULL;
}

static struct kmapx_owner *find_with_underscores(const struct kmapx_snapshot *snap,
						 const char *name)
{
	char underscored[NAME_MAX + 1];

	if (snprintf(underscored, sizeof(underscored), "%s", name) >= (int)sizeof(underscored))
		return NULL;
	for (char *c = underscored; *c; c++)
		if (*c == '-')
			*c = '_';
	return kmapx_owner_find(snap, KMAPX_OWNER_MODULE, underscored);
}

struct kmapx_owner *kmapx_module_find(const struct kmapx_snapshot *snap, const char *name)
{
	struct kmapx_owner *module = kmapx_owner_find(snap, KMAPX_OWNER_MODULE, name);

	if (!module)
		module = find_with_underscores(snap, name);
	return module && !module->is_built_in ? module : NULL;
}

const struct kmapx_region *kmapx_owner_region(const struct kmapx_owner *owner,
					      enum kmapx_region_kind kind)
{
	const struct kmapx_region *region;

	kmapx_owner_for_each_region(region, owner)
		if (region->kind == kind && region->size)
			return region;
	return NULL;
}

const struct kmapx_section *kmapx_owner_section(const struct kmapx_owner *owner, const char *name)
{
	const struct kmapx_section *section;

	kmapx_owner_for_each_section(section, owner)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

/* A file that was saved with release 0.1.0 gives no instance, which counts as one of its own. */
bool kmapx_load_ids_restarted(const struct kmapx_snapshot *snap,
			      const struct kmapx_snapshot *earlier)
{
	return snap->caps.has_load_ids && earlier->caps.has_load_ids &&
	       snap->kernel.instance != earlier->kernel.instance;
}

/* From kallsyms alone, a module has neither a size nor a base. */
static bool is_located(const struct kmapx_owner *module)
{
	return module->has_base || module->has_core_size;
}

const struct kmapx_owner *kmapx_same_load(const struct kmapx_snapshot *snap,
					  const struct kmapx_owner *module)
{
	const struct kmapx_owner *found = kmapx_module_find(snap, module->name);

	if (!found || !found->listed)
		return NULL;
	if (is_located(found) && is_located(module) && found->base != module->base)
		return NULL;
	if (found->has_load_id && module->has_load_id && found->load_id != module->load_id)
		return NULL;
	if (kmapx_build_ids_differ(&found->build_id, &module->build_id))
		return NULL;
	return found;
}

const char *kmapx_snapshot_arch(const struct kmapx_snapshot *snap)
{
	return snap->kernel.arch;
}

const char *kmapx_snapshot_release(const struct kmapx_snapshot *snap)
{
	return snap->kernel.release;
}

const char *kmapx_snapshot_boot_id(const struct kmapx_snapshot *snap)
{
	return snap->kernel.boot_id;
}

const struct kmapx_error *kmapx_snapshot_fallback(const struct kmapx_snapshot *snap)
{
	return snap->no_module_tables;
}

bool kmapx_symbol_at(const struct kmapx_snapshot *snap, size_t index, struct kmapx_symbol *symbol)
{
	const struct kmapx_entry *entry;
	const struct kmapx_owner *owner;
	size_t end;

	if (index >= snap->nr_symbols)
		return false;
	kmapx_array_bisect(end, &snap->owners, snap->owners.at[end]->nr_symbols_before <= index);
	owner = snap->owners.at[end - 1];
	entry = &owner->symtab->entries.at[index - owner->nr_symbols_before];
	*symbol = kmapx_symbol_of(owner, entry);
	return true;
}

const struct kmapx_owner *kmapx_module_at(const struct kmapx_snapshot *snap, size_t index)
{
	return index < snap->modules.count ? snap->modules.at[index] : NULL;
}

const struct kmapx_region *kmapx_region_at(const struct kmapx_snapshot *snap, size_t index)
{
	return index < snap->regions.count ? &snap->regions.at[index] : NULL;
}

enum kmapx_owner_type kmapx_owner_type(const struct kmapx_owner *owner)
{
	return owner->type;
}

const char *kmapx_owner_name(const struct kmapx_owner *owner)
{
	return owner->name;
}

size_t kmapx_owner_build_id(const struct kmapx_owner *owner, const uint8_t **bytes)
{
	const struct kmapx_build_id *id = kmapx_build_id_of(owner);

	*bytes = id->bytes;
	return id->size;
}

const char *kmapx_module_state(const struct kmapx_owner *module)
{
	return module->listed ? kmapx_word(module->snapshot, kmapx_states, module->state) : NULL;
}

static uint64_t if_known(bool is_known, uint64_t value)
{
	return is_known ? value : KMAPX_UNKNOWN;
}

uint64_t kmapx_module_base(const struct kmapx_owner *module)
{
	return if_known(module->has_base, module->base);
}

uint64_t kmapx_module_text_start(const struct kmapx_owner *module)
{
	return if_known(module->has_text, module->text_start);
}

uint64_t kmapx_module_text_size(const struct kmapx_owner *module)
{
	return if_known(module->has_text, module->text_size);
}

uint64_t kmapx_module_core_size(const struct kmapx_owner *module)
{
	return if_known(module->has_core_size, module->core_size);
}

uint64_t kmapx_module_load_id(const struct kmapx_owner *module)
{
	return if_known(module->has_load_id, module->load_id);
}

const struct kmapx_owner *kmapx_region_owner(const struct kmapx_region *region)
{
	return region->owner;
}

const char *kmapx_region_kind(const struct kmapx_region *region)
{
	return kmapx_word(region->owner->snapshot, kmapx_region_kinds, region->kind);
}

uint64_t kmapx_region_start(const struct kmapx_region *region)
{
	return region->start;
}

uint64_t kmapx_region_size(const struct kmapx_region *region)
{
	return region->size;
}
