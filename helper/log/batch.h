/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Consecutive lines that are read before any of them is used. Most of a search for a symbol is
 * waiting for memory, and so the searches of a batch's lines can do their waiting together.
 */
#ifndef KMAPX_LOG_BATCH_H
#define KMAPX_LOG_BATCH_H

#include "log/line.h"

#define KMAPX_BATCH_LINES 32

/* All zeros is ready for a text's first line. */
struct kmapx_batch {
	struct kmapx_log_line at[KMAPX_BATCH_LINES];
	size_t count;
	/* The index of the line that was read last, which emptying the batch doesn't forget. */
	size_t last;
};

/* Adds the text's next line, as kmapx_log_line_read() does. The batch must not be full. */
void kmapx_batch_read(struct kmapx_batch *batch, const char *text, size_t size, unsigned int bits);
void kmapx_batch_empty(struct kmapx_batch *batch);
void kmapx_batch_deinit(struct kmapx_batch *batch);

/* These bring into the CPU's cache what will be needed to search @snap for the lines' mentions. */
void kmapx_batch_prefetch_names(const struct kmapx_batch *batch, const struct kmapx_snapshot *snap);
/* @offset is how far the text's core is likely to lie from @snap's. */
void kmapx_batch_prefetch_addresses(const struct kmapx_batch *batch,
				    const struct kmapx_snapshot *snap, uint64_t offset);

static inline bool kmapx_batch_is_full(const struct kmapx_batch *batch)
{
	return batch->count == KMAPX_BATCH_LINES;
}

static inline struct kmapx_log_line *kmapx_batch_last(struct kmapx_batch *batch)
{
	return &batch->at[batch->last];
}

#endif
