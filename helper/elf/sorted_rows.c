// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts the unwind rows of several owners in one order. A kernel has half a million, nearly all in
 * order already. So this sorts runs of rows, and single rows only where runs overlap.
 */
#include "elf/kernel.h"

/* With short runs, a row that is out of order leaves little to sort. */
#define RUN_LENGTH_MAX 256

/* Rows of one owner that are in order. */
struct run {
	const struct kmapx_unwind_row *rows;
	size_t count;
};

struct runs {
	KMAPX_ARRAY(struct run) list;
	size_t nr_rows;
};

/* Where one table ends and the next starts at one address, the start must come last. */
static inline int compare_rows(const void *left, const void *right)
{
	const struct kmapx_unwind_row *a = left;
	const struct kmapx_unwind_row *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	if (a->type != b->type)
		return KMAPX_COMPARE(a->type, b->type);
	return KMAPX_COMPARE(a->sp_offset, b->sp_offset);
}

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left;
	const struct run *b = right;

	return compare_rows(a->rows, b->rows);
}

static void add_runs(struct runs *runs, const struct kmapx_unwind *owner)
{
	struct run run;

	for (size_t first = 0; first < owner->rows.count; first += run.count) {
		size_t count_max = kmapx_min(owner->rows.count - first, (size_t)RUN_LENGTH_MAX);

		run = (struct run){ .rows = &owner->rows.at[first], .count = 1 };
		while (run.count < count_max &&
		       compare_rows(&run.rows[run.count - 1], &run.rows[run.count]) <= 0)
			run.count++;
		xarray_push(&runs->list, run);
	}
	runs->nr_rows += owner->rows.count;
}

/* Appends the rows of @first and of the runs that overlap it, directly or not. Returns the next. */
static const struct run *append_overlapping(struct kmapx_unwind *all, const struct run *first,
					    const struct run *end)
{
	struct kmapx_unwind_row *to = all->rows.at + all->rows.count;
	const struct kmapx_unwind_row *highest = first->rows;
	const struct run *run = first;
	size_t count = 0;

	do {
		memcpy(to + count, run->rows, run->count * sizeof(*to));
		count += run->count;
		if (compare_rows(&run->rows[run->count - 1], highest) > 0)
			highest = &run->rows[run->count - 1];
		run++;
	} while (run < end && compare_rows(run->rows, highest) < 0);

	if (run - first > 1)
		qsort(to, count, sizeof(*to), compare_rows);
	all->rows.count += count;
	return run;
}

void kmapx_rows_gather(struct kmapx_unwind *all, const struct kmapx_unwind *owners, size_t count)
{
	struct runs runs = { 0 };
	const struct run *end;

	for (size_t i = 0; i < count; i++)
		add_runs(&runs, &owners[i]);
	if (!runs.list.count)
		return;
	kmapx_array_sort(&runs.list, compare_runs);

	xarray_reserve(&all->rows, runs.nr_rows);
	end = runs.list.at + runs.list.count;
	for (const struct run *run = runs.list.at; run < end;)
		run = append_overlapping(all, run, end);
	free(runs.list.at);
}
