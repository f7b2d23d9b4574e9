// SPDX-License-Identifier: LGPL-2.1-or-later
/* Walks down a variable's type, by names and indexes or by an offset. */
#include <inttypes.h>

#include "lacking.h"
#include "types/member.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_member_find(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      const char *path, struct kmapx_member *member, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}

char *kmapx_member_at(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      uint64_t offset)
{
	return NULL;
}
#else
#include <bpf/btf.h>

/* A part of the variable. @type has no typedefs or qualifiers around it. */
struct part {
	const struct btf *types;
	const struct btf_type *type;
	const char *name;
	struct kmapx_member place;
};

static struct part part_of(const struct btf *types, uint32_t id, uint64_t offset)
{
	int64_t size = btf__resolve_size(types, id);
	int bare = btf__resolve_type(types, id);

	return (struct part){ types,
			      btf__type_by_id(types, bare > 0 ? bare : 0),
			      "",
			      { offset, size > 0 ? size : 0 } };
}

static bool whole_of(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		     struct part *whole)
{
	const struct kmapx_owner *owner = variable->owner;
	uint32_t id = *kmapx_type_of(types, owner, variable->entry);

	if (id)
		*whole = part_of(kmapx_btf_of(types, owner), id, 0);
	return id;
}

static struct part member_of(const struct part *outer, uint32_t index)
{
	const struct btf_member *member = &btf_members(outer->type)[index];
	uint32_t start = btf_member_bit_offset(outer->type, index);
	uint32_t bits = btf_member_bitfield_size(outer->type, index);
	struct part part = part_of(outer->types, member->type, outer->place.offset + start / 8);

	part.name = btf__name_by_offset(outer->types, member->name_off);
	if (bits)
		part.place.size = (start % 8 + bits + 7) / 8;
	return part;
}

static struct part element_of(const struct part *array, uint64_t index)
{
	struct part part = part_of(array->types, btf_array(array->type)->type, array->place.offset);

	part.place.offset += index * part.place.size;
	return part;
}

static uint32_t count_members(const struct part *part, unsigned int depth)
{
	return btf_is_composite(part->type) && depth < KMAPX_TYPE_DEPTH_MAX ? btf_vlen(part->type) :
									      0;
}

/* The members of a struct or union that has no name count as those of the one around it. */
static bool enter_member(struct part *part, const char *name, size_t length, unsigned int depth)
{
	for (uint32_t i = 0; i < count_members(part, depth); i++) {
		struct part member = member_of(part, i);

		if (*member.name ? strncmp(member.name, name, length) == 0 && !member.name[length] :
				   enter_member(&member, name, length, depth + 1)) {
			*part = member;
			return true;
		}
	}
	return false;
}

/* Takes one ".name" or "[index]" off @rest. Each error is worded to follow the path so far. */
static int enter(struct part *part, const char **rest, struct kmapx_error *error)
{
	const char *text = *rest + 1;
	size_t length = strcspn(text, **rest == '[' ? "]" : ".[");
	uint64_t index, count;
	char *end;

	if (btf_is_ptr(part->type))
		return kmapx_fail(error, EINVAL,
				  "is a pointer, and what it points to lies elsewhere");
	if (**rest == '.') {
		*rest = text + length;
		return enter_member(part, text, length, 0) ?
			       0 :
			       kmapx_fail(error, ENOENT, "has no member '%.*s'", (int)length, text);
	}
	index = strtoull(text, &end, kmapx_has_hex_prefix(text) ? 16 : 10);
	if (**rest != '[' || *text < '0' || *text > '9' || *end != ']' || index > UINT32_MAX)
		return kmapx_fail(error, EINVAL, "is followed by '%s', not by .MEMBER or [NUMBER]",
				  *rest);
	if (!btf_is_array(part->type))
		return kmapx_fail(error, EINVAL, "is not an array");
	count = btf_array(part->type)->nelems;
	if (count && index >= count)
		return kmapx_fail(error, ERANGE, "has only %" PRIu64 " elements", count);
	*part = element_of(part, index);
	*rest = end + 1;
	return 0;
}

int kmapx_member_find(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      const char *path, struct kmapx_member *member, struct kmapx_error *error)
{
	struct kmapx_error why;
	struct part part;

	if (!whole_of(types, variable, &part))
		return kmapx_fail(error, ENODATA, "the type of %s is not known: give --vmlinux",
				  variable->name);
	for (const char *rest = path; *rest;) {
		int done = (int)(rest - path), err = enter(&part, &rest, &why);

		if (err)
			return kmapx_fail(error, -err, "%s%.*s %s", variable->name, done, path,
					  why.message);
	}
	*member = part.place;
	return 0;
}

/* How many members hold @offset, counting those within the ones that have no name. */
static unsigned int count_holders(const struct part *part, uint64_t offset, struct part *holder,
				  unsigned int depth)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < count_members(part, depth); i++) {
		struct part member = member_of(part, i);

		if (offset - member.place.offset >= member.place.size)
			continue;
		if (*member.name)
			*holder = member;
		count += *member.name ? 1 : count_holders(&member, offset, holder, depth + 1);
	}
	return count;
}

char *kmapx_member_at(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      uint64_t offset)
{
	struct part part, inner;
	struct kmapx_bytes text = { 0 };
	char *path;
	FILE *stream = whole_of(types, variable, &part) ? kmapx_bytes_open(&text) : NULL;

	if (!stream)
		return NULL;
	for (int depth = 0; depth < KMAPX_TYPE_DEPTH_MAX; depth++, part = inner) {
		uint64_t step = btf_is_array(part.type) ? element_of(&part, 0).place.size : 0;
		uint64_t index = step ? (offset - part.place.offset) / step : 0;

		/* The symbol's size may be only a gap, so an array with no length may have ended.
		 */
		if (step && (index < btf_array(part.type)->nelems ||
			     (!part.place.size && variable->is_exact))) {
			inner = element_of(&part, index);
			fprintf(stream, "[%" PRIu64 "]", index);
		} else if (count_holders(&part, offset, &inner, 0) == 1) {
			fprintf(stream, ".%s", inner.name);
		} else {
			break;
		}
	}
	path = kmapx_bytes_close_text(stream, &text);
	if (path && *path)
		return path;
	free(path);
	return NULL;
}
#endif
