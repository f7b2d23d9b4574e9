// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds in BTF the types that a spelling names, and builds the rest around them. */
#include "types/spelling.h"
#include "lacking.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/btf.h>

#define PARAMETERS_MAX 16
#define NAME_MAX_LENGTH 127

struct parser {
	struct btf *types;
	const struct kmapx_type_names *names;
	const char *rest;
};

/* A size of 0 fits any. */
struct wanted {
	char kind[16], name[NAME_MAX_LENGTH + 1];
	unsigned long size;
};

static uint64_t hash_of(const char *name)
{
	return kmapx_hash(0, name, strlen(name));
}

static const char *kind_of(const struct btf_type *type)
{
	if (btf_is_composite(type))
		return btf_is_union(type) ? "union" : "struct";
	if (btf_is_any_enum(type))
		return "enum";
	if (btf_is_int(type) || btf_is_float(type))
		return "base";
	return btf_is_typedef(type) ? "typedef" : NULL;
}

static int compare_names(const void *left, const void *right)
{
	const struct kmapx_type_name *a = left, *b = right;

	return a->hash != b->hash ? KMAPX_COMPARE(a->hash, b->hash) : KMAPX_COMPARE(a->id, b->id);
}

int kmapx_type_names_init(struct kmapx_type_names *names, const struct btf *base)
{
	for (uint32_t id = 1; id < btf__type_cnt(base); id++) {
		const struct btf_type *type = btf__type_by_id(base, id);
		const char *name = btf__name_by_offset(base, type->name_off);

		if (kind_of(type) && name && *name &&
		    kmapx_array_push(&names->list, ((struct kmapx_type_name){ hash_of(name), id })))
			return -ENOMEM;
	}
	kmapx_array_sort(&names->list, compare_names);
	return 0;
}

/* BTF often has one type twice. Two are taken for the same if their sizes and members' names are.
 */
static bool look_alike(const struct btf *types, uint32_t left, uint32_t right)
{
	const struct btf_type *a = btf__type_by_id(types, btf__resolve_type(types, left));
	const struct btf_type *b = btf__type_by_id(types, btf__resolve_type(types, right));

	if (!a || !b || a->info != b->info ||
	    btf__resolve_size(types, left) != btf__resolve_size(types, right))
		return false;
	for (uint32_t i = 0; btf_is_composite(a) && i < btf_vlen(a); i++)
		if (btf_members(a)[i].name_off != btf_members(b)[i].name_off)
			return false;
	return true;
}

/* @found is 0 at first, and becomes -ENOENT for good once two that fit differ. */
static void consider(const struct btf *types, const struct wanted *wanted, uint32_t id, int *found)
{
	const struct btf_type *type = btf__type_by_id(types, id);
	const char *name = btf__name_by_offset(types, type->name_off), *kind = kind_of(type);

	if (*found < 0 || !kind || !name || strcmp(name, wanted->name) != 0 ||
	    strcmp(kind, wanted->kind) != 0 ||
	    (wanted->size && btf__resolve_size(types, id) != (int64_t)wanted->size))
		return;
	if (!*found)
		*found = (int)id;
	else if (!look_alike(types, (uint32_t)*found, id))
		*found = -ENOENT;
}

/* The owner's own types come before the base's. */
static int find(const struct parser *p, const struct wanted *wanted)
{
	uint64_t hash = hash_of(wanted->name);
	int own = 0, shared = 0;
	size_t i;

	for (uint32_t id = btf__type_cnt(btf__base_btf(p->types)); id < btf__type_cnt(p->types);
	     id++)
		consider(p->types, wanted, id, &own);
	kmapx_array_bisect(i, &p->names->list, p->names->list.at[i].hash < hash);
	for (; i < p->names->list.count && p->names->list.at[i].hash == hash; i++)
		consider(p->types, wanted, p->names->list.at[i].id, &shared);
	return shared > 0 && own >= 0 && (!own || look_alike(p->types, own, shared)) ? shared :
	       own								     ? own :
										       -ENOENT;
}

static int parse_named(struct parser *p, const char *word, bool is_pointed_to)
{
	struct wanted wanted = { 0 };
	int length = 0, id;

	if (sscanf(word, "%15[a-z]:%127[^: ]%n", wanted.kind, wanted.name, &length) != 2)
		return -ENOENT;
	if (word[length] == ':')
		wanted.size = strtoul(word + length + 1, NULL, 10);
	for (char *dash = wanted.name; (dash = strchr(dash, '-'));)
		*dash = ' ';
	id = find(p, &wanted);
	/* A pointer needs only the name of what it points to. */
	if (id < 0 && is_pointed_to && strcmp(wanted.kind, "struct") == 0)
		return btf__add_fwd(p->types, wanted.name, BTF_FWD_STRUCT);
	return id;
}

static int parse(struct parser *p, bool is_pointed_to, unsigned int depth);

static int parse_function(struct parser *p, unsigned long count, unsigned int depth)
{
	/* The result, and then the parameters. */
	int ids[PARAMETERS_MAX + 1], id;

	if (count > PARAMETERS_MAX)
		return -ENOENT;
	for (size_t i = 0; i <= count; i++)
		if ((ids[i] = parse(p, false, depth)) < 0)
			return ids[i];
	id = btf__add_func_proto(p->types, ids[0]);
	for (size_t i = 1; id > 0 && i <= count; i++)
		if (btf__add_func_param(p->types, NULL, ids[i]))
			return -ENOMEM;
	return id;
}

static int parse(struct parser *p, bool is_pointed_to, unsigned int depth)
{
	const char *word = p->rest + strspn(p->rest, " ");
	size_t length = strcspn(word, " ");
	int id;

	p->rest = word + length;
	if (!length || depth++ > KMAPX_TYPE_DEPTH_MAX)
		return -ENOENT;
	if (memchr(word, ':', length))
		return parse_named(p, word, is_pointed_to);
	if (kmapx_starts_with(word, "void"))
		return 0;
	if (*word == '(')
		return parse_function(p, strtoul(word + 1, NULL, 10), depth);
	if (*word == '?')
		return -ENOENT;
	id = parse(p, *word == '*' || (is_pointed_to && *word != '['), depth);
	if (id < 0)
		return id;
	if (*word == '*')
		return btf__add_ptr(p->types, id);
	if (*word == '[')
		return btf__add_array(p->types, id, id, (uint32_t)strtoul(word + 1, NULL, 10));
	if (kmapx_starts_with(word, "const"))
		return btf__add_const(p->types, id);
	return kmapx_starts_with(word, "volatile") ? btf__add_volatile(p->types, id) : -ENOENT;
}

int kmapx_type_parse(struct btf *types, const struct kmapx_type_names *names, const char *spelling)
{
	int id = parse(&(struct parser){ types, names, spelling }, false, 0);

	return id > 0 || id == -ENOMEM ? id : -ENOENT;
}
#endif
