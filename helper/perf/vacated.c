// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps disjoint ranges of memory, each with the time when it was last freed. */
#include <search.h>

#include "perf/vacated.h"

struct range {
	uint64_t first, last, time;
};

/* Two that overlap are equal, so a search finds any that is in the way. */
static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return (a->first > b->last) - (a->last < b->first);
}

static int insert(struct kmapx_vacated *vacated, struct range range)
{
	struct range *copy = malloc(sizeof(*copy));

	if (copy)
		*copy = range;
	if (copy && tsearch(copy, &vacated->tree, compare_ranges))
		return 0;
	free(copy);
	return -ENOMEM;
}

int kmapx_vacated_add(struct kmapx_vacated *vacated, const struct kmapx_region *region,
		      uint64_t time, uint64_t *before)
{
	const struct range new = { region->start, region->start + region->size - 1, time };
	struct range **found;

	*before = 0;
	while ((found = (struct range **)tfind(&new, &vacated->tree, compare_ranges))) {
		struct range *stored = *found, old = *stored;

		tdelete(stored, &vacated->tree, compare_ranges);
		free(stored);
		if (old.time > *before && old.time < time)
			*before = old.time;
		if ((old.first <
		     new.first &&insert(vacated,
					(struct range){ old.first, new.first - 1, old.time })) ||
		    (old.last > new.last &&insert(vacated, (struct range){ new.last + 1, old.last,
									   old.time })))
			return -ENOMEM;
	}
	return insert(vacated, new);
}

void kmapx_vacated_deinit(struct kmapx_vacated *vacated)
{
	tdestroy(vacated->tree, free);
}
