/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of the core's image that must never be read, by the module or through /proc/kcore.
 * A no-fault copy is no defence. It survives a fault in the kernel's own page tables, but a
 * hypervisor takes the fault on its pages itself, and stops the machine.
 *
 * docs/security.md lists the rest of the image that is not the kernel's any more. A
 * change that reads anything but text or initialised data must look there first.
 */
#ifndef KMAPX_HOLES_H
#define KMAPX_HOLES_H

#include "core.h"

/* From @start up to @end. All zeros is empty. */
struct kmapx_hole {
	u64 start, end;
};

struct kmapx_holes {
	/* The boot loader's header, whose pages many kernels unmap and use for other things. */
	struct kmapx_hole header;
	/* The code that protected KVM has taken from the kernel. */
	struct kmapx_hole hypervisor;
	/* The hypervisor's data. Older kernels have only the read-only part. */
	struct kmapx_hole hypervisor_rodata, hypervisor_data;
};

/* Returns the address of one of the linker script's symbols, or 0 if kallsyms doesn't list it. */
typedef u64 kmapx_marker_fn(const void *symbols, const char *name);

/* The hole is empty if neither edge is listed, and unbounded on the side of one missing edge. */
static inline struct kmapx_hole kmapx_hole_between(kmapx_marker_fn *marker, const void *symbols,
						   const char *first, const char *last)
{
	struct kmapx_hole hole = {
		.start = marker(symbols, first),
		.end = marker(symbols, last),
	};

	if (hole.start && hole.end < hole.start)
		hole.end = ~(u64)0;
	return hole;
}

/*
 * Only arm64 has holes in its text. Where an edge is not listed, the hole runs on to that
 * end of the text. That does happen: without CONFIG_KALLSYMS_ALL, kallsyms leaves out
 * every other name at the address of _etext.
 */
static inline struct kmapx_holes kmapx_holes_arm64(bool protected_kvm, kmapx_marker_fn *marker,
						   const void *symbols)
{
	struct kmapx_holes holes = { .header.end = marker(symbols, "_stext") };

	if (!protected_kvm)
		return holes;

	holes.hypervisor.start = marker(symbols, "__hyp_idmap_text_start");
	holes.hypervisor.end = marker(symbols, "__hyp_text_end");
	if (holes.hypervisor.end <= holes.hypervisor.start)
		holes.hypervisor.end = ~(u64)0;
	holes.hypervisor_rodata = kmapx_hole_between(marker, symbols, "__hyp_rodata_start",
						     "__hyp_rodata_end");
	holes.hypervisor_data = kmapx_hole_between(marker, symbols, "__hyp_data_start",
						   "__hyp_data_end");
	return holes;
}

static inline bool kmapx_hole_overlaps(const struct kmapx_hole *hole, u64 address, u64 size)
{
	return address < hole->end && (address >= hole->start || hole->start - address < size);
}

/* Whether a range of the text must not be read. */
static inline bool kmapx_holes_overlap(const struct kmapx_holes *holes, u64 address, u64 size)
{
	return kmapx_hole_overlaps(&holes->header, address, size) ||
	       kmapx_hole_overlaps(&holes->hypervisor, address, size);
}

/*
 * Whether a few bytes are initialised data that the kernel still owns. The zeroed data is never
 * read, because parts of it are given away too.
 */
static inline bool kmapx_data_is_readable(const struct kmapx_part *parts,
					  const struct kmapx_holes *holes, u64 address, u64 size)
{
	const struct kmapx_part *part = &parts[KMAPX_PART_RODATA];
	const struct kmapx_hole init = {
		.start = parts[KMAPX_PART_INIT].start,
		.end = parts[KMAPX_PART_INIT].end,
	};

	if (!kmapx_part_holds(part, address))
		part = &parts[KMAPX_PART_DATA];
	if (!kmapx_part_holds(part, address) || size > part->end - address)
		return false;

	return !kmapx_hole_overlaps(&init, address, size) &&
	       !kmapx_hole_overlaps(&holes->hypervisor_rodata, address, size) &&
	       !kmapx_hole_overlaps(&holes->hypervisor_data, address, size);
}

#endif
