// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * RISC-V: an instruction's low bits give its length, so decode forwards to the last exit.
 * What follows may be padding, the next function's ftrace pointer or type hash, or the
 * body of an overridden weak function, which stays behind with no name.
 */
#include "extent.h"

#define NOP 0x00000013
#define C_NOP 0x0001
#define TWO_C_NOPS 0x00010001
#define EBREAK 0x00100073
#define AUIPC_T0 0x297
#define JALR_T0_T0 0x282e7
#define HASH_SIZE 4
#define POINTER_SIZE 8

static u32 length_of(u32 insn)
{
	return (insn & 3) == 3 ? 4 : 2;
}

static bool is_jal(u32 insn)
{
	return (insn & 0x7f) == 0x6f;
}

static bool is_c_j(u32 insn)
{
	return (insn & 0xe003) == 0xa001;
}

/* Any jump, call or return that is not conditional, or a trap. */
static bool is_exit(u32 insn)
{
	if (length_of(insn) == 4)
		return is_jal(insn) || (insn & 0x7f) == 0x67 || insn == EBREAK;
	/* The second is c.jr, c.jalr or c.ebreak. */
	return is_c_j(insn) || (insn & 0xe07f) == 0x8002;
}

/* Moves @count bits of an instruction to their place in its offset. */
static u64 bits(u32 insn, int from, int count, int to)
{
	return (u64)(insn >> from & ((1U << count) - 1)) << to;
}

/* Random bits often spell an exit, but seldom one that leads to a sensible place. */
static bool is_sensible_exit(const struct kmapx_code *code, u32 insn, u32 at)
{
	u64 target = at;

	if (is_jal(insn))
		target += bits(insn, 21, 10, 1) + bits(insn, 20, 1, 11) + bits(insn, 12, 8, 12) -
			  bits(insn, 31, 1, 20);
	else if (is_c_j(insn))
		target += bits(insn, 3, 3, 1) + bits(insn, 11, 1, 4) + bits(insn, 2, 1, 5) +
			  bits(insn, 7, 1, 6) + bits(insn, 6, 1, 7) + bits(insn, 9, 2, 8) +
			  bits(insn, 8, 1, 10) - bits(insn, 12, 1, 11);
	else
		return length_of(insn) == 2 ? is_exit(insn) : insn == EBREAK;
	return target <= at || code->name_at(code->symbols, code->address + target);
}

/* The call to ftrace that starts a function, in any of its states. */
static bool starts_function(const struct kmapx_code *code, u32 at)
{
	u32 first = kmapx_code_word(code, at), second = kmapx_code_word(code, at + 4);
	u32 third = kmapx_code_word(code, at + 8);

	if ((first & 0xfff) == AUIPC_T0)
		return second == NOP || (second & 0xfffff) == JALR_T0_T0;
	if (first == TWO_C_NOPS && second == TWO_C_NOPS)
		return true;
	/* Two NOPs could be static keys, so "addi sp, sp, -N" must follow. */
	return first == NOP && second == NOP &&
	       ((third & 0xff83) == 0x1101 || (third & 0xff83) == 0x7101);
}

/* A kernel address, just before a function. A short jump backwards has the same high byte. */
static bool is_ftrace_pointer(const struct kmapx_code *code, u32 at)
{
	u32 high = kmapx_code_word(code, at + 4);

	return code->codegen->has_prefixes && (code->address + at) % POINTER_SIZE == 0 &&
	       high >> 24 == 0xff && !is_jal(high) &&
	       (at + POINTER_SIZE == code->size || starts_function(code, at + POINTER_SIZE));
}

/* kCFI's hash lies before a function. In its place there may be the end of ours. */
static bool is_type_hash(const struct kmapx_code *code, u32 at)
{
	u32 word = kmapx_code_word(code, at), first = word & 0xffff, second = word >> 16;

	if (!code->codegen->type_hashes ||
	    (at + HASH_SIZE != code->size && !starts_function(code, at + HASH_SIZE)))
		return false;
	if (length_of(word) == 4)
		return !is_sensible_exit(code, word, at);
	if (!second || second == C_NOP)
		return !is_sensible_exit(code, first, at);
	return length_of(second) == 4 || !is_sensible_exit(code, second, at + 2);
}

u32 kmapx_extent_riscv(const struct kmapx_code *code)
{
	u32 at, insn, end = 0;
	bool closed = false;

	if (code->size % 2)
		return KMAPX_EXTENT_UNKNOWN;
	for (at = 0; at < code->size; at += length_of(insn)) {
		if (closed && (starts_function(code, at) || is_ftrace_pointer(code, at) ||
			       is_type_hash(code, at)))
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
