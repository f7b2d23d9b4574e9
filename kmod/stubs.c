// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stubs that an architecture's loader adds to a module: finding them, and naming each PLT slot
 * "target@plt" and each of ppc64's ftrace stubs "function@ftrace".
 *
 * A slot's layout is private to the loader, so a slot counts only if its bytes are the instructions
 * that we expect. Every architecture's decoder is compiled everywhere, and dropped where unused.
 */
#include <linux/bitops.h>
#include <linux/kallsyms.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "internal.h"

#define SLOT_SIZE_MAX 40

#define PLT_SUFFIX "@plt"
#define FTRACE_SUFFIX "@ftrace"
#define NAME_SIZE (KSYM_SYMBOL_LEN + sizeof(FTRACE_SUFFIX))

struct slot_format {
	size_t size;
	/* Returns where the slot at @address leads, given a @copy of it, or 0 if it is no slot. */
	unsigned long (*target)(const struct kmapx_owner *owner, const void *copy,
				unsigned long address);
	/* See struct kmapx_stub. */
	bool for_ftrace;
};

/* Reads nothing outside the module's own memory. */
static int scan_range(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		      unsigned long start, unsigned long size, const struct slot_format *format)
{
	struct kmapx_stub stub = { .size = format->size, .for_ftrace = format->for_ftrace };
	u64 copy[SLOT_SIZE_MAX / sizeof(u64)];
	unsigned long offset;
	int err;

	size = min(size, kmapx_owner_bytes_from(owner, start));
	err = kmapx_vec_reserve(&symtab->stubs, size / stub.size);
	if (err)
		return err;

	for (offset = 0; offset + stub.size <= size; offset += stub.size) {
		stub.address = start + offset;
		if (copy_from_kernel_nofault(copy, (void *)stub.address, stub.size))
			break;
		stub.target = format->target(owner, copy, stub.address);
		if (!stub.target)
			continue;
		err = kmapx_vec_push(&symtab->stubs, stub);
		if (err)
			return err;
	}
	return 0;
}

static int scan_section(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			const char *name, const struct slot_format *format)
{
	const struct kmapx_section *section = kmapx_owner_section(owner, name);

	if (!section)
		return 0;
	return scan_range(symtab, owner, section->start, section->size, format);
}

/* arm64: adrp x16, page; add x16, x16, offset; br x16 */

#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_ADRP_X16 0x90000010
#define ARM64_ADD_MASK 0xffc003ff
#define ARM64_ADD_X16_X16 0x91000210
#define ARM64_BR_X16 0xd61f0200

static unsigned long arm64_target(const struct kmapx_owner *owner, const void *copy,
				  unsigned long address)
{
	const __le32 *slot = copy;
	u32 adrp = le32_to_cpu(slot[0]);
	u32 add = le32_to_cpu(slot[1]);
	u32 immhi = (adrp >> 5) & 0x7ffff;
	u32 immlo = (adrp >> 29) & 3;
	u32 imm12 = (add >> 10) & 0xfff;
	long pages = sign_extend32(immhi << 2 | immlo, 20);

	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 ||
	    (add & ARM64_ADD_MASK) != ARM64_ADD_X16_X16)
		return 0;
	/* A veneer for erratum 843419 ends in a plain branch, and stands for no function. */
	if (le32_to_cpu(slot[2]) != ARM64_BR_X16)
		return 0;
	return round_down(address, SZ_4K) + pages * SZ_4K + imm12;
}

static const struct slot_format arm64_plt = { .size = 3 * sizeof(u32), .target = arm64_target };

static int find_arm64(struct kmapx_symtab *symtab, const struct kmapx_owner *owner, const char *plt,
		      const char *ftrace_trampoline)
{
	int err;

	err = scan_section(symtab, owner, plt, &arm64_plt);
	if (err)
		return err;
	return scan_section(symtab, owner, ftrace_trampoline, &arm64_plt);
}

/* ppc64, with the ELFv2 ABI */

#define PPC64_STUB_MAGIC 0x73747562 /* "stub" */
#define PPC64_MTCTR_R12 0x7d8903a6
#define PPC64_BCTR 0x4e800420
#define PPC64_MTLR_R0 0x7c0803a6
#define PPC64_BRANCH_MASK 0xfc000003
#define PPC64_BRANCH 0x48000000
#define PPC64_BRANCH_SIGN_BIT 25

struct ppc64_slot {
	u32 code[7];
	u32 magic;
	unsigned long target;
};

static_assert(sizeof(struct ppc64_slot) <= SLOT_SIZE_MAX);
static_assert(KMAPX_FTRACE_STUB_SIZE <= SLOT_SIZE_MAX);

static unsigned long ppc64_target(const struct kmapx_owner *owner, const void *copy,
				  unsigned long address)
{
	const struct ppc64_slot *slot = copy;
	size_t i;

	if (slot->magic != PPC64_STUB_MAGIC)
		return 0;
	/* Stubs differ in how they get the target into r12, but all end by jumping there. */
	for (i = 1; i < ARRAY_SIZE(slot->code); i++)
		if (slot->code[i - 1] == PPC64_MTCTR_R12 && slot->code[i] == PPC64_BCTR)
			return slot->target;
	return 0;
}

/* An ftrace stub calls the tracer for one function, restores lr, and branches back into it. */
static unsigned long ppc64_ftrace_target(const struct kmapx_owner *owner, const void *copy,
					 unsigned long address)
{
	size_t last = KMAPX_FTRACE_STUB_SIZE / sizeof(u32) - 1;
	const u32 *code = copy;
	u32 branch = code[last];

	if (code[last - 1] != PPC64_MTLR_R0 || (branch & PPC64_BRANCH_MASK) != PPC64_BRANCH)
		return 0;
	return address + last * sizeof(u32) + sign_extend32(branch, PPC64_BRANCH_SIGN_BIT);
}

static const struct slot_format ppc64_stubs = {
	.size = sizeof(struct ppc64_slot),
	.target = ppc64_target,
};

static const struct slot_format ppc64_ftrace_stubs = {
	.size = KMAPX_FTRACE_STUB_SIZE,
	.target = ppc64_ftrace_target,
	.for_ftrace = true,
};

static int find_ppc64(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		      const struct module *mod)
{
	struct kmapx_region area = kmapx_module_ftrace_stubs(mod);
	int err;

	err = scan_section(symtab, owner, ".stubs", &ppc64_stubs);
	if (err)
		return err;
	return scan_range(symtab, owner, area.start, area.size, &ppc64_ftrace_stubs);
}

/* RISC-V: auipc t0, high; ld t1, low(t0); jr t1 */

#define RISCV_AUIPC_MASK 0xfffU
#define RISCV_AUIPC_T0 0x297
#define RISCV_LD_MASK 0xfffffU
#define RISCV_LD_T1_T0 0x2b303
#define RISCV_JR_T1 0x00030067

static unsigned long riscv_target(const struct kmapx_owner *owner, const void *copy,
				  unsigned long address)
{
	const u32 *slot = copy;
	s32 high = slot[0] & ~RISCV_AUIPC_MASK;
	s32 low = (s32)slot[1] >> 20;
	unsigned long got_entry = address + high + low;
	unsigned long target;

	if ((slot[0] & RISCV_AUIPC_MASK) != RISCV_AUIPC_T0 ||
	    (slot[1] & RISCV_LD_MASK) != RISCV_LD_T1_T0 || slot[2] != RISCV_JR_T1)
		return 0;
	if (kmapx_owner_bytes_from(owner, got_entry) < sizeof(target))
		return 0;
	if (copy_from_kernel_nofault(&target, (void *)got_entry, sizeof(target)))
		return 0;
	return target;
}

static const struct slot_format riscv_plt = { .size = 3 * sizeof(u32), .target = riscv_target };

/*
 * s390: "basr %r1,0; lg %r1,DISPLACEMENT(%r1)", a branch, and the target that the lg loads. The
 * branch is "br %r1" and padding, or a jump to the module's expoline. That jump has grown from four
 * bytes to six, and no header says which a kernel has.
 */

struct s390_short_slot {
	u64 load;
	u16 branch[2];
	unsigned long target;
} __packed;

struct s390_long_slot {
	u64 load;
	u16 branch[3];
	unsigned long target;
} __packed;

static_assert(sizeof(struct s390_long_slot) <= SLOT_SIZE_MAX);

/* The basr and the lg. The displacement counts from the end of the two-byte basr. */
#define S390_LOAD_TARGET(type) (0x0d10e31010000004ULL | (offsetof(type, target) - 2) << 16)
#define S390_BR_R1 0x07f1
#define S390_JUMP_SHORT 0xa7f4
#define S390_JUMP_LONG 0xc0f4

static unsigned long s390_short_target(const struct kmapx_owner *owner, const void *copy,
				       unsigned long address)
{
	const struct s390_short_slot *slot = copy;

	if (slot->load != S390_LOAD_TARGET(struct s390_short_slot))
		return 0;
	if (slot->branch[0] != S390_BR_R1 && slot->branch[0] != S390_JUMP_SHORT)
		return 0;
	return slot->target;
}

static unsigned long s390_long_target(const struct kmapx_owner *owner, const void *copy,
				      unsigned long address)
{
	const struct s390_long_slot *slot = copy;

	if (slot->load != S390_LOAD_TARGET(struct s390_long_slot))
		return 0;
	if (slot->branch[0] != S390_BR_R1 && slot->branch[0] != S390_JUMP_LONG)
		return 0;
	return slot->target;
}

static const struct slot_format s390_short_plt = {
	.size = sizeof(struct s390_short_slot),
	.target = s390_short_target,
};

static const struct slot_format s390_long_plt = {
	.size = sizeof(struct s390_long_slot),
	.target = s390_long_target,
};

/* No slot fits both formats. Neither fits the expoline, or a livepatch's unfilled slot. */
static int find_s390(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	size_t nr_before = symtab->stubs.count;
	int err;

	err = scan_section(symtab, owner, ".plt", &s390_long_plt);
	if (err || symtab->stubs.count > nr_before)
		return err;
	return scan_section(symtab, owner, ".plt", &s390_short_plt);
}

int kmapx_stubs_find(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return find_arm64(symtab, owner, ".plt", ".text.ftrace_trampoline");
	if (IS_ENABLED(CONFIG_PPC64) && IS_ENABLED(CONFIG_CPU_LITTLE_ENDIAN))
		return find_ppc64(symtab, owner, mod);
	/* RISC-V's mod->arch points at section headers that have been freed, so go by name. */
	if (IS_ENABLED(CONFIG_RISCV))
		return scan_section(symtab, owner, ".plt", &riscv_plt);
	if (IS_ENABLED(CONFIG_S390))
		return find_s390(symtab, owner);
	return 0;
}

int kmapx_stubs_find_init(struct kmapx_symtab *symtab, const struct kmapx_owner *owner)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return find_arm64(symtab, owner, ".init.plt", ".init.text.ftrace_trampoline");
	return 0;
}

/* Puts the name of the imported function at @target in @name. Returns false if there is none. */
static bool name_import(const struct kmapx_owner *owner, unsigned long target, char *name)
{
	bool is_in_module;
	char *offset;

	/* Not every kernel keeps the module there while its name is copied. */
	rcu_read_lock();
	sprint_symbol(name, target);
	rcu_read_unlock();

	/* "name+0x0/0x40 [module]" */
	offset = strstr(name, "+0x0/");
	if (!offset)
		return false;
	/*
	 * A slot may lead to the module's own init code, whose address is reused once it is freed.
	 * A true import is in vmlinux or in a module loaded earlier; and if that is still there
	 * afterwards, it was there during the lookup.
	 */
	is_in_module = strchr(offset, '[');
	if (is_in_module && !kmapx_loads_older_holds(owner->load_id, target))
		return false;
	*offset = '\0';
	return true;
}

/* The module's own symbols are the first @nr_own. An address stands in for an unknown name. */
static void name_target(const struct kmapx_owner *owner, size_t nr_own,
			const struct kmapx_stub *stub, char *name)
{
	const char *own;

	if (stub->for_ftrace)
		own = kmapx_symtab_function_around(owner->symtab, nr_own, stub->target);
	else
		own = kmapx_symtab_function_at(owner->symtab, nr_own, stub->target);

	if (own)
		strscpy(name, own, KSYM_SYMBOL_LEN);
	else if (stub->for_ftrace || !name_import(owner, stub->target, name))
		snprintf(name, NAME_SIZE, "0x%lx", stub->target);
}

int kmapx_stubs_name(struct kmapx_owner *owner)
{
	struct kmapx_symtab *symtab = owner->symtab;
	size_t nr_own = symtab->symbols.count;
	struct kmapx_stub *stub;
	char *name;
	int err = 0;

	kmapx_symtab_sort(symtab);
	if (!symtab->stubs.count)
		return 0;
	name = kmalloc(NAME_SIZE, KMAPX_GFP);
	if (!name)
		return -ENOMEM;

	kmapx_vec_for_each(stub, &symtab->stubs) {
		const struct kmapx_entry symbol = {
			.address = stub->address,
			.size = stub->size,
			.type = 't',
			.kind = KMAPX_STUB,
			.basis = KMAPX_BASIS_KERNEL,
		};
		size_t length;

		name_target(owner, nr_own, stub, name);
		length = strlcat(name, stub->for_ftrace ? FTRACE_SUFFIX : PLT_SUFFIX, NAME_SIZE);
		err = kmapx_symtab_add(symtab, symbol, name, length);
		if (err)
			break;
		cond_resched();
	}

	kfree(name);
	kmapx_symtab_sort(symtab);
	return err;
}
