// SPDX-License-Identifier: LGPL-2.1-or-later
/* What s390x's instructions do to r15, r11 and r14. Formats are named as in the Principles of
 * Operation. */
#include "unwind/frame.h"

#define ALWAYS 15
/* Where a frame points to its caller's: in the ABI's layout, and with -mpacked-stack. */
#define BACK_CHAIN 0
#define PACKED_BACK_CHAIN 152
#define IS_ONE_OF(opcode, list) (memchr(list, (int)(opcode), sizeof(list) - 1) != NULL)

static enum kmapx_role role_of(unsigned int field)
{
	switch (field & 15) {
	case 11:
		return KMAPX_FRAME_POINTER;
	case 14:
		return KMAPX_RETURN_ADDRESS;
	case 15:
		return KMAPX_STACK_POINTER;
	default:
		return KMAPX_OTHER_REGISTER;
	}
}

static void clobber(struct kmapx_frame *frame, unsigned int field)
{
	kmapx_frame_set(frame, role_of(field), KMAPX_NOWHERE);
}

static void add(struct kmapx_frame *frame, unsigned int to, unsigned int from, int64_t number)
{
	kmapx_frame_set(frame, role_of(to), kmapx_frame_place(frame, role_of(from), number));
}

static int64_t immediate(const uint8_t *insn, size_t size)
{
	return kmapx_signed(kmapx_load(insn + 2, size, true), 8 * (unsigned int)size);
}

/* The 20 bits of RXY and RSY. */
static int64_t displacement(const uint8_t *insn)
{
	return kmapx_signed((uint64_t)insn[4] << 12 | (insn[2] & 15U) << 8 | insn[3], 20);
}

/*
 * To call a function on another stack, the kernel puts that in r15, stores the old r15 as its back
 * chain, and afterwards copies the old one back. This is for the first step and the last.
 */
static void replace_stack(struct kmapx_frame *frame, int32_t sp_before)
{
	if (frame->points_to[KMAPX_STACK_POINTER] != KMAPX_NOWHERE)
		return;
	if (frame->chain_offset != KMAPX_NOWHERE) {
		kmapx_frame_set(frame, KMAPX_STACK_POINTER, frame->left_at);
		frame->is_away = false;
		frame->chain_offset = KMAPX_NOWHERE;
	} else {
		frame->is_away = true;
		frame->left_at = sp_before;
	}
}

static void step_rxy(const uint8_t *insn, struct kmapx_frame *frame)
{
	enum kmapx_role role = role_of(insn[1] >> 4);
	enum kmapx_role base = insn[1] & 15 ? KMAPX_OTHER_REGISTER : role_of(insn[2] >> 4);
	int32_t place = kmapx_frame_place(frame, base, displacement(insn)),
		sp = frame->points_to[KMAPX_STACK_POINTER];

	if (insn[5] == 0x04) { /* lg */
		kmapx_frame_load(frame, role, place);
		if (role == KMAPX_STACK_POINTER)
			replace_stack(frame, sp);
	} else if (insn[5] == 0x24) { /* stg */
		kmapx_frame_store(frame, role, place);
		if (frame->is_away && base == KMAPX_STACK_POINTER &&
		    (displacement(insn) == BACK_CHAIN || displacement(insn) == PACKED_BACK_CHAIN))
			frame->chain_offset = (int32_t)displacement(insn);
	} else if (insn[5] == 0x71) { /* lay */
		kmapx_frame_set(frame, role, place);
	} else if (!IS_ONE_OF(insn[5], "\x50\x70\x72\x2f\x3e\x3f\x8e\xc3\xc7\xcb" /* stores */
				       "\x20\x21\x30\x31\x34\x55\x59\x79\xcd\xcf" /* comparisons */
				       "\x36\x47")) { /* pfd, bic */
		kmapx_frame_set(frame, role, KMAPX_NOWHERE);
	}
	if (IS_ONE_OF(insn[5], "\x0d\x1d\x84\x86\x87\x8f\x96\x97")) /* These write to a pair. */
		clobber(frame, insn[1] >> 4 | 1);
}

static enum kmapx_flow step_rsy(const uint8_t *insn, struct kmapx_frame *frame)
{
	const struct kmapx_frame before = *frame;
	unsigned int first = insn[1] >> 4, count = ((insn[1] - first) & 15) + 1;
	enum kmapx_role base = role_of(insn[2] >> 4);

	/* A second prologue. */
	if (insn[5] == 0x24 && first > 2 && (insn[1] & 15) == 15 && base == KMAPX_STACK_POINTER &&
	    !frame->is_intact[KMAPX_STACK_POINTER])
		return KMAPX_IS_IMPOSSIBLE;
	/* lmg and stmg */
	for (unsigned int i = 0; (insn[5] == 0x04 || insn[5] == 0x24) && i < count; i++)
		(insn[5] == 0x04 ? kmapx_frame_load : kmapx_frame_store)(
			frame, role_of(first + i),
			kmapx_frame_place(&before, base, displacement(insn) + 8L * i));
	if (IS_ONE_OF(insn[5], "\x0a\x0b\x0c\x0d\x1c\x1d\xdc\xdd\xde\xdf" /* shifts */
			       "\x14\x30\xe4\xe6\xe7\xe8\xea\xf4\xf6\xf7\xf8\xfa" /* atomics */
			       "\x80\x81\xe2\xf2")) /* icm, and loads on a condition */
		clobber(frame, first);
	return KMAPX_GOES_ON;
}

static void step_rre(const uint8_t *insn, struct kmapx_frame *frame)
{
	int32_t sp = frame->points_to[KMAPX_STACK_POINTER];

	if (insn[1] == 0x04) { /* lgr */
		add(frame, insn[3] >> 4, insn[3], 0);
		if (role_of(insn[3] >> 4) == KMAPX_STACK_POINTER)
			replace_stack(frame, sp);
	} else if (!IS_ONE_OF(insn[1], "\x20\x21\x30\x31\x60\x61\x72\x73\xcd\xcf\xdd\xdf")) {
		/* Those compare. */
		clobber(frame, insn[3] >> 4);
	}
	if (IS_ONE_OF(insn[1], "\x0d\x1d\x83\x86\x87\x96\x97\xec")) /* These write to a pair. */
		clobber(frame, insn[3] >> 4 | 1);
}

/* RI and RIL, whose numbers have @size bytes. Both use the same codes for jumps and calls. */
static struct kmapx_step step_relative(const uint8_t *insn, size_t size, struct kmapx_frame *frame)
{
	struct kmapx_step step = { .flow = KMAPX_GOES_ON, .target = 2 * immediate(insn, size) };
	unsigned int field = insn[1] >> 4, operation = insn[1] & 15;
	bool is_short = size == 2;

	/* A jump into its own middle is the compiler's trap. */
	if (operation == 4 && step.target == 2)
		step.flow = field == ALWAYS ? KMAPX_STOPS : KMAPX_GOES_ON;
	else if (operation == 4 && field)
		step.flow = field == ALWAYS ? KMAPX_JUMPS : KMAPX_BRANCHES;
	else if (operation == 5 && role_of(field) == KMAPX_RETURN_ADDRESS)
		step.flow = KMAPX_CALLS;
	else if (is_short && operation == 11) /* aghi */
		add(frame, field, field, immediate(insn, size));
	else if (operation != 4 && (!is_short || (operation > 4 && operation < 14)))
		clobber(frame, field);
	if (is_short && (operation == 6 || operation == 7)) /* brct, brctg */
		step.flow = KMAPX_BRANCHES;
	return step;
}

static struct kmapx_step step_rie(const uint8_t *insn, struct kmapx_frame *frame)
{
	struct kmapx_step step = { .flow = KMAPX_GOES_ON, .target = 2 * immediate(insn, 2) };

	if (IS_ONE_OF(insn[5], "\x44\x45\x64\x65\x76\x77\x7c\x7d\x7e\x7f"))
		step.flow = KMAPX_BRANCHES;
	else if (insn[5] == 0xd9) /* aghik */
		add(frame, insn[1] >> 4, insn[1], immediate(insn, 2));
	else if (insn[5] < 0xe4 && (insn[5] & 0xfc) != 0x70) /* The others compare. */
		clobber(frame, insn[1] >> 4);
	return step;
}

/* RR, RX and RS, with an opcode of one byte. */
static enum kmapx_flow step_short(const uint8_t *insn, struct kmapx_frame *frame)
{
	unsigned int field = insn[1] >> 4, second = insn[1] & 15;

	if (insn[0] == 0x07 || insn[0] == 0x47) { /* bcr and bc; r0 means no branch */
		if (field != ALWAYS || (insn[0] == 0x07 && !second))
			return KMAPX_GOES_ON;
		/* Once it is saved, r14 is a register like any other. */
		return insn[0] == 0x07 && second == 14 &&
				       frame->saved_at[KMAPX_RETURN_ADDRESS] == KMAPX_NOWHERE ?
			       KMAPX_RETURNS :
			       KMAPX_JUMPS_INDIRECTLY;
	}
	if (insn[0] == 0x0d && field == 14 && second) /* basr */
		return KMAPX_CALLS;
	if (insn[0] == 0xaf) /* mc, for BUG() and WARN() */
		return KMAPX_TRAPS;
	if (insn[0] == 0x41 && !second) /* la */
		add(frame, field, insn[2] >> 4, (insn[2] & 15) << 8 | insn[3]);
	else if (IS_ONE_OF(insn[0],
			   "\x0d\x10\x11\x12\x13\x14\x16\x17\x18\x1a\x1b\x1e\x1f" /* RR */
			   "\x41\x43\x48\x4a\x4b\x4c\x54\x56\x57\x58\x5a\x5b\x5e\x5f\x71" /* RX */
			   "\x88\x89\x8a\x8b\xa5\xba\xbf")) /* RS, and RI's insertions */
		clobber(frame, field);
	return insn[0] ? KMAPX_GOES_ON : KMAPX_STOPS;
}

static struct kmapx_step step_s390(const uint8_t *code, size_t size, size_t offset,
				   struct kmapx_frame *frame)
{
	static const uint8_t lengths[] = { 2, 4, 4, 6 };
	const uint8_t *insn = code + offset;
	struct kmapx_step step = { .flow = KMAPX_GOES_ON };

	if (lengths[insn[0] >> 6] > size - offset)
		step.flow = KMAPX_STOPS;
	else if (insn[0] == 0xa7 || insn[0] == 0xc0)
		step = step_relative(insn, insn[0] == 0xa7 ? 2 : 4, frame);
	else if (insn[0] == 0xb9)
		step_rre(insn, frame);
	else if (insn[0] == 0xc2 && (insn[1] & 15) == 8) /* agfi */
		add(frame, insn[1] >> 4, insn[1] >> 4, immediate(insn, 4));
	else if ((insn[0] == 0xc2 && (insn[1] & 15) < 12) ||
		 (insn[0] == 0xc4 && (insn[1] & 3) != 3))
		clobber(frame, insn[1] >> 4); /* RIL, but for comparisons and stores */
	else if (insn[0] == 0xe3)
		step_rxy(insn, frame);
	else if (insn[0] == 0xeb)
		step.flow = step_rsy(insn, frame);
	else if (insn[0] == 0xec)
		step = step_rie(insn, frame);
	else
		step.flow = step_short(insn, frame);
	/* While ftrace traces a function, that starts with a jump to a trampoline, which comes
	 * back. */
	if (!offset && step.flow == KMAPX_JUMPS && (size_t)step.target >= size)
		step.flow = KMAPX_BRANCHES;
	step.length = lengths[insn[0] >> 6];
	return step;
}

/* An entry points r11 at a struct pt_regs above its frame, fills that in, and calls its handler. */
static size_t find_handler_return(const uint8_t *code, size_t size)
{
	/* la %r11,160(%r15); stmg %r0,%r7,24(%r11); and for the PSW, stmg %r8,%r9,8(%r11) */
	static const uint64_t signs[] = { 0x41b0f0a0, 0xeb07b0180024, 0xeb89b0080024 };
	struct kmapx_frame frame = { .points_to = { KMAPX_NOWHERE } };
	unsigned int seen = 0;
	struct kmapx_step step;

	for (size_t offset = 0; offset < size; offset += step.length) {
		step = step_s390(code, size, offset, &frame);
		if (offset + step.length >= size)
			break;
		if (step.flow == KMAPX_CALLS && seen == (1U << ARRAY_SIZE(signs)) - 1)
			return frame.points_to[KMAPX_STACK_POINTER] ? 0 : offset + step.length;
		for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
			if (kmapx_load(code + offset, step.length, true) != signs[i] ||
			    (i && !seen))
				continue;
			seen |= 1U << i;
			if (!i)
				kmapx_frame_set(&frame, KMAPX_STACK_POINTER, 0);
		}
	}
	return 0;
}

const struct kmapx_decoder kmapx_decoder_s390 = { 2, step_s390, find_handler_return };
