/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the files of the kernel's own build that have its source lines. */
#ifndef KMAPX_PERF_DEBUG_FILES_H
#define KMAPX_PERF_DEBUG_FILES_H

#include "perf/cache.h"
#include "sizes/ko_finder.h"
#include "sizes/sizes.h"

struct kmapx_debug_search {
	const struct kmapx_snapshot *snap;
	struct kmapx_size_options options;
	/* perf's own build-id cache, where it keeps copies of both kinds of file. */
	const char *cache;
	/* The vmlinux can't be put into that cache, so perf must be able to find it by itself. */
	bool only_where_perf_looks;

	/* What _init() has found, or "". */
	struct kmapx_path vmlinux;
	struct kmapx_ko_finder installed;
};

/* The first four members must be set. A vmlinux that was named counts even without lines. */
void kmapx_debug_search_init(struct kmapx_debug_search *search);
void kmapx_debug_search_deinit(struct kmapx_debug_search *search);

/* Opens a file of @module's build for which @is_wanted. If there is none, there is nothing to
 * close. */
bool kmapx_debug_search_module(const struct kmapx_debug_search *search,
			       const struct kmapx_owner *module,
			       bool (*is_wanted)(const struct kmapx_elf_file *file),
			       struct kmapx_elf_file *file);

#endif
