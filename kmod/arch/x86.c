// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the pages of thunks that x86's loader adds to a module. */
#include "../compat.h"
#include "arch.h"

int kmapx_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	int count, i, err = 0;
	void *const *pages = kmapx_module_its_pages(mod, &count);

	for (i = 0; !err && pages && i < count; i++)
		err = kmapx_owner_add_region(
			owner,
			(struct kmapx_region){ (unsigned long)pages[i], PAGE_SIZE, KMAPX_THUNKS });
	return err;
}
