/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel was like when a line was written. */
#ifndef KMAPX_LOG_MOMENTS_H
#define KMAPX_LOG_MOMENTS_H

#include "log/stamp.h"
#include "model/loads.h"

/* If modules changed more often than this within a timestamp's precision, none is named by it. */
#define KMAPX_VIEWS_MAX 64

struct kmapx_moments {
	/* It has a history, or else is NULL. */
	struct kmapx_snapshot *snap;
	/* For the last line chosen: each state that the kernel may have been in. None if unknown.
	 */
	const struct kmapx_snapshot *views[KMAPX_VIEWS_MAX];
	size_t nr_views;
	/* The history doesn't reach that far back, so its modules are only assumed to be there. */
	bool are_assumed;
	/* The line has a date, but that doesn't tell for sure when in the boot it was. */
	bool is_date_in_doubt;

	/* Private to moments.c. */
	struct kmapx_snapshot *made[KMAPX_VIEWS_MAX], *no_modules;
};

/* Takes a reference to @snap, if that has a history. Needs _deinit() even after a failure. */
int kmapx_moments_init(struct kmapx_moments *moments, struct kmapx_snapshot *snap,
		       struct kmapx_error *error);
/* The views last until the next call. */
int kmapx_moments_choose(struct kmapx_moments *moments, const struct kmapx_stamp *stamp,
			 struct kmapx_error *error);
/* Leaves it all zeros, which is as good as having no history. */
void kmapx_moments_deinit(struct kmapx_moments *moments);

#endif
