// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch.h"

int kmapx_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	return 0;
}

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	return 0;
}
