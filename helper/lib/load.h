/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one loader, and what the commands can ask of it beyond the public interface. */
#ifndef KMAPX_LOAD_H
#define KMAPX_LOAD_H

#include "model/snapshot.h"

struct kmapx_code_changes;

struct kmapx_request {
	/* As for kmapx_open(). With @bytes, the path is only their name for messages. */
	const char *path;
	const struct kmapx_bytes *bytes;
	struct kmapx_options options;
	/* The tables that the caller can't do without, as KMAPX_TABLE_BIT()s. */
	unsigned int needs;
	/* What else to read, if the source has it, as KMAPX_FEATURE_BIT()s. */
	unsigned int features;
	/* If set, a list ended by NULL: the only owners to keep beside the core. */
	char *const *modules;
	/* Read the running kernel's /proc and /sys, though the module may be there. */
	bool without_module;
	/* If a module goes while its features are read, do without them, and don't start again. */
	bool spares_departed;

	/* For a refresh: the last snapshot, what of it still holds, and what has happened since. */
	struct kmapx_snapshot *earlier;
	bool keeps_modules, keeps_generated;
	const struct kmapx_code_changes *changes;
};

int kmapx_snapshot_load(const struct kmapx_request *request, struct kmapx_snapshot **snap,
			struct kmapx_error *error);
/* The feature KMAPX_TYPES, for a snapshot that was loaded without it and that no one else uses. */
int kmapx_snapshot_add_types(struct kmapx_snapshot *snap, const struct kmapx_options *options,
			     struct kmapx_error *error);

#endif
