/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the kernel was like when a line was written. A timestamp gives a period on the clock of the
 * kernel's log, which is as long as the timestamp is vague: with none, it is the whole boot. Each
 * state that the kernel had in that period is a candidate.
 */
#ifndef KMAPX_LOG_MOMENTS_H
#define KMAPX_LOG_MOMENTS_H

#include "log/line.h"

/* Placing a timestamp: clocks.c. */

#define KMAPX_WHOLE_BOOT ((struct kmapx_period){ .first_ns = 0, .last_ns = UINT64_MAX })
#define KMAPX_EMPTY_PERIOD ((struct kmapx_period){ .first_ns = UINT64_MAX, .last_ns = 0 })

/* What a line's date says of its boot. */
enum kmapx_dating {
	KMAPX_UNDATED,
	KMAPX_DATED_BEFORE_BOOT,
	KMAPX_DATED_SINCE_BOOT,
	KMAPX_DATED_IN_LATER_BOOT,
};

enum kmapx_dating kmapx_stamp_dating(const struct kmapx_stamp *stamp,
				     const struct kmapx_snapshot *snap);
/* When a line may have been written, if it is of @snap's boot. */
struct kmapx_period kmapx_stamp_period(const struct kmapx_stamp *stamp,
				       const struct kmapx_snapshot *snap);
/* What the log's clock may have shown at a time on CLOCK_MONOTONIC. */
struct kmapx_period kmapx_log_time_at(const struct kmapx_snapshot *snap, uint64_t mono_ns);

/* The states in a period: moments.c. */

/* A note with more candidates than this would tell nothing, so there is none. */
#define KMAPX_VIEWS_MAX 64

/* When a line was written. */
struct kmapx_line_time {
	struct kmapx_period period;
	/* The first and last moment in the period, if there is a history. See model/loads.h. */
	size_t first, last;
	/* The period is open, or has so many moments that only what differs in them is told. */
	bool is_vague;
};

struct kmapx_moments {
	/* The table, with its history if it has one. */
	struct kmapx_snapshot *snap;
	/* The history was written down as things happened, so it lacks nothing at its end. */
	bool is_up_to_date;

	/* Private to moments.c: the chosen timestamp, or NULL once @time has been found from it. */
	const struct kmapx_stamp *stamp;
	struct kmapx_line_time time;

	/* Views of the history, if there is one. The first is at no moment in particular. */
	struct kmapx_view past, ever;
};

/* The states that matter to one mention. None if there is no history, or if there are too many. */
struct kmapx_views {
	struct kmapx_view at[KMAPX_VIEWS_MAX];
	size_t count;
};

/* Takes a reference to @snap. */
void kmapx_moments_init(struct kmapx_moments *moments, struct kmapx_snapshot *snap);
/* Leaves @moments all zeros, which may be passed again. */
void kmapx_moments_deinit(struct kmapx_moments *moments);
/* The calls below are for the line that has @stamp, which must stay as it is meanwhile. */
void kmapx_moments_choose(struct kmapx_moments *moments, const struct kmapx_stamp *stamp);
/* Returns the moments that the line's stamp may mean. They are worked out on first use. */
const struct kmapx_line_time *kmapx_moments_time(struct kmapx_moments *moments);

/* Fills in @views, oldest first. Where no module can matter, that is one view of the core. */
void kmapx_moments_views(struct kmapx_moments *moments, const struct kmapx_mention *mention,
			 struct kmapx_views *views);
/* Whether a module that the history never saw may have had @address in place of @view's. */
bool kmapx_moments_may_miss(struct kmapx_moments *moments, const struct kmapx_view *view,
			    uint64_t address);

enum kmapx_presence {
	KMAPX_ABSENT,
	KMAPX_MAYBE_PRESENT,
	KMAPX_PRESENT,
};

/* Whether the generated code at @address, which has that @region now, was there in the period. */
enum kmapx_presence kmapx_moments_generated(struct kmapx_moments *moments,
					    const struct kmapx_region *region, uint64_t address);

#endif
