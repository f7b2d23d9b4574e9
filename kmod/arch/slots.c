// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks an array of PLT slots or stubs, and notes where each leads. */
#include <linux/uaccess.h>

#include "arch.h"

/* Reads nothing outside the module's own memory. */
int kmapx_slots_scan_range(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			   unsigned long start, unsigned long size,
			   const struct kmapx_slot_format *format)
{
	struct kmapx_stub stub = { .size = format->size, .for_ftrace = format->for_ftrace };
	u64 copy[KMAPX_SLOT_MAX / sizeof(u64)];
	unsigned long offset;
	int err;

	size = min(size, kmapx_owner_bytes_from(owner, start));
	err = kmapx_vec_reserve(&symtab->stubs, size / stub.size);
	for (offset = 0; !err && offset + stub.size <= size; offset += stub.size) {
		stub.address = start + offset;
		if (copy_from_kernel_nofault(copy, (void *)stub.address, stub.size))
			break;
		stub.target = format->target(owner, copy, stub.address);
		if (stub.target)
			err = kmapx_vec_push(&symtab->stubs, stub);
	}
	return err;
}

int kmapx_slots_scan(struct kmapx_symtab *symtab, const struct kmapx_owner *owner, const char *name,
		     const struct kmapx_slot_format *format)
{
	const struct kmapx_section *section = kmapx_owner_section(owner, name);

	if (!section)
		return 0;
	return kmapx_slots_scan_range(symtab, owner, section->start, section->size, format);
}
