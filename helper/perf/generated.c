// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Chooses the trampolines, kprobe pages and BPF programs that perf must be told of. The kernel
 * reports only those that come or go while perf listens, and no history has the rest. So a piece
 * from a snapshot counts only if nothing else is known to have been in its place.
 */
#include "kernel/generated.h"
#include "perf/timeline.h"

static bool overlaps(const struct kmapx_region *region, uint64_t start, uint64_t size)
{
	return kmapx_regions_overlap(region,
				     &(struct kmapx_region){ .start = start, .size = size });
}

/* The recording's earliest word on that memory, or NULL. */
static const struct kmapx_ksymbol *first_report(const struct kmapx_summary *summary,
						const struct kmapx_region *region)
{
	const struct kmapx_ksymbol *ksymbol, *first = NULL;

	kmapx_array_for_each(ksymbol, &summary->ksymbols)
		if (overlaps(region, ksymbol->start, ksymbol->size) &&
		    (!first || ksymbol->time < first->time))
			first = ksymbol;
	return first;
}

static bool is_a_module_there(const struct kmapx_timeline *timeline,
			      const struct kmapx_region *region)
{
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans)
		if (kmapx_regions_overlap(region, &span->region))
			return true;
	return false;
}

/* NULL unless it is generated code, of which each region has one symbol. */
static const char *name_of(const struct kmapx_region *region)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(region);

	return region->owner->type == KMAPX_OWNER_GENERATED && symbols.count == 1 ?
		       kmapx_entry_name(region->owner, symbols.at) :
		       NULL;
}

/* Whether @other, which may be NULL, has a piece in that memory; with @differs, one that is not the
 * same. */
static bool has_piece(const struct kmapx_snapshot *other, const struct kmapx_region *region,
		      bool differs)
{
	for (size_t i = 0; other && i < other->regions.count; i++) {
		const struct kmapx_region *there = &other->regions.at[i];
		const char *name = kmapx_regions_overlap(there, region) ? name_of(there) : NULL;

		if (name && (!differs || there->start != region->start ||
			     strcmp(name, name_of(region)) != 0))
			return true;
	}
	return false;
}

static bool was_there(const struct kmapx_timeline_input *input, const struct kmapx_region *region)
{
	const struct kmapx_ksymbol *report = first_report(input->summary, region);

	if (region->owner->snapshot == input->before)
		return report ? report->goes : !has_piece(input->snap, region, true);
	/* Programs come and go all the time, so a later snapshot says little of them. */
	if (!input->before && strcmp(region->owner->name, KMAPX_BPF_OWNER) == 0)
		return false;
	return !report && !has_piece(input->before, region, false);
}

static int add_from(struct kmapx_timeline *timeline, const struct kmapx_timeline_input *input,
		    const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &snap->regions) {
		const struct kmapx_ksymbol piece = { region->start, region->size,
						     .name = name_of(region) };

		if (piece.name && was_there(input, region) &&
		    !is_a_module_there(timeline, region) &&
		    kmapx_array_push(&timeline->generated, piece))
			return -ENOMEM;
	}
	return 0;
}

int kmapx_timeline_add_generated(struct kmapx_timeline *timeline,
				 const struct kmapx_timeline_input *input)
{
	int err = input->before ? add_from(timeline, input, input->before) : 0;

	return err ? err : add_from(timeline, input, input->snap);
}
