/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of loaded modules, and the gate that keeps them from being freed. */
#ifndef KMAPX_LOADS_H
#define KMAPX_LOADS_H

#include "events.h"
#include "owner.h"

struct kmapx_instant {
	u64 generation;
	/* Since when no module has come or gone. */
	struct kmapx_time changed;
	/* While this stays, so do the symbols of each load in each state. 0 where it doesn't apply.
	 */
	u64 revision;
};

int kmapx_loads_init(void);
void kmapx_loads_deinit(void);
bool kmapx_loads_older_holds(u64 load_id, unsigned long address);

/* These two use an owner's ->symtab and ->rows, so they need the view lock. */
int kmapx_loads_collect(struct kmapx_owners *owners, bool with_symbols,
			struct kmapx_instant *instant);
bool kmapx_loads_forget_symbols(void);

#endif
