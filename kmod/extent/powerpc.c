// SPDX-License-Identifier: GPL-2.0-or-later
/* Little-endian ppc64: drop the padding. */
#include "extent.h"

#define NOP 0x60000000
/* "ori r2, r2, 0" ends a dispatch group, and gas pads with it too. */
#define GROUP_NOP 0x60420000

static bool is_call(u32 insn)
{
	return (insn & 0xfc000003) == 0x48000001;
}

u32 kmapx_extent_powerpc(const struct kmapx_code *code)
{
	u32 end, insn = 0;

	if (code->size % 4)
		return KMAPX_EXTENT_UNKNOWN;
	for (end = code->size; end; end -= 4) {
		insn = kmapx_code_le32(code, end - 4);
		if (insn && insn != NOP && insn != GROUP_NOP)
			break;
	}
	/* The slot after a call, where the linker may restore the TOC, is the function's. */
	if (end && end < code->size && is_call(insn) && kmapx_code_le32(code, end) == NOP)
		end += 4;
	return end;
}
