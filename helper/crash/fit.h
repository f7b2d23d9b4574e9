/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a snapshot describes the kernel in a dump. */
#ifndef KMAPX_CRASH_FIT_H
#define KMAPX_CRASH_FIT_H

#include "target/dump.h"

/* A module in the dump. @known is the snapshot's of the same build and place, or NULL. */
struct kmapx_dumped_module {
	const struct kmapx_owner *known;
	char name[64];
};

struct kmapx_dumped_modules {
	KMAPX_ARRAY(struct kmapx_dumped_module) list;
};

/*
 * Returns 1 if they are of one boot, and 0 if they have the same kernel in the same place but
 * nothing tells the boot. Fails with -ESTALE, and says why, if they differ.
 */
int kmapx_vmcore_fit(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		     struct kmapx_error *error);
/* For a snapshot that fits. free() the list, also after a failure. */
int kmapx_vmcore_modules(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 struct kmapx_dumped_modules *modules, struct kmapx_error *error);

#endif
