/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * kmapx's files in perf's build-id cache. Each derived id has a folder with "debug", which has the
 * symbols, and "elf", which has the code or else links to "debug". Where those have DWARF too,
 * "names" is "debug" without it. The kernel's real id has the real vmlinux as "elf", and "names".
 */
#ifndef KMAPX_PERF_CACHE_H
#define KMAPX_PERF_CACHE_H

#include "perf/symfile.h"
#include "util/file.h"

static inline const char *kmapx_perf_program(void)
{
	const char *program = getenv("PERF");

	return program && *program ? program : "perf";
}

/* The folder that perf will look in. It is empty if $HOME is, or is too long. */
struct kmapx_path kmapx_cache_find(void);
/* Whether files can be added to it. It makes the folders that they go in. */
int kmapx_cache_prepare(const char *cache, struct kmapx_error *error);
void kmapx_cache_remove_if_empty(const char *cache);
/* "CACHE/.build-id/xx/rest", and "/NAME" unless that is NULL. */
struct kmapx_path kmapx_cache_path(const char *cache, const struct kmapx_build_id *id,
				   const char *name);
/* What that path is a link to. */
struct kmapx_path kmapx_cache_link_target(const struct kmapx_build_id *id);
bool kmapx_cache_has(const char *cache, const struct kmapx_build_id *id, const char *name);
bool kmapx_cache_has_code(const char *cache, const struct kmapx_build_id *id);

/* Each of these replaces what is there. The first writes "elf" if @file has code, and else the
 * rest. */
int kmapx_cache_put(const char *cache, const struct kmapx_symfile *file,
		    const struct kmapx_kernel *kernel, struct kmapx_error *error);
/* Puts the real file under @file's id, which is its own. Without @copies, only "names" goes in. */
int kmapx_cache_put_vmlinux(const char *cache, const char *vmlinux, bool copies,
			    const struct kmapx_symfile *file, struct kmapx_error *error);
/* Makes @path, in an id's folder, another name for its "debug". */
int kmapx_cache_link(const char *path, struct kmapx_error *error);

#endif
