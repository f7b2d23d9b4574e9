/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One try at a load, as load.c shares it with the readers of saved files and the running kernel. */
#ifndef KMAPX_LOADER_H
#define KMAPX_LOADER_H

#include "kernel/generated.h"
#include "kernel/index.h"
#include "load.h"
#include "util/stream.h"

struct kmapx_loader {
	const struct kmapx_request *request;
	/* For a refresh, the snapshot whose symbols need not be read again. Otherwise NULL. */
	const struct kmapx_snapshot *earlier;
	struct kmapx_snapshot *draft;
	/* Generated code waits here until the regions around it are known. */
	struct kmapx_generated generated;
	/* Its name is NULL unless the index is in use. */
	struct kmapx_index index;
};

/* Replaces the draft with an empty one. */
int kmapx_loader_restart(struct kmapx_loader *loader, struct kmapx_error *error);

/* Each reader starts a draft, and gives it its identity and its tables. */

/* In load_saved.c. kmapx_loader_read_text() closes @stream. */
int kmapx_loader_read_saved(struct kmapx_loader *loader, struct kmapx_error *error);
int kmapx_loader_read_text(struct kmapx_loader *loader, struct kmapx_stream *stream,
			   struct kmapx_error *error);

/* In load_running.c. Reads the kmapx module's files, or failing that /proc and /sys. */
int kmapx_loader_read_running(struct kmapx_loader *loader, struct kmapx_error *error);
int kmapx_loader_read_procfs(struct kmapx_loader *loader, struct kmapx_error *error);

static inline bool kmapx_wants_only_modules(const struct kmapx_request *request)
{
	return request->needs == KMAPX_TABLE_BIT(KMAPX_MODULES);
}

#endif
