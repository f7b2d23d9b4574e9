/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an architecture's module loader adds. Kbuild picks one implementation. */
#ifndef KMAPX_ARCH_H
#define KMAPX_ARCH_H

#include "../owner.h"

/* Adds the regions and sections that the generic loader knows nothing of. */
int kmapx_arch_layout(struct kmapx_owner *owner, const struct module *mod);

/* Adds the PLT slots in use to @symtab->stubs. */
int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod);

#endif
