/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a debugger can use beyond a map's names. Any of it may be absent. */
#ifndef KMAPX_EXTRAS_H
#define KMAPX_EXTRAS_H

#include "bytes.h"
#include "map.h"
#include "unwind/orc.h"

struct btf;

struct kmapx_owner_types {
	const struct kmapx_owner *owner;
	struct btf *btf;
};

struct kmapx_extras {
	/* For each region of the map, or NULL. */
	struct kmapx_bytes *code;
	size_t nr_code;
	/* Sorted. They are the kernel's own if @from_orc, and else worked out from its code. */
	struct kmapx_orc orc;
	bool from_orc;
	/* The core's first: each module's builds on it. */
	KMAPX_ARRAY(struct kmapx_owner_types) types;
	/* To take off the core's addresses, from @slide_from up, for a file of link-time ones. */
	uint64_t slide, slide_from;
};

static inline uint64_t kmapx_extras_place(const struct kmapx_extras *extras, uint64_t address)
{
	return address >= extras->slide_from ? address - extras->slide : address;
}

#endif
