/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decodes the branches of arm64 and s390, for the extent rules, the unwinder and perf's callees.
 * Instructions and fields are named as in the Arm Architecture Reference Manual and in the
 * z/Architecture Principles of Operation.
 */
#ifndef KMAPX_EXTENT_BRANCHES_H
#define KMAPX_EXTENT_BRANCHES_H

#include "../portable.h"

/* Returns the low @bits of @value as a signed number. */
static inline long long kmapx_sign_extend(u64 value, unsigned int bits)
{
	u64 sign = 1ULL << (bits - 1);

	return (long long)((value & (2 * sign - 1)) ^ sign) - (long long)sign;
}

#define A64_INSN_SIZE 4U

/* The first instruction of a patched ftrace site. The call comes next. */
#define A64_MOV_X9_X30 0xaa1e03e9
/* "brk #4", which a kprobe puts in place of an instruction that it runs elsewhere. */
#define A64_BRK_KPROBE 0xd4200080

static inline bool a64_is_b(u32 insn)
{
	return (insn & 0xfc000000) == 0x14000000;
}

static inline bool a64_is_bl(u32 insn)
{
	return (insn & 0xfc000000) == 0x94000000;
}

static inline bool a64_is_b_cond(u32 insn)
{
	return (insn & 0xff000000) == 0x54000000;
}

/* CBZ and CBNZ */
static inline bool a64_is_compare_and_branch(u32 insn)
{
	return (insn & 0x7e000000) == 0x34000000;
}

/* TBZ and TBNZ */
static inline bool a64_is_test_and_branch(u32 insn)
{
	return (insn & 0x7e000000) == 0x36000000;
}

/* BR, BLR, RET and ERET, with or without pointer authentication. See a64_branch_opc(). */
static inline bool a64_is_branch_register(u32 insn)
{
	return (insn & 0xfe000000) == 0xd6000000;
}

static inline bool a64_is_brk(u32 insn)
{
	return (insn & 0xffe0001f) == 0xd4200000;
}

enum a64_branch_opc {
	A64_OPC_BR,
	A64_OPC_BLR,
	A64_OPC_RET,
};

/* Returns the opc of a branch to a register, less the bit for pointer authentication. */
static inline u32 a64_branch_opc(u32 insn)
{
	return insn >> 21 & 7;
}

/* B or BL */
static inline bool a64_is_branch_immediate(u32 insn)
{
	return a64_is_b(insn) || a64_is_bl(insn);
}

static inline bool a64_is_conditional_branch(u32 insn)
{
	return a64_is_b_cond(insn) || a64_is_compare_and_branch(insn) ||
	       a64_is_test_and_branch(insn);
}

/* Returns the distance in bytes from a direct branch to its target, and 0 for anything else. */
static inline long long a64_branch_offset(u32 insn)
{
	if (a64_is_branch_immediate(insn))
		return A64_INSN_SIZE * kmapx_sign_extend(insn, 26);
	if (a64_is_b_cond(insn) || a64_is_compare_and_branch(insn))
		return A64_INSN_SIZE * kmapx_sign_extend(insn >> 5, 19);
	if (a64_is_test_and_branch(insn))
		return A64_INSN_SIZE * kmapx_sign_extend(insn >> 5, 14);
	return 0;
}

/* Every instruction of s390 is one, two or three halfwords long. */
#define S390_HALFWORD 2
#define S390_RIL_SIZE 6

/* An instruction's first byte: its opcode, or the start of those of a format. */
#define S390_OP_BCR 0x07
#define S390_OP_BC 0x47
#define S390_OP_RI 0xa7
#define S390_OP_RIL 0xc0
/* Loads and stores, and then comparisons, of an operand at a relative address. */
#define S390_OP_RIL_LOAD_STORE 0xc4
#define S390_OP_RIL_COMPARE 0xc6

/* The opcode extensions that S390_OP_RI and S390_OP_RIL share: BRC and BRCL, BRAS and BRASL. */
#define S390_EXT_BRC 4
#define S390_EXT_BRAS 5

/* A branch's condition mask. */
#define S390_MASK_NEVER 0
#define S390_MASK_ALWAYS 15

/* A call leaves its return address in r14. */
#define S390_LINK_REGISTER 14

/* The first two bits give an instruction's length. */
static inline u32 s390_length(const u8 *insn)
{
	static const u8 lengths[] = { 2, 4, 4, 6 };

	return lengths[insn[0] >> 6];
}

static inline u16 s390_halfword(const u8 *bytes)
{
	return (u16)(bytes[0] << 8 | bytes[1]);
}

/* Bits 8 to 11: the register R1, or a branch's mask M1. */
static inline u32 s390_r1(const u8 *insn)
{
	return insn[1] >> 4;
}

/* Bits 12 to 15, which extend the opcode in the formats RI and RIL. */
static inline u32 s390_extension(const u8 *insn)
{
	return insn[1] & 15;
}

/* The signed I2 of the formats RI and RIE. */
static inline long long s390_immediate16(const u8 *insn)
{
	return kmapx_sign_extend(s390_halfword(insn + 2), 16);
}

/* The signed I2 of the format RIL. */
static inline long long s390_immediate32(const u8 *insn)
{
	return kmapx_sign_extend((u32)s390_halfword(insn + 2) << 16 | s390_halfword(insn + 4), 32);
}

/* BRCL, BRASL, LARL and the other "relative long" instructions are among these opcodes. */
static inline bool s390_may_be_relative_long(const u8 *insn)
{
	return insn[0] == S390_OP_RIL || insn[0] == S390_OP_RIL_LOAD_STORE ||
	       insn[0] == S390_OP_RIL_COMPARE;
}

/* Returns the distance in bytes from an instruction with a relative address to that address. */
static inline long long s390_relative_offset(const u8 *insn)
{
	if (s390_may_be_relative_long(insn))
		return S390_HALFWORD * s390_immediate32(insn);
	return S390_HALFWORD * s390_immediate16(insn);
}

/* BRC or BRCL, with any mask. */
static inline bool s390_is_relative_branch(const u8 *insn)
{
	return (insn[0] == S390_OP_RI || insn[0] == S390_OP_RIL) &&
	       s390_extension(insn) == S390_EXT_BRC;
}

/* BRAS or BRASL, with r14. */
static inline bool s390_is_relative_call(const u8 *insn)
{
	return (insn[0] == S390_OP_RI || insn[0] == S390_OP_RIL) &&
	       s390_extension(insn) == S390_EXT_BRAS && s390_r1(insn) == S390_LINK_REGISTER;
}

#endif
