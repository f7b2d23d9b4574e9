// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the symbols that a line's mentions stand for. */
#include "log/log.h"

/* Returns NULL for none. Only the regions of the snapshot's own modules get placed. */
static const struct kmapx_placement *placement_of(struct kmapx_notes *notes,
						  const struct kmapx_view *view,
						  const struct kmapx_symbol *symbol)
{
	if (view != notes->now || kmapx_owner_is_core(symbol->owner))
		return NULL;
	return kmapx_placements_find(&notes->verdict.boot->placements,
				     kmapx_owner_region_at(symbol->owner, symbol->address));
}

/* Finds how far @symbol had moved in the text's boot. Returns false if that is not known. */
static bool find_offset(struct kmapx_notes *notes, const struct kmapx_view *view,
			const struct kmapx_symbol *symbol, uint64_t *offset)
{
	const struct kmapx_placement *placement = placement_of(notes, view, symbol);

	if (placement) {
		*offset = placement->offset;
		return !placement->is_ambiguous;
	}
	*offset = notes->verdict.boot->offset;
	if (kmapx_owner_is_core(symbol->owner))
		return notes->verdict.trust >= KMAPX_ASSUMED;
	if (notes->verdict.may_be_same_boot && !notes->verdict.is_same_boot)
		notes->caveats.omits_unplaced_module = true;
	return notes->verdict.is_same_boot;
}

/* Adds @note, unless the text has another build of its module. */
static void add_note(struct kmapx_notes *notes, const struct kmapx_view *view,
		     const struct kmapx_note *note)
{
	const struct kmapx_owner *owner = note->symbol.owner;

	if (!kmapx_owner_is_core(owner) && kmapx_boot_contradiction(notes->verdict.boot, owner)) {
		notes->caveats.other_build = owner;
		return;
	}
	if (notes->verdict.trust == KMAPX_ASSUMED && !placement_of(notes, view, &note->symbol))
		notes->caveats.assumes_boot = true;
	xarray_push(&notes->list, *note);
}

/* Sets the address of a frame's @note. Returns false if it is unknown, or the line has another. */
static bool place_frame(struct kmapx_notes *notes, const struct kmapx_view *view,
			const struct kmapx_oops_frame *frame, struct kmapx_note *note)
{
	uint64_t in_table = note->symbol.address + frame->offset;
	uint64_t in_text = note->mention->address;
	uint64_t offset;
	bool is_known = find_offset(notes, view, &note->symbol, &offset);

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

static void note_frame(struct kmapx_notes *notes, const struct kmapx_view *view,
		       const struct kmapx_mention *mention)
{
	struct kmapx_note note = { .mention = mention };
	struct kmapx_candidates candidates;

	kmapx_candidates_init(&candidates, mention, view);
	if (notes->verdict.is_same_boot && !candidates.frame.gap)
		kmapx_candidates_assume_unmoved(&candidates);
	note.offset = candidates.frame.offset;
	while (kmapx_candidates_next(&candidates, &note.symbol))
		if (place_frame(notes, view, &candidates.frame, &note))
			add_note(notes, view, &note);
}

/* A search for what lay at @note's address in the text's boot. */
struct address_search {
	struct kmapx_notes *notes;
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
	if (!find_offset(search->notes, search->view, &symbol, &moved_by) || moved_by != offset)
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
static struct kmapx_note find_address(struct kmapx_notes *notes, const struct kmapx_view *view,
				      const struct kmapx_mention *mention, uint64_t address)
{
	struct address_search search = {
		.notes = notes,
		.view = view,
		.note = { .mention = mention, .address = address },
	};

	try_offset(&search, notes->verdict.boot->offset);
	if (view == notes->now)
		kmapx_placements_visit(&notes->verdict.boot->placements, address, try_placement,
				       &search);
	if (search.is_ambiguous)
		search.note.symbol.entry = NULL;
	return search.note;
}

/* Notes a function that ends at a return address: it may end in a call that never returns. */
static bool note_caller(struct kmapx_notes *notes, const struct kmapx_view *view,
			const struct kmapx_mention *mention)
{
	struct kmapx_note note = find_address(notes, view, mention, mention->address - 1);

	note.address++;
	note.offset++;
	if (!note.symbol.entry || note.symbol.entry->kind != KMAPX_FUNC ||
	    note.offset != note.symbol.size)
		return false;
	add_note(notes, view, &note);
	return true;
}

/* Returns whether the word beside the address is a function's name, and so rules out any other. */
static bool note_named(struct kmapx_notes *notes, const struct kmapx_view *view,
		       const struct kmapx_mention *mention)
{
	struct kmapx_note note = { .mention = mention, .address = mention->address };
	struct kmapx_candidates candidates;

	if (!kmapx_mention_is_known(mention, view))
		return false;
	kmapx_candidates_init(&candidates, mention, view);
	if (notes->verdict.is_same_boot)
		kmapx_candidates_assume_unmoved(&candidates);
	while (kmapx_candidates_next(&candidates, &note.symbol)) {
		uint64_t offset;

		if (!find_offset(notes, view, &note.symbol, &offset))
			continue;
		note.offset = mention->address - offset - note.symbol.address;
		if (note.offset <= note.symbol.size) {
			add_note(notes, view, &note);
			break;
		}
	}
	return true;
}

/* Where the boot is only assumed, the same place in a page is likely to be the same place. */
static uint64_t framed_key(struct kmapx_notes *notes, uint64_t address)
{
	return notes->verdict.trust == KMAPX_PLACED ? address : address & KMAPX_PAGE_BITS_MASK;
}

static void note_address(struct kmapx_notes *notes, const struct kmapx_view *view,
			 const struct kmapx_mention *mention)
{
	struct kmapx_note note = find_address(notes, view, mention, mention->address);
	bool is_data = note.symbol.entry && !kmapx_entry_is_code(note.symbol.entry);
	size_t framed = KMAPX_HASH_START;
	bool has_caller;

	if (kmapx_hash_index_next(&notes->framed, framed_key(notes, mention->address), &framed))
		return;
	if (mention->name && !is_data && note_named(notes, view, mention))
		return;
	if (!note.symbol.entry && mention->decimal)
		note = find_address(notes, view, mention, mention->decimal);
	has_caller = mention->is_return && note_caller(notes, view, mention);
	if (!note.symbol.entry)
		return;
	/* The padding before a function is never run. */
	if (has_caller && note.symbol.entry->kind == KMAPX_PREFIX)
		return;
	add_note(notes, view, &note);
}

static void note_in(struct kmapx_notes *notes, const struct kmapx_view *view,
		    const struct kmapx_mention *mention)
{
	if (mention->frame)
		note_frame(notes, view, mention);
	else
		note_address(notes, view, mention);
}

/* Notes what last lay at a bare address, if that was empty in @view. */
static void note_gone(struct kmapx_notes *notes, const struct kmapx_view *view,
		      const struct kmapx_mention *mention)
{
	struct kmapx_note note = { .mention = mention, .address = mention->address };
	const struct kmapx_region *region;

	if (mention->frame)
		return;
	/* Generated code may have taken the place, and no history tells when. */
	region = kmapx_region_find(notes->now->snap, mention->address);
	if (region && region->owner->type == KMAPX_OWNER_GENERATED)
		return;
	note.freed = kmapx_view_find_gone(view, note.address, &note.symbol);
	if (!note.freed)
		return;
	note.offset = note.address - note.symbol.address;
	if (notes->verdict.trust == KMAPX_ASSUMED)
		notes->caveats.assumes_boot = true;
	xarray_push(&notes->list, note);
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

/* Of the notes from @first on, keeps only the first of each that would read the same. */
static void drop_duplicates(struct kmapx_notes *notes, size_t first)
{
	struct kmapx_hash_index by_address = { 0 };
	size_t nr_kept = first;

	if (notes->list.count - first < 2)
		return;
	for (size_t i = first; i < notes->list.count; i++) {
		const struct kmapx_note note = notes->list.at[i];
		size_t kept = KMAPX_HASH_START;
		bool is_duplicate = false;

		while (!is_duplicate && kmapx_hash_index_next(&by_address, note.address, &kept))
			is_duplicate = are_same_notes(&note, &notes->list.at[first + kept]);
		if (is_duplicate)
			continue;
		notes->list.at[nr_kept++] = note;
		kmapx_hash_index_add(&by_address, note.address);
	}
	notes->list.count = nr_kept;
	kmapx_hash_index_deinit(&by_address);
}

/*
 * Where a timestamp leaves open which state the kernel was in, each gives its own note. Returns
 * whether any did.
 */
static bool note_from_history(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	const struct kmapx_moments *moments = notes->moments;
	size_t first = notes->list.count;
	const struct kmapx_owner *owner;

	for (size_t i = 0; i < moments->nr_views; i++) {
		note_in(notes, &moments->views[i], mention);
		note_gone(notes, &moments->views[i], mention);
	}
	drop_duplicates(notes, first);
	if (notes->list.count == first)
		return false;
	owner = notes->list.at[first].symbol.owner;
	if (moments->are_assumed && !mention->frame && !kmapx_owner_is_core(owner))
		notes->caveats.assumed_module = owner;
	return true;
}

static void note_mention(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	const struct kmapx_moments *moments = notes->moments;
	const struct kmapx_view booting = { .kind = KMAPX_VIEW_CORE, .snap = notes->booting };
	const struct kmapx_view latest = { .kind = KMAPX_VIEW_SNAPSHOT, .snap = moments->snap };
	size_t first = notes->list.count;

	if (notes->verdict.is_booting) {
		note_in(notes, &booting, mention);
		filter_notes(notes, first, is_init_code);
		if (notes->list.count > first)
			return;
	}
	if (!moments->snap || !notes->verdict.is_same_boot) {
		note_in(notes, notes->now, mention);
		return;
	}
	if (moments->is_date_unsure && !mention->frame &&
	    kmapx_loads_find_freed(moments->snap->loads, KMAPX_LAST_MOMENT, mention->address))
		notes->caveats.may_be_other_load = true;
	if (!moments->nr_views) {
		/* The line is of the history's boot, but its time is not known. */
		note_in(notes, notes->now, mention);
		if (notes->list.count == first)
			note_gone(notes, &latest, mention);
	} else if (!note_from_history(notes, mention)) {
		/* Generated code has no history, and a frame names its module by itself. */
		note_in(notes, notes->now, mention);
		if (!mention->frame)
			filter_notes(notes, first, is_generated);
		else if (notes->list.count > first && !is_generated(&notes->list.at[first]))
			notes->caveats.absent_module = notes->list.at[first].symbol.owner;
	}
}

/* Lists the addresses that the line's frames stand for, which get no note of their own. */
static void list_framed(struct kmapx_notes *notes, const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention;

	kmapx_array_for_each(mention, &line->mentions) {
		if (!mention->frame)
			continue;
		if (mention->address)
			kmapx_hash_index_add(&notes->framed, framed_key(notes, mention->address));
		else
			note_mention(notes, mention);
	}
	for (size_t i = 0; i < notes->list.count; i++)
		kmapx_hash_index_add(&notes->framed, framed_key(notes, notes->list.at[i].address));
	notes->list.count = 0;
}

void kmapx_notes_choose(struct kmapx_notes *notes, const struct kmapx_verdict *verdict,
			const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention;
	bool has_bare_address = false;

	notes->verdict = *verdict;
	notes->list.count = 0;
	notes->caveats = (struct kmapx_caveats){ 0 };
	if (!line->mentions.count || verdict->trust == KMAPX_CONTRADICTED || verdict->is_foreign)
		return;
	kmapx_array_for_each(mention, &line->mentions)
		if (!mention->frame)
			has_bare_address = true;
	if (has_bare_address)
		list_framed(notes, line);
	kmapx_array_for_each(mention, &line->mentions)
		note_mention(notes, mention);
	kmapx_hash_index_deinit(&notes->framed);
}
