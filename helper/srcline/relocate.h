/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A .ko's DWARF has no addresses until its relocations have been applied. */
#ifndef KMAPX_SRCLINE_RELOCATE_H
#define KMAPX_SRCLINE_RELOCATE_H

#include "util/dlopen.h"
#include "util/elf_file.h"

/* Stands for the address of a section that the caller has no place for. */
#define KMAPX_ELSEWHERE UINT64_MAX

/* Where a .ko's sections are to lie. */
struct kmapx_ko_layout {
	const struct kmapx_elf_file *file;
	/* By the section's index. */
	uint64_t *addresses;
	size_t nr_sections;
	/* Those that are KMAPX_ELSEWHERE get their addresses from here up, one after the other. */
	uint64_t end;
};

/*
 * Returns the DWARF of a copy of the file, with the addresses of @layout, which it completes; or
 * NULL. The copy lasts until dwfl_end(*@dwfl), which is needed either way. libdw must be loaded.
 */
Dwarf *kmapx_ko_relocate(struct kmapx_ko_layout *layout, Dwfl **dwfl);

#endif
