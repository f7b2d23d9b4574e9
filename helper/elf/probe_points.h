/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What "perf probe" needs of a file with DWARF. It then looks for functions there alone, and takes
 * only those that name their source file.
 */
#ifndef KMAPX_ELF_PROBE_POINTS_H
#define KMAPX_ELF_PROBE_POINTS_H

#include "elf/dwarf_unit.h"

/* The name of every unit, and of the one source file, which doesn't exist. */
#define KMAPX_UNIT_NAME "vmlinux.btf"

/* Starts a unit's first entry, which has children. One with functions refers to the line table. */
void kmapx_die_begin_unit(struct kmapx_unit *unit, bool has_functions);
/* Adds a function's place in memory, and its source file, to the entry being written. */
void kmapx_die_function_place(struct kmapx_unit *unit, const struct kmapx_image *image,
			      const struct kmapx_entry *symbol);
/* Adds the line table, which only names that file. */
void kmapx_probe_points_add_file(struct kmapx_image *image);
/* Adds units with those of @core's functions that @is_described says no to. */
void kmapx_probe_points_add(struct kmapx_unit *unit, const struct kmapx_image *image,
			    const struct kmapx_owner *core, const bool *is_described);

#endif
