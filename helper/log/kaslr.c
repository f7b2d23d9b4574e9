// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out how far apart the core lay in two boots. */
#include <inttypes.h>

#include "log/kaslr.h"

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

bool kmapx_kaslr_has_moved(const struct kmapx_snapshot *snap)
{
	uint64_t start = kmapx_core_start(snap);

	if (start >= X86_64_AREA)
		return start >= X86_64_LINK_BASE + KMAPX_KASLR_STEP;
	return start >> 48 == 0xffff && start % ARM64_LINK_ALIGN >= KMAPX_KASLR_STEP;
}

bool kmapx_kaslr_offset(const struct kmapx_snapshot *snap, struct kmapx_kaslr other,
			uint64_t *offset)
{
	const uint64_t start = kmapx_core_start(snap);
	/* The snapshot's own slide, and the header. */
	uint64_t distance = start - other.base, own;

	*offset = 0;
	if (!other.base)
		return !kmapx_kaslr_has_moved(snap);
	if (start < other.base)
		return false;
	if (distance < KMAPX_KASLR_STEP)
		own = 0;
	/* Unlike older arm64, kernels that can load kmapx have _text in the first pages. */
	else if (snap->caps.has_load_ids && kmapx_core_entry(snap, "_text"))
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
