/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Addresses as the index file keeps them, so that it gives none away. An encoded address has the
 * number of an anchor in its high half, and a signed offset from that anchor in its low half.
 */
#ifndef KMAPX_MODEL_ANCHORS_H
#define KMAPX_MODEL_ANCHORS_H

#include "util/array.h"

#define KMAPX_ANCHOR_OFFSET_BITS 32

/* The starts of one owner's regions, in ascending order. */
struct kmapx_anchors {
	KMAPX_ARRAY(uint64_t) starts;
};

/* Encodes @address by the last anchor at or below it, or else the first. There must be one. */
static inline uint64_t kmapx_anchors_encode(const struct kmapx_anchors *anchors, uint64_t address)
{
	size_t nr_below, anchor;
	uint32_t offset;

	kmapx_array_bisect(nr_below, &anchors->starts, anchors->starts.at[nr_below] <= address);
	anchor = nr_below ? nr_below - 1 : 0;
	offset = (uint32_t)(address - anchors->starts.at[anchor]);
	return (uint64_t)anchor << KMAPX_ANCHOR_OFFSET_BITS | offset;
}

static inline uint64_t kmapx_anchors_decode(const struct kmapx_anchors *anchors, uint64_t encoded)
{
	int32_t offset = (int32_t)encoded;

	return anchors->starts.at[encoded >> KMAPX_ANCHOR_OFFSET_BITS] + (uint64_t)offset;
}

#endif
