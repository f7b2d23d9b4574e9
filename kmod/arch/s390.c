// SPDX-License-Identifier: GPL-2.0-or-later
/* The loader puts a GOT and a PLT before .text, with no section or symbol. */
#include <linux/uaccess.h>

#include "../compat.h"
#include "arch.h"

/* basr %r1,0; lg %r1,12(%r1); br %r1 or a jump to an expoline; the target */
struct plt_slot {
	u16 basr;
	u8 code[12];
	unsigned long target;
} __packed;

#define BASR_R1_R0 0x0d10

int kmapx_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	unsigned long base = kmapx_module_block(mod, KMAPX_TEXT).start;
	int err = kmapx_owner_add_region(owner, kmapx_module_trampolines(mod));

	if (!err && mod->arch.got_size)
		err = kmapx_owner_add_section(owner, ".got", base + mod->arch.got_offset,
					      mod->arch.got_size, KMAPX_BASIS_KERNEL);
	if (!err && mod->arch.plt_size)
		err = kmapx_owner_add_section(owner, ".plt", base + mod->arch.plt_offset,
					      mod->arch.plt_size, KMAPX_BASIS_KERNEL);
	return err;
}

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	unsigned long start = kmapx_module_block(mod, KMAPX_TEXT).start + mod->arch.plt_offset;
	struct kmapx_stub stub = { .size = sizeof(struct plt_slot) };
	struct plt_slot slot;

	for (stub.address = start; stub.address + stub.size <= start + mod->arch.plt_size;
	     stub.address += stub.size) {
		/* Passes over the shared expoline, and slots that a livepatch has yet to fill. */
		if (copy_from_kernel_nofault(&slot, (void *)stub.address, sizeof(slot)) ||
		    slot.basr != BASR_R1_R0)
			continue;
		stub.target = slot.target;
		if (kmapx_vec_push(&symtab->stubs, stub))
			return -ENOMEM;
	}
	return 0;
}
