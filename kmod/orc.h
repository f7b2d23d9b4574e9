/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A cursor over the core's ORC unwind table. */
#ifndef KMAPX_ORC_H
#define KMAPX_ORC_H

#include "extent/extent.h"
#include "owner.h"

struct kmapx_orc;

#if defined(CONFIG_UNWINDER_ORC) && defined(CONFIG_X86_64)
/* Sets @orc to something to kvfree(), or to NULL if there is no table. */
int kmapx_orc_create(const struct kmapx_symtab *symtab, struct kmapx_orc **orc);
/* Calls must come in order of address. */
void kmapx_orc_add_rows(struct kmapx_orc *orc, struct kmapx_code *code);
#else
static inline int kmapx_orc_create(const struct kmapx_symtab *symtab, struct kmapx_orc **orc)
{
	*orc = NULL;
	return 0;
}

static inline void kmapx_orc_add_rows(struct kmapx_orc *orc, struct kmapx_code *code)
{
}
#endif

#endif
