// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The extent rule for arm64: a function ends at its last exit. What follows may be padding, the
 * next function's ftrace literal or type hash, the body of an overridden weak function, or the
 * replacement code of alternatives, which ends each object's text. None of that is the target of
 * a branch in the function, so the rule follows the branches.
 */
#include "branches.h"
#include "extent.h"

#define A64_NOP 0xd503201f
#define A64_BTI_C 0xd503245f
#define A64_PACIASP 0xd503233f
/* str x30, [x18], #8 */
#define A64_PUSH_SHADOW_STACK 0xf800865e

/* The next function's pointer to its ftrace_ops, and the top bits of any such kernel address. */
#define LITERAL_SIZE 8
#define LITERAL_TOP_HALFWORD 0xffff
/* An unpatched function has two NOPs for that literal and two for its ftrace site. */
#define NR_PATCHABLE_NOPS 4

/* A NOP, or an instruction that is one on older CPUs, such as BTI's landing pads. */
static bool a64_is_hint(u32 insn)
{
	return (insn & 0xfffff01f) == A64_NOP;
}

/* A branch to a register with no stray bits in op2 and op3. */
static bool a64_is_valid_branch_register(u32 insn)
{
	return (insn & 0xff1ff000) == 0xd61f0000;
}

/* What is known of the code before an instruction. */
struct scan {
	/* The end of the last exit, or 0. */
	u32 end;
	/* The highest offset that a jump goes to. */
	u32 farthest_target;
	/* Control passes on from the last instruction that is no NOP. */
	bool falls_through;
};

/* Returns the instruction @index places after the one at @at, or 0 past the end. */
static u32 peek(const struct kmapx_code *code, u32 at, u32 index)
{
	return kmapx_code_word(code, at + index * A64_INSN_SIZE);
}

/* B, BR, RET or ERET: control never comes back to the next instruction. */
static bool is_jump(u32 insn)
{
	if (a64_is_branch_register(insn))
		return !(a64_branch_opc(insn) & A64_OPC_BLR);
	return a64_is_b(insn);
}

/* A jump; or BL, BLR or BRK, which end a function when they don't come back. */
static bool is_exit(u32 insn)
{
	return a64_is_branch_immediate(insn) || a64_is_branch_register(insn) || a64_is_brk(insn);
}

/* Returns a branch's target as an offset in the function. One before the function wraps. */
static u64 branch_target(u32 insn, u32 at)
{
	return at + (u64)a64_branch_offset(insn);
}

/* The linker's fill, or the next function's ftrace literal. */
static bool is_data(const struct kmapx_code *code, u32 at)
{
	if (!peek(code, at, 0))
		return true;
	return kmapx_code_is_aligned(code, at, LITERAL_SIZE) &&
	       peek(code, at, 1) >> 16 == LITERAL_TOP_HALFWORD;
}

/* The first instructions of a function, which are for ftrace, after any landing pad for BTI. */
static bool is_ftrace_site(const struct kmapx_code *code, u32 at)
{
	bool has_landing_pad = peek(code, at, 0) == A64_BTI_C;
	u32 first, second;

	if (has_landing_pad)
		at += A64_INSN_SIZE;
	first = peek(code, at, 0);
	second = peek(code, at, 1);
	if (first == A64_MOV_X9_X30)
		return second == A64_NOP || a64_is_bl(second);
	return has_landing_pad && first == A64_NOP && second == A64_NOP;
}

/* ftrace's call and a kprobe's trap look like exits, but the function goes on after them. */
static bool follows_patch(const struct kmapx_code *code, u32 at)
{
	if (kmapx_code_word(code, at - A64_INSN_SIZE) == A64_BRK_KPROBE)
		return true;
	return at >= 2 * A64_INSN_SIZE &&
	       kmapx_code_word(code, at - 2 * A64_INSN_SIZE) == A64_MOV_X9_X30;
}

/* A patched ftrace site, or an unpatched one with its literal. */
static bool starts_function(const struct kmapx_code *code, u32 at)
{
	u32 i;

	if (is_ftrace_site(code, at))
		return true;
	for (i = 0; i < NR_PATCHABLE_NOPS; i++)
		if (peek(code, at, i) != A64_NOP)
			return false;
	return kmapx_code_is_aligned(code, at, LITERAL_SIZE) ||
	       peek(code, at, NR_PATCHABLE_NOPS) == A64_NOP;
}

/* Random bits often spell an exit, but seldom one that leads to a plausible place. */
static bool is_plausible_exit(const struct kmapx_code *code, u32 insn, u32 at)
{
	u64 target = branch_target(insn, at);

	if (a64_is_branch_immediate(insn))
		return target <= at || kmapx_code_name_at(code, target);
	return a64_is_valid_branch_register(insn) || a64_is_brk(insn);
}

/* kCFI's hash lies just before a function: the next one, or a nameless one. */
static bool is_type_hash(const struct kmapx_code *code, u32 insn, u32 at)
{
	u32 next_at = at + A64_INSN_SIZE;
	u32 next = kmapx_code_word(code, next_at);

	if (!code->codegen->type_hashes || a64_is_hint(insn) || is_plausible_exit(code, insn, at))
		return false;
	return next_at == code->size || next == A64_BTI_C || next == A64_PACIASP ||
	       next == A64_PUSH_SHADOW_STACK || is_ftrace_site(code, next_at);
}

/* Only the replacement code of alternatives jumps into the middle of another function. */
static bool is_replacement(const struct kmapx_code *code, u32 insn, u32 at)
{
	u64 target = branch_target(insn, at);

	return a64_is_b(insn) && target >= code->size && !kmapx_code_name_at(code, target);
}

/* Whether @insn, which lies at @at, belongs to something that follows the function. */
static bool is_past_end(const struct kmapx_code *code, const struct scan *scan, u32 insn, u32 at)
{
	bool follows_exit = at == scan->end || !scan->falls_through;
	bool is_last = at + A64_INSN_SIZE == code->size;

	if (!scan->end || at <= scan->farthest_target || follows_patch(code, at))
		return false;
	if (is_data(code, at))
		return true;
	if ((follows_exit || insn == A64_MOV_X9_X30) && starts_function(code, at))
		return true;
	if ((follows_exit || is_last) && is_type_hash(code, insn, at))
		return true;
	return is_replacement(code, insn, at);
}

static void scan_insn(const struct kmapx_code *code, struct scan *scan, u32 insn, u32 at)
{
	if (a64_is_b(insn) || a64_is_conditional_branch(insn)) {
		u64 target = branch_target(insn, at);

		if (target > at && target < code->size && target > scan->farthest_target)
			scan->farthest_target = (u32)target;
	}
	if (is_exit(insn))
		scan->end = at + A64_INSN_SIZE;
	if (insn != A64_NOP)
		scan->falls_through = !is_jump(insn);
}

u32 kmapx_extent_arm64(const struct kmapx_code *code)
{
	struct scan scan = { .falls_through = true };
	u32 at;

	if (code->size % A64_INSN_SIZE)
		return KMAPX_EXTENT_UNKNOWN;

	for (at = 0; at < code->size; at += A64_INSN_SIZE) {
		u32 insn = kmapx_code_le32(code, at);

		if (is_past_end(code, &scan, insn, at))
			break;
		scan_insn(code, &scan, insn, at);
	}
	if (scan.end <= scan.farthest_target)
		return KMAPX_EXTENT_UNKNOWN;
	return scan.end;
}
