// SPDX-License-Identifier: GPL-2.0-or-later
#include "names.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Of the part before any suffix, a word at a time. */
static uint32_t hash_stem(const char *name)
{
	size_t left = *name ? (size_t)(strchrnul(name + 1, '.') - name) : 0;
	uint64_t hash = left, word;

	for (; left >= sizeof(word); name += sizeof(word), left -= sizeof(word)) {
		memcpy(&word, name, sizeof(word));
		hash = (hash ^ word ^ hash >> 32) * GOLDEN_RATIO;
	}
	for (word = 0; left; left--)
		word = word << 8 | (uint8_t)*name++;
	return (uint32_t)((hash ^ word ^ hash >> 32) * GOLDEN_RATIO >> 32);
}

int kmapx_names_init(struct kmapx_names *names, const struct kmapx_map *map)
{
	size_t size = 1;

	while (size < map->symbols.count)
		size *= 2;
	*names = (struct kmapx_names){ map, calloc(size, sizeof(uint32_t)),
				       calloc(size, sizeof(uint32_t)), size - 1 };
	if (!names->heads || !names->next)
		return -ENOMEM;
	for (size_t i = map->symbols.count; i-- > 0;) {
		uint32_t *head = &names->heads[hash_stem(map->symbols.at[i].name) & names->mask];

		names->next[i] = *head;
		*head = (uint32_t)i + 1;
	}
	return 0;
}

void kmapx_names_deinit(struct kmapx_names *names)
{
	free(names->heads);
	free(names->next);
}

const struct kmapx_symbol *kmapx_names_next(const struct kmapx_names *names, const char *name,
					    const struct kmapx_symbol *after)
{
	const struct kmapx_symbol *all = names->map->symbols.at;
	size_t length = strlen(name);

	for (uint32_t link = after ? names->next[after - all] :
				     names->heads[hash_stem(name) & names->mask];
	     link; link = names->next[link - 1]) {
		const struct kmapx_symbol *symbol = &all[link - 1];

		if (strncmp(symbol->name, name, length) == 0 &&
		    (!symbol->name[length] || symbol->name[length] == '.'))
			return symbol;
	}
	return NULL;
}
