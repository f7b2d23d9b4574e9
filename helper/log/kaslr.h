/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * KASLR moves the core as a whole, by another amount at each boot. An offset here is an address
 * in some other boot, less the snapshot's address for the same thing. It wraps if it is negative.
 */
#ifndef KMAPX_LOG_KASLR_H
#define KMAPX_LOG_KASLR_H

#include "model/snapshot.h"

/* 64-bit kernels move by multiples of this, but for arm64 under EFI. */
#define KMAPX_KASLR_STEP ((uint64_t)2 << 20)

/* What a panic prints: "Kernel Offset: SLIDE from BASE". Both are 0 for "disabled". */
struct kmapx_kaslr {
	uint64_t slide, base;
};

struct kmapx_offset_text {
	char text[24];
};

/* Such as "0x1e00000" or "-0x200000". */
struct kmapx_offset_text kmapx_kaslr_format(uint64_t offset);
bool kmapx_kaslr_parse(const char *text, uint64_t *offset);

/* Whether the core is not where such kernels are linked, so that no other boot has it there. */
bool kmapx_kaslr_has_moved(const struct kmapx_snapshot *snap);
/* Returns false if it can't tell how far @snap's own core had moved. */
bool kmapx_kaslr_offset(const struct kmapx_snapshot *snap, struct kmapx_kaslr other,
			uint64_t *offset);

#endif
