// SPDX-License-Identifier: GPL-2.0-or-later
/* ppc64 with the ELFv2 ABI. */
#include <linux/bitops.h>

#include "../compat.h"
#include "arch.h"

#define STUB_MAGIC 0x73747562 /* "stub" */
#define MTCTR_R12 0x7d8903a6
#define BCTR 0x4e800420

struct stub {
	u32 code[7];
	u32 magic;
	unsigned long target;
};

static_assert(sizeof(struct stub) <= KMAPX_SLOT_MAX);

/* Kinds of stub differ in how they get the target into r12, but all end by jumping there. */
static bool jumps_to_r12(const struct stub *stub)
{
	size_t i;

	for (i = 1; i < ARRAY_SIZE(stub->code); i++)
		if (stub->code[i - 1] == MTCTR_R12 && stub->code[i] == BCTR)
			return true;
	return false;
}

static unsigned long stub_target(const struct kmapx_owner *owner, const void *copy,
				 unsigned long address)
{
	const struct stub *stub = copy;

	return stub->magic == STUB_MAGIC && jumps_to_r12(stub) ? stub->target : 0;
}

#define MTLR_R0 0x7c0803a6
#define BRANCH_MASK 0xfc000003
#define BRANCH 0x48000000

/* An ftrace stub calls the tracer for one function, restores lr, and branches back into it. */
static unsigned long ftrace_stub_target(const struct kmapx_owner *owner, const void *copy,
					unsigned long address)
{
	size_t last = KMAPX_FTRACE_STUB_SIZE / sizeof(u32) - 1;
	const u32 *code = copy;
	u32 branch = code[last];

	if (code[last - 1] != MTLR_R0 || (branch & BRANCH_MASK) != BRANCH)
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
