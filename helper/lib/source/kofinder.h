/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the file that a loaded module came from. */
#ifndef KMAPX_SOURCE_KOFINDER_H
#define KMAPX_SOURCE_KOFINDER_H

#include "source/elffile.h"

struct kmod_ctx;

struct kmapx_ko_finder {
	/* The source's own modules, then this machine's of the same release. */
	struct kmod_ctx *kmod[2];
	const char *root;
};

void kmapx_ko_finder_init(struct kmapx_ko_finder *finder, const struct kmapx_map *map);
void kmapx_ko_finder_deinit(struct kmapx_ko_finder *finder);
char *kmapx_ko_open(const struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_elf_file *file);
/* Sets the modules' ->path. Returns 0 or -ENOMEM. */
int kmapx_ko_locate_all(struct kmapx_map *map);

#endif
