// SPDX-License-Identifier: LGPL-2.1-or-later
/* What arm64's instructions do to sp, x29 and x30. The masks are those of the Arm manual's classes.
 */
#include "unwind/frame.h"

#define SHADOW_STACK 18
/* ftrace's "mov x9, x30", which comes just before its call. */
#define KEEPS_RETURN_ADDRESS 0xaa1e03e9
/* An exception's entry starts with "stp x0, x1, [sp]". One from the kernel has "add x21, sp, #N".
 */
#define SAVES_FIRST_PAIR 0xa90007e0
#define FINDS_KERNEL_SP(insn) (((insn) & 0xffc003ff) == 0x910003f5)
/* "stp x22, x23, [sp, #256]". With PAN in software, a call comes before this. */
#define SAVES_PC 0xa9105ff6
/* "brk #4", which stands for an instruction that is run elsewhere. */
#define KPROBE 0xd4200080
#define IS_BL(insn) (((insn) & 0xfc000000) == 0x94000000)

/* Register 31 is sp in some fields, and zero in the others. */
static enum kmapx_role role_of(uint32_t field, bool may_be_sp)
{
	switch (field & 31) {
	case 29:
		return KMAPX_FRAME_POINTER;
	case 30:
		return KMAPX_RETURN_ADDRESS;
	case 31:
		return may_be_sp ? KMAPX_STACK_POINTER : KMAPX_OTHER_REGISTER;
	default:
		return KMAPX_OTHER_REGISTER;
	}
}

static bool bit(uint32_t insn, unsigned int number)
{
	return insn >> number & 1;
}

static void add_immediate(uint32_t insn, struct kmapx_frame *frame)
{
	enum kmapx_role to = role_of(insn, !bit(insn, 29)), from = role_of(insn >> 5, true);
	int64_t number = (int64_t)(insn >> 10 & 0xfff) << (bit(insn, 22) ? 12 : 0);

	kmapx_frame_set(frame, to,
			bit(insn, 31) ?
				kmapx_frame_place(frame, from, bit(insn, 30) ? -number : number) :
				KMAPX_NOWHERE);
	/* That is the top of another stack. alloca() subtracts. */
	if (to == KMAPX_STACK_POINTER && from == KMAPX_OTHER_REGISTER && number && !bit(insn, 30))
		frame->is_away = true;
}

/* A load or a store of one register or two. */
struct transfer {
	int64_t offset;
	bool is_pair, is_load, is_whole, is_general, is_post_index, writes_back;
};

static void transfer(uint32_t insn, const struct transfer *t, struct kmapx_frame *frame)
{
	enum kmapx_role base = role_of(insn >> 5, true);
	int32_t moved = kmapx_frame_place(frame, base, t->offset), places[2];

	for (int i = 0; i < 2; i++)
		places[i] = kmapx_frame_place(frame, base,
					      (t->is_post_index ? 0 : t->offset) + 8L * i);
	for (int i = 0; t->is_general && i <= t->is_pair; i++) {
		enum kmapx_role role = role_of(insn >> 10 * i, false);
		/* What lies above the entry's sp is the caller's. */
		int32_t place = t->is_whole && places[i] < 0 ? places[i] : KMAPX_NOWHERE;

		(t->is_load ? kmapx_frame_load : kmapx_frame_store)(frame, role, place);
		if (t->is_load && role == KMAPX_RETURN_ADDRESS && t->writes_back &&
		    (insn >> 5 & 31) == SHADOW_STACK)
			frame->is_intact[role] = true;
	}
	if (t->writes_back)
		kmapx_frame_set(frame, base, moved);
}

/* Vectors with a post-index, and tags and signed pointers with either index. */
static bool moves_base(uint32_t insn)
{
	return (insn & 0xbe800000) == 0x0c800000 || (insn & 0xff200400) == 0xd9200400 ||
	       (insn & 0xff200c00) == 0xf8200c00;
}

static enum kmapx_flow access_memory(uint32_t insn, struct kmapx_frame *frame)
{
	struct transfer t = { .is_general = !bit(insn, 26) };
	unsigned int size = insn >> 30, mode = insn >> 10 & 3;

	if ((insn & 0x38000000) == 0x28000000) {
		t.is_pair = true;
		t.is_load = bit(insn, 22);
		t.is_whole = size == 2;
		t.offset = kmapx_signed(insn >> 15, 7) * (4 << (t.is_general ? size / 2 : size));
		t.writes_back = bit(insn, 23);
		t.is_post_index = t.writes_back && !bit(insn, 24);
		/* "stp x29, x30, [sp...]", a second time. */
		if ((insn & 0xfe407fff) == 0xa8007bfd && !frame->is_intact[KMAPX_RETURN_ADDRESS])
			return KMAPX_IS_IMPOSSIBLE;
	} else if ((insn & 0x38000000) == 0x38000000 && (bit(insn, 24) || !bit(insn, 21))) {
		t.is_load = insn >> 22 & 3;
		t.is_whole = size == 3;
		/* prfm has no register. */
		t.is_general &= !(t.is_whole && bit(insn, 23));
		t.offset = bit(insn, 24) ? (int64_t)(insn >> 10 & 0xfff) << size :
					   kmapx_signed(insn >> 12, 9);
		t.writes_back = !bit(insn, 24) && (mode & 1);
		t.is_post_index = t.writes_back && mode == 1;
	} else {
		/* Literals, atomics and the rest: any but a plain store may write to its register.
		 */
		t.is_load = (insn & 0x3fe00c00) != 0x38200800;
		if (moves_base(insn))
			kmapx_frame_set(frame, role_of(insn >> 5, true), KMAPX_NOWHERE);
	}
	transfer(insn, &t, frame);
	return KMAPX_GOES_ON;
}

static struct kmapx_step branch(uint32_t insn, struct kmapx_frame *frame)
{
	static const enum kmapx_flow by_register[] = { KMAPX_JUMPS_INDIRECTLY, KMAPX_CALLS,
						       KMAPX_RETURNS };
	struct kmapx_step step = { .flow = KMAPX_GOES_ON };
	unsigned int operation = insn >> 21 & 7;

	if ((insn & 0x7c000000) == 0x14000000)
		step = (struct kmapx_step){ .flow = IS_BL(insn) ? KMAPX_CALLS : KMAPX_JUMPS,
					    .target = 4 * kmapx_signed(insn, 26) };
	else if ((insn & 0xff000000) == 0x54000000 || (insn & 0x7c000000) == 0x34000000)
		step = (struct kmapx_step){ .flow = KMAPX_BRANCHES,
					    .target = 4 * kmapx_signed(insn >> 5,
								       bit(insn, 25) ? 14 : 19) };
	else if ((insn & 0xfe000000) == 0xd6000000)
		step.flow = operation < ARRAY_SIZE(by_register) ? by_register[operation] :
								  KMAPX_IS_IMPOSSIBLE;
	else if ((insn & 0xffe00000) == 0xd4200000)
		step.flow = insn == KPROBE ? KMAPX_JUMPS_INDIRECTLY : KMAPX_TRAPS;
	else if ((insn & 0xffe00000) == 0xd5200000)
		kmapx_frame_set(frame, role_of(insn, false), KMAPX_NOWHERE);
	return step;
}

/* Logical operations with a number, and sums with an extended register or a tag, can write to sp.
 */
static bool may_write_sp(uint32_t insn)
{
	return ((insn & 0x1f800000) == 0x12000000 && (insn >> 29 & 3) != 3) ||
	       (insn & 0x3f200000) == 0x0b200000 || (insn & 0xbfc00000) == 0x91800000;
}

static struct kmapx_step step_arm64(const uint8_t *code, size_t size, size_t offset,
				    struct kmapx_frame *frame)
{
	struct kmapx_step step = { .flow = KMAPX_GOES_ON };
	uint32_t insn = size - offset < 4 ? 0 : (uint32_t)kmapx_load(code + offset, 4, false);

	if (offset && kmapx_load(code + offset - 4, 4, false) == KEEPS_RETURN_ADDRESS &&
	    offset <= 8)
		step.is_trace_site = true;
	else if (!(insn >> 16))
		step.flow = KMAPX_STOPS;
	else if ((insn & 0x1c000000) == 0x14000000)
		step = branch(insn, frame);
	else if ((insn & 0x1f800000) == 0x11000000)
		add_immediate(insn, frame);
	else if ((insn & 0x0a000000) == 0x08000000)
		step.flow = access_memory(insn, frame);
	else if ((insn & 0x1c000000) == 0x10000000 || (insn & 0x0e000000) == 0x0a000000)
		kmapx_frame_set(frame, role_of(insn, may_write_sp(insn)), KMAPX_NOWHERE);
	else if ((insn & 0xffa0f000) == 0x04205000) /* addvl and addpl */
		kmapx_frame_set(frame, role_of(insn, true), KMAPX_NOWHERE);
	/* An interrupt may overwrite whatever lies below sp. */
	for (int role = 0; role < KMAPX_NR_ROLES; role++)
		if (frame->saved_at[role] < frame->points_to[KMAPX_STACK_POINTER])
			frame->saved_at[role] = KMAPX_NOWHERE;
	step.length = 4;
	return step;
}

static size_t find_handler_return(const uint8_t *code, size_t size)
{
	bool is_from_kernel = false, has_pc = false;

	if (size < 4 || kmapx_load(code, 4, false) != SAVES_FIRST_PAIR)
		return 0;
	for (size_t offset = 4; offset + 8 <= size; offset += 4) {
		uint32_t insn = (uint32_t)kmapx_load(code + offset, 4, false);

		if (IS_BL(insn) && has_pc)
			return is_from_kernel ? offset + 4 : 0;
		is_from_kernel |= FINDS_KERNEL_SP(insn);
		has_pc |= insn == SAVES_PC;
	}
	return 0;
}

const struct kmapx_decoder kmapx_decoder_arm64 = { 4, step_arm64, find_handler_return };
