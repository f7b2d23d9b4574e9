// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What arm64's instructions do to sp, x29 and x30. Classes of instructions and their fields are
 * named as in the Arm Architecture Reference Manual.
 */
#include "common/extent/branches.h"
#include "unwind/frame.h"

/* Defines the predicate @name for an instruction or a class of them. */
#define A64_ENCODING(name, mask, value)            \
	static inline bool name(uint32_t insn)     \
	{                                          \
		return (insn & (mask)) == (value); \
	}

#define REG_SHADOW_STACK 18
#define REG_FP 29
#define REG_LR 30
/* Register 31 is sp in some fields, and zero in the others. */
#define REG_SP_OR_ZR 31
#define REGISTER_SIZE 8

/* The lowest bit of each field that names a register. Rt lies where Rd does. */
#define FIELD_RD 0
#define FIELD_RN 5
#define FIELD_RT2 10

/* Add/subtract (immediate) */
#define ADD_SF (1U << 31)
#define ADD_OP_SUB (1U << 30)
#define ADD_SETS_FLAGS (1U << 29)
#define ADD_SHIFT_12 (1U << 22)

/* Loads and stores: the V bit, for SIMD and floating-point registers. */
#define LDST_VECTOR (1U << 26)
/* Load/store register pair */
#define PAIR_OPC_64_BIT 2
#define PAIR_NOT_POST_INDEX (1U << 24)
#define PAIR_WRITES_BACK (1U << 23)
#define PAIR_LOAD (1U << 22)
/* Load/store register */
#define SINGLE_SIZE_64_BIT 3
#define SINGLE_OPC_STORE 0
#define SINGLE_OPC_PRFM 2
#define SINGLE_POST_INDEX 1
#define SINGLE_PRE_INDEX 3

/* ftrace's call is a function's second instruction, or its third after a landing pad. */
#define FTRACE_CALL_OFFSET_MAX 8

/* An exception's entry starts with "stp x0, x1, [sp]". */
#define STP_X0_X1 0xa90007e0
/* "stp x22, x23, [sp, #256]" saves the pc. With PAN in software, a call comes before that. */
#define STP_X22_X23 0xa9105ff6
/* Only the entry of an exception from the kernel has "add x21, sp, #N". */
A64_ENCODING(is_add_x21_sp, 0xffc003ff, 0x910003f5)

/* The top-level groups. */
A64_ENCODING(is_udf, 0xffff0000, 0x00000000)
A64_ENCODING(is_branch_or_system, 0x1c000000, 0x14000000)
A64_ENCODING(is_load_or_store, 0x0a000000, 0x08000000)
A64_ENCODING(is_data_processing_immediate, 0x1c000000, 0x10000000)
A64_ENCODING(is_data_processing_register, 0x0e000000, 0x0a000000)

/* BRK, and the unallocated encodings that share its opc. */
A64_ENCODING(is_breakpoint, 0xffe00000, 0xd4200000)
A64_ENCODING(is_mrs_or_sysl, 0xffe00000, 0xd5200000)

A64_ENCODING(is_add_sub_immediate, 0x1f800000, 0x11000000)
A64_ENCODING(is_add_sub_extended_without_flags, 0x3f200000, 0x0b200000)
A64_ENCODING(is_addg_or_subg, 0xbfc00000, 0x91800000)
A64_ENCODING(is_addvl_or_addpl, 0xffa0f000, 0x04205000)
A64_ENCODING(is_logical_immediate, 0x1f800000, 0x12000000)
A64_ENCODING(is_ands_immediate, 0x7f800000, 0x72000000)

A64_ENCODING(is_ldst_pair, 0x38000000, 0x28000000)
/* "stp x29, x30, [sp...]", with any index. */
A64_ENCODING(is_stp_frame_record, 0xfe407fff, 0xa8007bfd)
A64_ENCODING(is_ldst_unsigned_immediate, 0x39000000, 0x39000000)
/* Unscaled, post-indexed, unprivileged or pre-indexed. */
A64_ENCODING(is_ldst_imm9, 0x39200000, 0x38000000)
A64_ENCODING(is_store_register_offset, 0x3fe00c00, 0x38200800)
A64_ENCODING(is_simd_ldst_post_indexed, 0xbe800000, 0x0c800000)
A64_ENCODING(is_memory_tags_indexed, 0xff200400, 0xd9200400)
A64_ENCODING(is_ldraa_pre_indexed, 0xff200c00, 0xf8200c00)

/* A load or a store of one register or two. */
struct transfer {
	int64_t offset;
	bool is_pair, is_load, is_64_bit;
	/* Rt and Rt2 name general registers. */
	bool is_general;
	bool is_post_index, writes_back;
};

static uint32_t insn_at(const uint8_t *code, size_t offset)
{
	return (uint32_t)kmapx_load(code + offset, A64_INSN_SIZE, false);
}

/* Returns @count bits of @insn, from bit @low up. */
static uint32_t bits(uint32_t insn, unsigned int low, unsigned int count)
{
	return insn >> low & ((1U << count) - 1);
}

static uint32_t register_in(uint32_t insn, unsigned int field)
{
	return bits(insn, field, 5);
}

static enum kmapx_role role_of(uint32_t insn, unsigned int field, bool may_be_sp)
{
	uint32_t reg = register_in(insn, field);

	if (reg == REG_FP)
		return KMAPX_FRAME_POINTER;
	if (reg == REG_LR)
		return KMAPX_RETURN_ADDRESS;
	if (reg == REG_SP_OR_ZR && may_be_sp)
		return KMAPX_STACK_POINTER;
	return KMAPX_OTHER_REGISTER;
}

static void step_add_sub_immediate(uint32_t insn, struct kmapx_frame *frame)
{
	enum kmapx_role to = role_of(insn, FIELD_RD, !(insn & ADD_SETS_FLAGS));
	enum kmapx_role from = role_of(insn, FIELD_RN, true);
	int64_t addend = bits(insn, 10, 12);

	if (insn & ADD_SHIFT_12)
		addend <<= 12;
	if (insn & ADD_OP_SUB)
		addend = -addend;

	if (insn & ADD_SF)
		kmapx_frame_set(frame, to, kmapx_frame_place(frame, from, addend));
	else
		kmapx_frame_clobber(frame, to);
	/* Adding to an unknown register gives the top of another stack. alloca() subtracts. */
	if (to == KMAPX_STACK_POINTER && from == KMAPX_OTHER_REGISTER && addend > 0)
		frame->on_other_stack = true;
}

static struct transfer decode_pair(uint32_t insn)
{
	uint32_t opc = bits(insn, 30, 2);
	struct transfer transfer = {
		.is_pair = true,
		.is_load = insn & PAIR_LOAD,
		.is_64_bit = opc == PAIR_OPC_64_BIT,
		.is_general = !(insn & LDST_VECTOR),
		.writes_back = insn & PAIR_WRITES_BACK,
	};
	uint32_t scale = 2 + (transfer.is_general ? opc / 2 : opc);

	transfer.is_post_index = transfer.writes_back && !(insn & PAIR_NOT_POST_INDEX);
	transfer.offset = kmapx_sign_extend(insn >> 15, 7) * (1 << scale);
	return transfer;
}

static struct transfer decode_single(uint32_t insn)
{
	uint32_t size = bits(insn, 30, 2);
	uint32_t opc = bits(insn, 22, 2);
	uint32_t index = bits(insn, 10, 2);
	/* PRFM has a hint in place of a register. */
	bool is_prefetch = size == SINGLE_SIZE_64_BIT && opc >= SINGLE_OPC_PRFM;
	struct transfer transfer = {
		.is_load = opc != SINGLE_OPC_STORE,
		.is_64_bit = size == SINGLE_SIZE_64_BIT,
		.is_general = !(insn & LDST_VECTOR) && !is_prefetch,
	};

	if (is_ldst_unsigned_immediate(insn)) {
		transfer.offset = (int64_t)bits(insn, 10, 12) << size;
	} else {
		transfer.offset = kmapx_sign_extend(insn >> 12, 9);
		transfer.is_post_index = index == SINGLE_POST_INDEX;
		transfer.writes_back = index == SINGLE_POST_INDEX || index == SINGLE_PRE_INDEX;
	}
	return transfer;
}

/* Loads the register in @field from @place, or stores it there. */
static void transfer_register(uint32_t insn, const struct transfer *transfer, unsigned int field,
			      int32_t place, struct kmapx_frame *frame)
{
	enum kmapx_role role = role_of(insn, field, false);

	/* What lies above the entry's sp is the caller's. */
	if (!transfer->is_64_bit || place >= 0)
		place = KMAPX_NOWHERE;
	if (!transfer->is_load) {
		kmapx_frame_store(frame, role, place);
		return;
	}

	kmapx_frame_load(frame, role, place);
	/* A pop from the shadow call stack restores the return address too. */
	if (role == KMAPX_RETURN_ADDRESS && transfer->writes_back &&
	    register_in(insn, FIELD_RN) == REG_SHADOW_STACK)
		frame->is_intact[role] = true;
}

static void apply_transfer(uint32_t insn, struct transfer transfer, struct kmapx_frame *frame)
{
	enum kmapx_role base = role_of(insn, FIELD_RN, true);
	int64_t offset = transfer.is_post_index ? 0 : transfer.offset;
	/* A load may overwrite the base, so all the places are worked out first. */
	int32_t first = kmapx_frame_place(frame, base, offset);
	int32_t second = kmapx_frame_place(frame, base, offset + REGISTER_SIZE);
	int32_t new_base = kmapx_frame_place(frame, base, transfer.offset);

	if (transfer.is_general)
		transfer_register(insn, &transfer, FIELD_RD, first, frame);
	if (transfer.is_general && transfer.is_pair)
		transfer_register(insn, &transfer, FIELD_RT2, second, frame);
	if (transfer.writes_back)
		kmapx_frame_set(frame, base, new_base);
}

static enum kmapx_flow step_load_or_store(uint32_t insn, struct kmapx_frame *frame)
{
	/* No function has a second prologue. */
	if (is_stp_frame_record(insn) && !frame->is_intact[KMAPX_RETURN_ADDRESS])
		return KMAPX_FLOW_IMPOSSIBLE;

	if (is_ldst_pair(insn)) {
		apply_transfer(insn, decode_pair(insn), frame);
	} else if (is_ldst_unsigned_immediate(insn) || is_ldst_imm9(insn)) {
		apply_transfer(insn, decode_single(insn), frame);
	} else {
		/* Literals, atomics and the rest: all but a plain store may write to Rt. */
		if (is_simd_ldst_post_indexed(insn) || is_memory_tags_indexed(insn) ||
		    is_ldraa_pre_indexed(insn))
			kmapx_frame_clobber(frame, role_of(insn, FIELD_RN, true));
		if (!(insn & LDST_VECTOR) && !is_store_register_offset(insn))
			kmapx_frame_clobber(frame, role_of(insn, FIELD_RD, false));
	}
	return KMAPX_FLOW_NEXT;
}

static enum kmapx_flow flow_of_branch_register(uint32_t insn)
{
	switch (a64_branch_opc(insn)) {
	case A64_OPC_BR:
		return KMAPX_FLOW_INDIRECT_JUMP;
	case A64_OPC_BLR:
		return KMAPX_FLOW_CALL;
	case A64_OPC_RET:
		return KMAPX_FLOW_RETURN;
	default:
		return KMAPX_FLOW_IMPOSSIBLE;
	}
}

static enum kmapx_flow step_branch_or_system(uint32_t insn, struct kmapx_frame *frame)
{
	if (a64_is_bl(insn))
		return KMAPX_FLOW_CALL;
	if (a64_is_b(insn))
		return KMAPX_FLOW_JUMP;
	if (a64_is_conditional_branch(insn))
		return KMAPX_FLOW_BRANCH;
	if (a64_is_branch_register(insn))
		return flow_of_branch_register(insn);
	/* The instruction that a kprobe hides may have done anything. */
	if (insn == A64_BRK_KPROBE)
		return KMAPX_FLOW_INDIRECT_JUMP;
	if (is_breakpoint(insn))
		return KMAPX_FLOW_TRAP;
	if (is_mrs_or_sysl(insn))
		kmapx_frame_clobber(frame, role_of(insn, FIELD_RD, false));
	return KMAPX_FLOW_NEXT;
}

/* Whether an Rd of 31 means sp, in a data-processing instruction. */
static bool may_write_sp(uint32_t insn)
{
	if (is_logical_immediate(insn))
		return !is_ands_immediate(insn);
	return is_add_sub_extended_without_flags(insn) || is_addg_or_subg(insn);
}

static bool is_ftrace_call(const uint8_t *code, size_t offset)
{
	return offset && offset <= FTRACE_CALL_OFFSET_MAX &&
	       insn_at(code, offset - A64_INSN_SIZE) == A64_MOV_X9_X30;
}

/* An interrupt may overwrite whatever lies below sp. */
static void forget_saves_below_sp(struct kmapx_frame *frame)
{
	for (int role = 0; role < KMAPX_NR_ROLES; role++)
		if (frame->saved_at[role] < frame->points_to[KMAPX_STACK_POINTER])
			frame->saved_at[role] = KMAPX_NOWHERE;
}

static struct kmapx_step step_arm64(const uint8_t *code, size_t size, size_t offset,
				    struct kmapx_frame *frame)
{
	struct kmapx_step step = { .flow = KMAPX_FLOW_NEXT, .length = A64_INSN_SIZE };
	uint32_t insn = size - offset >= A64_INSN_SIZE ? insn_at(code, offset) : 0;

	if (is_ftrace_call(code, offset)) {
		step.is_trace_site = true;
	} else if (is_udf(insn)) {
		step.flow = KMAPX_FLOW_STOP;
	} else if (is_branch_or_system(insn)) {
		step.flow = step_branch_or_system(insn, frame);
		step.target = a64_branch_offset(insn);
	} else if (is_add_sub_immediate(insn)) {
		step_add_sub_immediate(insn, frame);
	} else if (is_load_or_store(insn)) {
		step.flow = step_load_or_store(insn, frame);
	} else if (is_data_processing_immediate(insn) || is_data_processing_register(insn)) {
		kmapx_frame_clobber(frame, role_of(insn, FIELD_RD, may_write_sp(insn)));
	} else if (is_addvl_or_addpl(insn)) {
		kmapx_frame_clobber(frame, role_of(insn, FIELD_RD, true));
	}
	if (frame->was_used)
		forget_saves_below_sp(frame);
	return step;
}

/* This runs on every instruction of the kernel, so all that it calls is inlined. */
static size_t __attribute__((flatten)) read_blocks(const uint8_t *code, size_t size, size_t start,
						   size_t limit, struct kmapx_block *blocks)
{
	return kmapx_read_blocks(step_arm64, code, size, start, limit, blocks);
}

/* The handler is the first function that an entry calls once it has saved the pc. */
static size_t find_handler_return(const uint8_t *code, size_t size)
{
	bool is_from_kernel = false;
	bool has_saved_pc = false;

	if (size < A64_INSN_SIZE || insn_at(code, 0) != STP_X0_X1)
		return 0;

	for (size_t offset = A64_INSN_SIZE; offset + A64_INSN_SIZE < size;
	     offset += A64_INSN_SIZE) {
		uint32_t insn = insn_at(code, offset);

		if (a64_is_bl(insn) && has_saved_pc)
			return is_from_kernel ? offset + A64_INSN_SIZE : 0;
		if (is_add_x21_sp(insn))
			is_from_kernel = true;
		if (insn == STP_X22_X23)
			has_saved_pc = true;
	}
	return 0;
}

const struct kmapx_decoder kmapx_decoder_arm64 = {
	.unit = A64_INSN_SIZE,
	.step = step_arm64,
	.read_blocks = read_blocks,
	.find_handler_return = find_handler_return,
};
