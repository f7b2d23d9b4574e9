// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Parses BTF from a file or a dump, so that its users can follow any reference and come to an end.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "lacking.h"
#include "target/target.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_btf_parse(const struct kmapx_bytes *bytes, const struct kmapx_owner *owner,
		    struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

void kmapx_btf_destroy(struct btf *btf)
{
}
#else
#include <bpf/btf.h>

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

/* libbpf takes a header of any length, and the types follow the header. */
static bool is_aligned(const struct btf_type *type)
{
	return (uintptr_t)type % _Alignof(struct btf_type) == 0;
}

/* Whether every name and type that @btf refers to is there, with no endless chain. */
static bool is_sound(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);
	/* A base has been checked by itself, and id 0 is void. */
	uint32_t first_id = base ? btf__type_cnt(base) : 1;

	for (uint32_t id = first_id; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!is_aligned(type) || !has_name(btf, type->name_off) || !chain_ends(btf, type))
			return false;
		for (uint32_t i = 0; i < btf_vlen(type); i++)
			if (!is_sound_part(btf, type, i))
				return false;
	}
	return true;
}

/* Before release 1.4, libbpf reads BTF that builds on other BTF only from a path. */
static struct btf *parse_split(const struct kmapx_bytes *bytes, struct btf *base)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	struct kmapx_error ignored;
	struct btf *btf = NULL;
	char path[32];

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (kmapx_write_all(fd, bytes->data.at, bytes->data.count, &ignored) == 0)
		btf = btf__parse_raw_split(path, base);
	close(fd);
	return btf;
}

int kmapx_btf_parse(const struct kmapx_bytes *bytes, const struct kmapx_owner *owner,
		    struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = owner->snapshot;
	const char *whose = base ? owner->name : "the kernel";

	if (base)
		*btf = parse_split(bytes, base);
	else
		*btf = btf__new(bytes->data.at, (uint32_t)bytes->data.count);
	if (!*btf)
		return kmapx_fail_errno(error, "%s: libbpf cannot read the BTF of %s", snap->origin,
					whose);
	btf__set_pointer_size(*btf, snap->kernel.bits / 8);
	if (is_sound(*btf))
		return 0;
	btf__free(*btf);
	*btf = NULL;
	return kmapx_fail(error, EBADMSG, "%s: the BTF of %s is damaged", snap->origin, whose);
}

void kmapx_btf_destroy(struct btf *btf)
{
	btf__free(btf);
}
#endif
