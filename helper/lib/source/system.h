/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A map made without the module: from /proc and /sys, or from a copy of them. */
#ifndef KMAPX_SOURCE_SYSTEM_H
#define KMAPX_SOURCE_SYSTEM_H

#include "source/folder.h"
#include "source/kallsyms.h"
#include "source/source.h"

/* From the folder that @source names, or else from the running kernel. */
int kmapx_system_read(struct kmapx_map *map, const struct kmapx_source *source,
		      struct kmapx_error *error);
/* From a folder that is open, which may be an archive. */
int kmapx_system_read_folder(const struct kmapx_folder *folder, const struct kmapx_source *source,
			     struct kmapx_error *error);
/* From a kallsyms or System.map file alone. */
int kmapx_system_read_kallsyms(struct kmapx_map *map, const struct kmapx_source *source,
			       struct kmapx_lines *lines, struct kmapx_error *error);

/* In identity.c and procmodules.c. For the first, @folder may be NULL. */
int kmapx_system_read_identity(struct kmapx_map *map, const struct kmapx_folder *folder,
			       const char *arch, struct kmapx_error *error);
int kmapx_system_read_modules(const struct kmapx_folder *folder, struct kmapx_error *error);
/* From a file of ELF notes, if it has one. Returns whether they are big-endian. */
bool kmapx_system_read_build_id(const struct kmapx_folder *folder, const char *file,
				struct kmapx_build_id *id);
/* Adds the boot id and build-id to a live map, where the module could not learn them. */
void kmapx_system_complete_identity(struct kmapx_map *map);

#endif
