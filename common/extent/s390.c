// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The extent rule for s390: an instruction's first two bits give its length, so decode forwards
 * to the last one that is no padding.
 */
#include "branches.h"
#include "extent.h"

/* "bcr 0, %r7", the padding between functions. */
#define INSN_NOPR 0x0707
/* The first halfword of a BRCL. */
#define BRCL(mask) (S390_OP_RIL << 8 | (mask) << 4 | S390_EXT_BRC)
#define FUNCTION_ALIGN 8

static bool is_padding(const u8 *insn)
{
	return s390_halfword(insn) == INSN_NOPR;
}

/* Padding; BR, J or JG; or BRASL, which may not come back. */
static bool may_end_function(const u8 *insn)
{
	if (is_padding(insn))
		return true;
	if (insn[0] == S390_OP_BCR || s390_is_relative_branch(insn))
		return s390_r1(insn) == S390_MASK_ALWAYS;
	return insn[0] == S390_OP_RIL && s390_is_relative_call(insn);
}

/*
 * A function starts with a BRCL, taken only while it is traced, to a nameless trampoline far
 * away. A jump label's target is near, and a tail call's has a name.
 */
static bool is_ftrace_site(const struct kmapx_code *code, u32 at)
{
	const u8 *insn = code->bytes + at;
	u64 target;

	if (s390_halfword(insn) != BRCL(S390_MASK_NEVER) &&
	    s390_halfword(insn) != BRCL(S390_MASK_ALWAYS))
		return false;
	if (!kmapx_code_is_aligned(code, at, FUNCTION_ALIGN) || code->size - at <= S390_RIL_SIZE)
		return false;

	target = at + (u64)s390_relative_offset(insn);
	return target == at || (target >= code->size && !kmapx_code_name_at(code, target));
}

/* Returns the start of the padding that ends at @end. */
static u32 trim_padding(const struct kmapx_code *code, u32 end)
{
	if (end > code->size)
		end = code->size;
	while (end && is_padding(code->bytes + end - S390_HALFWORD))
		end -= S390_HALFWORD;
	return end;
}

u32 kmapx_extent_s390(const struct kmapx_code *code)
{
	const u8 *previous = NULL;
	u32 end = 0;
	u32 at = 0;

	if (code->size % S390_HALFWORD)
		return KMAPX_EXTENT_UNKNOWN;

	while (at < code->size) {
		const u8 *insn = code->bytes + at;

		/* The body of an overridden weak function stays behind, with no name. */
		if (previous && is_ftrace_site(code, at) && may_end_function(previous))
			break;
		previous = insn;
		at += s390_length(insn);
		if (!is_padding(insn))
			end = at;
	}

	/* A kprobe can derail the decoding, so trimming backwards must agree. */
	if (trim_padding(code, at) != end)
		return KMAPX_EXTENT_UNKNOWN;
	return end;
}
