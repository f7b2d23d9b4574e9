// SPDX-License-Identifier: GPL-2.0-or-later
/* RISC-V: there is little padding, and an instruction's low bits give its length. */
#include "extent.h"

#define NOP 0x00000013
#define C_NOP 0x0001

static u32 length_of(u32 insn)
{
	return (insn & 3) == 3 ? 4 : 2;
}

/* Any jump, call or return that is not conditional, or a trap. */
static bool is_exit(u32 insn)
{
	if (length_of(insn) == 4)
		return (insn & 0x77) == 0x67 || insn == 0x00100073;
	/* c.j; c.jr, c.jalr and c.ebreak */
	return (insn & 0xe003) == 0xa001 || (insn & 0xe07f) == 0x8002;
}

/* Two NOPs for ftrace, then "addi sp, sp, -N". */
static bool starts_function(const struct kmapx_code *code, u32 at)
{
	u16 next = code->size - at >= 10 ? kmapx_code_le16(code, at + 8) : 0;

	return ((next & 0xff83) == 0x1101 || (next & 0xff83) == 0x7101) &&
	       kmapx_code_le32(code, at) == NOP && kmapx_code_le32(code, at + 4) == NOP;
}

u32 kmapx_extent_riscv(const struct kmapx_code *code)
{
	u32 at, insn, end = 0;
	bool closed = false;

	if (code->size % 2)
		return KMAPX_EXTENT_UNKNOWN;
	for (at = 0; at < code->size; at += length_of(insn)) {
		/* The body of an overridden weak function stays behind, with no name. */
		if (closed && starts_function(code, at))
			break;
		insn = kmapx_code_le16(code, at);
		if (length_of(insn) > code->size - at)
			return KMAPX_EXTENT_UNKNOWN;
		if (length_of(insn) == 4)
			insn = kmapx_code_le32(code, at);
		if (insn && insn != NOP && insn != C_NOP) {
			end = at + length_of(insn);
			closed = is_exit(insn);
		}
	}
	return closed ? end : KMAPX_EXTENT_UNKNOWN;
}
