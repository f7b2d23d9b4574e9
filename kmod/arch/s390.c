// SPDX-License-Identifier: GPL-2.0-or-later
/* The loader puts a GOT and a PLT before .text, with no section or symbol. */
#include "../compat.h"
#include "arch.h"

/*
 * A PLT slot is "basr %r1,0; lg %r1,DISPLACEMENT(%r1)", a branch, and the target that the lg
 * loads. The branch is "br %r1" and padding, or a jump to the module's expoline. That jump has
 * grown from four bytes to six, and no header says which a kernel has.
 */
struct short_slot {
	u64 load;
	u16 branch[2];
	unsigned long target;
} __packed;

struct long_slot {
	u64 load;
	u16 branch[3];
	unsigned long target;
} __packed;

static_assert(sizeof(struct long_slot) <= KMAPX_SLOT_MAX);

/* The basr and the lg. The displacement counts from the end of the basr. */
#define LOAD_TARGET(type) (0x0d10e31010000004ULL | (offsetof(type, target) - 2) << 16)
#define BR_R1 0x07f1
#define JUMP_SHORT 0xa7f4
#define JUMP_LONG 0xc0f4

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

static unsigned long short_target(const struct kmapx_owner *owner, const void *copy,
				  unsigned long address)
{
	const struct short_slot *slot = copy;
	bool branches = slot->branch[0] == BR_R1 || slot->branch[0] == JUMP_SHORT;

	return slot->load == LOAD_TARGET(struct short_slot) && branches ? slot->target : 0;
}

static unsigned long long_target(const struct kmapx_owner *owner, const void *copy,
				 unsigned long address)
{
	const struct long_slot *slot = copy;
	bool branches = slot->branch[0] == BR_R1 || slot->branch[0] == JUMP_LONG;

	return slot->load == LOAD_TARGET(struct long_slot) && branches ? slot->target : 0;
}

static const struct kmapx_slot_format short_plt = { sizeof(struct short_slot), short_target };
static const struct kmapx_slot_format long_plt = { sizeof(struct long_slot), long_target };

/*
 * No slot fits both formats. Neither fits the expoline, or a slot that a livepatch has yet
 * to fill.
 */
int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	size_t nr_before = symtab->stubs.count;
	int err = kmapx_slots_scan(symtab, owner, ".plt", &long_plt);

	if (err || symtab->stubs.count > nr_before)
		return err;
	return kmapx_slots_scan(symtab, owner, ".plt", &short_plt);
}
