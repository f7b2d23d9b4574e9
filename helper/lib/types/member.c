// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the parts of a variable: from a path such as ".comm[2]" to an offset, and back. */
#include <bpf/btf.h>
#include <inttypes.h>

#include "types/types.h"

/* A variable, or a member or an element within it. */
struct part {
	const struct btf *btf;
	/* Without the typedefs and qualifiers around it. */
	const struct btf_type *type;
	/* Empty, unless the part is a member that has a name. */
	const char *name;
	struct kmapx_member place;
};

/* A type that can't be resolved counts as void, and has size 0. */
static struct part part_of(const struct btf *btf, uint32_t id, uint64_t offset)
{
	int64_t size = btf__resolve_size(btf, id);
	int resolved = btf__resolve_type(btf, id);

	return (struct part){
		.btf = btf,
		.type = btf__type_by_id(btf, kmapx_max(resolved, 0)),
		.name = "",
		.place = { .offset = offset, .size = kmapx_max(size, 0) },
	};
}

/* Returns false if @variable has no type. */
static bool get_whole(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      struct part *whole)
{
	uint32_t id = *kmapx_type_of(types, variable->owner, variable->entry);

	if (!id)
		return false;
	*whole = part_of(kmapx_btf_of(types, variable->owner), id, 0);
	return true;
}

static struct part member_of(const struct part *outer, uint32_t index)
{
	const struct btf_member *member = &btf_members(outer->type)[index];
	uint32_t bit_offset = btf_member_bit_offset(outer->type, index);
	uint32_t bit_size = btf_member_bitfield_size(outer->type, index);
	struct part part = part_of(outer->btf, member->type, outer->place.offset + bit_offset / 8);

	part.name = btf__name_by_offset(outer->btf, member->name_off);
	if (bit_size)
		part.place.size = kmapx_align(bit_offset % 8 + bit_size, 8) / 8;
	return part;
}

static struct part element_of(const struct part *array, uint64_t index)
{
	struct part part = part_of(array->btf, btf_array(array->type)->type, array->place.offset);

	part.place.offset += index * part.place.size;
	return part;
}

/* @depth counts the anonymous members around @part. Only damaged BTF reaches its limit. */
static uint32_t count_members(const struct part *part, unsigned int depth)
{
	if (!btf_is_composite(part->type) || depth >= KMAPX_TYPE_DEPTH_MAX)
		return 0;
	return btf_vlen(part->type);
}

/*
 * Replaces @part with its member whose name is the @length bytes at @name, or returns false. As in
 * C, the members of an anonymous struct or union count as those of the one around it.
 */
static bool enter_member(struct part *part, const char *name, size_t length, unsigned int depth)
{
	for (uint32_t i = 0; i < count_members(part, depth); i++) {
		struct part member = member_of(part, i);
		bool is_found;

		if (*member.name)
			is_found = strncmp(member.name, name, length) == 0 && !member.name[length];
		else
			is_found = enter_member(&member, name, length, depth + 1);
		if (is_found) {
			*part = member;
			return true;
		}
	}
	return false;
}

/* Returns what follows the "[NUMBER]" that @text starts with, or NULL if there is none. */
static const char *parse_subscript(const char *text, uint64_t *index)
{
	const char *digits = text + 1;
	char *end;

	if (*text != '[' || *digits < '0' || *digits > '9')
		return NULL;
	*index = strtoull(digits, &end, kmapx_has_hex_prefix(digits) ? 16 : 10);
	return *end == ']' && *index <= UINT32_MAX ? end + 1 : NULL;
}

/*
 * Takes one ".name" or "[index]" off *@rest, and replaces @part with what that names. Each error is
 * worded to follow the path so far.
 */
static int follow_step(struct part *part, const char **rest, struct kmapx_error *error)
{
	const char *after;
	uint64_t index, count;

	if (btf_is_ptr(part->type))
		return kmapx_fail(error, EINVAL,
				  "is a pointer, and what it points to lies elsewhere");
	if (**rest == '.') {
		const char *name = *rest + 1;
		size_t length = strcspn(name, ".[");

		if (!enter_member(part, name, length, 0))
			return kmapx_fail(error, ENOENT, "has no member '%.*s'", (int)length, name);
		*rest = name + length;
		return 0;
	}

	after = parse_subscript(*rest, &index);
	if (!after)
		return kmapx_fail(error, EINVAL, "is followed by '%s', not by .MEMBER or [NUMBER]",
				  *rest);
	if (!btf_is_array(part->type))
		return kmapx_fail(error, EINVAL, "is not an array");
	count = btf_array(part->type)->nelems;
	if (count && index >= count)
		return kmapx_fail(error, ERANGE, "has only %" PRIu64 " elements", count);
	*part = element_of(part, index);
	*rest = after;
	return 0;
}

int kmapx_member_find(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      const char *path, struct kmapx_member *member, struct kmapx_error *error)
{
	const char *rest = path;
	struct part part;

	if (!get_whole(types, variable, &part))
		return kmapx_fail(error, ENODATA, "the type of %s is not known: give --vmlinux",
				  variable->name);
	while (*rest) {
		int followed = (int)(rest - path);
		struct kmapx_error why;
		int err = follow_step(&part, &rest, &why);

		if (err)
			return kmapx_fail(error, -err, "%s%.*s %s", variable->name, followed, path,
					  why.message);
	}
	*member = part.place;
	return 0;
}

/*
 * Returns how many named members hold @offset, counting those within anonymous ones. Sets @holder
 * to the last of them.
 */
static unsigned int count_holders(const struct part *part, uint64_t offset, struct part *holder,
				  unsigned int depth)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < count_members(part, depth); i++) {
		struct part member = member_of(part, i);

		if (offset - member.place.offset >= member.place.size)
			continue;
		if (*member.name) {
			*holder = member;
			count++;
		} else {
			count += count_holders(&member, offset, holder, depth + 1);
		}
	}
	return count;
}

/* Whether @part of @variable is an array that has an element at @offset. If so, sets @index. */
static bool find_element(const struct kmapx_symbol *variable, const struct part *part,
			 uint64_t offset, uint64_t *index)
{
	uint64_t element_size;

	if (!btf_is_array(part->type))
		return false;
	element_size = element_of(part, 0).place.size;
	if (!element_size)
		return false;
	*index = (offset - part->place.offset) / element_size;
	if (*index < btf_array(part->type)->nelems)
		return true;
	/* If the symbol's size is only a gap, an array with no length may have ended already. */
	return !part->place.size && variable->is_exact;
}

static void print_path(FILE *to, const struct kmapx_symbol *variable, struct part part,
		       uint64_t offset)
{
	for (int depth = 0; depth < KMAPX_TYPE_DEPTH_MAX; depth++) {
		struct part member;
		uint64_t index;

		if (find_element(variable, &part, offset, &index)) {
			fprintf(to, "[%" PRIu64 "]", index);
			part = element_of(&part, index);
		} else if (count_holders(&part, offset, &member, 0) == 1) {
			fprintf(to, ".%s", member.name);
			part = member;
		} else {
			return;
		}
	}
}

char *kmapx_member_at(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      uint64_t offset)
{
	struct kmapx_bytes buffer = { 0 };
	struct part whole;
	FILE *stream;
	char *path;

	if (!get_whole(types, variable, &whole))
		return NULL;
	stream = kmapx_bytes_open(&buffer);
	if (!stream)
		return NULL;
	print_path(stream, variable, whole, offset);
	path = kmapx_bytes_close_text(stream, &buffer);
	if (path && !*path) {
		free(path);
		return NULL;
	}
	return path;
}
