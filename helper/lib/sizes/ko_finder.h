/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the file that a loaded module came from. */
#ifndef KMAPX_SIZES_KO_FINDER_H
#define KMAPX_SIZES_KO_FINDER_H

#include "model/builder.h"
#include "util/elf_file.h"

struct kmod_ctx;

struct kmapx_ko_finder {
	/* The source's own modules, then this machine's of the same release. */
	struct kmod_ctx *kmod[2];
	const char *root;
};

void kmapx_ko_finder_init(struct kmapx_ko_finder *finder, const struct kmapx_snapshot *draft);
void kmapx_ko_finder_deinit(struct kmapx_ko_finder *finder);
char *kmapx_ko_open(const struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_elf_file *file);
/* The same for the file at @path, which may be NULL; and for any with its name below @folder. */
char *kmapx_ko_open_at(const char *path, const struct kmapx_owner *module,
		       struct kmapx_elf_file *file);
char *kmapx_ko_open_below(const char *folder, const struct kmapx_owner *module,
			  struct kmapx_elf_file *file);
/* Sets the modules' ->path. Returns 0 or -ENOMEM. */
int kmapx_ko_locate_all(struct kmapx_snapshot *draft);

#endif
