// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What s390x's instructions do to r15, r11 and r14. Instructions, formats and fields are named as
 * in the z/Architecture Principles of Operation.
 */
#include "common/extent/branches.h"
#include "unwind/frame.h"

#define REG_FIRST_ARGUMENT 2
#define REG_FP 11
#define REG_SP 15
#define NR_REGISTERS 16
#define REGISTER_SIZE 8
#define NR_OPCODES 256
/* RXY, RSY and RIE have the rest of their opcode in their last byte. */
#define LAST_OPCODE_BYTE 5

/* Where a frame points to its caller's: in the ABI's layout, and with -mpacked-stack. */
#define BACK_CHAIN 0
#define PACKED_BACK_CHAIN 152

/* An instruction's first byte: its opcode, or the start of those of a format. */
enum {
	OP_INVALID = 0x00,
	OP_BASR = 0x0d,
	OP_LA = 0x41,
	OP_MC = 0xaf,
	OP_RRE = 0xb9,
	OP_RIL_ARITHMETIC = 0xc2,
	OP_RXY = 0xe3,
	OP_RSY = 0xeb,
	OP_RIE = 0xec,
};

/* The rest of the opcode, in each format. */
enum {
	RI_BRCT = 0x6,
	RI_BRCTG = 0x7,
	RI_AGHI = 0xb,
	RI_MGHI = 0xd,

	RIL_AGFI = 0x8,
	/* CGFI and the extensions above it compare. */
	RIL_CGFI = 0xc,
	/* STHRL, STGRL and STRL have these two bits set. */
	RIL_STORE = 0x3,

	RRE_LGR = 0x04,

	RXY_LG = 0x04,
	RXY_STG = 0x24,
	RXY_LAY = 0x71,

	RSY_LMG = 0x04,
	RSY_STMG = 0x24,

	/* CGIT to CLFIT compare and trap. CGRB and those above it compare and branch. */
	RIE_CGIT = 0x70,
	RIE_CLFIT = 0x73,
	RIE_AGHIK = 0xd9,
	RIE_CGRB = 0xe4,
};

/* Sets of opcodes. */
/* clang-format off */
static const bool one_byte_writes_r1[NR_OPCODES] = {
	/* BASR LPR LNR LTR LCR NR OR */
	[0x0d] = 1, [0x10] = 1, [0x11] = 1, [0x12] = 1, [0x13] = 1, [0x14] = 1, [0x16] = 1,
	/* XR LR AR SR ALR SLR */
	[0x17] = 1, [0x18] = 1, [0x1a] = 1, [0x1b] = 1, [0x1e] = 1, [0x1f] = 1,
	/* LA IC LH AH SH MH */
	[0x41] = 1, [0x43] = 1, [0x48] = 1, [0x4a] = 1, [0x4b] = 1, [0x4c] = 1,
	/* N O */
	[0x54] = 1, [0x56] = 1,
	/* X L A S AL SL MS */
	[0x57] = 1, [0x58] = 1, [0x5a] = 1, [0x5b] = 1, [0x5e] = 1, [0x5f] = 1, [0x71] = 1,
	/* SRL SLL SRA SLA CS ICM */
	[0x88] = 1, [0x89] = 1, [0x8a] = 1, [0x8b] = 1, [0xba] = 1, [0xbf] = 1,
	/* IIHH and the other logical operations on a halfword */
	[0xa5] = 1,
};

static const bool rxy_keeps_r1[NR_OPCODES] = {
	/* STY STHY STCY STRVG STRV */
	[0x50] = 1, [0x70] = 1, [0x72] = 1, [0x2f] = 1, [0x3e] = 1,
	/* STRVH STPQ STCH STHH STFH */
	[0x3f] = 1, [0x8e] = 1, [0xc3] = 1, [0xc7] = 1, [0xcb] = 1,
	/* CG CLG CGF CLGF CGH */
	[0x20] = 1, [0x21] = 1, [0x30] = 1, [0x31] = 1, [0x34] = 1,
	/* CLY CY CHY CHF CLHF */
	[0x55] = 1, [0x59] = 1, [0x79] = 1, [0xcd] = 1, [0xcf] = 1,
	/* PFD BIC */
	[0x36] = 1, [0x47] = 1,
};

static const bool rxy_writes_pair[NR_OPCODES] = {
	/* DSG DSGF MG MLG */
	[0x0d] = 1, [0x1d] = 1, [0x84] = 1, [0x86] = 1,
	/* DLG LPQ ML DL */
	[0x87] = 1, [0x8f] = 1, [0x96] = 1, [0x97] = 1,
};

static const bool rsy_writes_r1[NR_OPCODES] = {
	/* SRAG SLAG SRLG SLLG RLLG RLL */
	[0x0a] = 1, [0x0b] = 1, [0x0c] = 1, [0x0d] = 1, [0x1c] = 1, [0x1d] = 1,
	/* SRAK SLAK SRLK SLLK CSY CSG */
	[0xdc] = 1, [0xdd] = 1, [0xde] = 1, [0xdf] = 1, [0x14] = 1, [0x30] = 1,
	/* LANG LAOG LAXG LAAG LAALG */
	[0xe4] = 1, [0xe6] = 1, [0xe7] = 1, [0xe8] = 1, [0xea] = 1,
	/* LAN LAO LAX LAA LAAL */
	[0xf4] = 1, [0xf6] = 1, [0xf7] = 1, [0xf8] = 1, [0xfa] = 1,
	/* ICMH ICMY LOCG LOC */
	[0x80] = 1, [0x81] = 1, [0xe2] = 1, [0xf2] = 1,
};

static const bool rre_keeps_r1[NR_OPCODES] = {
	/* CGR CLGR CGFR CLGFR CGRT CLGRT */
	[0x20] = 1, [0x21] = 1, [0x30] = 1, [0x31] = 1, [0x60] = 1, [0x61] = 1,
	/* CRT CLRT CHHR CLHHR CHLR CLHLR */
	[0x72] = 1, [0x73] = 1, [0xcd] = 1, [0xcf] = 1, [0xdd] = 1, [0xdf] = 1,
};

static const bool rre_writes_pair[NR_OPCODES] = {
	/* DSGR DSGFR FLOGR MLGR */
	[0x0d] = 1, [0x1d] = 1, [0x83] = 1, [0x86] = 1,
	/* DLGR MLR DLR MGRK */
	[0x87] = 1, [0x96] = 1, [0x97] = 1, [0xec] = 1,
};

static const bool rie_branches[NR_OPCODES] = {
	/* BRXHG BRXLG CGRJ CLGRJ CRJ */
	[0x44] = 1, [0x45] = 1, [0x64] = 1, [0x65] = 1, [0x76] = 1,
	/* CLRJ CGIJ CLGIJ CIJ CLIJ */
	[0x77] = 1, [0x7c] = 1, [0x7d] = 1, [0x7e] = 1, [0x7f] = 1,
};
/* clang-format on */

static enum kmapx_role role_of(unsigned int reg)
{
	if (reg == REG_FP)
		return KMAPX_FRAME_POINTER;
	if (reg == S390_LINK_REGISTER)
		return KMAPX_RETURN_ADDRESS;
	return reg == REG_SP ? KMAPX_STACK_POINTER : KMAPX_OTHER_REGISTER;
}

/* Bits 12 to 15: R2 in the format RR, the index X2 in RX and RXY, and R3 in RSY and RIE. */
static unsigned int second_register(const uint8_t *insn)
{
	return insn[1] & 15;
}

/* B2, in the formats RX, RXY and RSY. */
static unsigned int base_register(const uint8_t *insn)
{
	return insn[2] >> 4;
}

/* The unsigned 12 bits of RX's D2, which are DL2 in RXY and RSY. */
static unsigned int displacement(const uint8_t *insn)
{
	return s390_halfword(insn + 2) & 0xfff;
}

/* The signed 20 bits of DH2 and DL2. */
static int64_t long_displacement(const uint8_t *insn)
{
	return kmapx_sign_extend((uint64_t)insn[4] << 12 | displacement(insn), 20);
}

static void clobber(struct kmapx_frame *frame, unsigned int reg)
{
	kmapx_frame_clobber(frame, role_of(reg));
}

static void add(struct kmapx_frame *frame, unsigned int to, unsigned int from, int64_t addend)
{
	kmapx_frame_set(frame, role_of(to), kmapx_frame_place(frame, role_of(from), addend));
}

/*
 * To call a function on another stack, the kernel puts that stack in r15, stores the old r15 as
 * its back chain, and afterwards copies the old one back. So when r15, which pointed to @old_sp,
 * has got an unknown value, that is the first of these steps or the last.
 */
static void switch_stack(struct kmapx_frame *frame, int32_t old_sp)
{
	if (frame->points_to[KMAPX_STACK_POINTER] != KMAPX_NOWHERE)
		return;

	if (frame->chain_offset == KMAPX_NOWHERE) {
		frame->on_other_stack = true;
		frame->switched_from = old_sp;
	} else {
		kmapx_frame_set(frame, KMAPX_STACK_POINTER, frame->switched_from);
		frame->on_other_stack = false;
		frame->chain_offset = KMAPX_NOWHERE;
	}
}

/* A store at @offset from r15 may be that of the back chain. */
static void store_back_chain(struct kmapx_frame *frame, int64_t offset)
{
	if (offset != BACK_CHAIN && offset != PACKED_BACK_CHAIN)
		return;
	frame->was_used = true;
	if (frame->on_other_stack)
		frame->chain_offset = (int32_t)offset;
}

/* An index register leaves the base unknown. */
static enum kmapx_role rxy_base(const uint8_t *insn)
{
	return second_register(insn) ? KMAPX_OTHER_REGISTER : role_of(base_register(insn));
}

static int32_t rxy_place(const uint8_t *insn, const struct kmapx_frame *frame)
{
	return kmapx_frame_place(frame, rxy_base(insn), long_displacement(insn));
}

static void step_rxy(const uint8_t *insn, struct kmapx_frame *frame)
{
	uint8_t opcode = insn[LAST_OPCODE_BYTE];
	enum kmapx_role role = role_of(s390_r1(insn));
	int32_t old_sp = frame->points_to[KMAPX_STACK_POINTER];

	switch (opcode) {
	case RXY_LG:
		kmapx_frame_load(frame, role, rxy_place(insn, frame));
		if (role == KMAPX_STACK_POINTER)
			switch_stack(frame, old_sp);
		break;
	case RXY_STG:
		kmapx_frame_store(frame, role, rxy_place(insn, frame));
		if (rxy_base(insn) == KMAPX_STACK_POINTER)
			store_back_chain(frame, long_displacement(insn));
		break;
	case RXY_LAY:
		kmapx_frame_set(frame, role, rxy_place(insn, frame));
		break;
	default:
		if (!rxy_keeps_r1[opcode])
			kmapx_frame_clobber(frame, role);
		if (rxy_writes_pair[opcode])
			clobber(frame, s390_r1(insn) | 1);
	}
}

/* LMG and STMG move the registers from R1 to R3, and wrap around after r15. */
static void step_multiple(const uint8_t *insn, struct kmapx_frame *frame)
{
	static const uint8_t registers[] = { REG_FP, S390_LINK_REGISTER, REG_SP };
	enum kmapx_role base = role_of(base_register(insn));
	unsigned int first = s390_r1(insn);
	unsigned int last_slot = (second_register(insn) - first) % NR_REGISTERS;
	/* LMG may overwrite its base. */
	const struct kmapx_frame before = *frame;

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		unsigned int slot = (registers[i] - first) % NR_REGISTERS;
		int64_t offset = long_displacement(insn) + (int64_t)slot * REGISTER_SIZE;
		int32_t place = kmapx_frame_place(&before, base, offset);

		if (slot > last_slot)
			continue;
		if (insn[LAST_OPCODE_BYTE] == RSY_LMG)
			kmapx_frame_load(frame, role_of(registers[i]), place);
		else
			kmapx_frame_store(frame, role_of(registers[i]), place);
	}
}

/* "stmg %rN, %r15, D(%r15)" */
static bool is_prologue(const uint8_t *insn)
{
	return insn[LAST_OPCODE_BYTE] == RSY_STMG && s390_r1(insn) > REG_FIRST_ARGUMENT &&
	       second_register(insn) == REG_SP && base_register(insn) == REG_SP;
}

static enum kmapx_flow step_rsy(const uint8_t *insn, struct kmapx_frame *frame)
{
	uint8_t opcode = insn[LAST_OPCODE_BYTE];

	/* No function has a second prologue. */
	if (is_prologue(insn) && !frame->is_intact[KMAPX_STACK_POINTER])
		return KMAPX_FLOW_IMPOSSIBLE;

	if (opcode == RSY_LMG || opcode == RSY_STMG)
		step_multiple(insn, frame);
	else if (rsy_writes_r1[opcode])
		clobber(frame, s390_r1(insn));
	return KMAPX_FLOW_NEXT;
}

static void step_rre(const uint8_t *insn, struct kmapx_frame *frame)
{
	uint8_t opcode = insn[1];
	unsigned int r1 = insn[3] >> 4;
	unsigned int r2 = insn[3] & 15;
	int32_t old_sp = frame->points_to[KMAPX_STACK_POINTER];

	if (opcode == RRE_LGR) {
		add(frame, r1, r2, 0);
		if (r1 == REG_SP)
			switch_stack(frame, old_sp);
		return;
	}
	if (!rre_keeps_r1[opcode])
		clobber(frame, r1);
	if (rre_writes_pair[opcode])
		clobber(frame, r1 | 1);
}

/* BRC and BRCL */
static enum kmapx_flow flow_of_relative_branch(const uint8_t *insn)
{
	/* A branch into its own middle is the compiler's trap. */
	bool is_trap = s390_relative_offset(insn) == S390_HALFWORD;

	if (s390_r1(insn) == S390_MASK_ALWAYS)
		return is_trap ? KMAPX_FLOW_STOP : KMAPX_FLOW_JUMP;
	if (s390_r1(insn) == S390_MASK_NEVER || is_trap)
		return KMAPX_FLOW_NEXT;
	return KMAPX_FLOW_BRANCH;
}

static enum kmapx_flow step_ri_or_ril(const uint8_t *insn, struct kmapx_frame *frame)
{
	unsigned int extension = s390_extension(insn);
	unsigned int r1 = s390_r1(insn);

	if (s390_is_relative_branch(insn))
		return flow_of_relative_branch(insn);
	if (s390_is_relative_call(insn))
		return KMAPX_FLOW_CALL;
	if (insn[0] == S390_OP_RIL) {
		clobber(frame, r1);
		return KMAPX_FLOW_NEXT;
	}

	/* The extensions below BRAS test bits, and those above MGHI compare. */
	if (extension == RI_AGHI)
		add(frame, r1, r1, s390_immediate16(insn));
	else if (extension >= S390_EXT_BRAS && extension <= RI_MGHI)
		clobber(frame, r1);
	return extension == RI_BRCT || extension == RI_BRCTG ? KMAPX_FLOW_BRANCH : KMAPX_FLOW_NEXT;
}

static enum kmapx_flow step_rie(const uint8_t *insn, struct kmapx_frame *frame)
{
	uint8_t opcode = insn[LAST_OPCODE_BYTE];
	bool only_compares = opcode >= RIE_CGRB || (opcode >= RIE_CGIT && opcode <= RIE_CLFIT);

	if (rie_branches[opcode])
		return KMAPX_FLOW_BRANCH;

	if (opcode == RIE_AGHIK)
		add(frame, s390_r1(insn), second_register(insn), s390_immediate16(insn));
	else if (!only_compares)
		clobber(frame, s390_r1(insn));
	return KMAPX_FLOW_NEXT;
}

static enum kmapx_flow flow_of_bcr(const uint8_t *insn, struct kmapx_frame *frame)
{
	unsigned int r2 = second_register(insn);

	/* r0 means no branch. */
	if (s390_r1(insn) != S390_MASK_ALWAYS || !r2)
		return KMAPX_FLOW_NEXT;
	if (r2 != S390_LINK_REGISTER)
		return KMAPX_FLOW_INDIRECT_JUMP;
	/* Once it is saved, r14 is a register like any other. */
	frame->was_used = true;
	if (kmapx_frame_is_saved(frame, KMAPX_RETURN_ADDRESS))
		return KMAPX_FLOW_INDIRECT_JUMP;
	return KMAPX_FLOW_RETURN;
}

/* The formats RR, RX and RS, whose opcodes have one byte. */
static enum kmapx_flow step_one_byte_opcode(const uint8_t *insn, struct kmapx_frame *frame)
{
	uint8_t opcode = insn[0];
	unsigned int r1 = s390_r1(insn);

	if (opcode == OP_INVALID)
		return KMAPX_FLOW_STOP;
	if (opcode == S390_OP_BCR)
		return flow_of_bcr(insn, frame);
	if (opcode == S390_OP_BC && r1 == S390_MASK_ALWAYS)
		return KMAPX_FLOW_INDIRECT_JUMP;
	if (opcode == OP_BASR && r1 == S390_LINK_REGISTER && second_register(insn))
		return KMAPX_FLOW_CALL;
	/* BUG() and WARN() are monitor calls. */
	if (opcode == OP_MC)
		return KMAPX_FLOW_TRAP;

	if (opcode == OP_LA && !second_register(insn))
		add(frame, r1, base_register(insn), displacement(insn));
	else if (one_byte_writes_r1[opcode])
		clobber(frame, r1);
	return KMAPX_FLOW_NEXT;
}

static enum kmapx_flow step_insn(const uint8_t *insn, struct kmapx_frame *frame)
{
	switch (insn[0]) {
	case S390_OP_RI:
	case S390_OP_RIL:
		return step_ri_or_ril(insn, frame);
	case OP_RRE:
		step_rre(insn, frame);
		return KMAPX_FLOW_NEXT;
	case OP_RIL_ARITHMETIC:
		if (s390_extension(insn) == RIL_AGFI)
			add(frame, s390_r1(insn), s390_r1(insn), s390_immediate32(insn));
		else if (s390_extension(insn) < RIL_CGFI)
			clobber(frame, s390_r1(insn));
		return KMAPX_FLOW_NEXT;
	case S390_OP_RIL_LOAD_STORE:
		if ((s390_extension(insn) & RIL_STORE) != RIL_STORE)
			clobber(frame, s390_r1(insn));
		return KMAPX_FLOW_NEXT;
	case OP_RXY:
		step_rxy(insn, frame);
		return KMAPX_FLOW_NEXT;
	case OP_RSY:
		return step_rsy(insn, frame);
	case OP_RIE:
		return step_rie(insn, frame);
	default:
		return step_one_byte_opcode(insn, frame);
	}
}

static struct kmapx_step step_s390(const uint8_t *code, size_t size, size_t offset,
				   struct kmapx_frame *frame)
{
	const uint8_t *insn = code + offset;
	struct kmapx_step step = { .flow = KMAPX_FLOW_STOP, .length = s390_length(insn) };

	if (step.length > size - offset)
		return step;

	step.flow = step_insn(insn, frame);
	if (step.flow == KMAPX_FLOW_BRANCH || step.flow == KMAPX_FLOW_JUMP)
		step.target = s390_relative_offset(insn);
	/* A function that ftrace traces starts with a jump to a trampoline, which comes back. */
	if (!offset && step.flow == KMAPX_FLOW_JUMP && (size_t)step.target >= size)
		step.flow = KMAPX_FLOW_BRANCH;
	return step;
}

/* This runs on every instruction of the kernel, so all that it calls is inlined. */
static size_t __attribute__((flatten)) read_blocks(const uint8_t *code, size_t size, size_t start,
						   size_t limit, struct kmapx_block *blocks)
{
	return kmapx_read_blocks(step_s390, code, size, start, limit, blocks);
}

/* "la %r11, 160(%r15)" */
#define ENTRY_POINT_AT_REGS 0x41b0f0a0
/* "stmg %r0, %r7, 24(%r11)" */
#define ENTRY_SAVE_REGS 0xeb07b0180024
/* "stmg %r8, %r9, 8(%r11)" */
#define ENTRY_SAVE_PSW 0xeb89b0080024

/* Few functions have that "la", and looking for it costs less than following their frames. */
static bool may_be_entry(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + sizeof(uint32_t) <= size; at += S390_HALFWORD)
		if (kmapx_load(code + at, sizeof(uint32_t), true) == ENTRY_POINT_AT_REGS)
			return true;
	return false;
}

/* An entry points r11 at a struct pt_regs above its frame, fills that in, and calls its handler. */
static size_t find_handler_return(const uint8_t *code, size_t size)
{
	struct kmapx_frame frame = { .points_to[KMAPX_STACK_POINTER] = KMAPX_NOWHERE };
	bool points_at_regs = false;
	bool has_saved_regs = false;
	bool has_saved_psw = false;
	size_t offset = 0;

	if (!may_be_entry(code, size))
		return 0;
	while (offset < size) {
		struct kmapx_step step = step_s390(code, size, offset, &frame);
		size_t next = offset + step.length;
		uint64_t insn;

		if (next >= size)
			break;
		/* The registers are found by r15, so that must not have moved. */
		if (step.flow == KMAPX_FLOW_CALL && has_saved_regs && has_saved_psw)
			return frame.points_to[KMAPX_STACK_POINTER] == 0 ? next : 0;

		insn = kmapx_load(code + offset, step.length, true);
		if (insn == ENTRY_POINT_AT_REGS) {
			points_at_regs = true;
			kmapx_frame_set(&frame, KMAPX_STACK_POINTER, 0);
		} else if (points_at_regs && insn == ENTRY_SAVE_REGS) {
			has_saved_regs = true;
		} else if (points_at_regs && insn == ENTRY_SAVE_PSW) {
			has_saved_psw = true;
		}
		offset = next;
	}
	return 0;
}

const struct kmapx_decoder kmapx_decoder_s390 = {
	.unit = S390_HALFWORD,
	.step = step_s390,
	.read_blocks = read_blocks,
	.find_handler_return = find_handler_return,
};
