// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the kernel lay in another boot: how far the core had moved, and each module's regions. */
#include <inttypes.h>

#include "log/log.h"

#define X86_64_LINK_BASE 0xffffffff81000000ULL
/* Where the area for x86-64's core starts. */
#define X86_64_AREA 0xffffffff80000000ULL
#define ARM64_AREA 0xffff000000000000ULL
/* arm64's link address depends on the kernel, but is a multiple of this. */
#define ARM64_LINK_ALIGN ((uint64_t)128 << 20)
#define TOP_4_GIB 0xffffffff00000000ULL
/* How far a 32-bit kernel can move, either way. */
#define MOVE_MAX_32 ((uint64_t)512 << 20)
#define BLOCK_SIZE_MAX ((uint64_t)1 << 63)

struct kmapx_offset_text kmapx_kaslr_format(uint64_t offset)
{
	struct kmapx_offset_text out;

	if (offset > INT64_MAX)
		snprintf(out.text, sizeof(out.text), "-0x%" PRIx64, -offset);
	else
		snprintf(out.text, sizeof(out.text), "0x%" PRIx64, offset);
	return out;
}

bool kmapx_kaslr_parse(const char *text, uint64_t *offset)
{
	bool is_negative = *text == '-';

	if (is_negative || *text == '+')
		text++;
	if (!kmapx_parse_hex(text, offset))
		return false;
	if (is_negative)
		*offset = -*offset;
	return true;
}

bool kmapx_kaslr_has_moved(const struct kmapx_snapshot *snap)
{
	uint64_t start = kmapx_core_start(snap);

	if (start >= X86_64_AREA)
		return start >= X86_64_LINK_BASE + KMAPX_KASLR_STEP;
	return start >= ARM64_AREA && start % ARM64_LINK_ALIGN >= KMAPX_KASLR_STEP;
}

/* Whether @snap has link-time addresses, and is of no boot in particular. */
static bool is_system_map(const struct kmapx_snapshot *snap)
{
	return !snap->caps.is_running && !snap->caps.lists_modules && !snap->kernel.boot_id &&
	       !kmapx_kaslr_has_moved(snap);
}

bool kmapx_kaslr_is_unplaced_map(const struct kmapx_snapshot *snap)
{
	const struct kmapx_symtab *core = kmapx_core(snap)->symtab;

	if (!is_system_map(snap) || !core->names.count)
		return false;
	/* Each architecture has functions or variables of its own for it, all named so. */
	return memmem(core->names.at, core->names.count, "kaslr", strlen("kaslr"));
}

bool kmapx_kaslr_offset(const struct kmapx_snapshot *snap, struct kmapx_kaslr other,
			uint64_t *offset)
{
	uint64_t start = kmapx_core_start(snap);
	/* From the link address to the text: the snapshot's own slide, plus any header. */
	uint64_t distance = start - other.base;
	uint64_t own_slide;

	*offset = 0;
	if (other.extent == KMAPX_KASLR_ONLY_MOVED)
		return false;
	if (other.extent == KMAPX_KASLR_ONLY_SLIDE && other.slide) {
		if (!is_system_map(snap))
			return false;
		*offset = other.slide;
		return true;
	}
	/* "disabled" doesn't give the link address. */
	if (!other.base)
		return !kmapx_kaslr_has_moved(snap);
	if (start < other.base)
		return false;
	if (distance < KMAPX_KASLR_STEP) {
		own_slide = 0;
	} else if (snap->caps.has_load_ids && kmapx_core_entry(snap, "_text")) {
		/* Unlike older arm64, kernels that can load kmapx have _text in the first pages. */
		own_slide = distance - distance % KMAPX_KASLR_STEP_MIN;
	} else if (distance - other.slide < KMAPX_KASLR_STEP) {
		/* The other boot is the snapshot's own. */
		own_slide = other.slide;
	} else if (other.slide % KMAPX_KASLR_STEP == 0) {
		/* If one boot of a machine has moved by whole steps, its others do. */
		own_slide = distance - distance % KMAPX_KASLR_STEP;
	} else {
		return false;
	}
	*offset = other.slide - own_slide;
	return true;
}

uint64_t kmapx_kaslr_step(const struct kmapx_snapshot *snap)
{
	return kmapx_core_start(snap) >= X86_64_AREA ? KMAPX_KASLR_STEP : KMAPX_KASLR_STEP_MIN;
}

bool kmapx_kaslr_can_move(const struct kmapx_snapshot *snap, uint64_t from, uint64_t to)
{
	if (snap->kernel.bits == 32)
		return to - from + MOVE_MAX_32 <= 2 * MOVE_MAX_32;
	/* x86-64 and RISC-V stay in the top 4 GiB, and no kernel leaves its half of memory. */
	if (from >= TOP_4_GIB)
		return to >= TOP_4_GIB;
	return kmapx_is_upper_half(to) == kmapx_is_upper_half(from);
}

/*
 * Placements are searched while more come in, and they overlap where modules have taken turns at
 * an address. So each is hashed by the aligned block that it starts in. The block's size is the
 * smallest power of two that the region fits in, so the region ends in that block or the next.
 */
static uint64_t block_size_for(const struct kmapx_region *region)
{
	uint64_t size = 1;

	while (size < region->size && size < BLOCK_SIZE_MAX)
		size *= 2;
	return size;
}

/* The middle of the block that holds @address, which tells both its start and its size. */
static uint64_t block_key(uint64_t address, uint64_t block_size)
{
	return (address & ~(block_size - 1)) + block_size / 2;
}

struct kmapx_placement *kmapx_placements_find(const struct kmapx_placements *placements,
					      const struct kmapx_region *region)
{
	size_t i = KMAPX_HASH_START;

	if (!kmapx_hash_index_next(&placements->by_region, (uintptr_t)region, &i))
		return NULL;
	return &placements->list.at[i];
}

void kmapx_placements_add(struct kmapx_placements *placements, struct kmapx_placement placement)
{
	const struct kmapx_region *region = placement.region;
	struct kmapx_placement *known = kmapx_placements_find(placements, region);
	uint64_t block_size = block_size_for(region);

	if (known) {
		if (known->offset != placement.offset)
			known->is_ambiguous = true;
		return;
	}
	xarray_push(&placements->list, placement);
	kmapx_hash_index_add(&placements->by_region, (uintptr_t)region);
	kmapx_hash_index_add(&placements->by_block,
			     block_key(region->start + placement.offset, block_size));
	placements->block_sizes |= block_size;
}

/* Returns false once @visit has. */
static bool visit_block(const struct kmapx_placements *placements, uint64_t key, uint64_t address,
			kmapx_placement_fn *visit, void *data)
{
	size_t i = KMAPX_HASH_START;

	while (kmapx_hash_index_next(&placements->by_block, key, &i)) {
		const struct kmapx_placement *placement = &placements->list.at[i];

		if (kmapx_region_holds(placement->region, address - placement->offset) &&
		    !visit(placement, data))
			return false;
	}
	return true;
}

void kmapx_placements_visit(const struct kmapx_placements *placements, uint64_t address,
			    kmapx_placement_fn *visit, void *data)
{
	uint64_t sizes_left = placements->block_sizes;

	while (sizes_left) {
		uint64_t size = (uint64_t)1 << __builtin_ctzll(sizes_left);

		if (!visit_block(placements, block_key(address, size), address, visit, data) ||
		    !visit_block(placements, block_key(address - size, size), address, visit, data))
			return;
		sizes_left &= ~size;
	}
}

void kmapx_placements_renew(struct kmapx_placements *placements, const struct kmapx_snapshot *snap)
{
	struct kmapx_placements before = *placements;
	const struct kmapx_placement *old;

	*placements = (struct kmapx_placements){ 0 };
	kmapx_array_for_each(old, &before.list) {
		struct kmapx_placement renewed = *old;

		renewed.region = kmapx_region_find(snap, old->region->start);
		if (renewed.region && renewed.region->start == old->region->start &&
		    renewed.region->owner == kmapx_same_build(snap, old->region->owner))
			kmapx_placements_add(placements, renewed);
	}
	kmapx_placements_deinit(&before);
}

void kmapx_placements_deinit(struct kmapx_placements *placements)
{
	free(placements->list.at);
	kmapx_hash_index_deinit(&placements->by_region);
	kmapx_hash_index_deinit(&placements->by_block);
}
