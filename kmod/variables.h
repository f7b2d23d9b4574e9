/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Works out the sizes of the core's variables. */
#ifndef KMAPX_VARIABLES_H
#define KMAPX_VARIABLES_H

#include "owner.h"

/* Every variable has its gap on entry. Returns 0 or -EINTR. */
int kmapx_variables_refine(struct kmapx_symtab *symtab, const struct kmapx_part *parts);

#endif
