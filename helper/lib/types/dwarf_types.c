// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A vmlinux describes its common types again in each of thousands of units. So every type gets a
 * key from what it says, and is converted only if its key is new. A struct is added before its
 * members' types are, which is what lets types refer to each other.
 */
#include <dwarf.h>
#include <search.h>

#include "lacking.h"
#include "types/dwarf_types.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/btf.h>

#define PARTS_MAX 32
/* The most entries that one struct or enum may take to describe. A kernel's need a few thousand. */
#define ENTRIES_MAX (1 << 18)
/* In a struct with a bitfield, BTF has 24 bits for the offset of each member. */
#define BITFIELD_OFFSET_MAX 0xffffff

#define for_each_child(child, die) \
	for (int more_ = dwarf_child(die, child); more_ == 0; more_ = dwarf_siblingof(child, child))

struct known {
	uint64_t key;
	int id;
};

/* A type other than a struct, union or enum: all that tells it from another but its name. */
struct derived {
	uint64_t tag, size, encoding, count;
	/* What it is made from; then a function's parameters, or an array's lengths. */
	uint64_t target, parts[PARTS_MAX];
};

static int compare_keys(const void *left, const void *right)
{
	return KMAPX_COMPARE(((const struct known *)left)->key, ((const struct known *)right)->key);
}

static int recall(struct kmapx_dwarf_types *c, uint64_t key)
{
	struct known **found = (struct known **)tfind(&(struct known){ key, 0 }, &c->known,
						      compare_keys);

	return found ? (*found)->id : 0;
}

/* Returns @id, or -ENOMEM. */
static int remember(struct kmapx_dwarf_types *c, uint64_t key, int id)
{
	struct known *known, **kept;

	if (id <= 0)
		return id;
	known = malloc(sizeof(*known));
	if (!known)
		return -ENOMEM;
	*known = (struct known){ key, id };
	kept = (struct known **)tsearch(known, &c->known, compare_keys);
	if (!kept || *kept != known)
		free(known);
	return kept ? id : -ENOMEM;
}

static uint64_t number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static Dwarf_Die *target_of(Dwarf_Die *die, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), target);
}

static uint64_t length_of(Dwarf_Die *range)
{
	return dwarf_hasattr(range, DW_AT_upper_bound) ? number(range, DW_AT_upper_bound) + 1 :
							 number(range, DW_AT_count);
}

static uint64_t hash_name(uint64_t hash, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name ? kmapx_hash(hash, name, strlen(name)) : hash;
}

/*
 * Of all that @die and its children say, down to the names of other types. Unnamed structs that are
 * nested can double the work at each level, so it stops when *@budget entries have been read.
 */
static uint64_t digest(uint64_t hash, Dwarf_Die *die, unsigned int depth, long *budget)
{
	const uint64_t facts[] = { dwarf_tag(die), number(die, DW_AT_data_member_location),
				   number(die, DW_AT_bit_size), number(die, DW_AT_const_value),
				   length_of(die) };
	bool is_part = facts[0] == DW_TAG_member || facts[0] == DW_TAG_formal_parameter;
	Dwarf_Die other;

	hash = hash_name(kmapx_hash(hash, facts, sizeof(facts)), die);
	if (--*budget < 0 || depth > KMAPX_TYPE_DEPTH_MAX ||
	    (depth && !is_part && dwarf_diename(die)))
		return hash;
	if (target_of(die, &other))
		hash = digest(hash, &other, depth + 1, budget);
	for_each_child(&other, die)
		hash = digest(hash, &other, depth + 1, budget);
	return hash;
}

/* Before DWARF 5, gcc counts from the most significant bit of the word that holds the field. */
static uint64_t bit_offset(const struct kmapx_dwarf_types *c, Dwarf_Die *member)
{
	uint64_t start = 8 * number(member, DW_AT_data_member_location);
	Dwarf_Attribute attribute;
	Dwarf_Sword from_top;

	if (dwarf_formsdata(dwarf_attr(member, DW_AT_bit_offset, &attribute), &from_top))
		return start + number(member, DW_AT_data_bit_offset);
	if (dwarf_whatform(&attribute) == DW_FORM_data1)
		from_top = (uint8_t)from_top;
	return start + (c->big_endian ? (uint64_t)from_top :
					8 * number(member, DW_AT_byte_size) - from_top -
						number(member, DW_AT_bit_size));
}

static int add_enum(struct kmapx_dwarf_types *c, Dwarf_Die *die)
{
	uint32_t size = (uint32_t)number(die, DW_AT_byte_size);
	uint64_t encoding = number(die, DW_AT_encoding);
	Dwarf_Die child;
	int id, err = 0;

	if (!encoding && target_of(die, &child))
		encoding = number(&child, DW_AT_encoding);
	id = btf__add_enum64(c->types, dwarf_diename(die), size, encoding == DW_ATE_signed);
	for_each_child(&child, die)
		if (id > 0 && !err)
			err = btf__add_enum64_value(c->types, dwarf_diename(&child),
						    number(&child, DW_AT_const_value));
	return err ? err : id;
}

static bool offsets_fit_btf(const struct kmapx_dwarf_types *c, Dwarf_Die *die)
{
	uint64_t highest = 0, limit = UINT32_MAX;
	Dwarf_Die child;

	for_each_child(&child, die) {
		if (bit_offset(c, &child) > highest)
			highest = bit_offset(c, &child);
		if (number(&child, DW_AT_bit_size))
			limit = BITFIELD_OFFSET_MAX;
	}
	return highest <= limit && number(die, DW_AT_byte_size) <= UINT32_MAX;
}

static int add_struct(struct kmapx_dwarf_types *c, Dwarf_Die *die)
{
	Dwarf_Die child;
	int id, err = 0;

	if (!offsets_fit_btf(c, die))
		return -ENOTSUP;
	id = (dwarf_tag(die) == DW_TAG_union_type ? btf__add_union : btf__add_struct)(
		c->types, dwarf_diename(die), (uint32_t)number(die, DW_AT_byte_size));
	for_each_child(&child, die)
		if (id > 0 && !err && dwarf_tag(&child) == DW_TAG_member)
			err = btf__add_field(c->types, dwarf_diename(&child), 0,
					     (uint32_t)bit_offset(c, &child),
					     (uint32_t)number(&child, DW_AT_bit_size));
	if (id > 0 && !err)
		err = kmapx_array_push(&c->unfinished, ((struct kmapx_unfinished){ *die, id }));
	return err ? err : id;
}

/*
 * Two files may each have a "struct priv". Their lines tell those apart, also where they seem
 * alike. A file with no lines is one of kmapx's, in which no type is repeated.
 */
static int convert_aggregate(struct kmapx_dwarf_types *c, Dwarf_Die *die)
{
	int tag = dwarf_tag(die), id;
	bool is_declared = dwarf_hasattr(die, DW_AT_declaration);
	uint64_t facts[] = { number(die, DW_AT_decl_line), number(die, DW_AT_byte_size) }, key;
	long budget = ENTRIES_MAX;

	if (is_declared)
		facts[0] = 0;
	else if (!facts[0])
		facts[0] = (uintptr_t)die->addr;
	key = digest(kmapx_hash(0, facts, sizeof(facts)), die, 0, &budget);
	if (budget < 0)
		return -ELOOP;
	id = recall(c, key);
	if (id)
		return id;
	if (is_declared)
		id = btf__add_fwd(c->types, dwarf_diename(die),
				  tag == DW_TAG_enumeration_type ? BTF_FWD_ENUM :
				  tag == DW_TAG_union_type	 ? BTF_FWD_UNION :
								   BTF_FWD_STRUCT);
	else
		id = tag == DW_TAG_enumeration_type ? add_enum(c, die) : add_struct(c, die);
	return remember(c, key, id);
}

static int add_base(struct btf *types, const char *name, const struct derived *type)
{
	bool is_signed = type->encoding == DW_ATE_signed || type->encoding == DW_ATE_signed_char;

	if (type->encoding == DW_ATE_float)
		return btf__add_float(types, name, type->size);
	return btf__add_int(types, name, type->size,
			    type->encoding == DW_ATE_boolean ? BTF_INT_BOOL :
			    is_signed			     ? BTF_INT_SIGNED :
							       0);
}

static int add_derived(struct btf *types, const char *name, const struct derived *type)
{
	int id = (int)type->target;

	switch (type->tag) {
	case DW_TAG_base_type:
		return add_base(types, name, type);
	case DW_TAG_pointer_type:
		return btf__add_ptr(types, id);
	case DW_TAG_typedef:
		return btf__add_typedef(types, name, id);
	case DW_TAG_const_type:
		return btf__add_const(types, id);
	case DW_TAG_volatile_type:
		return btf__add_volatile(types, id);
	case DW_TAG_restrict_type:
		return btf__add_restrict(types, id);
	case DW_TAG_array_type:
		for (size_t i = type->count; id > 0 && i-- > 0;)
			id = btf__add_array(types, id, id, (uint32_t)type->parts[i]);
		return id;
	case DW_TAG_subroutine_type:
		id = btf__add_func_proto(types, id);
		for (size_t i = 0; id > 0 && i < type->count; i++)
			if (btf__add_func_param(types, NULL, (int)type->parts[i]))
				return -ENOMEM;
		return id;
	default:
		return -ENOTSUP;
	}
}

static int type_of(struct kmapx_dwarf_types *c, Dwarf_Die *die, unsigned int depth);

static int convert_derived(struct kmapx_dwarf_types *c, Dwarf_Die *die, unsigned int depth)
{
	struct derived type = { dwarf_tag(die), 0, number(die, DW_AT_encoding), 0, 0, { 0 } };
	int id = type_of(c, die, depth);
	Dwarf_Die child;
	uint64_t key;

	if (id < 0)
		return id;
	type.target = (uint64_t)id;
	type.size = number(die, DW_AT_byte_size);
	for_each_child(&child, die) {
		bool is_range = dwarf_tag(&child) == DW_TAG_subrange_type;

		if (type.tag != DW_TAG_array_type && type.tag != DW_TAG_subroutine_type)
			break;
		id = is_range ? 0 : type_of(c, &child, depth);
		if (id < 0 || type.count == PARTS_MAX)
			return id < 0 ? id : -ENOTSUP;
		type.parts[type.count++] = is_range ? length_of(&child) : (uint64_t)id;
	}
	key = hash_name(kmapx_hash(0, &type, sizeof(type)), die);
	id = recall(c, key);
	return id ? id : remember(c, key, add_derived(c->types, dwarf_diename(die), &type));
}

static int type_of(struct kmapx_dwarf_types *c, Dwarf_Die *die, unsigned int depth)
{
	Dwarf_Die type;
	int id, tag;

	if (!target_of(die, &type))
		return 0;
	id = recall(c, (uintptr_t)type.addr);
	if (id || depth > KMAPX_TYPE_DEPTH_MAX)
		return id ? id : -ELOOP;
	tag = dwarf_tag(&type);
	if (tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
	    tag == DW_TAG_enumeration_type)
		id = convert_aggregate(c, &type);
	else
		id = convert_derived(c, &type, depth + 1);
	return remember(c, (uintptr_t)type.addr, id);
}

/* A member whose type BTF can't hold is left as void. */
static int finish_struct(struct kmapx_dwarf_types *c, struct kmapx_unfinished *next)
{
	Dwarf_Die child;
	size_t index = 0;

	for_each_child(&child, &next->die) {
		int id;

		if (dwarf_tag(&child) != DW_TAG_member)
			continue;
		id = type_of(c, &child, 0);
		if (id == -ENOMEM)
			return id;
		btf_members(btf__type_by_id(c->types, next->id))[index++].type = id > 0 ? id : 0;
	}
	return 0;
}

int kmapx_dwarf_type_of(struct kmapx_dwarf_types *c, Dwarf_Die *die)
{
	int id = type_of(c, die, 0);

	while (c->unfinished.count) {
		struct kmapx_unfinished next = c->unfinished.at[--c->unfinished.count];

		if (finish_struct(c, &next))
			return -ENOMEM;
	}
	return id;
}

void kmapx_dwarf_types_deinit(struct kmapx_dwarf_types *c)
{
	tdestroy(c->known, free);
	free(c->unfinished.at);
}
#endif
