// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The extent rule for little-endian ppc64: drop the padding, and what no branch reaches after the
 * last exit. That is the body of an overridden weak function, or replacement code for other CPUs.
 * Instructions and fields are named as in the Power ISA.
 */
#include "extent.h"

#define INSN_SIZE 4
#define FUNCTION_ALIGN 16

#define INSN_NOP 0x60000000
/* "ori r2, r2, 0" ends a dispatch group, and gas pads with it too. */
#define INSN_GROUP_NOP 0x60420000
#define INSN_BLR 0x4e800020
/* The high half of "addis r2, r12, N", with which a function finds its TOC. */
#define SET_UP_TOC 0x3c4c

/* The primary opcode, and the AA and LK bits. */
#define BRANCH_MASK 0xfc000003
#define INSN_B 0x48000000
#define INSN_BL 0x48000001
#define INSN_BC 0x40000000
/* The signed distance of b, and that of bc. */
#define LI_MASK 0x03fffffc
#define LI_SIGN 0x02000000
#define BD_MASK 0x0000fffc
#define BD_SIGN 0x00008000

/* The mask leaves out the bit that tells tw from td. */
#define TRAP_MASK 0xfc00077e
#define INSN_TW 0x7c000008

enum primary_opcode {
	OPCODE_TDI = 2,
	OPCODE_TWI = 3,
	OPCODE_BC = 16,
	OPCODE_SC = 17,
	OPCODE_B = 18,
	/* The XL form, which has bclr, bcctr and rfid. */
	OPCODE_XL = 19,
};

static bool is_padding(u32 insn)
{
	return !insn || insn == INSN_NOP || insn == INSN_GROUP_NOP;
}

static bool is_b(u32 insn)
{
	return (insn & BRANCH_MASK) == INSN_B;
}

/* Any branch or trap, taken or not, or a return from an interrupt. */
static bool may_leave(u32 insn)
{
	u32 opcode = insn >> 26;

	if (opcode >= OPCODE_BC && opcode <= OPCODE_XL)
		return true;
	return opcode == OPCODE_TDI || opcode == OPCODE_TWI || (insn & TRAP_MASK) == INSN_TW;
}

/* Returns how far b or bc leads forwards, and 0 for anything else. */
static u32 distance_forwards(u32 insn)
{
	if (is_b(insn) && !(insn & LI_SIGN))
		return insn & LI_MASK;
	if ((insn & BRANCH_MASK) == INSN_BC && !(insn & BD_SIGN))
		return insn & BD_MASK;
	return 0;
}

static bool starts_function(const struct kmapx_code *code, u32 insn, u32 at)
{
	return insn >> 16 == SET_UP_TOC && kmapx_code_is_aligned(code, at, FUNCTION_ALIGN);
}

/* The NOP after a call, where the linker may restore the TOC, is the function's. */
static bool is_toc_slot(const struct kmapx_code *code, u32 at)
{
	if (!at || at >= code->size)
		return false;
	return (kmapx_code_le32(code, at - INSN_SIZE) & BRANCH_MASK) == INSN_BL &&
	       kmapx_code_le32(code, at) == INSN_NOP;
}

u32 kmapx_extent_powerpc(const struct kmapx_code *code)
{
	/* The end of the last instruction that is no padding. */
	u32 end = 0;
	/* The end of the last exit, or 0 if code goes on after it. */
	u32 exit_end = 0;
	u32 farthest_target = 0;
	u32 at;

	if (code->size % INSN_SIZE)
		return KMAPX_EXTENT_UNKNOWN;

	for (at = 0; at < code->size; at += INSN_SIZE) {
		u32 insn = kmapx_code_le32(code, at);
		u32 target = at + distance_forwards(insn);

		if (end && at > farthest_target && starts_function(code, insn, at))
			break;
		if (is_padding(insn))
			continue;

		end = at + INSN_SIZE;
		if (target > at && target < code->size && target > farthest_target)
			farthest_target = target;
		if (!may_leave(insn))
			continue;
		if ((insn == INSN_BLR || is_b(insn)) && farthest_target < end)
			exit_end = end;
		else
			exit_end = 0;
	}
	if (exit_end)
		return exit_end;
	if (is_toc_slot(code, end))
		return end + INSN_SIZE;
	return end;
}
