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
/*
 * A draft that shares the symbols of the core and of some modules: those that @modules names, up
 * to a NULL, or without that list all of them. Generated code is left out.
 */
struct kmapx_snapshot *kmapx_draft_copy(struct kmapx_snapshot *snap, char *const *modules);
/* A copy that lives as long as the snapshot. */
const char *kmapx_draft_string(struct kmapx_snapshot *draft, const char *text);
/* Finds the owner, or adds it. */
struct kmapx_owner *kmapx_draft_owner(struct kmapx_snapshot *draft, enum kmapx_owner_type type,
				      const char *name);
/* Adds one that has @from's row and shares its symbols, but has no types or unwind rows. */
struct kmapx_owner *kmapx_draft_owner_like(struct kmapx_snapshot *draft,
					   const struct kmapx_owner *from);
/* For the one module of an event in the history of @snap. */
struct kmapx_snapshot *kmapx_event_draft(const struct kmapx_snapshot *snap);
/* The number of one of @words, or else a new one. Returns -E2BIG when there are too many. */
int kmapx_draft_word(struct kmapx_snapshot *draft, const char *const *words, const char *text);
int kmapx_draft_add_input(struct kmapx_snapshot *draft, int fd);
/* Unless @err is 0, notes why the draft does without @feature. Only -ENOMEM stays an error. */
int kmapx_draft_lack(struct kmapx_snapshot *draft, enum kmapx_feature feature, int err,
		     const struct kmapx_error *why);
/* Gives each owner of the module's tables the symtab of @known that is for the same load. */
void kmapx_draft_reuse(struct kmapx_snapshot *draft, const struct kmapx_symtabs *known);

enum kmapx_symbol_choice {
	KMAPX_NO_SYMBOLS,
	KMAPX_CODE_SYMBOLS,
	KMAPX_ALL_SYMBOLS,
};

/*
 * In add_module.c. Adds the module @from with its regions, but takes its init code from @init,
 * which may be NULL for none. Returns NULL without memory.
 */
struct kmapx_owner *kmapx_draft_add_module(struct kmapx_snapshot *draft,
					   const struct kmapx_owner *from,
					   const struct kmapx_owner *init,
					   enum kmapx_symbol_choice choice);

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
