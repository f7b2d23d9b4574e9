// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>

#include "frame.h"

bool kmapx_is_name_byte(char c)
{
	return c == '_' || c == '.' || c == '$' || (!(c & 0x80) && isalnum((unsigned char)c));
}

static const char *take_number(const char *text, char sign, uint64_t *value)
{
	char *end;

	if (text[0] != sign || !kmapx_has_hex_prefix(text + 1) || !isxdigit((unsigned char)text[3]))
		return text;
	*value = strtoull(text + 1, &end, 16);
	return end;
}

/* A build-id may follow the name within the brackets. */
static const char *take_module(const char *text, struct kmapx_frame *frame)
{
	const char *name = text + 2, *end = name;

	if (!kmapx_starts_with(text, " ["))
		return text;
	while (kmapx_is_name_byte(*end))
		end++;
	if (end == name || end - name >= (ptrdiff_t)sizeof(frame->module) ||
	    end[strspn(end, " 0123456789abcdef")] != ']')
		return text;
	memcpy(frame->module, name, (size_t)(end - name));
	frame->module[end - name] = '\0';
	return strchr(end, ']') + 1;
}

size_t kmapx_frame_parse(const char *text, struct kmapx_frame *frame)
{
	const char *end;
	size_t length = 0;

	while (kmapx_is_name_byte(text[length]))
		length++;
	end = take_number(text + length, '+', &frame->offset);
	if (!length || length >= sizeof(frame->name) || end == text + length)
		return 0;
	memcpy(frame->name, text, length);
	frame->name[length] = frame->module[0] = '\0';
	frame->gap = 0;
	return (size_t)(take_module(take_number(end, '/', &frame->gap), frame) - text);
}

/*
 * The kernel passes over labels and knows no stubs, and ends a module's last
 * symbol with its region. Any other size means another build of the code.
 */
static bool gap_fits(const struct kmapx_map *map, const struct kmapx_symbol *symbol, uint64_t gap)
{
	const struct kmapx_symbol *next = symbol, *end = map->symbols.at + map->symbols.count;
	const struct kmapx_region *region = kmapx_map_region_of(map, symbol);

	for (; next < end && next->owner == symbol->owner; next++) {
		uint64_t distance = next->address - symbol->address;

		if (region && symbol->owner && next->address - region->start >= region->size)
			break;
		if (distance == gap)
			return true;
		if (distance && next->kind != KMAPX_STUB && !kmapx_name_is_label(next->name))
			return false;
	}
	return gap >= symbol->size || !kmapx_basis_is_exact(symbol->basis);
}

const struct kmapx_symbol *kmapx_frame_next(const struct kmapx_frame *frame,
					    const struct kmapx_names *names,
					    const struct kmapx_symbol *after)
{
	while ((after = kmapx_names_next(names, frame->name, after))) {
		const struct kmapx_owner *owner = kmapx_symbol_owner(names->map, after);
		/* A trace names the module of anything that has one; a person may not. */
		bool owner_fits = frame->module[0] ?
					  strcmp(owner->name, frame->module) == 0 :
					  !frame->gap || owner->class != KMAPX_OWNER_MODULE;

		if (owner_fits && strcmp(after->name, frame->name) == 0 &&
		    after->kind != KMAPX_PERCPU &&
		    (!frame->gap || gap_fits(names->map, after, frame->gap)))
			break;
	}
	return after;
}
