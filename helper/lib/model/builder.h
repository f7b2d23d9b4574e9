/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes a snapshot. Until it is finished it is a draft, which one thread fills in and nothing
 * outside the library sees. kmapx_snapshot_unref() frees a draft too.
 */
#ifndef KMAPX_MODEL_BUILDER_H
#define KMAPX_MODEL_BUILDER_H

#include "model/snapshot.h"

#define KMAPX_HIDDEN "every address is zero: the kernel hid them (kptr_restrict)"

/* Each of these returns NULL, or -ENOMEM, without memory. A new draft has the core as its owner. */
struct kmapx_snapshot *kmapx_draft_create(void);
/* A copy that lives as long as the snapshot. */
const char *kmapx_draft_string(struct kmapx_snapshot *draft, const char *text);
/* Finds the owner, or adds it. */
struct kmapx_owner *kmapx_draft_owner(struct kmapx_snapshot *draft, enum kmapx_owner_type type,
				      const char *name);
/* For the one module of an event in the history of @snap. */
struct kmapx_snapshot *kmapx_event_draft(const struct kmapx_snapshot *snap);
/* The number of one of @words, or else a new one. Returns -E2BIG when there are too many. */
int kmapx_draft_word(struct kmapx_snapshot *draft, const char *const *words, const char *text);
/* Gives the draft the capabilities of tables that the kmapx module made. */
void kmapx_draft_set_from_module(struct kmapx_snapshot *draft);
/* Replaces the symtab of a draft's owner with a reference to a finished one. */
void kmapx_owner_share_symtab(struct kmapx_owner *owner, struct kmapx_symtab *symtab);
/* Gives each owner of the module's tables the symtab of @known that is for the same load. */
void kmapx_draft_reuse(struct kmapx_snapshot *draft, struct kmapx_symtabs *known);

/* In finish.c. Once a draft is sorted it can be searched, but for kmapx_lookup(). */
int kmapx_draft_sort(struct kmapx_snapshot *draft);
/* Checks and indexes it, so that no reader has to. After this its tables must not change. */
int kmapx_draft_finish(struct kmapx_snapshot *draft, struct kmapx_error *error);
/* Finishes it and stores it in *@snap, or else frees it. @err is 0, or -ENOMEM from making it. */
int kmapx_draft_hand_over(struct kmapx_snapshot *draft, int err, struct kmapx_snapshot **snap,
			  struct kmapx_error *error);

/* In by_address.c, for finish.c. Both go through an owner's placed regions in order. */
int kmapx_region_index(const struct kmapx_region *region);
/* @used is how much of the index earlier regions took. Returns the number of its symbols. */
size_t kmapx_region_take_buckets(struct kmapx_region *region, size_t *used);

#endif
