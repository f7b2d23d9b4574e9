// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Little-endian ppc64: drop the padding, and what no branch reaches after the last exit.
 * That is the body of an overridden weak function, or replacement code for other CPUs.
 */
#include "extent.h"

#define NOP 0x60000000
/* "ori r2, r2, 0" ends a dispatch group, and gas pads with it too. */
#define GROUP_NOP 0x60420000
#define BLR 0x4e800020
/* The high half of "addis r2, r12, N", with which a function finds its TOC. */
#define SET_TOC 0x3c4c

static bool is_padding(u32 insn)
{
	return !insn || insn == NOP || insn == GROUP_NOP;
}

static bool is_call(u32 insn)
{
	return (insn & 0xfc000003) == 0x48000001;
}

static bool is_jump(u32 insn)
{
	return (insn & 0xfc000003) == 0x48000000;
}

/* Any branch or trap, taken or not, or a return from an interrupt. */
static bool may_leave(u32 insn)
{
	u32 opcode = insn >> 26;

	return (opcode >= 16 && opcode <= 19) || opcode == 2 || opcode == 3 ||
	       (insn & 0xfc00077e) == 0x7c000008;
}

/* How far a jump or a conditional branch leads forwards; otherwise 0. */
static u32 distance_forwards(u32 insn)
{
	if (is_jump(insn) && !(insn & 0x02000000))
		return insn & 0x01fffffc;
	return (insn & 0xfc008003) == 0x40000000 ? insn & 0x7ffc : 0;
}

u32 kmapx_extent_powerpc(const struct kmapx_code *code)
{
	/*
	 * The end of the last instruction; that of the last exit, unless code goes on
	 * after it; and the farthest that a branch goes.
	 */
	u32 at, end = 0, closed = 0, reach = 0;

	if (code->size % 4)
		return KMAPX_EXTENT_UNKNOWN;
	for (at = 0; at < code->size; at += 4) {
		u32 insn = kmapx_code_le32(code, at), target = at + distance_forwards(insn);

		if (end && at > reach && insn >> 16 == SET_TOC && (code->address + at) % 16 == 0)
			break;
		if (is_padding(insn))
			continue;
		end = at + 4;
		if (target < code->size && target > at && target > reach)
			reach = target;
		if (may_leave(insn))
			closed = (insn == BLR || is_jump(insn)) && reach < end ? end : 0;
	}
	if (closed)
		return closed;
	/* The slot after a call, where the linker may restore the TOC, is the function's. */
	if (end && end < code->size && is_call(kmapx_code_le32(code, end - 4)) &&
	    kmapx_code_le32(code, end) == NOP)
		end += 4;
	return end;
}
