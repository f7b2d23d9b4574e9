// SPDX-License-Identifier: GPL-2.0-or-later
/* The defaults, which an architecture's own file overrides. */
#include "arch.h"

int __weak kmapx_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	return 0;
}

int __weak kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			    const struct module *mod)
{
	return 0;
}

int __weak kmapx_arch_init_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	return 0;
}
