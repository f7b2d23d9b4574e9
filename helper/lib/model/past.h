/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The kernel as it was at an earlier moment. A moment is a number: how many of the history's
 * events had happened by then.
 */
#ifndef KMAPX_MODEL_PAST_H
#define KMAPX_MODEL_PAST_H

#include "model/history.h"

/* One load of a module. */
struct kmapx_stay {
	/* The fullest description of it; and one that has its init code, or NULL. */
	const struct kmapx_owner *module, *init;
	/*
	 * It was there from the moment @from until just before @to, and its init code until just
	 * before @init_to. If its load was not seen, it may have been there since @maybe_from.
	 */
	size_t maybe_from, from, init_to, to;
	bool was_seen_loading;
};

struct kmapx_stays {
	KMAPX_ARRAY(struct kmapx_stay) list;
};

/* In stays.c. They point into @snap, which has a history. Returns 0 or -ENOMEM; free() the list. */
int kmapx_stays_find(struct kmapx_stays *stays, const struct kmapx_snapshot *snap);

/* With @assumes, a module whose load was not seen is there for as long as it may have been. */
int kmapx_past_snapshot(struct kmapx_snapshot *snap, const struct kmapx_stays *stays, size_t moment,
			bool assumes, struct kmapx_snapshot **then, struct kmapx_error *error);
/* In booting.c: the core alone, with the init code that it has since freed. Needs no history. */
int kmapx_booting_snapshot(struct kmapx_snapshot *snap, struct kmapx_snapshot **then,
			   struct kmapx_error *error);

/* The event that last freed @address before @snap's moment, with what lay there; or NULL. */
const struct kmapx_event *kmapx_find_gone(const struct kmapx_snapshot *snap, uint64_t address,
					  struct kmapx_symbol *symbol);

#endif
