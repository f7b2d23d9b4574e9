/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A .ko's code and DWARF, laid out as the kernel did in one region. */
#ifndef KMAPX_PERF_KO_LAYOUT_H
#define KMAPX_PERF_KO_LAYOUT_H

#include "model/snapshot.h"
#include "util/dlopen.h"
#include "util/elf_file.h"

/* The region's bytes, to free(), with no relocation applied; or NULL. */
uint8_t *kmapx_ko_code(const struct kmapx_elf_file *file, const struct kmapx_region *region);
/*
 * A copy of the file in which the DWARF has offsets within @region for addresses; or NULL.
 * It lasts until dwfl_end(*@owner), which is needed either way.
 */
Elf *kmapx_ko_dwarf(const struct kmapx_elf_file *file, const struct kmapx_region *region,
		    Dwfl **owner);

#endif
