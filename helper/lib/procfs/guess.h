/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Regions, kinds and gaps for a snapshot that was made without the module. */
#ifndef KMAPX_PROCFS_GUESS_H
#define KMAPX_PROCFS_GUESS_H

#include "kernel/generated.h"

/* Each returns 0 or -ENOMEM. The first gives the core the symbols of its built-in modules. */
int kmapx_guess_built_in(struct kmapx_snapshot *draft);
int kmapx_guess_core(struct kmapx_snapshot *draft);
int kmapx_guess_modules(struct kmapx_snapshot *draft, const struct kmapx_generated *generated);
/* Gives the symbols of one owner their gaps, which end at the next symbol, section or region. */
void kmapx_guess_gaps(const struct kmapx_owner *owner);
/* Whether one of the core's symbols is a number that only happens to look like its addresses. */
bool kmapx_guess_is_constant(const struct kmapx_owner *core, const struct kmapx_entry *symbol);

struct kmapx_section_run {
	struct kmapx_section *at;
	size_t count;
};

/* For sections that are in the order of their owners, as those read from sysfs are. */
struct kmapx_section_run kmapx_guess_sections_of(const struct kmapx_owner *owner);

#endif
