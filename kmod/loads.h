/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef KMAPX_LOADS_H
#define KMAPX_LOADS_H

#include "owner.h"

int kmapx_loads_init(void);
void kmapx_loads_deinit(void);

/* These two use an owner's ->symtab and ->rows, so they need the view lock. */
int kmapx_loads_collect(struct kmapx_owners *owners, bool with_symbols, u64 *generation);
size_t kmapx_loads_forget_symbols(void);

#endif
