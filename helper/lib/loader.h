/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One try at a load, as load.c shares it with the readers of saved files and the running kernel. */
#ifndef KMAPX_LOADER_H
#define KMAPX_LOADER_H

#include <libelf.h>

#include "kernel/generated.h"
#include "kernel/index.h"
#include "load.h"
#include "util/stream.h"

struct kmapx_walk;

struct kmapx_loader {
	const struct kmapx_request *request;
	/* For a refresh, the snapshot whose symbols need not be read again. Otherwise NULL. */
	const struct kmapx_snapshot *earlier;
	struct kmapx_snapshot *draft;
	/* Generated code waits here until the regions around it are known. */
	struct kmapx_generated generated;
	/* Its name is NULL unless the index is in use. */
	struct kmapx_index index;
	/* The reader has had the kernel's BTF in hand, and has taken its sizes. */
	bool has_btf_sizes;
};

/* Replaces the draft with an empty one. */
int kmapx_loader_restart(struct kmapx_loader *loader, struct kmapx_error *error);

/* Each reader starts a draft, and gives it its identity and its tables. */

/* In load_saved.c. kmapx_loader_read_text() closes @stream. */
int kmapx_loader_read_saved(struct kmapx_loader *loader, struct kmapx_error *error);
int kmapx_loader_read_text(struct kmapx_loader *loader, struct kmapx_stream *stream,
			   struct kmapx_error *error);

/*
 * In load_running.c. Reads the kmapx module's files, or else /proc/kcore, or else /proc and /sys.
 */
int kmapx_loader_read_running(struct kmapx_loader *loader, struct kmapx_error *error);
int kmapx_loader_read_procfs(struct kmapx_loader *loader, struct kmapx_error *error);
/* Like kmapx_loader_read_running(), but as if the module were not there. */
int kmapx_loader_read_without_module(struct kmapx_loader *loader, struct kmapx_error *error);

/* The rest go on with a draft that has been started. */

/* In load_memory.c. */
int kmapx_loader_read_dump(struct kmapx_loader *loader, const char *path,
			   struct kmapx_error *error);
int kmapx_loader_read_image(struct kmapx_loader *loader, struct kmapx_stream *stream,
			    struct kmapx_error *error);
/* Gives a core that has been walked the sizes that its code, its data and its BTF tell. */
int kmapx_loader_size_core(struct kmapx_loader *loader, struct kmapx_walk *walk);

/* In load_own_elf.c. */
int kmapx_loader_read_own_elf(struct kmapx_loader *loader, Elf *elf, struct kmapx_error *error);

/* In load_kcore.c. The first returns -EAGAIN if a module has gone meanwhile. */
int kmapx_loader_walk_kcore(struct kmapx_loader *loader, struct kmapx_error *error);
/* For tables from /proc: sizes the core's functions, if /proc/kcore is open. That needs no BTF. */
int kmapx_loader_size_by_kcore(struct kmapx_loader *loader, struct kmapx_error *error);

static inline bool kmapx_wants_only_modules(const struct kmapx_request *request)
{
	return request->needs == KMAPX_TABLE_BIT(KMAPX_MODULES);
}

#endif
