// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a timestamp into snapshots of the past, and keeps those for the lines that follow. */
#include "log/moments.h"
#include "model/copy.h"

/* A date is when the journal got the line, or dmesg's estimate. The kernel wrote it a bit before.
 */
#define DATE_DOUBT_NS KMAPX_SECOND_NS

int kmapx_moments_init(struct kmapx_moments *m, struct kmapx_snapshot *snap,
		       struct kmapx_error *error)
{
	*m = (struct kmapx_moments){ 0 };
	if (!snap || !snap->history)
		return 0;
	m->snap = kmapx_snapshot_ref(snap);
	return 0;
}

static int add_view(struct kmapx_moments *m, size_t moment, struct kmapx_error *error)
{
	struct kmapx_snapshot **made = &m->made[moment % KMAPX_VIEWS_MAX];
	int err = 0;

	if (!*made || (*made)->moment != moment) {
		kmapx_snapshot_unref(*made);
		*made = NULL;
		err = kmapx_past_snapshot(m->snap->loads, moment, true, made, error);
	}
	m->views[m->nr_views++] = *made;
	return err;
}

/* The earliest and latest times that @stamp may mean. Returns false if it is outside the boot. */
static bool find_span(const struct kmapx_history *history, const struct kmapx_stamp *stamp,
		      uint64_t *first, uint64_t *last)
{
	*first = *last = stamp->ns;
	if (!kmapx_stamp_is_date(stamp))
		return stamp->kind != KMAPX_STAMP_NONE;
	*first = *last = history->wall.count ? kmapx_stamp_wall(stamp, history) : 0;
	*first -= *first < DATE_DOUBT_NS ? *first : DATE_DOUBT_NS;
	*last += stamp->has_fraction ? 0 : KMAPX_SECOND_NS;
	if (!kmapx_history_read_wall(history, first))
		*first = 0;
	return kmapx_history_read_wall(history, last);
}

int kmapx_moments_choose(struct kmapx_moments *m, const struct kmapx_stamp *stamp,
			 struct kmapx_error *error)
{
	enum kmapx_clock clock = kmapx_stamp_is_date(stamp) ? KMAPX_CLOCK_MONOTONIC :
							      KMAPX_CLOCK_LOG;
	uint64_t first_ns, last_ns;
	size_t first, last;
	int err = 0;

	m->nr_views = 0;
	m->is_date_in_doubt = m->snap && kmapx_stamp_is_date(stamp);
	if (!m->snap || !find_span(m->snap->history, stamp, &first_ns, &last_ns))
		return 0;
	/* Only the first step can start with the boot. */
	m->is_date_in_doubt = stamp->is_estimate &&
			      m->snap->history->wall.at[m->snap->history->wall.count - 1].from_ns;
	first = kmapx_loads_moment(m->snap->loads, clock, first_ns);
	last = kmapx_loads_moment(m->snap->loads, clock, last_ns);
	m->are_assumed = first_ns < kmapx_time_on(m->snap->history->since, clock) ||
			 (m->snap->loads->losses.count &&
			  first <= m->snap->loads->losses.at[m->snap->loads->losses.count - 1]);
	/* A damaged history's times may be in any order. */
	if (last - first < KMAPX_VIEWS_MAX) {
		for (size_t moment = first; !err && moment <= last; moment++)
			err = add_view(m, moment, error);
	} else {
		if (!m->no_modules)
			err = kmapx_snapshot_select(m->snap, (char *[]){ NULL }, &m->no_modules,
						    error);
		m->views[m->nr_views++] = m->no_modules;
	}
	if (err)
		m->nr_views = 0;
	return err;
}

void kmapx_moments_deinit(struct kmapx_moments *m)
{
	for (size_t i = 0; i < KMAPX_VIEWS_MAX; i++)
		kmapx_snapshot_unref(m->made[i]);
	kmapx_snapshot_unref(m->no_modules);
	kmapx_snapshot_unref(m->snap);
	*m = (struct kmapx_moments){ 0 };
}
