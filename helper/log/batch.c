// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads lines into a batch, and prefetches the symbols that they mention. */
#include "log/batch.h"

/* Any further mentions of a batch are searched for without a prefetch. */
#define PREFETCH_MAX ((size_t)2 * KMAPX_BATCH_LINES)
/* A longer line's memory is freed, or each of the batch's places might come to hold as much. */
#define USUAL_LINE_MAX 8192

void kmapx_batch_read(struct kmapx_batch *batch, const char *text, size_t size, unsigned int bits)
{
	struct kmapx_log_line *line = &batch->at[batch->count];

	if (batch->count != batch->last)
		kmapx_log_line_carry_over(line, kmapx_batch_last(batch));
	batch->last = batch->count++;
	kmapx_log_line_read(line, text, size, bits);
}

void kmapx_batch_empty(struct kmapx_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		if (batch->at[i].raw_size > USUAL_LINE_MAX)
			kmapx_log_line_deinit(&batch->at[i]);
	batch->count = 0;
}

void kmapx_batch_deinit(struct kmapx_batch *batch)
{
	for (size_t i = 0; i < KMAPX_BATCH_LINES; i++)
		kmapx_log_line_deinit(&batch->at[i]);
}

void kmapx_batch_prefetch_names(const struct kmapx_batch *batch, const struct kmapx_snapshot *snap)
{
	const struct kmapx_symtab *core = kmapx_core(snap)->symtab;
	const uint32_t *chains[PREFETCH_MAX];
	const struct kmapx_mention *mention;
	size_t count = 0;

	for (size_t i = 0; i < batch->count; i++) {
		kmapx_array_for_each(mention, &batch->at[i].mentions) {
			if (count < PREFETCH_MAX && mention->frame && !mention->parsed.module[0])
				chains[count++] = kmapx_symtab_chain(core, mention->frame,
								     mention->parsed.name_length);
		}
	}
	kmapx_symtab_prefetch_chains(core, chains, count);
}

void kmapx_batch_prefetch_addresses(const struct kmapx_batch *batch,
				    const struct kmapx_snapshot *snap, uint64_t offset)
{
	struct kmapx_symbol symbols[PREFETCH_MAX];
	uint64_t addresses[PREFETCH_MAX];
	const struct kmapx_mention *mention;
	size_t count = 0;

	for (size_t i = 0; i < batch->count; i++) {
		kmapx_array_for_each(mention, &batch->at[i].mentions) {
			if (count < PREFETCH_MAX && !mention->frame)
				addresses[count++] = mention->address - offset;
		}
	}
	if (!count)
		return;
	kmapx_lookup_batch(snap, addresses, count, symbols);
	for (size_t i = 0; i < count; i++)
		if (symbols[i].name)
			kmapx_prefetch_name(symbols[i].name);
}
