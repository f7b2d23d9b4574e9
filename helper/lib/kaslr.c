// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "kaslr.h"

#define X86_64_LINK_BASE 0xffffffff81000000ULL
#define X86_64_AREA 0xffffffff80000000ULL
/* arm64's link address depends on the kernel, but is a multiple of this. */
#define ARM64_LINK_ALIGN ((uint64_t)128 << 20)
/* The least that arm64 moves by. */
#define ARM64_STEP ((uint64_t)64 << 10)

struct kmapx_offset_text kmapx_kaslr_format(uint64_t offset)
{
	struct kmapx_offset_text out;

	snprintf(out.text, sizeof(out.text), "%s0x%" PRIx64, offset >> 63 ? "-" : "",
		 offset >> 63 ? -offset : offset);
	return out;
}

bool kmapx_kaslr_parse(const char *text, uint64_t *offset)
{
	if (!kmapx_parse_hex(text + (*text == '-' || *text == '+'), offset))
		return false;
	*offset = *text == '-' ? -*offset : *offset;
	return true;
}

/* Where the text starts: at the image's base, or after a header of less than one step. */
static uint64_t text_start(const struct kmapx_map *map)
{
	const struct kmapx_symbol *reference = kmapx_map_reference(map);
	const struct kmapx_region *text = kmapx_map_owner_region(map, map->owners.at[0],
								 KMAPX_TEXT);

	return reference ? reference->address : text ? text->start : 0;
}

bool kmapx_kaslr_has_moved(const struct kmapx_map *map)
{
	uint64_t start = text_start(map);

	if (start >= X86_64_AREA)
		return start >= X86_64_LINK_BASE + KMAPX_KASLR_STEP;
	return start >> 48 == 0xffff && start % ARM64_LINK_ALIGN >= KMAPX_KASLR_STEP;
}

bool kmapx_kaslr_offset(const struct kmapx_map *map, struct kmapx_kaslr other, uint64_t *offset)
{
	const uint64_t start = text_start(map);
	/* The map's own slide, and the header. */
	uint64_t distance = start - other.base, own;

	*offset = 0;
	if (!other.base)
		return !kmapx_kaslr_has_moved(map);
	if (start < other.base)
		return false;
	if (distance < KMAPX_KASLR_STEP)
		own = 0;
	/* Unlike older arm64, kernels that can load kmapx have _text in the first pages. */
	else if (!map->kernel.bounds_only && kmapx_map_core_symbol(map, "_text"))
		own = distance - distance % ARM64_STEP;
	/* The same boot. */
	else if (distance - other.slide < KMAPX_KASLR_STEP)
		own = other.slide;
	/* If one boot of a machine has moved by whole steps, its others do. */
	else if (other.slide % KMAPX_KASLR_STEP == 0)
		own = distance - distance % KMAPX_KASLR_STEP;
	else
		return false;
	*offset = other.slide - own;
	return true;
}

int kmapx_kaslr_apply(struct kmapx_map *map, uint64_t offset, struct kmapx_error *error)
{
	uint64_t highest = kmapx_map_highest_address(map), start = text_start(map);
	bool *keep = calloc(map->owners.count, sizeof(*keep));
	struct kmapx_section *section;
	struct kmapx_region *region;
	struct kmapx_symbol *symbol;

	if (!keep)
		return kmapx_fail_memory(error);
	keep[0] = true;
	kmapx_map_keep(map, keep);
	free(keep);
	/* What lies far below the image is constants, or x86's offsets of per-CPU variables. */
	start -= start < KMAPX_HOLE_SIZE ? start : KMAPX_HOLE_SIZE;
	kmapx_array_for_each(region, &map->regions) {
		if (region->start < start)
			continue;
		region->start += offset;
		if (region->start > highest || region->size > highest - region->start)
			return kmapx_fail(error, ERANGE,
					  "the offset moves the kernel out of its address space");
	}
	kmapx_array_for_each(section, &map->sections)
		section->start += section->start < start ? 0 : offset;
	kmapx_array_for_each(symbol, &map->symbols)
		symbol->address += symbol->address < start ? 0 : offset;
	return kmapx_map_settle(map, error);
}
