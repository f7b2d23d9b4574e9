/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One try at a load, as load.c shares it with the readers of the two kinds of source. */
#ifndef KMAPX_LOADER_H
#define KMAPX_LOADER_H

#include "kernel/generated.h"
#include "kernel/index.h"
#include "load.h"
#include "procfs/folder.h"

struct kmapx_loader {
	const struct kmapx_request *request;
	struct kmapx_snapshot *draft;
	struct kmapx_generated generated;
	/* Its name is NULL unless the index is in use. */
	struct kmapx_index index;
	/* Reusing symtabs has failed, so this try reads every row. */
	bool reuses_nothing;
};

/* Each leaves the draft with its tables. */
int kmapx_load_saved(struct kmapx_loader *loader, struct kmapx_error *error);
int kmapx_load_live(struct kmapx_loader *loader, struct kmapx_error *error);

/*
 * Gives the draft the attachments that @contents lists, and leaves the tables' text in @tables.
 * @within comes before each name in @folder.
 */
int kmapx_load_full(struct kmapx_loader *loader, const struct kmapx_folder *folder,
		    const char *within, struct kmapx_lines *contents, struct kmapx_bytes *tables,
		    struct kmapx_error *error);

/* Replaces the draft with an empty one. */
int kmapx_loader_restart(struct kmapx_loader *loader, struct kmapx_error *error);

static inline bool kmapx_wants_only_modules(const struct kmapx_request *request)
{
	return request->needs == KMAPX_TABLE_BIT(KMAPX_MODULES);
}

#endif
