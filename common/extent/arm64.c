// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * arm64: a function ends at its last exit. What follows may be padding, the
 * next function's ftrace literal or type hash, the body of an overridden weak
 * function, or the replacement code of alternatives, which ends each object's
 * text. None of that is the target of a branch in the function, so follow those.
 */
#include "extent.h"

#define NOP 0xd503201f
#define MOV_X9_X30 0xaa1e03e9
#define BTI_C 0xd503245f
#define PACIASP 0xd503233f
/* str x30, [x18], #8 */
#define PUSH_SHADOW_STACK 0xf800865e
#define KPROBE 0xd4200080

static bool is_b(u32 insn)
{
	return (insn & 0xfc000000) == 0x14000000;
}

static bool is_bl(u32 insn)
{
	return (insn & 0xfc000000) == 0x94000000;
}

/* ret, br or eret, with or without pointer authentication; not blr */
static bool is_return(u32 insn)
{
	return (insn & 0xfe200000) == 0xd6000000;
}

/* A NOP, or one that is not on a newer CPU, such as BTI's landing pads. */
static bool is_hint(u32 insn)
{
	return (insn & 0xfffff01f) == NOP;
}

static bool is_brk(u32 insn)
{
	return (insn & 0xffe0001f) == 0xd4200000;
}

/* bl, blr or brk: these end a function when they don't come back. */
static bool may_not_return(u32 insn)
{
	return is_bl(insn) || (insn & 0xfe200000) == 0xd6200000 || is_brk(insn);
}

static u64 signed_field(u32 insn, int shift, int bits)
{
	u64 sign = 1ULL << (bits - 1);

	return ((insn >> shift & (2 * sign - 1)) ^ sign) - sign;
}

/* As an offset in the function; the instruction's own if it is no jump. */
static u64 jump_target(u32 insn, u32 at)
{
	if (is_b(insn))
		return at + 4 * signed_field(insn, 0, 26);
	/* b.cond, cbz and cbnz */
	if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7e000000) == 0x34000000)
		return at + 4 * signed_field(insn, 5, 19);
	/* tbz and tbnz */
	if ((insn & 0x7e000000) == 0x36000000)
		return at + 4 * signed_field(insn, 5, 14);
	return at;
}

/* The linker's fill, or the next function's pointer to its ftrace_ops. */
static bool is_data(const struct kmapx_code *code, u32 at)
{
	return !kmapx_code_word(code, at) ||
	       ((code->address + at) % 8 == 0 && kmapx_code_word(code, at + 4) >> 16 == 0xffff);
}

/* The first instructions of a function, which are for ftrace, after any landing pad for BTI. */
static bool is_ftrace_site(const struct kmapx_code *code, u32 at)
{
	bool has_pad = kmapx_code_word(code, at) == BTI_C;
	u32 first = kmapx_code_word(code, at + 4 * has_pad),
	    second = kmapx_code_word(code, at + 4 * has_pad + 4);

	if (first == MOV_X9_X30)
		return second == NOP || is_bl(second);
	return has_pad && first == NOP && second == NOP;
}

/* ftrace's call and a kprobe's trap look like exits, but the function goes on after them. */
static bool follows_patch(const struct kmapx_code *code, u32 at)
{
	return kmapx_code_word(code, at - 4) == KPROBE ||
	       (at >= 8 && kmapx_code_word(code, at - 8) == MOV_X9_X30);
}

/* A patched ftrace site, or an unpatched one with its literal. */
static bool starts_function(const struct kmapx_code *code, u32 at)
{
	u32 i;

	if (is_ftrace_site(code, at))
		return true;
	for (i = 0; i < 4; i++)
		if (kmapx_code_word(code, at + 4 * i) != NOP)
			return false;
	return (code->address + at) % 8 == 0 || kmapx_code_word(code, at + 16) == NOP;
}

/* Random bits often spell an exit, but seldom one that leads to a sensible place. */
static bool is_sensible_exit(const struct kmapx_code *code, u32 at)
{
	u32 insn = kmapx_code_word(code, at);
	u64 target = at + 4 * signed_field(insn, 0, 26);

	if (is_b(insn) || is_bl(insn))
		return target <= at || code->name_at(code->symbols, code->address + target);
	/* The first is a branch to a register or a return, with no stray bits. */
	return (insn & 0xff1ff000) == 0xd61f0000 || is_brk(insn);
}

/* kCFI's hash lies just before a function: the next one, or a nameless one. */
static bool is_type_hash(const struct kmapx_code *code, u32 at)
{
	u32 next = kmapx_code_word(code, at + 4);

	if (!code->codegen->type_hashes || is_hint(kmapx_code_word(code, at)) ||
	    is_sensible_exit(code, at))
		return false;
	return at + 4 == code->size || next == BTI_C || next == PACIASP ||
	       next == PUSH_SHADOW_STACK || is_ftrace_site(code, at + 4);
}

u32 kmapx_extent_arm64(const struct kmapx_code *code)
{
	/* The last exit's end; the farthest that a jump goes; whether code falls into @at. */
	u32 at, end = 0, reach = 0;
	bool open = true;

	if (code->size % 4)
		return KMAPX_EXTENT_UNKNOWN;
	for (at = 0; at < code->size; at += 4) {
		u32 insn = kmapx_code_word(code, at);
		u64 target = jump_target(insn, at);

		if (end && at > reach && !follows_patch(code, at)) {
			if (is_data(code, at) || ((at == end || !open || insn == MOV_X9_X30) &&
						  starts_function(code, at)))
				break;
			if ((at == end || !open || at + 4 == code->size) && is_type_hash(code, at))
				break;
			/* Only replacement code jumps into the middle of another function. */
			if (is_b(insn) && target >= code->size &&
			    !code->name_at(code->symbols, code->address + target))
				break;
		}
		if (target > at && target < code->size && target > reach)
			reach = (u32)target;
		if (is_b(insn) || is_return(insn) || may_not_return(insn))
			end = at + 4;
		if (insn != NOP)
			open = !is_b(insn) && !is_return(insn);
	}
	return end > reach ? end : KMAPX_EXTENT_UNKNOWN;
}
