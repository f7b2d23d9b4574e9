// SPDX-License-Identifier: GPL-2.0-or-later
/* mod->arch points at section headers that are freed after the load, so go by name. */
#include <linux/uaccess.h>

#include "arch.h"

#define AUIPC_T0 0x297
#define LD_T1_T0 0x2b303
#define JR_T1 0x00030067

/* auipc t0, high; ld t1, low(t0); jr t1 */
static unsigned long plt_target(const struct kmapx_owner *owner, const void *copy,
				unsigned long address)
{
	const u32 *slot = copy;
	unsigned long entry = address + (s32)(slot[0] & ~0xfffU) + ((s32)slot[1] >> 20), target;

	if ((slot[0] & 0xfff) != AUIPC_T0 || (slot[1] & 0xfffff) != LD_T1_T0 || slot[2] != JR_T1)
		return 0;
	if (kmapx_owner_bytes_from(owner, entry) < sizeof(target) ||
	    copy_from_kernel_nofault(&target, (void *)entry, sizeof(target)))
		return 0;
	return target;
}

static const struct kmapx_slot_format plt = { 12, plt_target };

int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	return kmapx_slots_scan(symtab, owner, ".plt", &plt);
}
