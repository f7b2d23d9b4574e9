// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the PLT slots that arm64's loader adds to a module, and their targets. */
#include <linux/bitops.h>

#include "arch.h"

#define ADRP_MASK 0x9f00001f
#define ADRP_X16 0x90000010
#define ADD_MASK 0xffc003ff
#define ADD_X16_X16 0x91000210
#define BR_X16 0xd61f0200

/* adrp x16, page; add x16, x16, offset; br x16 */
static unsigned long plt_target(const struct kmapx_owner *owner, const void *copy,
				unsigned long address)
{
	const __le32 *slot = copy;
	u32 adrp = le32_to_cpu(slot[0]), add = le32_to_cpu(slot[1]);
	long pages = sign_extend32((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 20);

	/* A veneer for erratum 843419 ends in a plain branch, and stands for no function. */
	if ((adrp & ADRP_MASK) != ADRP_X16 || (add & ADD_MASK) != ADD_X16_X16 ||
	    le32_to_cpu(slot[2]) != BR_X16)
		return 0;
	return (address & ~0xfffUL) + pages * 0x1000 + (add >> 10 & 0xfff);
}

static const struct kmapx_slot_format plt = { 12, plt_target };

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	return kmapx_slots_scan(symtab, owner, ".plt", &plt) ?:
		       kmapx_slots_scan(symtab, owner, ".text.ftrace_trampoline", &plt);
}

int kmapx_arch_init_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	return kmapx_slots_scan(symtab, owner, ".init.plt", &plt) ?:
		       kmapx_slots_scan(symtab, owner, ".init.text.ftrace_trampoline", &plt);
}
