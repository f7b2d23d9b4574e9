// SPDX-License-Identifier: GPL-2.0-or-later
/* ppc64 with the ELFv2 ABI. */
#include <linux/bitops.h>

#include "../compat.h"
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

#define BRANCH_MASK 0xfc000003
#define BRANCH 0x48000000

/* Such a stub calls the tracer for one function, and ends with a branch back into that. */
static unsigned long ftrace_stub_target(const struct kmapx_owner *owner, const void *copy,
					unsigned long address)
{
	size_t last = KMAPX_FTRACE_STUB_SIZE / sizeof(u32) - 1;
	u32 branch = ((const u32 *)copy)[last];

	if ((branch & BRANCH_MASK) != BRANCH)
		return 0;
	return address + last * sizeof(u32) + sign_extend32(branch, 25);
}

static const struct kmapx_slot_format stubs = { sizeof(struct stub), stub_target };
static const struct kmapx_slot_format ftrace_stubs = { KMAPX_FTRACE_STUB_SIZE, ftrace_stub_target,
						       .for_ftrace = true };

static_assert(KMAPX_FTRACE_STUB_SIZE <= KMAPX_SLOT_MAX);

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	struct kmapx_region area = kmapx_module_ftrace_stubs(mod);
	int err = kmapx_slots_scan(symtab, owner, ".stubs", &stubs);

	return err ?: kmapx_slots_scan_range(symtab, owner, area.start, area.size, &ftrace_stubs);
}
