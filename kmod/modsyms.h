/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a module's symbols. */
#ifndef KMAPX_MODSYMS_H
#define KMAPX_MODSYMS_H

#include "owner.h"

enum kmapx_symbol_set {
	KMAPX_ALL_SYMBOLS,
	KMAPX_CODE_SYMBOLS,
	KMAPX_INIT_SYMBOLS,
};

/* Adds a pinned module's symbols and stubs to @symtab, unsorted. */
int kmapx_modsyms_read(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		       const struct module *mod, enum kmapx_symbol_set set);

#endif
