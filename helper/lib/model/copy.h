/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A snapshot never changes, so whoever needs a different one makes a copy. A copy is cheap: it
 * shares the symbols of every owner that stays as it is.
 */
#ifndef KMAPX_MODEL_COPY_H
#define KMAPX_MODEL_COPY_H

#include "model/history.h"

/* Each of these stores a new snapshot in its last but one argument, or fails. */

/* The core, and the modules that @names lists up to a NULL. */
int kmapx_snapshot_select(struct kmapx_snapshot *snap, char *const *names,
			  struct kmapx_snapshot **selected, struct kmapx_error *error);
/* All of @snap, with @history in place of its own. Takes @history over, even on failure. */
int kmapx_snapshot_with_history(struct kmapx_snapshot *snap, struct kmapx_history *history,
				struct kmapx_snapshot **copy, struct kmapx_error *error);
/* The core alone, with the init code that it has freed since the boot. */
int kmapx_snapshot_booting(struct kmapx_snapshot *snap, struct kmapx_snapshot **booting,
			   struct kmapx_error *error);
/* The core alone, as in a boot in which KASLR put it @offset higher. */
int kmapx_snapshot_move(struct kmapx_snapshot *snap, uint64_t offset, struct kmapx_snapshot **moved,
			struct kmapx_error *error);

enum kmapx_copy_scope {
	KMAPX_COPY_CORE,
	/* The core, the modules and the history: all but generated code. */
	KMAPX_COPY_MODULES,
	KMAPX_COPY_ALL,
};

/* Starts a draft from a finished snapshot. Returns NULL without memory. */
struct kmapx_snapshot *kmapx_draft_copy(struct kmapx_snapshot *snap, enum kmapx_copy_scope scope);

/*
 * Gives a draft that has no core yet that of @snap, whose sections must be named by constants.
 * Returns 0 or -ENOMEM.
 */
int kmapx_draft_share_core(struct kmapx_snapshot *draft, const struct kmapx_snapshot *snap);

enum kmapx_symbol_choice {
	KMAPX_NO_SYMBOLS,
	KMAPX_CODE_SYMBOLS,
	KMAPX_ALL_SYMBOLS,
};

/*
 * Adds the module @from to @draft, with its regions. Its init code is taken from @init, which may
 * be NULL for none. Returns NULL without memory.
 */
struct kmapx_owner *kmapx_draft_add_module(struct kmapx_snapshot *draft,
					   const struct kmapx_owner *from,
					   const struct kmapx_owner *init,
					   enum kmapx_symbol_choice choice);

#endif
