/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the linker's marks among the core's symbols. */
#ifndef KMAPX_MARKERS_H
#define KMAPX_MARKERS_H

#include "../common/holes.h"
#include "owner.h"

int kmapx_markers_find(struct kmapx_symtab *symtab);
bool kmapx_symbol_has_alias(const struct kmapx_symtab *symtab, const struct kmapx_symbol *symbol);
/* What must not be read, once the markers have been found. */
struct kmapx_holes kmapx_markers_holes(const struct kmapx_symtab *symtab);

#endif
