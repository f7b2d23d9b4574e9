// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The extent rule for RISC-V: an instruction's low bits give its length, so decode forwards to
 * the last exit. What follows may be padding, the next function's ftrace pointer or type hash, or
 * the body of an overridden weak function, which stays behind with no name.
 */
#include "extent.h"

#define INSN_SIZE 4
#define C_INSN_SIZE 2
#define HASH_SIZE 4
#define POINTER_SIZE 8

#define INSN_NOP 0x00000013
#define INSN_EBREAK 0x00100073
#define INSN_C_NOP 0x0001
#define TWO_C_NOPS (INSN_C_NOP << 16 | INSN_C_NOP)

#define OPCODE_MASK 0x7f
#define OPCODE_JAL 0x6f
#define OPCODE_JALR 0x67

#define C_J_MASK 0xe003
#define INSN_C_J 0xa001
/* The mask leaves out what tells c.jr from c.jalr and c.ebreak. */
#define C_JR_MASK 0xe07f
#define INSN_C_JR 0x8002

/* The two halves of a call to ftrace, with any distance. */
#define AUIPC_MASK 0xfff
#define INSN_AUIPC_T0 0x297
#define JALR_MASK 0xfffff
#define INSN_JALR_T0_T0 0x282e7

/* The two short forms of "addi sp, sp, -N". */
#define C_GROW_STACK_MASK 0xff83
#define INSN_C_ADDI_SP 0x1101
#define INSN_C_ADDI16SP 0x7101

static bool is_compressed(u32 insn)
{
	return (insn & 3) != 3;
}

static bool is_jal(u32 insn)
{
	return (insn & OPCODE_MASK) == OPCODE_JAL;
}

static bool is_c_j(u32 insn)
{
	return (insn & C_J_MASK) == INSN_C_J;
}

static bool is_padding(u32 insn)
{
	return !insn || insn == INSN_NOP || insn == INSN_C_NOP;
}

static bool grows_stack(u32 insn)
{
	insn &= C_GROW_STACK_MASK;
	return insn == INSN_C_ADDI_SP || insn == INSN_C_ADDI16SP;
}

/* Any jump, call or return that is not conditional, or a trap. */
static bool is_exit(u32 insn)
{
	if (is_compressed(insn))
		return is_c_j(insn) || (insn & C_JR_MASK) == INSN_C_JR;
	return is_jal(insn) || (insn & OPCODE_MASK) == OPCODE_JALR || insn == INSN_EBREAK;
}

/* Moves @count bits of an instruction, from bit @from, to bit @to of its offset. */
static u64 bits(u32 insn, int from, int count, int to)
{
	return (u64)(insn >> from & ((1U << count) - 1)) << to;
}

/* The J format has offset[20|10:1|11|19:12] in bits 31 to 12. */
static u64 jal_offset(u32 insn)
{
	return bits(insn, 21, 10, 1) + bits(insn, 20, 1, 11) + bits(insn, 12, 8, 12) -
	       bits(insn, 31, 1, 20);
}

/* The CJ format has offset[11|4|9:8|10|6|7|3:1|5] in bits 12 to 2. */
static u64 c_j_offset(u32 insn)
{
	return bits(insn, 3, 3, 1) + bits(insn, 11, 1, 4) + bits(insn, 2, 1, 5) +
	       bits(insn, 7, 1, 6) + bits(insn, 6, 1, 7) + bits(insn, 9, 2, 8) +
	       bits(insn, 8, 1, 10) - bits(insn, 12, 1, 11);
}

/* Random bits often spell an exit, but seldom one that leads to a plausible place. */
static bool is_plausible_exit(const struct kmapx_code *code, u32 insn, u32 at)
{
	u64 target;

	if (is_jal(insn))
		target = at + jal_offset(insn);
	else if (is_c_j(insn))
		target = at + c_j_offset(insn);
	else if (is_compressed(insn))
		return is_exit(insn);
	else
		return insn == INSN_EBREAK;
	return target <= at || kmapx_code_name_at(code, target);
}

/* The call to ftrace that starts a function, in any of its states. */
static bool starts_function(const struct kmapx_code *code, u32 at)
{
	u32 first = kmapx_code_word(code, at);
	u32 second = kmapx_code_word(code, at + INSN_SIZE);

	if ((first & AUIPC_MASK) == INSN_AUIPC_T0)
		return second == INSN_NOP || (second & JALR_MASK) == INSN_JALR_T0_T0;
	if (first == TWO_C_NOPS && second == TWO_C_NOPS)
		return true;
	/* Two NOPs could be static keys, so a prologue must follow. */
	return first == INSN_NOP && second == INSN_NOP &&
	       grows_stack(kmapx_code_word(code, at + 2 * INSN_SIZE));
}

/* Whether the next function, or a nameless one, starts at @at. */
static bool is_function_boundary(const struct kmapx_code *code, u32 at)
{
	return at == code->size || starts_function(code, at);
}

/* A kernel address, just before a function. */
static bool is_ftrace_pointer(const struct kmapx_code *code, u32 at)
{
	u32 high_word;

	if (!code->codegen->has_prefixes || !kmapx_code_is_aligned(code, at, POINTER_SIZE))
		return false;
	/* A short jump backwards has the same top byte as a kernel address. */
	high_word = kmapx_code_word(code, at + POINTER_SIZE / 2);
	if (high_word >> 24 != 0xff || is_jal(high_word))
		return false;
	return is_function_boundary(code, at + POINTER_SIZE);
}

/* kCFI's hash lies before a function. Where there is none, that word may end our function. */
static bool is_type_hash(const struct kmapx_code *code, u32 at)
{
	u32 word = kmapx_code_word(code, at);
	u32 first = word & 0xffff;
	u32 second = word >> 16;

	if (!code->codegen->type_hashes || !is_function_boundary(code, at + HASH_SIZE))
		return false;
	if (!is_compressed(word))
		return !is_plausible_exit(code, word, at);
	if (!second || second == INSN_C_NOP)
		return !is_plausible_exit(code, first, at);
	return !is_compressed(second) || !is_plausible_exit(code, second, at + C_INSN_SIZE);
}

static bool is_past_end(const struct kmapx_code *code, u32 at)
{
	return starts_function(code, at) || is_ftrace_pointer(code, at) || is_type_hash(code, at);
}

u32 kmapx_extent_riscv(const struct kmapx_code *code)
{
	/* The end of the last instruction that is no padding, and whether that is an exit. */
	u32 end = 0;
	bool follows_exit = false;
	u32 at = 0;

	if (code->size % C_INSN_SIZE)
		return KMAPX_EXTENT_UNKNOWN;

	while (at < code->size) {
		u32 insn = kmapx_code_le16(code, at);

		if (follows_exit && is_past_end(code, at))
			break;
		if (is_compressed(insn)) {
			at += C_INSN_SIZE;
		} else {
			if (code->size - at < INSN_SIZE)
				return KMAPX_EXTENT_UNKNOWN;
			insn = kmapx_code_le32(code, at);
			at += INSN_SIZE;
		}
		if (!is_padding(insn)) {
			end = at;
			follows_exit = is_exit(insn);
		}
	}
	if (!follows_exit)
		return KMAPX_EXTENT_UNKNOWN;
	return end;
}
