/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes a snapshot. Until it is finished it is a draft, which one thread fills in and nothing
 * outside the library sees. kmapx_snapshot_unref() frees a draft too.
 */
#ifndef KMAPX_MODEL_BUILDER_H
#define KMAPX_MODEL_BUILDER_H

#include "model/snapshot.h"

/* The message that goes with KMAPX_CAUSE_ZERO_ADDRESSES. */
#define KMAPX_HIDDEN "every address is zero: the kernel hid them (kptr_restrict)"

/* Returns a new draft, whose only owner is the core; or NULL without memory. */
struct kmapx_snapshot *kmapx_draft_create(void);
/* Returns a new draft for the one module of an event in @snap's history, or NULL without memory. */
struct kmapx_snapshot *kmapx_event_draft(const struct kmapx_snapshot *snap);

/* Returns a copy of @text that lives as long as the snapshot, or NULL without memory. */
const char *kmapx_draft_string(struct kmapx_snapshot *draft, const char *text);
/* Returns the owner of that type and name, and adds it if it is new; or NULL without memory. */
struct kmapx_owner *kmapx_draft_owner(struct kmapx_snapshot *draft, enum kmapx_owner_type type,
				      const char *name);
/*
 * Returns the index of @text in @words, or else its number as one of the draft's new words: see
 * kmapx_word(). Fails with -E2BIG if there are too many new words, or with -ENOMEM.
 */
int kmapx_draft_word(struct kmapx_snapshot *draft, const char *const *words, const char *text);
/* Gives the draft the capabilities of tables that the kmapx module made. */
void kmapx_draft_set_from_module(struct kmapx_snapshot *draft);

/* Replaces the symtab of a draft's owner with a reference to a finished one. */
void kmapx_owner_share_symtab(struct kmapx_owner *owner, struct kmapx_symtab *symtab);
/*
 * Gives each owner the symtab of @known that is for the same load, if there is one. The draft has
 * the kmapx module's tables of modules and regions, and no symbols yet. Reorders @known.
 */
void kmapx_draft_reuse(struct kmapx_snapshot *draft, struct kmapx_symtabs *known);

/*
 * Sorts the regions and symbols, and links each owner's regions and sections. After that the draft
 * can be searched, except by kmapx_lookup() and its kin. Returns 0 or -ENOMEM.
 */
int kmapx_draft_sort(struct kmapx_snapshot *draft);
/* Checks and indexes the draft, so that no reader has to. Its tables must not change after this. */
int kmapx_draft_finish(struct kmapx_snapshot *draft, struct kmapx_error *error);
/*
 * Finishes the draft and stores it in *@snap, or on failure frees it. @err is the result of making
 * the draft: 0 or -ENOMEM.
 */
int kmapx_draft_hand_over(struct kmapx_snapshot *draft, int err, struct kmapx_snapshot **snap,
			  struct kmapx_error *error);
/* The step of finishing that makes the buckets for kmapx_lookup(). Returns 0 or -ENOMEM. */
int kmapx_draft_index_addresses(struct kmapx_snapshot *draft);

#endif
