/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One file's DWARF, of which only the compile units that are asked about get read. */
#ifndef KMAPX_SRCLINE_UNITS_H
#define KMAPX_SRCLINE_UNITS_H

#include "srcline/srcline.h"
#include "util/dlopen.h"

struct kmapx_units;

/* @dwarf must outlast the result. */
struct kmapx_units *kmapx_units_create(Dwarf *dwarf);
/* Takes NULL too. */
void kmapx_units_destroy(struct kmapx_units *units);
/* Fills in the empty @lines, if the file has any for its @address. */
void kmapx_units_find(struct kmapx_units *units, uint64_t address, struct kmapx_srclines *lines);

/* In paths.c. Each returns a string to free(). */

/* Returns the top of the kernel's source, going by the headers among a unit's @files; or NULL. */
char *kmapx_source_top(Dwarf_Files *files, size_t count);
/* Returns @path without "." and "..", and relative to the nearer of two folders that may be NULL.
 */
char *kmapx_source_path(const char *path, const char *top, const char *build_folder);

#endif
