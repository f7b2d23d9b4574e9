// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the symbols that a line's mentions stand for. */
#include "log/log.h"

/* The line that is getting its notes, and what is known of its boot. */
struct context {
	struct kmapx_notes *notes;
	const struct kmapx_views *views;
	const struct kmapx_verdict *verdict;
	const struct kmapx_boot *boot;
	/* Nothing shows that the modules lay elsewhere than in the snapshot's boot. */
	bool may_be_same_boot;
	/* There is also a reason to believe that they didn't. */
	bool is_same_boot;
};

/* Modules move by themselves, so any sign of another boot leaves them to their own evidence. */
static bool may_be_same_boot(const struct kmapx_verdict *verdict)
{
	return verdict->trust >= KMAPX_ASSUMED && !verdict->boot->offset &&
	       !verdict->boot->modules_have_moved;
}

/* Without KASLR every boot has the core in the same place, which says nothing of its modules. */
static bool is_same_boot(const struct kmapx_verdict *verdict, const struct kmapx_snapshot *snap)
{
	if (!may_be_same_boot(verdict))
		return false;
	return verdict->trust == KMAPX_ASSUMED || verdict->is_likely_own ||
	       verdict->boot->offset_source == KMAPX_OFFSET_GIVEN || kmapx_kaslr_has_moved(snap);
}

/* Returns NULL for none. Only the regions of the snapshot's own modules get placed. */
static const struct kmapx_placement *placement_of(const struct context *ctx,
						  const struct kmapx_view *view,
						  const struct kmapx_symbol *symbol)
{
	if (view != ctx->views->now || kmapx_owner_is_core(symbol->owner))
		return NULL;
	return kmapx_placements_find(&ctx->boot->placements,
				     kmapx_owner_region_at(symbol->owner, symbol->address));
}

/* Finds how far @symbol had moved in the text's boot. Returns false if that is not known. */
static bool find_offset(const struct context *ctx, const struct kmapx_view *view,
			const struct kmapx_symbol *symbol, uint64_t *offset)
{
	const struct kmapx_placement *placement = placement_of(ctx, view, symbol);

	if (placement) {
		*offset = placement->offset;
		return !placement->is_ambiguous;
	}
	*offset = ctx->boot->offset;
	if (kmapx_owner_is_core(symbol->owner))
		return ctx->verdict->trust >= KMAPX_ASSUMED;
	if (ctx->may_be_same_boot && !ctx->is_same_boot)
		ctx->notes->caveats.omits_unplaced_module = true;
	return ctx->is_same_boot;
}

/* Adds @note, unless the text has another build of its module. */
static void add_note(const struct context *ctx, const struct kmapx_view *view,
		     const struct kmapx_note *note)
{
	const struct kmapx_owner *owner = note->symbol.owner;

	if (!kmapx_owner_is_core(owner) && kmapx_boot_contradiction(ctx->boot, owner)) {
		ctx->notes->caveats.other_build = owner;
		return;
	}
	if (ctx->verdict->trust == KMAPX_ASSUMED && !placement_of(ctx, view, &note->symbol))
		ctx->notes->caveats.assumes_boot = true;
	xarray_push(&ctx->notes->list, *note);
}

/* Sets the address of a frame's @note. Returns false if it is unknown, or the line has another. */
static bool place_frame(const struct context *ctx, const struct kmapx_view *view,
			const struct kmapx_oops_frame *frame, struct kmapx_note *note)
{
	uint64_t in_table = note->symbol.address + frame->offset;
	uint64_t in_text = note->mention->address;
	uint64_t offset;
	bool is_known = find_offset(ctx, view, &note->symbol, &offset);

	note->address = in_table + offset;
	if (!in_text)
		return is_known;
	/* With a size, the frame is the kernel's, and the address beside it is hashed. */
	if (!kmapx_kaslr_can_move(view->snap, note->symbol.address, in_text))
		return is_known && frame->gap;
	if (is_known)
		return note->address == in_text;

	/* The line itself places a module that was loaded more than once. */
	note->address = in_text;
	return !kmapx_owner_is_core(note->symbol.owner) && kmapx_is_whole_pages(in_text - in_table);
}

static void note_frame(const struct context *ctx, const struct kmapx_view *view,
		       const struct kmapx_mention *mention)
{
	struct kmapx_note note = { .mention = mention };
	struct kmapx_candidates candidates;

	kmapx_candidates_init(&candidates, mention, view);
	if (ctx->is_same_boot && !candidates.frame.gap)
		kmapx_candidates_assume_unmoved(&candidates);
	note.offset = candidates.frame.offset;
	while (kmapx_candidates_next(&candidates, &note.symbol))
		if (place_frame(ctx, view, &candidates.frame, &note))
			add_note(ctx, view, &note);
}

/* A search for what lay at @note's address in the text's boot. */
struct address_search {
	const struct context *ctx;
	const struct kmapx_view *view;
	struct kmapx_note note;
	bool is_ambiguous;
};

/* Takes the symbol that an @offset would bring to the address, if it had moved just that far. */
static void try_offset(struct address_search *search, uint64_t offset)
{
	struct kmapx_note *note = &search->note;
	uint64_t in_table = note->address - offset;
	struct kmapx_symbol symbol;
	uint64_t moved_by;

	if (!kmapx_view_lookup(search->view, in_table, &symbol) ||
	    symbol.entry == note->symbol.entry)
		return;
	if (!find_offset(search->ctx, search->view, &symbol, &moved_by) || moved_by != offset)
		return;
	if (note->symbol.entry)
		search->is_ambiguous = true;
	note->symbol = symbol;
	note->offset = in_table - symbol.address;
}

static bool try_placement(const struct kmapx_placement *placement, void *data)
{
	struct address_search *search = data;

	try_offset(search, placement->offset);
	return !search->is_ambiguous;
}

/* The note has no symbol if none was at @address, or if two modules were. */
static struct kmapx_note find_address(const struct context *ctx, const struct kmapx_view *view,
				      const struct kmapx_mention *mention, uint64_t address)
{
	struct address_search search = {
		.ctx = ctx,
		.view = view,
		.note = { .mention = mention, .address = address },
	};

	try_offset(&search, ctx->boot->offset);
	if (view == ctx->views->now)
		kmapx_placements_visit(&ctx->boot->placements, address, try_placement, &search);
	if (search.is_ambiguous)
		search.note.symbol.entry = NULL;
	return search.note;
}

/* Notes a function that ends at a return address: it may end in a call that never returns. */
static bool note_caller(const struct context *ctx, const struct kmapx_view *view,
			const struct kmapx_mention *mention)
{
	struct kmapx_note note = find_address(ctx, view, mention, mention->address - 1);

	note.address++;
	note.offset++;
	if (!note.symbol.entry || note.symbol.entry->kind != KMAPX_FUNC ||
	    note.offset != note.symbol.size)
		return false;
	add_note(ctx, view, &note);
	return true;
}

/* Returns whether the word beside the address is a function's name, and so rules out any other. */
static bool note_named(const struct context *ctx, const struct kmapx_view *view,
		       const struct kmapx_mention *mention)
{
	struct kmapx_note note = { .mention = mention, .address = mention->address };
	struct kmapx_candidates candidates;

	if (!kmapx_mention_is_known(mention, view))
		return false;
	kmapx_candidates_init(&candidates, mention, view);
	if (ctx->is_same_boot)
		kmapx_candidates_assume_unmoved(&candidates);
	while (kmapx_candidates_next(&candidates, &note.symbol)) {
		uint64_t offset;

		if (!find_offset(ctx, view, &note.symbol, &offset))
			continue;
		note.offset = mention->address - offset - note.symbol.address;
		if (note.offset <= note.symbol.size) {
			add_note(ctx, view, &note);
			break;
		}
	}
	return true;
}

static int compare_addresses(const void *left, const void *right)
{
	return KMAPX_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Where the boot is only assumed, the same place in a page is likely to be the same place. */
static uint64_t framed_key(const struct context *ctx, uint64_t address)
{
	if (ctx->verdict->trust == KMAPX_PLACED)
		return address;
	return address & KMAPX_PAGE_BITS_MASK;
}

/* Whether a frame on the line stands for @address. */
static bool is_framed(const struct context *ctx, uint64_t address)
{
	const struct kmapx_notes *notes = ctx->notes;
	uint64_t key = framed_key(ctx, address);
	size_t i;

	kmapx_array_bisect(i, &notes->framed, notes->framed.at[i] < key);
	return i < notes->framed.count && notes->framed.at[i] == key;
}

static void note_address(const struct context *ctx, const struct kmapx_view *view,
			 const struct kmapx_mention *mention)
{
	struct kmapx_note note = find_address(ctx, view, mention, mention->address);
	bool is_data = note.symbol.entry && !kmapx_entry_is_code(note.symbol.entry);
	bool has_caller;

	if (is_framed(ctx, mention->address))
		return;
	if (mention->name && !is_data && note_named(ctx, view, mention))
		return;
	if (!note.symbol.entry && mention->decimal)
		note = find_address(ctx, view, mention, mention->decimal);
	has_caller = mention->is_return && note_caller(ctx, view, mention);
	if (!note.symbol.entry)
		return;
	/* The padding before a function is never run. */
	if (has_caller && note.symbol.entry->kind == KMAPX_PREFIX)
		return;
	add_note(ctx, view, &note);
}

static void note_in(const struct context *ctx, const struct kmapx_view *view,
		    const struct kmapx_mention *mention)
{
	if (mention->frame)
		note_frame(ctx, view, mention);
	else
		note_address(ctx, view, mention);
}

/* Notes what last lay at a bare address, if that was empty in @view. */
static void note_gone(const struct context *ctx, const struct kmapx_view *view,
		      const struct kmapx_mention *mention)
{
	struct kmapx_note note = { .mention = mention, .address = mention->address };
	const struct kmapx_region *region;

	if (mention->frame)
		return;
	/* Generated code may have taken the place, and no history tells when. */
	region = kmapx_region_find(ctx->views->now->snap, mention->address);
	if (region && region->owner->type == KMAPX_OWNER_GENERATED)
		return;
	note.freed = kmapx_view_find_gone(view, note.address, &note.symbol);
	if (!note.freed)
		return;
	note.offset = note.address - note.symbol.address;
	if (ctx->verdict->trust == KMAPX_ASSUMED)
		ctx->notes->caveats.assumes_boot = true;
	xarray_push(&ctx->notes->list, note);
}

/* Of the notes from @first on, keeps only those for which @is_wanted holds. */
static void filter_notes(struct kmapx_notes *notes, size_t first,
			 bool (*is_wanted)(const struct kmapx_note *note))
{
	size_t nr_kept = first;

	for (size_t i = first; i < notes->list.count; i++)
		if (is_wanted(&notes->list.at[i]))
			notes->list.at[nr_kept++] = notes->list.at[i];
	notes->list.count = nr_kept;
}

static bool is_init_code(const struct kmapx_note *note)
{
	const struct kmapx_region *region = kmapx_owner_region_at(note->symbol.owner,
								  note->symbol.address);

	return region && region->kind == KMAPX_INIT_TEXT;
}

static bool is_generated(const struct kmapx_note *note)
{
	return note->symbol.owner->type == KMAPX_OWNER_GENERATED;
}

static bool are_same_notes(const struct kmapx_note *a, const struct kmapx_note *b)
{
	if (a->address != b->address || a->offset != b->offset || a->freed != b->freed)
		return false;
	if (strcmp(a->symbol.owner->name, b->symbol.owner->name) != 0)
		return false;
	return a->freed || strcmp(a->symbol.name, b->symbol.name) == 0;
}

/* @by_address is an index of the notes at @kept. */
static bool is_duplicate(const struct kmapx_note *note, const struct kmapx_note *kept,
			 const struct kmapx_hash_index *by_address)
{
	size_t i = KMAPX_HASH_START;

	while (kmapx_hash_index_next(by_address, note->address, &i))
		if (are_same_notes(note, &kept[i]))
			return true;
	return false;
}

/* Of the notes from @first on, keeps only the first of each that would read the same. */
static void drop_duplicates(struct kmapx_notes *notes, size_t first)
{
	struct kmapx_hash_index by_address = { 0 };
	size_t nr_kept = first;

	if (notes->list.count - first < 2)
		return;
	for (size_t i = first; i < notes->list.count; i++) {
		const struct kmapx_note note = notes->list.at[i];

		if (is_duplicate(&note, &notes->list.at[first], &by_address))
			continue;
		notes->list.at[nr_kept++] = note;
		kmapx_hash_index_add(&by_address, note.address);
	}
	notes->list.count = nr_kept;
	kmapx_hash_index_deinit(&by_address);
}

/* Returns whether @mention is in the core's init code. */
static bool note_init_code(const struct context *ctx, const struct kmapx_mention *mention)
{
	const struct kmapx_view booting = { .kind = KMAPX_VIEW_CORE, .snap = ctx->views->booting };
	size_t first = ctx->notes->list.count;

	note_in(ctx, &booting, mention);
	filter_notes(ctx->notes, first, is_init_code);
	return ctx->notes->list.count > first;
}

/*
 * Where a timestamp leaves open which state the kernel was in, each gives its own note. Returns
 * whether any did.
 */
static bool note_from_history(const struct context *ctx, const struct kmapx_mention *mention)
{
	const struct kmapx_moments *moments = ctx->views->moments;
	struct kmapx_notes *notes = ctx->notes;
	size_t first = notes->list.count;
	const struct kmapx_owner *owner;

	for (size_t i = 0; i < moments->nr_views; i++) {
		note_in(ctx, &moments->views[i], mention);
		note_gone(ctx, &moments->views[i], mention);
	}
	drop_duplicates(notes, first);
	if (notes->list.count == first)
		return false;
	owner = notes->list.at[first].symbol.owner;
	if (moments->are_assumed && !mention->frame && !kmapx_owner_is_core(owner))
		notes->caveats.assumed_module = owner;
	return true;
}

/* Generated code has no history, and a frame says by itself which module it is in. */
static void note_beyond_history(const struct context *ctx, const struct kmapx_mention *mention)
{
	struct kmapx_notes *notes = ctx->notes;
	size_t first = notes->list.count;

	note_in(ctx, ctx->views->now, mention);
	if (!mention->frame)
		filter_notes(notes, first, is_generated);
	else if (notes->list.count > first && !is_generated(&notes->list.at[first]))
		notes->caveats.absent_module = notes->list.at[first].symbol.owner;
}

/* For a line of the history's boot whose time is not known. */
static void note_without_time(const struct context *ctx, const struct kmapx_mention *mention)
{
	const struct kmapx_view latest = {
		.kind = KMAPX_VIEW_SNAPSHOT,
		.snap = ctx->views->moments->snap,
	};
	size_t first = ctx->notes->list.count;

	note_in(ctx, ctx->views->now, mention);
	if (ctx->notes->list.count == first)
		note_gone(ctx, &latest, mention);
}

static void note_mention(const struct context *ctx, const struct kmapx_mention *mention)
{
	const struct kmapx_moments *moments = ctx->views->moments;

	if (ctx->verdict->is_booting && note_init_code(ctx, mention))
		return;
	if (!moments->snap || !ctx->is_same_boot) {
		note_in(ctx, ctx->views->now, mention);
		return;
	}
	if (moments->is_date_unsure && !mention->frame &&
	    kmapx_loads_find_freed(moments->snap->loads, KMAPX_LAST_MOMENT, mention->address))
		ctx->notes->caveats.may_be_other_load = true;
	if (!moments->nr_views)
		note_without_time(ctx, mention);
	else if (!note_from_history(ctx, mention))
		note_beyond_history(ctx, mention);
}

static bool has_bare_address(const struct kmapx_log_line *line)
{
	for (size_t i = 0; i < line->mentions.count; i++)
		if (!line->mentions.at[i].frame)
			return true;
	return false;
}

/* Lists the addresses that the line's frames stand for, which get no note of their own. */
static void list_framed(const struct context *ctx, const struct kmapx_log_line *line)
{
	struct kmapx_notes *notes = ctx->notes;
	const struct kmapx_mention *mention;

	kmapx_array_for_each(mention, &line->mentions) {
		if (!mention->frame)
			continue;
		if (mention->address)
			xarray_push(&notes->framed, framed_key(ctx, mention->address));
		else
			note_mention(ctx, mention);
	}
	for (size_t i = 0; i < notes->list.count; i++)
		xarray_push(&notes->framed, framed_key(ctx, notes->list.at[i].address));
	kmapx_array_sort(&notes->framed, compare_addresses);
	notes->list.count = 0;
}

void kmapx_notes_choose(struct kmapx_notes *notes, const struct kmapx_views *views,
			const struct kmapx_verdict *verdict, const struct kmapx_log_line *line)
{
	struct context ctx = {
		.notes = notes,
		.views = views,
		.verdict = verdict,
		.boot = verdict->boot,
	};
	const struct kmapx_mention *mention;

	notes->list.count = 0;
	notes->framed.count = 0;
	notes->caveats = (struct kmapx_caveats){ 0 };
	if (!line->mentions.count || verdict->trust == KMAPX_CONTRADICTED || verdict->is_foreign)
		return;
	ctx.may_be_same_boot = may_be_same_boot(verdict);
	ctx.is_same_boot = is_same_boot(verdict, views->now->snap);
	if (has_bare_address(line))
		list_framed(&ctx, line);
	kmapx_array_for_each(mention, &line->mentions)
		note_mention(&ctx, mention);
}

void kmapx_notes_deinit(struct kmapx_notes *notes)
{
	free(notes->list.at);
	free(notes->framed.at);
}
