/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of the core's text that must never be read, by the module or through
 * /proc/kcore. A no-fault copy is no defence. It
 * survives a fault in the kernel's own page tables, but a hypervisor takes the fault
 * on its pages itself, and stops the machine.
 *
 * docs/security.md lists the rest of the image that is not the kernel's any more. A
 * change that reads anything but text must look there first.
 */
#ifndef KMAPX_HOLES_H
#define KMAPX_HOLES_H

#include "portable.h"

/* From @start up to @end. All zeros is empty. */
struct kmapx_hole {
	u64 start, end;
};

struct kmapx_holes {
	/* The boot loader's header, whose pages many kernels unmap and use for other things. */
	struct kmapx_hole header;
	/* The code that protected KVM has taken from the kernel. */
	struct kmapx_hole hypervisor;
};

/* The address of one of the linker script's symbols, or 0 if kallsyms doesn't list it. */
typedef u64 kmapx_marker_fn(const void *symbols, const char *name);

/*
 * Only arm64 has holes in its text. Where an edge is not listed, the hole runs on to that
 * end of the text. That does happen: without CONFIG_KALLSYMS_ALL, kallsyms leaves out
 * every other name at the address of _etext.
 */
static inline struct kmapx_holes kmapx_holes_arm64(bool protected_kvm, kmapx_marker_fn *marker,
						   const void *symbols)
{
	struct kmapx_holes holes = { .header.end = marker(symbols, "_stext") };

	if (protected_kvm) {
		u64 end = marker(symbols, "__hyp_text_end");

		holes.hypervisor.start = marker(symbols, "__hyp_idmap_text_start");
		holes.hypervisor.end = end > holes.hypervisor.start ? end : ~(u64)0;
	}
	return holes;
}

static inline bool kmapx_hole_overlaps(const struct kmapx_hole *hole, u64 address, u64 size)
{
	return address < hole->end && (address >= hole->start || hole->start - address < size);
}

static inline bool kmapx_holes_overlap(const struct kmapx_holes *holes, u64 address, u64 size)
{
	return kmapx_hole_overlaps(&holes->header, address, size) ||
	       kmapx_hole_overlaps(&holes->hypervisor, address, size);
}

#endif
