/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Logs a module's rows at each load and unload. */
#ifndef KMAPX_HISTORY_H
#define KMAPX_HISTORY_H

#include "events.h"
#include "owner.h"

/* One notification. With a @load_id of 0 nothing is known, and it counts as lost. */
struct kmapx_change {
	const struct module *mod;
	enum module_state state;
	u64 load_id;
	bool was_live;
	struct kmapx_time time;
};

/* Only from the notifier, which is what keeps the module and its init memory there. */
void kmapx_history_record(const struct kmapx_change *change);

#endif
