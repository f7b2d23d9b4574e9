// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the symbols that a line's mentions stand for. */
#include "log/ko_files.h"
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

/* Sets the address of a frame's @note. Returns false if it is unknown, or isn't @in_text. */
static bool place_frame(struct kmapx_notes *notes, const struct kmapx_view *view,
			const struct kmapx_oops_frame *frame, uint64_t in_text,
			struct kmapx_note *note)
{
	uint64_t in_table = note->symbol.address + frame->offset;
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
	struct kmapx_note note = kmapx_note_start(mention, 0);
	uint64_t in_text = mention->address;
	size_t first = notes->list.count;
	struct kmapx_candidates candidates;

	kmapx_candidates_init(&candidates, mention, view);
	if (in_text && candidates.frame.gap && kmapx_may_be_hash(in_text) &&
	    !kmapx_candidates_fit_address(&candidates))
		in_text = 0;
	if (notes->verdict.is_same_boot && !candidates.frame.gap)
		kmapx_candidates_assume_unmoved(&candidates);
	note.offset = candidates.frame.offset;
	while (kmapx_candidates_next(&candidates, &note.symbol)) {
		if (place_frame(notes, view, &candidates.frame, in_text, &note))
			add_note(notes, view, &note);
		if (view->kind == KMAPX_VIEW_EVER && notes->list.count - first > KMAPX_VIEWS_MAX) {
			notes->list.count = first;
			return;
		}
	}
}

/* A search for what lay at @note's address in the text's boot. */
struct address_search {
	struct kmapx_notes *notes;
	const struct kmapx_view *view;
	struct kmapx_note *note;
	bool is_ambiguous;
};

/* Takes the symbol that an @offset would bring to the address, if it had moved just that far. */
static void try_offset(struct address_search *search, uint64_t offset)
{
	struct kmapx_note *note = search->note;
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
	struct kmapx_note note = kmapx_note_start(mention, address);
	struct address_search search = { .notes = notes, .view = view, .note = &note };

	try_offset(&search, notes->verdict.boot->offset);
	if (view == notes->now)
		kmapx_placements_visit(&notes->verdict.boot->placements, address, try_placement,
				       &search);
	if (search.is_ambiguous)
		note.symbol.entry = NULL;
	return note;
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
	struct kmapx_note note = kmapx_note_start(mention, mention->address);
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
	bool has_caller;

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

void kmapx_notes_add_in(struct kmapx_notes *notes, const struct kmapx_view *view,
			const struct kmapx_mention *mention)
{
	if (mention->frame)
		note_frame(notes, view, mention);
	else
		note_address(notes, view, mention);
}

void kmapx_notes_filter(struct kmapx_notes *notes, size_t first,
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

/* Adds @mention's notes, whatever the verdict says of bare addresses. */
static void note_in_boot(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	const struct kmapx_view booting = { .kind = KMAPX_VIEW_CORE, .snap = notes->booting };
	size_t first = notes->list.count;

	if (notes->verdict.is_booting) {
		kmapx_notes_add_in(notes, &booting, mention);
		kmapx_notes_filter(notes, first, is_init_code);
		if (notes->list.count > first)
			return;
	}
	if (notes->verdict.is_same_boot)
		kmapx_notes_add_in_period(notes, mention);
	else
		kmapx_notes_add_in(notes, notes->now, mention);
}

/* Whether some boot could have its core at @mention's address. */
static bool could_be_in_core(const struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	const struct kmapx_snapshot *snap = notes->now->snap;

	return kmapx_kaslr_can_move(snap, kmapx_core_start(snap), mention->address);
}

static bool is_framed(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	size_t position = KMAPX_HASH_START;

	return !mention->frame &&
	       kmapx_hash_index_next(&notes->framed, framed_key(notes, mention->address),
				     &position);
}

static bool note_by_ko_file(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	struct kmapx_note note = kmapx_note_start(mention, 0);

	if (!notes->ko_files ||
	    !kmapx_ko_files_find(notes->ko_files, mention, &note.symbol, &note.offset))
		return false;
	xarray_push(&notes->list, note);
	return true;
}

static void note_mention(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	if (note_by_ko_file(notes, mention))
		return;
	if (is_framed(notes, mention) || kmapx_mention_is_foreign(mention, notes->now->snap))
		return;
	if (mention->frame || !notes->verdict.needs_offset)
		note_in_boot(notes, mention);
	else if (could_be_in_core(notes, mention))
		notes->caveats.omits_unplaced_address = true;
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
	kmapx_hash_index_empty(&notes->framed);
}

void kmapx_notes_deinit(struct kmapx_notes *notes)
{
	free(notes->list.at);
	kmapx_hash_index_deinit(&notes->framed);
}
