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

static const uint8_t one_byte_writes_r1[] = {
	0x0d, 0x10, 0x11, 0x12, 0x13, 0x14, 0x16, /* BASR LPR LNR LTR LCR NR OR */
	0x17, 0x18, 0x1a, 0x1b, 0x1e, 0x1f, /* XR LR AR SR ALR SLR */
	0x41, 0x43, 0x48, 0x4a, 0x4b, 0x4c, 0x54, 0x56, /* LA IC LH AH SH MH N O */
	0x57, 0x58, 0x5a, 0x5b, 0x5e, 0x5f, 0x71, /* X L A S AL SL MS */
	0x88, 0x89, 0x8a, 0x8b, 0xba, 0xbf, /* SRL SLL SRA SLA CS ICM */
	0xa5, /* IIHH and the other logical operations on a halfword */
};

static const uint8_t rxy_keeps_r1[] = {
	0x50, 0x70, 0x72, 0x2f, 0x3e, /* STY STHY STCY STRVG STRV */
	0x3f, 0x8e, 0xc3, 0xc7, 0xcb, /* STRVH STPQ STCH STHH STFH */
	0x20, 0x21, 0x30, 0x31, 0x34, /* CG CLG CGF CLGF CGH */
	0x55, 0x59, 0x79, 0xcd, 0xcf, /* CLY CY CHY CHF CLHF */
	0x36, 0x47, /* PFD BIC */
};

static const uint8_t rxy_writes_pair[] = {
	0x0d, 0x1d, 0x84, 0x86, 0x87, 0x8f, 0x96, 0x97, /* DSG DSGF MG MLG DLG LPQ ML DL */
};

static const uint8_t rsy_writes_r1[] = {
	0x0a, 0x0b, 0x0c, 0x0d, 0x1c, 0x1d, /* SRAG SLAG SRLG SLLG RLLG RLL */
	0xdc, 0xdd, 0xde, 0xdf, 0x14, 0x30, /* SRAK SLAK SRLK SLLK CSY CSG */
	0xe4, 0xe6, 0xe7, 0xe8, 0xea, /* LANG LAOG LAXG LAAG LAALG */
	0xf4, 0xf6, 0xf7, 0xf8, 0xfa, /* LAN LAO LAX LAA LAAL */
	0x80, 0x81, 0xe2, 0xf2, /* ICMH ICMY LOCG LOC */
};

static const uint8_t rre_keeps_r1[] = {
	0x20, 0x21, 0x30, 0x31, 0x60, 0x61, /* CGR CLGR CGFR CLGFR CGRT CLGRT */
	0x72, 0x73, 0xcd, 0xcf, 0xdd, 0xdf, /* CRT CLRT CHHR CLHHR CHLR CLHLR */
};

static const uint8_t rre_writes_pair[] = {
	0x0d, 0x1d, 0x83, 0x86, /* DSGR DSGFR FLOGR MLGR */
	0x87, 0x96, 0x97, 0xec, /* DLGR MLR DLR MGRK */
};

static const uint8_t rie_branches[] = {
	0x44, 0x45, 0x64, 0x65, 0x76, /* BRXHG BRXLG CGRJ CLGRJ CRJ */
	0x77, 0x7c, 0x7d, 0x7e, 0x7f, /* CLRJ CGIJ CLGIJ CIJ CLIJ */
};

#define is_one_of(opcode, list) (memchr(list, opcode, sizeof(list)) != NULL)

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

static void step_rxy(const uint8_t *insn, struct kmapx_frame *frame)
{
	uint8_t opcode = insn[LAST_OPCODE_BYTE];
	enum kmapx_role role = role_of(s390_r1(insn));
	enum kmapx_role base = KMAPX_OTHER_REGISTER;
	int64_t offset = long_displacement(insn);
	int32_t old_sp = frame->points_to[KMAPX_STACK_POINTER];
	int32_t place;

	/* An index register leaves the place unknown. */
	if (!second_register(insn))
		base = role_of(base_register(insn));
	place = kmapx_frame_place(frame, base, offset);

	switch (opcode) {
	case RXY_LG:
		kmapx_frame_load(frame, role, place);
		if (role == KMAPX_STACK_POINTER)
			switch_stack(frame, old_sp);
		break;
	case RXY_STG:
		kmapx_frame_store(frame, role, place);
		if (frame->on_other_stack && base == KMAPX_STACK_POINTER &&
		    (offset == BACK_CHAIN || offset == PACKED_BACK_CHAIN))
			frame->chain_offset = (int32_t)offset;
		break;
	case RXY_LAY:
		kmapx_frame_set(frame, role, place);
		break;
	default:
		if (!is_one_of(opcode, rxy_keeps_r1))
			kmapx_frame_clobber(frame, role);
		if (is_one_of(opcode, rxy_writes_pair))
			clobber(frame, s390_r1(insn) | 1);
	}
}

/* LMG and STMG move the registers from R1 to R3, and wrap around after r15. */
static void step_multiple(const uint8_t *insn, struct kmapx_frame *frame)
{
	/* LMG may overwrite its base. */
	const struct kmapx_frame before = *frame;
	enum kmapx_role base = role_of(base_register(insn));
	unsigned int first = s390_r1(insn);
	unsigned int count = (second_register(insn) - first) % NR_REGISTERS + 1;

	for (unsigned int i = 0; i < count; i++) {
		enum kmapx_role role = role_of((first + i) % NR_REGISTERS);
		int64_t offset = long_displacement(insn) + (int64_t)i * REGISTER_SIZE;
		int32_t place = kmapx_frame_place(&before, base, offset);

		if (insn[LAST_OPCODE_BYTE] == RSY_LMG)
			kmapx_frame_load(frame, role, place);
		else
			kmapx_frame_store(frame, role, place);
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
	else if (is_one_of(opcode, rsy_writes_r1))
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
	if (!is_one_of(opcode, rre_keeps_r1))
		clobber(frame, r1);
	if (is_one_of(opcode, rre_writes_pair))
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

	if (is_one_of(opcode, rie_branches))
		return KMAPX_FLOW_BRANCH;

	if (opcode == RIE_AGHIK)
		add(frame, s390_r1(insn), second_register(insn), s390_immediate16(insn));
	else if (!only_compares)
		clobber(frame, s390_r1(insn));
	return KMAPX_FLOW_NEXT;
}

static enum kmapx_flow flow_of_bcr(const uint8_t *insn, const struct kmapx_frame *frame)
{
	unsigned int r2 = second_register(insn);

	/* r0 means no branch. */
	if (s390_r1(insn) != S390_MASK_ALWAYS || !r2)
		return KMAPX_FLOW_NEXT;
	/* Once it is saved, r14 is a register like any other. */
	if (r2 == S390_LINK_REGISTER && !kmapx_frame_is_saved(frame, KMAPX_RETURN_ADDRESS))
		return KMAPX_FLOW_RETURN;
	return KMAPX_FLOW_INDIRECT_JUMP;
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
	else if (is_one_of(opcode, one_byte_writes_r1))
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

/* "la %r11, 160(%r15)" */
#define ENTRY_POINT_AT_REGS 0x41b0f0a0
/* "stmg %r0, %r7, 24(%r11)" */
#define ENTRY_SAVE_REGS 0xeb07b0180024
/* "stmg %r8, %r9, 8(%r11)" */
#define ENTRY_SAVE_PSW 0xeb89b0080024

/* An entry points r11 at a struct pt_regs above its frame, fills that in, and calls its handler. */
static size_t find_handler_return(const uint8_t *code, size_t size)
{
	struct kmapx_frame frame = { .points_to[KMAPX_STACK_POINTER] = KMAPX_NOWHERE };
	bool points_at_regs = false;
	bool has_saved_regs = false;
	bool has_saved_psw = false;
	size_t offset = 0;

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
	.find_handler_return = find_handler_return,
};
