// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names a mention after each thing that may have been there when its line was written. Where one of
 * those is not known, a note with no name stands for it, so that the rest don't pass for sure.
 */
#include "log/log.h"

/* The search for one mention's notes. */
struct period_search {
	struct kmapx_notes *notes;
	const struct kmapx_mention *mention;
	/* The mention's first note. */
	size_t first;
	/* Whether the generated code that has the address now had it then. */
	enum kmapx_presence generated;
	/* Something that the table doesn't know may have had the address. */
	bool is_unsure;
};

static size_t nr_found(const struct period_search *search)
{
	return search->notes->list.count - search->first;
}

static bool is_vague(const struct kmapx_notes *notes)
{
	return kmapx_moments_time(notes->moments)->is_vague;
}

static bool is_generated(const struct kmapx_note *note)
{
	return note->symbol.owner->type == KMAPX_OWNER_GENERATED;
}

static bool is_not_generated(const struct kmapx_note *note)
{
	return !is_generated(note);
}

static enum kmapx_presence generated_at(const struct kmapx_notes *notes, uint64_t address)
{
	const struct kmapx_region *region = kmapx_region_find(notes->now->snap, address);

	if (!region || region->owner->type != KMAPX_OWNER_GENERATED)
		return KMAPX_ABSENT;
	return kmapx_moments_generated(notes->moments, region, address);
}

/* Generated code is in no history, so it is named as it is now, unless it is too new. */
static void add_generated(struct period_search *search)
{
	struct kmapx_notes *notes = search->notes;
	size_t first = notes->list.count;
	size_t nr_kept = first;

	kmapx_notes_add_in(notes, notes->now, search->mention);
	for (size_t i = first; i < notes->list.count; i++) {
		const struct kmapx_note note = notes->list.at[i];
		enum kmapx_presence presence = KMAPX_ABSENT;

		if (is_generated(&note))
			presence = generated_at(notes, note.symbol.address);
		if (presence == KMAPX_ABSENT)
			continue;
		/* A frame's name is the kernel's own word for what was there. */
		if (presence == KMAPX_MAYBE_PRESENT && !search->mention->frame)
			search->is_unsure = true;
		notes->list.at[nr_kept++] = note;
	}
	notes->list.count = nr_kept;
}

/* Notes what last lay at the address, if that was empty in @view. */
static void add_gone(struct period_search *search, const struct kmapx_view *view)
{
	struct kmapx_notes *notes = search->notes;
	struct kmapx_note note = kmapx_note_start(search->mention, search->mention->address);

	if (search->generated != KMAPX_ABSENT)
		return;
	note.freed = kmapx_view_find_gone(view, note.address, &note.symbol);
	if (!note.freed)
		return;
	note.offset = note.address - note.symbol.address;
	if (notes->verdict.trust == KMAPX_ASSUMED)
		notes->caveats.assumes_boot = true;
	xarray_push(&notes->list, note);
}

/* Adds a note with no name. @owner may be NULL. */
static void add_unknown(struct period_search *search, const struct kmapx_owner *owner)
{
	const struct kmapx_note note = {
		.mention = search->mention,
		.address = search->mention->address,
		.symbol.owner = owner,
	};

	xarray_push(&search->notes->list, note);
}

static void add_address_in(struct period_search *search, const struct kmapx_view *view)
{
	struct kmapx_notes *notes = search->notes;
	uint64_t address = search->mention->address;
	const struct kmapx_region *region = kmapx_view_region(view, address);
	size_t first = notes->list.count;

	kmapx_notes_add_in(notes, view, search->mention);
	if (!region) {
		add_gone(search, view);
		return;
	}
	if (kmapx_owner_is_core(region->owner))
		return;
	/* The history keeps no symbols for a module's data. */
	if (notes->list.count == first) {
		add_unknown(search, region->owner);
	} else if (kmapx_moments_may_miss(notes->moments, view, address)) {
		notes->caveats.assumed_module = region->owner;
		search->is_unsure = true;
	}
}

static bool have_same_place(const struct kmapx_notes *notes, const struct kmapx_note *a,
			    const struct kmapx_note *b)
{
	if (a->address != b->address || strcmp(a->symbol.owner->name, b->symbol.owner->name) != 0)
		return false;
	if (!a->symbol.name || !b->symbol.name)
		return a->symbol.name == b->symbol.name;
	if (notes->tells_builds_apart &&
	    kmapx_build_ids_differ(&a->symbol.owner->build_id, &b->symbol.owner->build_id))
		return false;
	return a->offset == b->offset && strcmp(a->symbol.name, b->symbol.name) == 0;
}

/* Keeps only the first of the notes that tell the same. */
static void drop_duplicates(struct period_search *search)
{
	struct kmapx_notes *notes = search->notes;
	struct kmapx_hash_index by_address = { 0 };
	size_t nr_kept = search->first;

	if (nr_found(search) < 2)
		return;
	for (size_t i = search->first; i < notes->list.count; i++) {
		const struct kmapx_note note = notes->list.at[i];
		size_t position = KMAPX_HASH_START;
		bool is_duplicate = false;

		while (!is_duplicate &&
		       kmapx_hash_index_next(&by_address, note.address, &position)) {
			const struct kmapx_note *kept = &notes->list.at[search->first + position];

			is_duplicate = note.freed == kept->freed &&
				       have_same_place(notes, &note, kept);
		}
		if (is_duplicate)
			continue;
		notes->list.at[nr_kept++] = note;
		kmapx_hash_index_add(&by_address, note.address);
	}
	notes->list.count = nr_kept;
	kmapx_hash_index_deinit(&by_address);
}

/* A vague period's views leave out when the address was empty. This tells if it was at the end. */
static void add_gone_at_end(struct period_search *search, struct kmapx_view view)
{
	struct kmapx_notes *notes = search->notes;
	size_t count = notes->list.count;

	view.moment = kmapx_moments_time(notes->moments)->last;
	add_gone(search, &view);
	if (notes->list.count == count)
		return;
	for (size_t i = search->first; i < count; i++) {
		if (!have_same_place(notes, &notes->list.at[i], &notes->list.at[count]))
			continue;
		/* A function is named once. If it is the only one, the note tells when it went. */
		if (count - search->first == 1)
			notes->list.at[i] = notes->list.at[count];
		notes->list.count = count;
		return;
	}
}

static bool has_a_name(const struct period_search *search)
{
	for (size_t i = search->first; i < search->notes->list.count; i++)
		if (search->notes->list.at[i].symbol.name || search->notes->list.at[i].freed)
			return true;
	return false;
}

static void add_address(struct period_search *search, const struct kmapx_views *views)
{
	struct kmapx_notes *notes = search->notes;

	search->generated = generated_at(notes, search->mention->address);
	for (size_t i = 0; i < views->count; i++)
		add_address_in(search, &views->at[i]);
	drop_duplicates(search);
	if (views->at[0].kind == KMAPX_VIEW_PAST && is_vague(notes))
		add_gone_at_end(search, views->at[0]);
	if (search->generated != KMAPX_ABSENT)
		add_generated(search);

	if (!has_a_name(search))
		notes->list.count = search->first;
	else if (search->is_unsure)
		add_unknown(search, NULL);
}

static void add_frame(struct period_search *search, const struct kmapx_views *views)
{
	struct kmapx_notes *notes = search->notes;

	for (size_t i = 0; i < views->count; i++)
		kmapx_notes_add_in(notes, &views->at[i], search->mention);
	if (nr_found(search) > KMAPX_VIEWS_MAX && !search->mention->address && is_vague(notes))
		notes->list.count = search->first;
	if (!nr_found(search))
		add_generated(search);
	/* A frame names its module by itself, and is believed over the history. */
	if (!nr_found(search) && views->at[0].kind != KMAPX_VIEW_EVER) {
		kmapx_notes_add_in(notes, &notes->moments->ever, search->mention);
		if (nr_found(search) && !is_vague(notes))
			notes->caveats.absent_module = notes->list.at[search->first].symbol.owner;
	}
	drop_duplicates(search);
}

static void add_without_history(struct period_search *search)
{
	struct kmapx_notes *notes = search->notes;
	size_t count;

	kmapx_notes_add_in(notes, notes->now, search->mention);
	count = notes->list.count;
	kmapx_notes_filter(notes, search->first, is_not_generated);
	if (notes->list.count == count)
		return;
	add_generated(search);
	if (search->is_unsure)
		add_unknown(search, NULL);
}

void kmapx_notes_add_in_period(struct kmapx_notes *notes, const struct kmapx_mention *mention)
{
	struct period_search search = {
		.notes = notes,
		.mention = mention,
		.first = notes->list.count,
	};
	struct kmapx_views views;

	if (!notes->moments->snap->loads) {
		add_without_history(&search);
		return;
	}
	kmapx_moments_views(notes->moments, mention, &views);
	if (!views.count)
		return;
	if (mention->frame)
		add_frame(&search, &views);
	else
		add_address(&search, &views);
}
