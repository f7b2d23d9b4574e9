// SPDX-License-Identifier: GPL-2.0-or-later
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "history.h"
#include "map.h"

/* Blocks grow, because a history has a small map for each event. */
#define FIRST_STRING_BLOCK ((size_t)256)
#define STRING_BLOCK_DOUBLINGS 8

static const char *const words[KMAPX_NR_WORDS] = {
	[KMAPX_LOADING] = "loading",
	[KMAPX_LIVE] = "live",
	[KMAPX_UNLOADING] = "unloading",
	[KMAPX_TEXT] = "text",
	[KMAPX_INIT_TEXT] = "init_text",
	[KMAPX_TRAMPOLINES] = "trampolines",
	[KMAPX_THUNKS] = "thunks",
	[KMAPX_RODATA] = "rodata",
	[KMAPX_RO_AFTER_INIT] = "ro_after_init",
	[KMAPX_DATA] = "data",
	[KMAPX_PERCPU] = "percpu",
	[KMAPX_FUNC] = "func",
	[KMAPX_OBJECT] = "object",
	[KMAPX_STUB] = "stub",
	[KMAPX_PREFIX] = "prefix",
	[KMAPX_MARKER] = "marker",
	[KMAPX_FREED] = "freed",
	[KMAPX_BASIS_ELF] = "elf",
	[KMAPX_BASIS_KERNEL] = "kernel",
	[KMAPX_BASIS_BTF] = "btf",
	[KMAPX_BASIS_CODE] = "code",
	[KMAPX_BASIS_GAP] = "gap",
	[KMAPX_BASIS_NONE] = "none",
};

/* vmlinux is always the first owner. */
struct kmapx_map *kmapx_map_create(void)
{
	struct kmapx_map *map = calloc(1, sizeof(*map));

	if (!map)
		return NULL;
	map->kernel.kallsyms_all = -1;
	map->origin = "";
	if (kmapx_map_owner(map, KMAPX_OWNER_VMLINUX, "vmlinux"))
		return map;
	kmapx_map_destroy(map);
	return NULL;
}

void kmapx_map_destroy(struct kmapx_map *map)
{
	if (!map)
		return;
	kmapx_history_destroy(map->history);
	tdestroy(map->owner_tree, free);
	for (size_t i = 0; i < map->string_blocks.count; i++)
		free(map->string_blocks.at[i]);
	free((void *)map->string_blocks.at);
	free((void *)map->new_words.at);
	free((void *)map->owners.at);
	free((void *)map->modules.at);
	free(map->inputs.at);
	free(map->regions.at);
	free(map->sections.at);
	free(map->symbols.at);
	free(map);
}

/* A copy that lives as long as the map. */
const char *kmapx_map_string(struct kmapx_map *map, const char *text)
{
	return kmapx_map_copy(map, text, strlen(text) + 1);
}

const char *kmapx_map_copy(struct kmapx_map *map, const char *text, size_t size)
{
	char *copy;

	if (size > map->string_room) {
		size_t blocks = map->string_blocks.count;
		size_t room = size + (FIRST_STRING_BLOCK << (blocks < STRING_BLOCK_DOUBLINGS ?
								     blocks :
								     STRING_BLOCK_DOUBLINGS));
		char *block = malloc(room);

		if (!block || kmapx_array_push(&map->string_blocks, block)) {
			free(block);
			return NULL;
		}
		map->string_next = block;
		map->string_room = room;
	}
	copy = memcpy(map->string_next, text, size);
	map->string_next += size;
	map->string_room -= size;
	return copy;
}

static int compare_owners(const void *left, const void *right)
{
	const struct kmapx_owner *a = left, *b = right;

	return a->class != b->class ? KMAPX_COMPARE(a->class, b->class) : strcmp(a->name, b->name);
}

struct kmapx_owner *kmapx_map_find_owner(const struct kmapx_map *map, enum kmapx_owner_class class,
					 const char *name)
{
	const struct kmapx_owner key = { .name = name, .class = class };
	struct kmapx_owner **found = (struct kmapx_owner **)tfind(&key, &map->owner_tree,
								  compare_owners);

	return found ? *found : NULL;
}

/* Finds the owner, or adds it. */
struct kmapx_owner *kmapx_map_owner(struct kmapx_map *map, enum kmapx_owner_class class,
				    const char *name)
{
	struct kmapx_owner key = { .name = name,
				   .class = class,
				   .index = (uint32_t)map->owners.count };
	struct kmapx_owner *owner = kmapx_map_find_owner(map, class, name);

	if (owner)
		return owner;
	key.name = kmapx_map_string(map, name);
	if (!key.name || kmapx_array_reserve(&map->owners, 1))
		return NULL;
	owner = malloc(sizeof(*owner));
	if (!owner)
		return NULL;
	*owner = key;
	if (!tsearch(owner, &map->owner_tree, compare_owners)) {
		free(owner);
		return NULL;
	}
	map->owners.at[map->owners.count++] = owner;
	return owner;
}

/* A word from @first to @last, or else a new one. Returns -E2BIG when there are too many. */
int kmapx_map_word(struct kmapx_map *map, const char *text, enum kmapx_word first,
		   enum kmapx_word last)
{
	size_t i;

	for (i = first; i <= last; i++)
		if (text[0] == words[i][0] && strcmp(text, words[i]) == 0)
			return (int)i;
	for (i = 0; i < map->new_words.count; i++)
		if (strcmp(text, map->new_words.at[i]) == 0)
			return KMAPX_NR_WORDS + (int)i;
	if (KMAPX_NR_WORDS + i > UINT8_MAX)
		return -E2BIG;
	text = kmapx_map_string(map, text);
	if (!text || kmapx_array_push(&map->new_words, text))
		return -ENOMEM;
	return KMAPX_NR_WORDS + (int)i;
}

int kmapx_map_add_input(struct kmapx_map *map, int fd)
{
	struct kmapx_file_id id;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	id = (struct kmapx_file_id){ status.st_dev, status.st_ino };
	return kmapx_array_push(&map->inputs, id);
}

const char *kmapx_map_word_text(const struct kmapx_map *map, unsigned int word)
{
	return word < KMAPX_NR_WORDS ? words[word] : map->new_words.at[word - KMAPX_NR_WORDS];
}

/* Per-CPU values are not addresses, so those regions never match. */
const struct kmapx_region *kmapx_map_region_at(const struct kmapx_map *map, uint64_t address)
{
	size_t low = 0, high = map->regions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (map->regions.at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low--) {
		const struct kmapx_region *region = &map->regions.at[low];

		if (region->kind != KMAPX_PERCPU && region->size)
			return address - region->start < region->size ? region : NULL;
	}
	return NULL;
}

/* The region of its own owner that a symbol lies in, if any. */
const struct kmapx_region *kmapx_map_region_of(const struct kmapx_map *map,
					       const struct kmapx_symbol *symbol)
{
	const struct kmapx_region *region = kmapx_map_region_at(map, symbol->address);

	return region && region->owner->index == symbol->owner ? region : NULL;
}

const struct kmapx_region *kmapx_map_owner_region(const struct kmapx_map *map,
						  const struct kmapx_owner *owner,
						  enum kmapx_word kind)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &map->regions)
		if (region->owner == owner && region->kind == kind && region->size)
			return region;
	return NULL;
}

/* A global comes first: assembly code has local labels with names such as "_end". */
const struct kmapx_symbol *kmapx_map_core_symbol(const struct kmapx_map *map, const char *name)
{
	const struct kmapx_symbol *symbol, *local = NULL;

	kmapx_array_for_each(symbol, &map->symbols) {
		if (symbol->owner || strcmp(symbol->name, name) != 0)
			continue;
		if (kmapx_symbol_is_global(symbol))
			return symbol;
		if (!local)
			local = symbol;
	}
	return local;
}

/* The symbol by which perf tells how far KASLR has moved the kernel. */
const struct kmapx_symbol *kmapx_map_reference(const struct kmapx_map *map)
{
	const struct kmapx_symbol *symbol = kmapx_map_core_symbol(map, "_text");

	return symbol ? symbol : kmapx_map_core_symbol(map, "_stext");
}

static size_t count_symbols_below(const struct kmapx_map *map, uint32_t owner, uint64_t address)
{
	size_t low = 0, high = map->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct kmapx_symbol *symbol = &map->symbols.at[middle];

		if (symbol->owner < owner || (symbol->owner == owner && symbol->address < address))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct kmapx_symbol_run kmapx_map_symbols_in(const struct kmapx_map *map,
					     const struct kmapx_owner *owner, uint64_t start,
					     uint64_t size)
{
	size_t first = count_symbols_below(map, owner->index, start);
	size_t end = start + size < start ? count_symbols_below(map, owner->index + 1, 0) :
					    count_symbols_below(map, owner->index, start + size);

	return (struct kmapx_symbol_run){ end > first ? map->symbols.at + first : NULL,
					  end - first };
}
