/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a text shows of one boot: whether it is of the snapshot's kernel, and where that lay. */
#ifndef KMAPX_LOG_BOOT_H
#define KMAPX_LOG_BOOT_H

#include "log/line.h"
#include "log/moments.h"

/* KASLR moves the core and each module by whole pages, so a frame's low bits never change. */
#define KMAPX_PAGE_BITS_MASK ((uint64_t)0xfff)

/* The first line that showed something, and what it was. @text is NULL if none has. */
struct kmapx_finding {
	size_t line;
	char *text;
};

/* Whether the text's core, or one of its modules, is the same build as the snapshot's. */
struct kmapx_build_evidence {
	const struct kmapx_owner *owner;
	/* One of these is enough to tell. */
	struct kmapx_finding contradiction;
	bool has_same_id;
	/* A line may be cut or garbled, so frames' sizes are weighed. */
	struct kmapx_finding misfit;
	size_t nr_fits, nr_misfits;
};

/* Where one of a module's regions lay. Since Linux 6.4 each is placed by itself. */
struct kmapx_placement {
	const struct kmapx_region *region;
	uint64_t offset;
	/* It was loaded more than once, at different addresses. */
	bool is_ambiguous;
};

/* Later ones overrule earlier ones. */
enum kmapx_offset_source {
	KMAPX_OFFSET_NONE,
	/* The core has moved, and the snapshot doesn't show how far. */
	KMAPX_OFFSET_UNKNOWN,
	/* From the panic before, or from a name that has no offset after it. */
	KMAPX_OFFSET_LIKELY,
	KMAPX_OFFSET_STATED,
	KMAPX_OFFSET_GIVEN,
};

struct kmapx_boot {
	size_t first_line;
	struct kmapx_build_evidence core;
	KMAPX_ARRAY(struct kmapx_build_evidence) modules;
	KMAPX_ARRAY(struct kmapx_placement) placements;
	bool modules_have_moved;

	/* The core's, as in kaslr.h. */
	uint64_t offset;
	enum kmapx_offset_source offset_source;
	size_t offset_line;
	/* An address in the snapshot's code, beside another name. An offset may yet explain it. */
	struct kmapx_finding stranger;
	/* Whether it has had a frame or a release, unlike what a boot loader prints. */
	bool has_begun;
};

/* @moments has been chosen for @line. Returns 0 or -ENOMEM. */
int kmapx_boot_learn(struct kmapx_boot *boot, const struct kmapx_snapshot *snap,
		     const struct kmapx_moments *moments, const struct kmapx_log_line *line);
/* Makes it hold for @snap, a later snapshot. What was learnt of a module that has gone is lost. */
void kmapx_boot_renew(struct kmapx_boot *boot, const struct kmapx_snapshot *snap);
void kmapx_boot_deinit(struct kmapx_boot *boot);

/* Why the text can't be of the snapshot's @owner, or NULL. */
const struct kmapx_finding *kmapx_boot_contradiction(const struct kmapx_boot *boot,
						     const struct kmapx_owner *owner);
struct kmapx_placement *kmapx_boot_placement(const struct kmapx_boot *boot,
					     const struct kmapx_region *region);

/* These step, as kmapx_find_next() does, through the symbols that @mention's @frame can mean, */
bool kmapx_mention_next(const struct kmapx_mention *mention, const struct kmapx_oops_frame *frame,
			const struct kmapx_snapshot *snap, struct kmapx_symbol *symbol);
/* and through the functions that have its plain name. */
bool kmapx_mention_next_named(const struct kmapx_mention *mention,
			      const struct kmapx_snapshot *snap, struct kmapx_symbol *symbol);
/* Whether any boot could have the symbol at @address, which may be hashed, or user space's. */
bool kmapx_entry_could_be_at(const struct kmapx_snapshot *snap, const struct kmapx_entry *symbol,
			     uint64_t address);

#endif
