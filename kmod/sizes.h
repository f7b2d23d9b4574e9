/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out the sizes of the core's functions. */
#ifndef KMAPX_SIZES_H
#define KMAPX_SIZES_H

#include "owner.h"

/* Tightens the gaps of the core's functions from their code, where Kbuild names a rule. */
#ifdef KMAPX_EXTENT_RULE
int kmapx_sizes_refine(struct kmapx_symtab *symtab);
#else
static inline int kmapx_sizes_refine(struct kmapx_symtab *symtab)
{
	return 0;
}
#endif

#endif
