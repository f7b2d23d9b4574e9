// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decodes the slots of each architecture's PLT, and ppc64's ftrace stubs. */
#include "stubs.h"

#define INSN_SIZE 4
#define POINTER_SIZE 8

/* Returns the slot's instruction at @index, on a machine whose instructions are little-endian. */
static u32 insn_at(const struct kmapx_slot *slot, size_t index)
{
	return (u32)kmapx_number_at(slot->bytes + index * INSN_SIZE, INSN_SIZE, false);
}

/* Takes the low @bits of @value as a signed number. */
static u64 sign_extended(u64 value, unsigned int bits)
{
	u64 sign = (u64)1 << (bits - 1);

	return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* arm64: adrp x16, page; add x16, x16, offset; br x16 */

#define ARM64_ADRP_MASK 0x9f00001f
#define ARM64_ADRP_X16 0x90000010
#define ARM64_ADD_MASK 0xffc003ff
#define ARM64_ADD_X16_X16 0x91000210
#define ARM64_BR_X16 0xd61f0200
#define ARM64_ADRP_SHIFT 12

static u64 arm64_target(const struct kmapx_slot *slot)
{
	u32 adrp = insn_at(slot, 0);
	u32 add = insn_at(slot, 1);
	u32 immhi = (adrp >> 5) & 0x7ffff;
	u32 immlo = (adrp >> 29) & 3;
	u32 imm12 = (add >> 10) & 0xfff;
	u64 page = (slot->address >> ARM64_ADRP_SHIFT) + sign_extended(immhi << 2 | immlo, 21);

	if ((adrp & ARM64_ADRP_MASK) != ARM64_ADRP_X16 ||
	    (add & ARM64_ADD_MASK) != ARM64_ADD_X16_X16)
		return 0;
	/* A veneer for erratum 843419 ends in a plain branch, and stands for no function. */
	if (insn_at(slot, 2) != ARM64_BR_X16)
		return 0;
	return (page << ARM64_ADRP_SHIFT) + imm12;
}

const struct kmapx_slot_format kmapx_arm64_plt = { .size = 12, .target = arm64_target };

/* ppc64, with the ELFv2 ABI: seven instructions, a magic number and the target */

#define PPC64_NR_INSNS 7
#define PPC64_TARGET_OFFSET 32
#define PPC64_STUB_MAGIC 0x73747562 /* "stub" */
#define PPC64_MTCTR_R12 0x7d8903a6
#define PPC64_BCTR 0x4e800420
#define PPC64_MTLR_R0 0x7c0803a6
#define PPC64_BRANCH_MASK 0xfc000003
#define PPC64_BRANCH 0x48000000
#define PPC64_BRANCH_BITS 26

static u64 ppc64_target(const struct kmapx_slot *slot)
{
	size_t i;

	if (insn_at(slot, PPC64_NR_INSNS) != PPC64_STUB_MAGIC)
		return 0;
	/* Stubs differ in how they get the target into r12, but all end by jumping there. */
	for (i = 1; i < PPC64_NR_INSNS; i++)
		if (insn_at(slot, i - 1) == PPC64_MTCTR_R12 && insn_at(slot, i) == PPC64_BCTR)
			return kmapx_number_at(slot->bytes + PPC64_TARGET_OFFSET, POINTER_SIZE,
					       false);
	return 0;
}

/*
 * An ftrace stub calls the tracer for one function, restores lr, and branches back into it. That
 * branch is the instruction at @last.
 */
static u64 ppc64_branch_back(const struct kmapx_slot *slot, size_t last)
{
	u32 branch = insn_at(slot, last);

	if (insn_at(slot, last - 1) != PPC64_MTLR_R0 ||
	    (branch & PPC64_BRANCH_MASK) != PPC64_BRANCH)
		return 0;
	return slot->address + last * INSN_SIZE + sign_extended(branch, PPC64_BRANCH_BITS);
}

static u64 ppc64_ftrace_target(const struct kmapx_slot *slot)
{
	return ppc64_branch_back(slot, 3);
}

static u64 ppc64_ftrace_with_ops_target(const struct kmapx_slot *slot)
{
	return ppc64_branch_back(slot, 5);
}

const struct kmapx_slot_format kmapx_ppc64_stubs = {
	.size = PPC64_TARGET_OFFSET + POINTER_SIZE,
	.target = ppc64_target,
};

const struct kmapx_slot_format kmapx_ppc64_ftrace_stubs = {
	.size = 16,
	.target = ppc64_ftrace_target,
	.for_ftrace = true,
};

const struct kmapx_slot_format kmapx_ppc64_ftrace_stubs_with_ops = {
	.size = 24,
	.target = ppc64_ftrace_with_ops_target,
	.for_ftrace = true,
};

/* RISC-V: auipc t0, high; ld t1, low(t0); jr t1 */

#define RISCV_AUIPC_MASK 0xfffU
#define RISCV_AUIPC_T0 0x297
#define RISCV_LD_MASK 0xfffffU
#define RISCV_LD_T1_T0 0x2b303
#define RISCV_JR_T1 0x00030067

static u64 riscv_target(const struct kmapx_slot *slot)
{
	u32 auipc = insn_at(slot, 0);
	u32 ld = insn_at(slot, 1);
	u64 high = sign_extended(auipc & ~RISCV_AUIPC_MASK, 32);
	u64 low = sign_extended(ld >> 20, 12);

	if ((auipc & RISCV_AUIPC_MASK) != RISCV_AUIPC_T0 ||
	    (ld & RISCV_LD_MASK) != RISCV_LD_T1_T0 || insn_at(slot, 2) != RISCV_JR_T1)
		return 0;
	return slot->read_pointer(slot->module, slot->address + high + low);
}

const struct kmapx_slot_format kmapx_riscv_plt = { .size = 12, .target = riscv_target };

/*
 * s390: "basr %r1,0; lg %r1,DISPLACEMENT(%r1)", a branch, and the target that the lg loads. The
 * branch is "br %r1" and padding, or a jump to the module's expoline. That jump has grown from four
 * bytes to six, and no header says which a kernel has.
 */

#define S390_LOAD_SIZE 8
#define S390_SHORT_TARGET_OFFSET (S390_LOAD_SIZE + 4)
#define S390_LONG_TARGET_OFFSET (S390_LOAD_SIZE + 6)
/* The basr and the lg. The displacement counts from the end of the two-byte basr. */
#define S390_LOAD_FROM(offset) (0x0d10e31010000004ULL | ((offset) - 2) << 16)
#define S390_BR_R1 0x07f1
#define S390_JUMP_SHORT 0xa7f4
#define S390_JUMP_LONG 0xc0f4

static u64 s390_target(const struct kmapx_slot *slot, size_t target_offset, u16 jump)
{
	u64 branch = kmapx_number_at(slot->bytes + S390_LOAD_SIZE, sizeof(jump), true);

	if (kmapx_number_at(slot->bytes, S390_LOAD_SIZE, true) != S390_LOAD_FROM(target_offset))
		return 0;
	if (branch != S390_BR_R1 && branch != jump)
		return 0;
	return kmapx_number_at(slot->bytes + target_offset, POINTER_SIZE, true);
}

static u64 s390_short_target(const struct kmapx_slot *slot)
{
	return s390_target(slot, S390_SHORT_TARGET_OFFSET, S390_JUMP_SHORT);
}

static u64 s390_long_target(const struct kmapx_slot *slot)
{
	return s390_target(slot, S390_LONG_TARGET_OFFSET, S390_JUMP_LONG);
}

const struct kmapx_slot_format kmapx_s390_short_plt = {
	.size = S390_SHORT_TARGET_OFFSET + POINTER_SIZE,
	.target = s390_short_target,
};

const struct kmapx_slot_format kmapx_s390_long_plt = {
	.size = S390_LONG_TARGET_OFFSET + POINTER_SIZE,
	.target = s390_long_target,
};
