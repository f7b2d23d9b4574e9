// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Logs what is about to be freed: init code's symbols at the end of init, and
 * the rest at the unload. A module that stays has them in the symbols table.
 */
#include "history.h"
#include "layout.h"
#include "modsyms.h"
#include "stubs.h"
#include "tables.h"

/* No row is shorter, and about half of a module's symbols are functions. */
#define LEAST_BYTES_PER_SYMBOL 24

static struct kmapx_text *describe(struct kmapx_owner *owner, const struct kmapx_change *change)
{
	const struct module *mod = change->mod;
	bool going = change->state == MODULE_STATE_GOING;

	/* Don't spend time on what can't be kept. */
	if (going &&
	    mod->core_kallsyms.num_symtab > kmapx_events_capacity() / LEAST_BYTES_PER_SYMBOL)
		return NULL;
	owner->load_id = change->load_id;
	owner->state = change->state;
	/* After a failed init, its memory is still there. */
	owner->has_init = !going || !change->was_live;
	if (kmapx_layout_read(owner, mod, change->was_live))
		return NULL;
	if (change->state != MODULE_STATE_COMING) {
		owner->symtab = kmapx_symtab_create();
		if (!owner->symtab ||
		    kmapx_modsyms_read(owner->symtab, owner, mod,
				       going ? KMAPX_CODE_SYMBOLS : KMAPX_INIT_SYMBOLS) ||
		    kmapx_stubs_name(owner))
			return NULL;
	}
	return kmapx_table_event(owner);
}

void kmapx_history_record(const struct kmapx_change *change)
{
	static const enum kmapx_event_type types[] = {
		[MODULE_STATE_COMING] = KMAPX_EVENT_LOAD,
		[MODULE_STATE_LIVE] = KMAPX_EVENT_LIVE,
		[MODULE_STATE_GOING] = KMAPX_EVENT_UNLOAD,
	};
	struct kmapx_owner *owner = change->load_id ? kmapx_owner_create() : NULL;

	kmapx_events_add(kmapx_event_types[types[change->state]], change->time,
			 owner ? describe(owner, change) : NULL);
	kmapx_owner_put(owner);
}
