// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks BTF from a file, so that its users can follow any reference and come to an end. */
#include <bpf/btf.h>

#include "target/target.h"

static bool has_name(const struct btf *btf, uint32_t name_off)
{
	return btf__name_by_offset(btf, name_off);
}

static bool has_type(const struct btf *btf, uint32_t id)
{
	return id < btf__type_cnt(btf);
}

/* Returns the id of the one type that @type is made from, or 0. */
static uint32_t next_in_chain(const struct btf_type *type)
{
	if (btf_is_array(type))
		return btf_array(type)->type;
	if (btf_is_mod(type) || btf_is_typedef(type) || btf_is_ptr(type))
		return type->type;
	if (btf_is_func(type) || btf_is_func_proto(type) || btf_is_var(type))
		return type->type;
	return 0;
}

/* Whether the chain from @type ends, without a loop or a type that is missing. */
static bool chain_ends(const struct btf *btf, const struct btf_type *type)
{
	for (int depth = 0; depth < KMAPX_TYPE_DEPTH_MAX; depth++) {
		uint32_t next = next_in_chain(type);

		if (!next)
			return true;
		type = btf__type_by_id(btf, next);
		if (!type)
			return false;
	}
	return false;
}

/* Checks @type's member, parameter or enumerator at @index. */
static bool is_sound_part(const struct btf *btf, const struct btf_type *type, uint32_t index)
{
	if (btf_is_composite(type)) {
		const struct btf_member *member = &btf_members(type)[index];

		return has_name(btf, member->name_off) && has_type(btf, member->type);
	}
	if (btf_is_func_proto(type)) {
		const struct btf_param *parameter = &btf_params(type)[index];

		return has_name(btf, parameter->name_off) && has_type(btf, parameter->type);
	}
	if (btf_is_enum(type))
		return has_name(btf, btf_enum(type)[index].name_off);
	if (btf_is_enum64(type))
		return has_name(btf, btf_enum64(type)[index].name_off);
	return true;
}

bool kmapx_btf_is_sound(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);
	/* A base has been checked by itself, and id 0 is void. */
	uint32_t first_id = base ? btf__type_cnt(base) : 1;

	for (uint32_t id = first_id; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!has_name(btf, type->name_off) || !chain_ends(btf, type))
			return false;
		for (uint32_t i = 0; i < btf_vlen(type); i++)
			if (!is_sound_part(btf, type, i))
				return false;
	}
	return true;
}
