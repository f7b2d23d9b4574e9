// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the symbols that a line's mentions stand for. */
#include "log/notes.h"

struct chooser {
	struct kmapx_notes *notes;
	const struct kmapx_scenes *scenes;
	/* The one of those that is being tried. */
	const struct kmapx_snapshot *snap;
	const struct kmapx_verdict *verdict;
	const struct kmapx_boot *boot;
	bool failed;
};

/* Modules move by themselves, so any sign of another boot leaves them to their own evidence. */
static bool may_be_same_boot(const struct chooser *c)
{
	return c->verdict->trust >= KMAPX_ASSUMED && !c->boot->offset &&
	       !c->boot->modules_have_moved;
}

/* Without KASLR every boot has the core in the same place, which says nothing of its modules. */
static bool is_same_boot(const struct chooser *c)
{
	return may_be_same_boot(c) &&
	       (c->verdict->trust == KMAPX_ASSUMED || c->verdict->is_likely_own ||
		kmapx_kaslr_has_moved(c->snap) || c->boot->offset_source == KMAPX_OFFSET_GIVEN);
}

static bool modules_are_unmoved(const struct chooser *c)
{
	if (is_same_boot(c))
		return true;
	c->notes->doubt_modules |= may_be_same_boot(c);
	return false;
}

static bool is_other_build(const struct chooser *c, const struct kmapx_owner *owner)
{
	if (kmapx_owner_is_core(owner) || !kmapx_boot_contradiction(c->boot, owner))
		return false;
	c->notes->other_build = owner;
	return true;
}

/* The core has none. */
static const struct kmapx_placement *placement_of(const struct chooser *c,
						  const struct kmapx_symbol *symbol)
{
	return kmapx_boot_placement(c->boot, kmapx_owner_region_at(symbol->owner, symbol->address));
}

/* How far @symbol had moved in the text's boot. Returns false if that is not known. */
static bool find_offset(const struct chooser *c, const struct kmapx_symbol *symbol,
			uint64_t *offset)
{
	const struct kmapx_placement *placement = placement_of(c, symbol);

	*offset = placement ? placement->offset : c->boot->offset;
	if (kmapx_owner_is_core(symbol->owner))
		return c->verdict->trust >= KMAPX_ASSUMED;
	return placement ? !placement->is_ambiguous : modules_are_unmoved(c);
}

static void add(struct chooser *c, const struct kmapx_mention *mention,
		const struct kmapx_symbol *symbol, uint64_t address, uint64_t offset)
{
	const struct kmapx_note note = { mention, *symbol, address, offset, NULL };

	if (is_other_build(c, symbol->owner))
		return;
	c->notes->are_assumed |= c->verdict->trust == KMAPX_ASSUMED && !placement_of(c, symbol);
	c->failed |= kmapx_array_push(&c->notes->list, note) != 0;
}

static void note_frame(struct chooser *c, const struct kmapx_mention *mention)
{
	struct kmapx_symbol symbol = { 0 };
	struct kmapx_oops_frame frame;

	kmapx_mention_frame(mention, &frame);
	while (kmapx_mention_next(mention, &frame, c->snap, &symbol)) {
		uint64_t offset, address = symbol.address + frame.offset;
		bool is_known = find_offset(c, &symbol, &offset);

		if (mention->address &&
		    kmapx_entry_could_be_at(c->snap, symbol.entry, mention->address)) {
			/* The line itself places a module that was loaded more than once. */
			if (is_known ?
				    mention->address == address + offset :
				    !kmapx_owner_is_core(symbol.owner) &&
					    !((mention->address - address) & KMAPX_PAGE_BITS_MASK))
				add(c, mention, &symbol, mention->address, frame.offset);
		} else if (is_known && (!mention->address || frame.gap)) {
			/* With a size, it is the kernel's frame, beside a hashed address. */
			add(c, mention, &symbol, address + offset, frame.offset);
		}
	}
}

/* Takes the symbol at @address less @offset for @note, if that is how far it had moved. */
static void try_offset(const struct chooser *c, uint64_t offset, struct kmapx_note *note,
		       bool *is_ambiguous)
{
	struct kmapx_symbol symbol;
	uint64_t moved;

	if (!kmapx_lookup(c->snap, note->address - offset, &symbol) ||
	    symbol.entry == note->symbol.entry || !find_offset(c, &symbol, &moved) ||
	    moved != offset)
		return;
	*is_ambiguous |= note->symbol.entry != NULL;
	note->symbol = symbol;
	note->offset = note->address - offset - symbol.address;
}

/* The note has no symbol if none was at @address, or if two modules were. */
static struct kmapx_note find_address(const struct chooser *c, uint64_t address)
{
	struct kmapx_note note = { .address = address };
	const struct kmapx_placement *placement;
	bool is_ambiguous = false;

	try_offset(c, c->boot->offset, &note, &is_ambiguous);
	kmapx_array_for_each(placement, &c->boot->placements)
		if (kmapx_region_holds(placement->region, address - placement->offset))
			try_offset(c, placement->offset, &note, &is_ambiguous);
	return is_ambiguous ? (struct kmapx_note){ 0 } : note;
}

/* The function that ends at @address, whose last instruction may be a call that never returns. */
static struct kmapx_note find_caller(const struct chooser *c, uint64_t address)
{
	struct kmapx_note note = find_address(c, address - 1);

	note.address++;
	note.offset++;
	if (note.symbol.entry &&
	    (note.symbol.entry->kind != KMAPX_FUNC || note.offset != note.symbol.size))
		note.symbol.entry = NULL;
	return note;
}

/* Returns whether the word beside the address is a function's name, and so has the last word. */
static bool note_named(struct chooser *c, const struct kmapx_mention *mention)
{
	struct kmapx_symbol symbol = { 0 };
	bool is_function = false;

	while (kmapx_mention_next_named(mention, c->snap, &symbol)) {
		uint64_t offset, inside;

		is_function = true;
		if (!find_offset(c, &symbol, &offset))
			continue;
		inside = mention->address - offset - symbol.address;
		if (inside <= symbol.size) {
			add(c, mention, &symbol, mention->address, inside);
			break;
		}
	}
	return is_function;
}

static int compare_addresses(const void *left, const void *right)
{
	return KMAPX_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Where the boot is only assumed, the same place in a page is likely to be the same place. */
static uint64_t framed_key(const struct chooser *c, uint64_t address)
{
	return c->verdict->trust == KMAPX_PLACED ? address : address & KMAPX_PAGE_BITS_MASK;
}

static void note_address(struct chooser *c, const struct kmapx_mention *mention)
{
	const uint64_t key = framed_key(c, mention->address);
	struct kmapx_note note = find_address(c, mention->address), caller = { 0 };

	if (c->notes->framed.count && bsearch(&key, c->notes->framed.at, c->notes->framed.count,
					      sizeof(key), compare_addresses))
		return;
	if ((!note.symbol.entry || kmapx_entry_is_code(note.symbol.entry)) &&
	    note_named(c, mention))
		return;
	if (!note.symbol.entry && mention->decimal)
		note = find_address(c, mention->decimal);
	if (mention->is_return)
		caller = find_caller(c, mention->address);
	if (caller.symbol.entry)
		add(c, mention, &caller.symbol, caller.address, caller.offset);
	/* The padding before a function is never run. */
	if (note.symbol.entry && !(caller.symbol.entry && note.symbol.entry->kind == KMAPX_PREFIX))
		add(c, mention, &note.symbol, note.address, note.offset);
}

static void note_in(struct chooser *c, const struct kmapx_snapshot *snap,
		    const struct kmapx_mention *mention)
{
	c->snap = snap;
	(mention->frame ? note_frame : note_address)(c, mention);
	c->snap = c->scenes->snap;
}

static void note_gone(struct chooser *c, const struct kmapx_snapshot *snap,
		      const struct kmapx_mention *mention)
{
	const struct kmapx_region *now = kmapx_region_find(c->scenes->snap, mention->address);
	struct kmapx_note note = { .mention = mention, .address = mention->address };

	/* Generated code may have taken the place, and no history tells when. */
	if (mention->frame || (now && now->owner->type == KMAPX_OWNER_GENERATED))
		return;
	note.freed = kmapx_find_gone(snap, note.address, &note.symbol);
	if (!note.freed)
		return;
	note.offset = note.address - note.symbol.address;
	c->notes->are_assumed |= c->verdict->trust == KMAPX_ASSUMED;
	c->failed |= kmapx_array_push(&c->notes->list, note) != 0;
}

/* Of the notes from @first on, it leaves those for which @is_wanted. */
static void keep_notes(struct chooser *c, size_t first,
		       bool (*is_wanted)(const struct kmapx_note *note,
					 const struct kmapx_note *kept))
{
	struct kmapx_note *notes = c->notes->list.at;
	size_t count = first;

	for (size_t i = first; i < c->notes->list.count; i++) {
		notes[count] = notes[i];
		count += is_wanted(&notes[count], &notes[first]);
	}
	c->notes->list.count = count;
}

static bool is_init_code(const struct kmapx_note *note, const struct kmapx_note *kept)
{
	const struct kmapx_region *region = kmapx_owner_region_at(note->symbol.owner,
								  note->symbol.address);

	return region && region->kind == KMAPX_INIT_TEXT;
}

static bool is_generated(const struct kmapx_note *note, const struct kmapx_note *kept)
{
	return note->symbol.owner && note->symbol.owner->type == KMAPX_OWNER_GENERATED;
}

static bool is_new(const struct kmapx_note *note, const struct kmapx_note *kept)
{
	for (; kept < note; kept++)
		if (kept->address == note->address && kept->offset == note->offset &&
		    kept->freed == note->freed &&
		    strcmp(kept->symbol.owner->name, note->symbol.owner->name) == 0 &&
		    (note->freed || strcmp(kept->symbol.name, note->symbol.name) == 0))
			return false;
	return true;
}

/* Where a timestamp leaves open which state the kernel was in, each gives its own note. */
static void note_by_time(struct chooser *c, const struct kmapx_mention *mention)
{
	const struct kmapx_moments *moments = c->scenes->moments;
	struct kmapx_notes *notes = c->notes;
	size_t first = notes->list.count;
	const struct kmapx_owner *owner;

	for (size_t i = 0; i < moments->nr_views; i++) {
		note_in(c, moments->views[i], mention);
		note_gone(c, moments->views[i], mention);
	}
	keep_notes(c, first, is_new);
	owner = notes->list.count > first ? notes->list.at[first].symbol.owner : NULL;
	if (owner && !kmapx_owner_is_core(owner) && moments->are_assumed && !mention->frame)
		notes->assumed_module = owner;
	if (owner)
		return;
	/* Generated code has no history, and a frame says by itself which module it is in. */
	note_in(c, c->scenes->snap, mention);
	if (!mention->frame)
		keep_notes(c, first, is_generated);
	else if (notes->list.count > first && !is_generated(&notes->list.at[first], NULL))
		notes->untimely_module = notes->list.at[first].symbol.owner;
}

static void note_mention(struct chooser *c, const struct kmapx_mention *mention)
{
	const struct kmapx_moments *moments = c->scenes->moments;
	size_t first = c->notes->list.count;

	if (c->verdict->is_booting) {
		note_in(c, c->scenes->booting, mention);
		keep_notes(c, first, is_init_code);
		if (c->notes->list.count > first)
			return;
	}
	c->notes->may_be_other_load |=
		moments->is_date_in_doubt && !mention->frame && is_same_boot(c) &&
		kmapx_loads_find_freed(moments->snap->loads, KMAPX_LAST_MOMENT, mention->address);
	if (moments->nr_views && is_same_boot(c)) {
		note_by_time(c, mention);
		return;
	}
	note_in(c, c->scenes->snap, mention);
	if (c->notes->list.count == first && moments->snap && is_same_boot(c))
		note_gone(c, moments->snap, mention);
}

static bool has_bare_address(const struct kmapx_log_line *line)
{
	for (size_t i = 0; i < line->mentions.count; i++)
		if (!line->mentions.at[i].frame)
			return true;
	return false;
}

/* An address gets no note of its own where a frame on the line has named it. */
static void list_framed(struct chooser *c, const struct kmapx_log_line *line)
{
	struct kmapx_notes *notes = c->notes;
	const struct kmapx_mention *mention;

	kmapx_array_for_each(mention, &line->mentions) {
		if (mention->frame && mention->address)
			c->failed |= kmapx_array_push(&notes->framed,
						      framed_key(c, mention->address)) != 0;
		else if (mention->frame)
			note_mention(c, mention);
	}
	for (size_t i = 0; i < notes->list.count; i++)
		c->failed |= kmapx_array_push(&notes->framed,
					      framed_key(c, notes->list.at[i].address)) != 0;
	kmapx_array_sort(&notes->framed, compare_addresses);
	notes->list.count = 0;
}

int kmapx_notes_choose(struct kmapx_notes *notes, const struct kmapx_scenes *scenes,
		       const struct kmapx_verdict *verdict, const struct kmapx_log_line *line)
{
	struct chooser c = { notes, scenes, scenes->snap, verdict, verdict->boot, false };
	const struct kmapx_mention *mention;

	notes->list.count = notes->framed.count = 0;
	notes->are_assumed = notes->doubt_modules = notes->may_be_other_load = false;
	notes->other_build = notes->assumed_module = notes->untimely_module = NULL;
	if (verdict->trust == KMAPX_CONTRADICTED || verdict->is_foreign)
		return 0;
	if (has_bare_address(line))
		list_framed(&c, line);
	kmapx_array_for_each(mention, &line->mentions)
		note_mention(&c, mention);
	return c.failed ? -ENOMEM : 0;
}

void kmapx_notes_deinit(struct kmapx_notes *notes)
{
	free(notes->list.at);
	free(notes->framed.at);
}
