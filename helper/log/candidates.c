// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols that a mention's frame or name can mean. */
#include "log/log.h"

/* Whether some candidate, moved by whole pages, has the mention's address at @offset. */
static bool any_aligns_at(const struct kmapx_candidates *candidates, uint64_t offset)
{
	uint64_t start = candidates->mention->address - offset;
	struct kmapx_search search = candidates->search;
	struct kmapx_symbol symbol;

	while (kmapx_oops_frame_next(&candidates->frame, &search, &symbol))
		if (kmapx_is_whole_pages(start - symbol.address))
			return true;
	return false;
}

bool kmapx_candidates_fit_address(const struct kmapx_candidates *candidates)
{
	return any_aligns_at(candidates, candidates->frame.offset);
}

/* Some tools print a hex offset with no "0x". The address beside it tells which it is. */
static void choose_base(struct kmapx_candidates *candidates)
{
	struct kmapx_oops_frame *frame = &candidates->frame;

	if (!frame->is_bare || !candidates->mention->address || frame->hex_offset == frame->offset)
		return;
	if (!any_aligns_at(candidates, frame->offset) &&
	    any_aligns_at(candidates, frame->hex_offset))
		frame->offset = frame->hex_offset;
}

void kmapx_candidates_init(struct kmapx_candidates *candidates, const struct kmapx_mention *mention,
			   const struct kmapx_view *view)
{
	struct kmapx_oops_frame *frame = &candidates->frame;

	candidates->mention = mention;
	if (mention->frame) {
		*frame = mention->parsed;
		if (mention->module)
			kmapx_copy_word(frame->module, sizeof(frame->module), mention->module,
					kmapx_name_length(mention->module));
		frame->may_be_cut = mention->may_be_cut;
		candidates->search = kmapx_oops_frame_search(frame, view);
		choose_base(candidates);
		return;
	}
	frame->offset = 0;
	candidates->search = kmapx_search_start(view, mention->name, mention->name_length);
}

void kmapx_candidates_assume_unmoved(struct kmapx_candidates *candidates)
{
	uint64_t address = candidates->mention->address;

	if (address)
		candidates->search.address = address - candidates->frame.offset;
}

static bool frame_can_mean(const struct kmapx_candidates *candidates,
			   const struct kmapx_symbol *symbol)
{
	if (candidates->mention->is_in_module && kmapx_owner_is_core(symbol->owner))
		return false;
	if (!candidates->frame.is_bare)
		return true;
	/* Prose and source code have sums too, such as "jiffies+100". */
	if (symbol->entry->kind == KMAPX_OBJECT)
		return false;
	/* A return address may be just past the function's end. */
	return !symbol->size || candidates->frame.offset <= symbol->size;
}

bool kmapx_candidates_next(struct kmapx_candidates *candidates, struct kmapx_symbol *symbol)
{
	if (candidates->mention->frame) {
		while (kmapx_oops_frame_next(&candidates->frame, &candidates->search, symbol))
			if (frame_can_mean(candidates, symbol))
				return true;
	} else if (candidates->mention->name) {
		while (kmapx_search_next(&candidates->search, symbol))
			if (symbol->entry->kind == KMAPX_FUNC)
				return true;
	}
	return false;
}

bool kmapx_mention_is_known(const struct kmapx_mention *mention, const struct kmapx_view *view)
{
	struct kmapx_candidates candidates;
	struct kmapx_symbol symbol;

	kmapx_candidates_init(&candidates, mention, view);
	return kmapx_candidates_next(&candidates, &symbol);
}

bool kmapx_mention_is_foreign(const struct kmapx_mention *mention,
			      const struct kmapx_snapshot *snap)
{
	return mention->is_bracketed && !kmapx_may_be_hash(mention->address) &&
	       !kmapx_kaslr_can_move(snap, kmapx_core_start(snap), mention->address);
}
