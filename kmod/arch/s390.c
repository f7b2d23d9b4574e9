// SPDX-License-Identifier: GPL-2.0-or-later
/* The loader puts a GOT and a PLT before .text, with no section or symbol. */
#include "../compat.h"
#include "arch.h"

/* basr %r1,0; lg %r1,12(%r1); br %r1 or a jump to an expoline; the target */
struct plt_slot {
	u16 basr;
	u8 code[12];
	unsigned long target;
} __packed;

static_assert(sizeof(struct plt_slot) <= KMAPX_SLOT_MAX);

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

/* Passes over the shared expoline, and slots that a livepatch has yet to fill. */
static unsigned long plt_target(const struct kmapx_owner *owner, const void *copy,
				unsigned long address)
{
	const struct plt_slot *slot = copy;

	return slot->basr == BASR_R1_R0 ? slot->target : 0;
}

static const struct kmapx_slot_format plt = { sizeof(struct plt_slot), plt_target };

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	return kmapx_slots_scan(symtab, owner, ".plt", &plt);
}
