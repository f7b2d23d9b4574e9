/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A function's code, cut into blocks. Control enters a block only at its start, so follow.c keeps
 * one frame for each block, and decodes few instructions a second time.
 */
#ifndef KMAPX_UNWIND_BLOCKS_H
#define KMAPX_UNWIND_BLOCKS_H

#include "unwind/frame.h"

/* No machine has a shorter instruction. */
#define KMAPX_INSN_SIZE_MIN 2

/* Set @decoder, @code and @size, and leave the rest zero. The struct can be used for more code. */
struct kmapx_blocks {
	const struct kmapx_decoder *decoder;
	const uint8_t *code;
	size_t size;
	/* Those that end in a call, trap or jump are in order, unless they start out of step. */
	KMAPX_ARRAY(struct kmapx_block) list;
	/* For each KMAPX_INSN_SIZE_MIN bytes: 1 + the index of a block that starts there, or 0. */
	KMAPX_ARRAY(uint32_t) starts;
};

/*
 * Cuts up the code. A block then starts at offset 0, and at each block's end and target that lies
 * within the code. Returns 0 or -ENOMEM.
 */
int kmapx_blocks_cut(struct kmapx_blocks *blocks);
void kmapx_blocks_deinit(struct kmapx_blocks *blocks);

/* Returns the index of the block that starts at @offset. */
static inline uint32_t kmapx_block_index(const struct kmapx_blocks *blocks, size_t offset)
{
	return blocks->starts.at[offset / KMAPX_INSN_SIZE_MIN] - 1;
}

#endif
