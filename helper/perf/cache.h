/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * kmapx's files in perf's build-id cache. Each id has a folder with "debug",
 * which has the symbols, and "elf", which has the code or else links to "debug".
 */
#ifndef KMAPX_PERF_CACHE_H
#define KMAPX_PERF_CACHE_H

#include <limits.h>

#include "perf/symfile.h"

struct kmapx_path {
	char text[PATH_MAX];
};

static inline const char *kmapx_perf_program(void)
{
	const char *program = getenv("PERF");

	return program && *program ? program : "perf";
}

/* The folder that perf will look in. It is empty if $HOME is, or is too long. */
struct kmapx_path kmapx_cache_find(void);
/* "CACHE/.build-id/xx/rest", and "/NAME" unless that is NULL. Too long a path comes out empty. */
struct kmapx_path kmapx_cache_path(const char *cache, const struct kmapx_build_id *id,
				   const char *name);
/* What that path is a link to. */
struct kmapx_path kmapx_cache_link_target(const struct kmapx_build_id *id);
bool kmapx_cache_has_code(const char *cache, const struct kmapx_build_id *id);
/* Adds what the cache lacks. @code may be NULL. */
int kmapx_cache_add(const char *cache, const struct kmapx_symfile *file, const uint8_t *code,
		    struct kmapx_error *error);

#endif
