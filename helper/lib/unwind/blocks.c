// SPDX-License-Identifier: LGPL-2.1-or-later
/* Cuts a function into blocks: first from start to end, and then at each branch's target. */
#include "unwind/blocks.h"

static uint32_t *start_at(const struct kmapx_blocks *blocks, size_t offset)
{
	return &blocks->starts.at[offset / KMAPX_INSN_SIZE_MIN];
}

/* Reads one block into the list's spare room, where keep_block() finds it. NULL means no memory. */
static struct kmapx_block *read_block(struct kmapx_blocks *blocks, size_t start, size_t limit)
{
	struct kmapx_block *block;

	if (kmapx_array_reserve(&blocks->list, 1))
		return NULL;
	block = &blocks->list.at[blocks->list.count];
	blocks->decoder->read_blocks(blocks->code, blocks->size, start, limit, block);
	return block;
}

static void keep_block(struct kmapx_blocks *blocks, const struct kmapx_block *block)
{
	*start_at(blocks, block->start) = (uint32_t)++blocks->list.count;
}

/* Makes a block start at @offset, where none does yet. Returns 0 or -ENOMEM. */
static int add_start(struct kmapx_blocks *blocks, size_t offset)
{
	const struct kmapx_block *block;
	size_t start = offset;

	while (start && offset - start < KMAPX_BLOCK_SPAN_MAX) {
		uint32_t around;

		start -= KMAPX_INSN_SIZE_MIN;
		around = *start_at(blocks, start);
		if (!around || blocks->list.at[around - 1].last < offset)
			continue;
		block = read_block(blocks, start, offset);
		if (!block)
			return -ENOMEM;
		if (block->end != offset)
			break;
		/* The tail keeps its place in the list, and the head becomes a new block. */
		blocks->list.at[around - 1].start = (uint32_t)offset;
		*start_at(blocks, offset) = around;
		keep_block(blocks, block);
		return 0;
	}

	/* A kprobe or data has put s390's instructions out of step. Go on one at a time. */
	block = read_block(blocks, offset, offset + 1);
	if (!block)
		return -ENOMEM;
	keep_block(blocks, block);
	return 0;
}

static inline int ensure_start(struct kmapx_blocks *blocks, size_t offset)
{
	if (offset >= blocks->size || *start_at(blocks, offset))
		return 0;
	return add_start(blocks, offset);
}

int kmapx_blocks_cut(struct kmapx_blocks *blocks)
{
	size_t nr_starts = blocks->size / KMAPX_INSN_SIZE_MIN;
	size_t count;

	blocks->list.count = 0;
	if (kmapx_array_reserve(&blocks->starts, nr_starts) ||
	    kmapx_array_reserve(&blocks->list, blocks->size / blocks->decoder->unit))
		return -ENOMEM;
	memset(blocks->starts.at, 0, nr_starts * sizeof(*blocks->starts.at));

	count = blocks->decoder->read_blocks(blocks->code, blocks->size, 0, blocks->size,
					     blocks->list.at);
	for (size_t i = 0; i < count; i++)
		keep_block(blocks, &blocks->list.at[i]);
	for (size_t i = 0; i < count; i++)
		if (ensure_start(blocks, blocks->list.at[i].target))
			return -ENOMEM;
	/* New blocks can be out of step at their ends too. The list grows while it is walked. */
	for (size_t i = count; i < blocks->list.count; i++)
		if (ensure_start(blocks, blocks->list.at[i].target) ||
		    ensure_start(blocks, blocks->list.at[i].end))
			return -ENOMEM;
	return 0;
}

void kmapx_blocks_deinit(struct kmapx_blocks *blocks)
{
	free(blocks->list.at);
	free(blocks->starts.at);
}
