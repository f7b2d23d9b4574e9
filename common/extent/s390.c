// SPDX-License-Identifier: LGPL-2.1-or-later
/* s390: an instruction's first two bits give its length, so decode forwards. */
#include "extent.h"

#define NOPR 0x0707
#define JG 0xc0f4
#define BRASL_R14 0xc0e5
#define BRCL_NEVER 0xc004
#define FUNCTION_ALIGN 8

static u16 halfword(const struct kmapx_code *code, u32 at)
{
	return (u16)(code->bytes[at] << 8 | code->bytes[at + 1]);
}

static u32 length_at(const struct kmapx_code *code, u32 at)
{
	static const u8 lengths[] = { 2, 4, 4, 6 };

	return lengths[code->bytes[at] >> 6];
}

/* br, j or jg */
static bool is_jump(u16 opcode)
{
	return (opcode & 0xfff0) == 0x07f0 || opcode == 0xa7f4 || opcode == JG;
}

/*
 * A function starts with a branch, taken only while it is traced, to a nameless
 * trampoline far away. A jump label's target is near, and a tail call's has a name.
 */
static bool is_ftrace_site(const struct kmapx_code *code, u32 at)
{
	u16 opcode = halfword(code, at);
	u64 target;

	if ((opcode != BRCL_NEVER && opcode != JG) || (code->address + at) % FUNCTION_ALIGN ||
	    code->size - at <= 6)
		return false;
	target = at + 2 * (u64)(int)((u32)halfword(code, at + 2) << 16 | halfword(code, at + 4));
	return target == at ||
	       (target >= code->size && !code->name_at(code->symbols, code->address + target));
}

u32 kmapx_extent_s390(const struct kmapx_code *code)
{
	u32 at, end = 0, trimmed;
	bool may_end = false;
	u16 opcode;

	if (code->size % 2)
		return KMAPX_EXTENT_UNKNOWN;
	for (at = 0; at < code->size; at += length_at(code, at)) {
		/* The body of an overridden weak function stays behind, with no name. */
		if (may_end && is_ftrace_site(code, at))
			break;
		opcode = halfword(code, at);
		may_end = opcode == NOPR || is_jump(opcode) || opcode == BRASL_R14;
		if (opcode != NOPR)
			end = at + length_at(code, at);
	}

	/* A kprobe can derail the decoding, so trimming backwards must agree. */
	trimmed = at < code->size ? at : code->size;
	while (trimmed && halfword(code, trimmed - 2) == NOPR)
		trimmed -= 2;
	return trimmed == end ? end : KMAPX_EXTENT_UNKNOWN;
}
