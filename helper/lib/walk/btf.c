// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the kernel's BTF, and in that where its structs have their members. */
#include "lacking.h"
#include "walk/walk.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/btf.h>
#endif

/* Offsets in struct btf_header. Those of the two sections count from its end. */
#define HEADER_LENGTH 4
#define HEADER_TYPES_OFFSET 8
#define HEADER_TYPES_LENGTH 12
#define HEADER_STRINGS_OFFSET 16
#define HEADER_STRINGS_LENGTH 20
#define HEADER_LENGTH_MIN 24
#define HEADER_LENGTH_MAX 256
/* A kernel's types take more than this, and those of a BPF program that is built into it less. */
#define KERNEL_TYPES_MIN ((uint64_t)256 << 10)
#define BTF_SIZE_MAX ((uint64_t)256 << 20)

/* Returns the size of the kernel's BTF if its header is at @address, and otherwise 0. */
static uint64_t size_by_header(struct kmapx_walk *walk, uint64_t address)
{
	uint64_t length = kmapx_walk_try_number(walk, address + HEADER_LENGTH, 4);
	uint64_t types_length = kmapx_walk_try_number(walk, address + HEADER_TYPES_LENGTH, 4);
	uint64_t strings = kmapx_walk_try_number(walk, address + HEADER_STRINGS_OFFSET, 4);
	uint64_t size = length + strings +
			kmapx_walk_try_number(walk, address + HEADER_STRINGS_LENGTH, 4);

	if (length < HEADER_LENGTH_MIN || length > HEADER_LENGTH_MAX || size > BTF_SIZE_MAX)
		return 0;
	if (kmapx_walk_try_number(walk, address + HEADER_TYPES_OFFSET, 4))
		return 0;
	return types_length >= KERNEL_TYPES_MIN && strings >= types_length ? size : 0;
}

/* Without CONFIG_KALLSYMS_ALL, no symbol marks the BTF. */
static void search_for_btf(struct kmapx_walk *walk, struct kmapx_owner *core)
{
	/* The magic number, version 1, and no flags. */
	const char *start = core->snapshot->kernel.big_endian ? "\xeb\x9f\x01" : "\x9f\xeb\x01";
	uint64_t limit = kmapx_walk_rodata_limit(walk);
	uint64_t address = walk->tables.end;

	while (address && !core->btf_size) {
		address = kmapx_walk_search(walk, address + 1, limit, start, 4);
		core->btf_address = address;
		core->btf_size = address ? (uint32_t)size_by_header(walk, address) : 0;
	}
}

int kmapx_walk_locate_btf(struct kmapx_walk *walk)
{
	struct kmapx_owner *core = kmapx_core(kmapx_walk_draft(walk));
	uint64_t start = kmapx_core_address(core->snapshot, "__start_BTF");
	uint64_t size = kmapx_core_address(core->snapshot, "__stop_BTF") - start;

	if (start && size <= BTF_SIZE_MAX) {
		core->btf_address = start;
		core->btf_size = (uint32_t)size;
	} else if (!walk->image.kallsyms_all) {
		search_for_btf(walk, core);
	}
	return walk->err;
}

int kmapx_walk_btf(struct kmapx_walk *walk)
{
	struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	int err;

	if (draft->memory)
		kmapx_walk_locate_btf(walk);
	if (walk->err)
		return walk->err;
	err = kmapx_base_btf_read(draft, &walk->btf, walk->error);

	/* BTF that libbpf can't read may only be too new for it. */
	if (err == -ENOMEM || err == -EBADMSG)
		return err;
	return err ? -ENODATA : 0;
}

uint64_t kmapx_walk_field(struct kmapx_walk *walk, uint64_t address, struct kmapx_field field)
{
	if (!field.size || field.size > sizeof(uint64_t))
		return 0;
	return kmapx_walk_number(walk, address + field.offset, field.size);
}

#ifdef KMAPX_LACKS_LIBBPF
struct kmapx_field kmapx_field_find(const struct btf *btf, const char *path)
{
	return (struct kmapx_field){ 0 };
}

int kmapx_enumerator_find(const struct btf *btf, const char *tag, const char *name)
{
	return -1;
}
#else
/* No struct of the kernel's has more unnamed members than this, counting those within them. */
#define UNNAMED_MEMBERS_MAX 256

/* A type, and how far into the outermost struct it lies. */
struct place {
	uint32_t id, offset;
};

/*
 * Moves @place to its member whose name is the first @length bytes of @name. A corrupt struct may
 * hold itself many times over, so *@nr_unnamed counts the unnamed members that were entered.
 */
static bool enter_member(const struct btf *btf, struct place *place, const char *name,
			 size_t length, int *nr_unnamed)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, place->id));

	if (!type || !btf_is_composite(type))
		return false;
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const char *own_name = btf__name_by_offset(btf, btf_members(type)[i].name_off);
		struct place member = { .id = btf_members(type)[i].type,
					.offset = place->offset +
						  btf_member_bit_offset(type, i) / 8 };
		bool is_found;

		if (!own_name || btf_member_bitfield_size(type, i))
			continue;
		if (*own_name)
			is_found = strncmp(own_name, name, length) == 0 && !own_name[length];
		else
			is_found = ++*nr_unnamed <= UNNAMED_MEMBERS_MAX &&
				   enter_member(btf, &member, name, length, nr_unnamed);
		if (is_found) {
			*place = member;
			return true;
		}
	}
	return false;
}

/* Unlike btf__find_by_name_kind(), this compares few names, and takes one that has no NUL. */
static uint32_t find_tag(const struct btf *btf, unsigned int kind, const char *tag, size_t length)
{
	for (uint32_t id = 1; btf && id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name;

		if (btf_kind(type) != kind)
			continue;
		name = btf__name_by_offset(btf, type->name_off);
		if (name && strncmp(name, tag, length) == 0 && !name[length])
			return id;
	}
	return 0;
}

struct kmapx_field kmapx_field_find(const struct btf *btf, const char *path)
{
	static const struct kmapx_field none;
	size_t length = strcspn(path, ".");
	struct place place = { .id = find_tag(btf, BTF_KIND_STRUCT, path, length) };
	int64_t size;

	if (!place.id)
		return none;
	while (path[length]) {
		int nr_unnamed = 0;

		path += length + 1;
		length = strcspn(path, ".");
		if (!enter_member(btf, &place, path, length, &nr_unnamed))
			return none;
	}
	size = btf__resolve_size(btf, place.id);
	if (size <= 0)
		return none;
	return (struct kmapx_field){ .offset = place.offset, .size = (uint32_t)size };
}

int kmapx_enumerator_find(const struct btf *btf, const char *tag, const char *name)
{
	uint32_t id = find_tag(btf, BTF_KIND_ENUM, tag, strlen(tag));
	const struct btf_type *type = id ? btf__type_by_id(btf, id) : NULL;

	for (uint32_t i = 0; type && i < btf_vlen(type); i++) {
		const char *own_name = btf__name_by_offset(btf, btf_enum(type)[i].name_off);

		if (own_name && strcmp(own_name, name) == 0)
			return btf_enum(type)[i].val;
	}
	return -1;
}
#endif
