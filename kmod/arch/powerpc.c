// SPDX-License-Identifier: GPL-2.0-or-later
/* ppc64 with the ELFv2 ABI. */
#include "arch.h"

#define STUB_MAGIC 0x73747562 /* "stub" */

struct stub {
	u32 code[7];
	u32 magic;
	unsigned long target;
};

static_assert(sizeof(struct stub) <= KMAPX_SLOT_MAX);

static unsigned long stub_target(const struct kmapx_owner *owner, const void *copy,
				 unsigned long address)
{
	const struct stub *stub = copy;

	return stub->magic == STUB_MAGIC ? stub->target : 0;
}

static const struct kmapx_slot_format stubs = { sizeof(struct stub), stub_target };

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	return kmapx_slots_scan(symtab, owner, ".stubs", &stubs);
}
