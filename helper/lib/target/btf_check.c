// SPDX-License-Identifier: LGPL-2.1-or-later
/* Checks BTF from a file, so that its users can follow any reference and come to an end. */
#include "lacking.h"
#include "target/target.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/btf.h>

static bool is_reference(const struct btf *btf, uint32_t name, uint32_t id)
{
	return btf__name_by_offset(btf, name) && id < btf__type_cnt(btf);
}

/* The one type that @type is made from, or 0. */
static uint32_t next_in_chain(const struct btf_type *type)
{
	if (btf_is_array(type))
		return btf_array(type)->type;
	return btf_is_mod(type) || btf_is_typedef(type) || btf_is_ptr(type) || btf_is_func(type) ||
			       btf_is_func_proto(type) || btf_is_var(type) ?
		       type->type :
		       0;
}

static bool chain_ends(const struct btf *btf, const struct btf_type *type)
{
	for (int depth = 0; type && depth < KMAPX_TYPE_DEPTH_MAX; depth++) {
		if (!next_in_chain(type))
			return true;
		type = btf__type_by_id(btf, next_in_chain(type));
	}
	return false;
}

static bool is_sound_part(const struct btf *btf, const struct btf_type *type, uint32_t i)
{
	if (btf_is_composite(type))
		return is_reference(btf, btf_members(type)[i].name_off, btf_members(type)[i].type);
	if (btf_is_func_proto(type))
		return is_reference(btf, btf_params(type)[i].name_off, btf_params(type)[i].type);
	if (btf_is_any_enum(type))
		return is_reference(btf,
				    btf_is_enum(type) ? btf_enum(type)[i].name_off :
							btf_enum64(type)[i].name_off,
				    0);
	return true;
}

bool kmapx_btf_is_sound(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!is_reference(btf, type->name_off, 0) || !chain_ends(btf, type))
			return false;
		for (uint32_t i = 0; i < btf_vlen(type); i++)
			if (!is_sound_part(btf, type, i))
				return false;
	}
	return true;
}
#endif
