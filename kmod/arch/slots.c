// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/uaccess.h>

#include "arch.h"

int kmapx_slots_scan(struct kmapx_symtab *symtab, const struct kmapx_owner *owner, const char *name,
		     const struct kmapx_slot_format *format)
{
	const struct kmapx_section *section = kmapx_owner_section(owner, name);
	struct kmapx_stub stub = { .size = format->size };
	u64 copy[KMAPX_SLOT_MAX / sizeof(u64)];
	unsigned long offset;
	int err;

	if (!section)
		return 0;
	err = kmapx_vec_reserve(&symtab->stubs, section->size / stub.size);
	for (offset = 0; !err && offset + stub.size <= section->size; offset += stub.size) {
		stub.address = section->start + offset;
		if (copy_from_kernel_nofault(copy, (void *)stub.address, stub.size))
			break;
		stub.target = format->target(owner, copy, stub.address);
		if (stub.target)
			err = kmapx_vec_push(&symtab->stubs, stub);
	}
	return err;
}
