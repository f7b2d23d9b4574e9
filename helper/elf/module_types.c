// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses which of the core's types go into a module's own file for drgn.
 *
 * Through its pointers, nearly any struct leads to thousands of others. But drgn completes a
 * declared struct, union or enum by its name, from the core's file. So the module's file only
 * declares such a type, unless the core has several of that name.
 */
#include "elf/kernel.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
/* No types can have been read. */
bool *kmapx_find_unique_tags(const struct kmapx_types *types)
{
	return NULL;
}
#else
#include "elf/converter.h"

/* The name of a struct, a union or an enum. C gives the three one namespace. */
struct tag {
	const char *name;
	uint32_t id;
};

static int compare_tags(const void *left, const void *right)
{
	const struct tag *a = left;
	const struct tag *b = right;

	return strcmp(a->name, b->name);
}

bool *kmapx_find_unique_tags(const struct kmapx_types *types)
{
	bool *has_unique_tag = xcalloc(btf__type_cnt(types->base), sizeof(*has_unique_tag));
	KMAPX_ARRAY(struct tag) tags = { 0 };

	for (uint32_t id = 1; id < btf__type_cnt(types->base); id++) {
		const struct btf_type *type = btf__type_by_id(types->base, id);
		struct tag tag = { .id = id };

		if (!btf_is_composite(type) && !btf_is_any_enum(type))
			continue;
		tag.name = btf__name_by_offset(types->base, type->name_off);
		if (tag.name && *tag.name)
			xarray_push(&tags, tag);
	}

	kmapx_array_sort(&tags, compare_tags);
	for (size_t i = 0; i < tags.count; i++) {
		const struct tag *tag = &tags.at[i];
		bool follows_twin = i > 0 && compare_tags(tag - 1, tag) == 0;
		bool precedes_twin = i + 1 < tags.count && compare_tags(tag, tag + 1) == 0;

		has_unique_tag[tag->id] = !follows_twin && !precedes_twin;
	}
	free(tags.at);
	return has_unique_tag;
}

struct search {
	const struct converter *c;
	/* By the id of a base type: whether it is in @found. */
	bool *is_found;
	struct type_ids found;
};

/* Ignores void, and the module's own types. */
static void need_type(struct search *search, uint32_t id)
{
	if (!id || id >= search->c->first_own_id || search->is_found[id])
		return;
	search->is_found[id] = true;
	xarray_push(&search->found, id);
}

/* Adds each type that the DIE of the type @id refers to. */
static void need_parts(struct search *search, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(search->c->btf, id);

	if (btf_is_composite(type)) {
		for (uint32_t i = 0; i < btf_vlen(type); i++)
			need_type(search, btf_members(type)[i].type);
	} else if (btf_is_func_proto(type)) {
		need_type(search, type->type);
		for (uint32_t i = 0; i < btf_vlen(type); i++)
			need_type(search, btf_params(type)[i].type);
	} else if (btf_is_array(type)) {
		need_type(search, btf_array(type)->type);
	} else if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type) ||
		   btf_is_func(type)) {
		need_type(search, type->type);
	}
}

struct type_ids find_needed_base_types(const struct converter *c, const bool *has_unique_tag)
{
	struct search search = { .c = c, .is_found = xcalloc(c->first_own_id, sizeof(bool)) };
	const struct kmapx_entry *symbol;

	for (uint32_t id = c->first_own_id; id < btf__type_cnt(c->btf); id++)
		need_parts(&search, id);
	kmapx_array_for_each(symbol, &c->owner->symtab->entries)
		need_type(&search, *kmapx_type_of(c->types, c->owner, symbol));

	/* The list grows while it is walked. */
	for (size_t i = 0; i < search.found.count; i++)
		if (!has_unique_tag[search.found.at[i]])
			need_parts(&search, search.found.at[i]);
	free(search.is_found);
	return search.found;
}
#endif
