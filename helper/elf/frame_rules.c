// SPDX-License-Identifier: GPL-2.0-or-later
/* Each machine's registers, and where a call or an exception leaves them. */
#include "elf/frame_rules.h"

/* DWARF's numbers: x86-64's, */
enum {
	AX,
	DX,
	CX,
	BX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	IP
};

/* and arm64's and s390's. */
enum {
	ARM64_FP = 29,
	ARM64_LR,
	ARM64_SP,
	ARM64_PC,
	S390_FP = 11,
	S390_LR = 14,
	S390_SP,
	S390_PC = 65,
};

/* A callee saves registers in this much of its caller's frame. */
#define S390_BIAS 160
/* Where struct pt_regs has the PSW's two words, and r0; and the PSW's bit for user space. */
#define S390_PSW_MASK 8
#define S390_PSW_ADDRESS 16
#define S390_REGISTERS 24
#define S390_USER_BIT 48

static void put_initial_x86(struct frames *f, enum frame_kind kind)
{
	static const uint8_t pt_regs[] = { R15, R14, R13, R12, BP, BX, R11, R10,
					   R9,	R8,  AX,  CX,  DX, SI, DI };
	int iret = kind == FRAME_REGS ? 8 * ((int)sizeof(pt_regs) + 1) : 0;

	put_rule(f, DW_CFA_def_cfa, SP);
	put(f, 8);

	/* Of what a call preserves, ORC follows only bp. An interrupt preserves everything. */
	for (int i = 0; i < (int)sizeof(pt_regs); i++) {
		if (kind == FRAME_REGS)
			put_saved_at(f, pt_regs[i], 8 * i);
		else
			put_rule(f,
				 pt_regs[i] == BP || kind == FRAME_IRET ? DW_CFA_same_value :
									  DW_CFA_undefined,
				 pt_regs[i]);
	}
	put_saved_at(f, IP, kind < FRAME_REGS ? -8 : iret);
	if (kind >= FRAME_REGS)
		put_saved_at(f, SP, iret + 24);
}

static int base_of_x86(const struct kmapx_unwind_row *row)
{
	static const int numbers[] = {
		[KMAPX_ORC_NONE] = -1,	      [KMAPX_ORC_PREV_SP] = -1,	    [KMAPX_ORC_AX] = AX,
		[KMAPX_ORC_DX] = DX,	      [KMAPX_ORC_DI] = DI,	    [KMAPX_ORC_BP] = BP,
		[KMAPX_ORC_SP] = SP,	      [KMAPX_ORC_R10] = R10,	    [KMAPX_ORC_R13] = R13,
		[KMAPX_ORC_BP_INDIRECT] = BP, [KMAPX_ORC_SP_INDIRECT] = SP,
	};

	return numbers[row->sp_register];
}

const struct frame_rules kmapx_frame_rules_x86 = {
	.sp = SP,
	.bp = BP,
	.return_address = IP,
	.pc = IP,
	.nr_kinds = NR_FRAME_KINDS,
	.put_initial = put_initial_x86,
	.base_of = base_of_x86,
};

/* The rows follow only three registers, so in a caller the others are unknown. */
static void put_call(struct frames *f)
{
	put_rule(f, DW_CFA_def_cfa, f->rules->sp);
	kmapx_bytes_uleb(&f->out, (uint64_t)f->rules->bias);
	for (unsigned int reg = 0; reg < f->rules->return_address; reg++)
		put_rule(f, reg == f->rules->bp ? DW_CFA_same_value : DW_CFA_undefined, reg);
	put_rule(f, DW_CFA_val_offset_sf, f->rules->sp);
	kmapx_bytes_sleb(&f->out, -f->rules->bias);
}

static int base_of(const struct kmapx_unwind_row *row, int sp, int bp)
{
	if (row->sp_register == KMAPX_ORC_BP)
		return bp;
	return row->sp_register == KMAPX_ORC_SP || row->sp_register == KMAPX_ORC_SP_INDIRECT ? sp :
											       -1;
}

/*
 * Pointer authentication signs a return address in its high bits, and gdb can undo that only with
 * some targets. But those bits are ones in all kernel code, which lies in the upper half of a
 * space of 48, 42, 39 or 36 bits.
 */
static void put_unsigning(struct frames *f)
{
	static const uint8_t space_bits[] = { 36, 39, 42, 48 };
	int64_t ones = 0;

	for (size_t i = 0; i < sizeof(space_bits); i++) {
		ones = -((int64_t)1 << (space_bits[i] - 1));
		if (f->all.rows.at[0].address >= (uint64_t)ones)
			break;
	}
	put_operation(f, ones, DW_OP_or);
}

static void put_initial_arm64(struct frames *f, enum frame_kind kind)
{
	size_t start;

	put_call(f);
	/* struct pt_regs has them in DWARF's order. */
	for (unsigned int reg = 0; kind == FRAME_REGS && reg <= ARM64_PC; reg++)
		put_saved_at(f, reg, 8 * (int)reg);
	if (kind == FRAME_REGS)
		return;
	put_rule(f, DW_CFA_val_expression, ARM64_LR);
	start = begin_block(f);
	put(f, DW_OP_breg0 + ARM64_LR);
	put(f, 0);
	put_unsigning(f);
	end_block(f, start);
}

static void put_return_slot_arm64(struct frames *f, int offset)
{
	size_t start;

	put_rule(f, DW_CFA_val_expression, ARM64_LR);
	start = begin_block(f);
	put_operation(f, offset, DW_OP_plus);
	put(f, DW_OP_deref);
	put_unsigning(f);
	end_block(f, start);
}

static int base_of_arm64(const struct kmapx_unwind_row *row)
{
	return base_of(row, ARM64_SP, ARM64_FP);
}

const struct frame_rules kmapx_frame_rules_arm64 = {
	.sp = ARM64_SP,
	.bp = ARM64_FP,
	.return_address = ARM64_LR,
	.pc = ARM64_PC,
	.nr_kinds = FRAME_REGS + 1,
	.put_initial = put_initial_arm64,
	.base_of = base_of_arm64,
	.put_return_slot = put_return_slot_arm64,
};

static void put_initial_s390(struct frames *f, enum frame_kind kind)
{
	size_t start;

	put_call(f);
	put_rule(f, DW_CFA_same_value, S390_LR);
	if (kind != FRAME_REGS)
		return;
	for (unsigned int reg = 0; reg <= S390_SP; reg++)
		put_saved_at(f, reg, S390_REGISTERS + 8 * (int)reg);
	/*
	 * User space has addresses of its own, which would get the kernel's names. So if that was
	 * interrupted, its address is said to be saved at -1, where no debugger can read it.
	 */
	put_rule(f, DW_CFA_expression, S390_PC);
	start = begin_block(f);
	put(f, DW_OP_dup);
	put_operation(f, S390_PSW_MASK, DW_OP_plus);
	put(f, DW_OP_deref);
	put_operation(f, 63 - S390_USER_BIT, DW_OP_shl);
	put_operation(f, 63, DW_OP_shra);
	put(f, DW_OP_swap);
	put_operation(f, S390_PSW_ADDRESS, DW_OP_plus);
	put(f, DW_OP_or);
	end_block(f, start);
}

static void put_return_slot_s390(struct frames *f, int offset)
{
	put_saved_at(f, S390_LR, offset);
}

static int base_of_s390(const struct kmapx_unwind_row *row)
{
	return base_of(row, S390_SP, S390_FP);
}

const struct frame_rules kmapx_frame_rules_s390 = {
	.sp = S390_SP,
	.bp = S390_FP,
	.return_address = S390_LR,
	.pc = S390_PC,
	.bias = S390_BIAS,
	.nr_kinds = FRAME_REGS + 1,
	.put_initial = put_initial_s390,
	.base_of = base_of_s390,
	.put_return_slot = put_return_slot_s390,
};
