/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the linker's marks among the core's symbols. */
#ifndef KMAPX_MARKERS_H
#define KMAPX_MARKERS_H

#include "owner.h"

int kmapx_markers_find(struct kmapx_symtab *symtab);

#endif
