/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What is known of a function's stack frame at one instruction, on a machine whose calls leave the
 * return address in a register. Each machine's decoder tells what an instruction does to that.
 */
#ifndef KMAPX_UNWIND_FRAME_H
#define KMAPX_UNWIND_FRAME_H

#include "unwind/unwind.h"

/*
 * A place on the stack is its distance from the stack pointer at the function's entry.
 * KMAPX_NOWHERE is an unknown place, or none.
 */
#define KMAPX_NOWHERE INT32_MIN

/* The registers that an unwinder needs. */
enum kmapx_role {
	KMAPX_STACK_POINTER,
	KMAPX_FRAME_POINTER,
	KMAPX_RETURN_ADDRESS,
	KMAPX_NR_ROLES,
	KMAPX_OTHER_REGISTER = KMAPX_NR_ROLES,
};

struct kmapx_frame {
	/* The place that each register points to. */
	int32_t points_to[KMAPX_NR_ROLES];
	/* The place where each register's value at entry has been saved. */
	int32_t saved_at[KMAPX_NR_ROLES];
	/* On another stack: the place that the stack pointer left. */
	int32_t switched_from;
	/* On another stack: how far above the stack pointer s390's back chain is. */
	int32_t chain_offset;
	/* The register still has its value at entry, or has it again. */
	bool is_intact[KMAPX_NR_ROLES];
	bool on_other_stack;
};

/* Where an instruction sends control. */
enum kmapx_flow {
	KMAPX_FLOW_NEXT,
	/* A call or a trap may or may not come back. */
	KMAPX_FLOW_CALL,
	KMAPX_FLOW_TRAP,
	/* A branch may go to the step's target, and a jump always does. */
	KMAPX_FLOW_BRANCH,
	KMAPX_FLOW_JUMP,
	KMAPX_FLOW_INDIRECT_JUMP,
	KMAPX_FLOW_RETURN,
	KMAPX_FLOW_STOP,
	/* No function that was called does this, at least not with the frame that it was given. */
	KMAPX_FLOW_IMPOSSIBLE,
};

/* One decoded instruction. */
struct kmapx_step {
	enum kmapx_flow flow;
	size_t length;
	/* The distance from the instruction to the target of a branch or a jump. */
	int64_t target;
	/* ftrace may call out from here, without saving the return address. */
	bool is_trace_site;
};

struct kmapx_decoder {
	/* Every instruction's length is a multiple of this. */
	size_t unit;
	/* Applies the instruction at @offset of a function of @size bytes to @frame. */
	struct kmapx_step (*step)(const uint8_t *code, size_t size, size_t offset,
				  struct kmapx_frame *frame);
	/*
	 * If @code is an exception's entry, returns the offset that its handler returns to. The
	 * stack pointer leads to the saved registers there. Returns 0 for other code.
	 */
	size_t (*find_handler_return)(const uint8_t *code, size_t size);
};

extern const struct kmapx_decoder kmapx_decoder_arm64, kmapx_decoder_s390;

static inline bool kmapx_frame_is_saved(const struct kmapx_frame *frame, enum kmapx_role role)
{
	return frame->saved_at[role] != KMAPX_NOWHERE;
}

/* Returns the place that lies @offset from where @base points, if an unwind row can hold it. */
static inline int32_t kmapx_frame_place(const struct kmapx_frame *frame, enum kmapx_role base,
					int64_t offset)
{
	if (base == KMAPX_OTHER_REGISTER || frame->points_to[base] == KMAPX_NOWHERE)
		return KMAPX_NOWHERE;
	offset += frame->points_to[base];
	if (offset <= INT16_MIN || offset >= INT16_MAX)
		return KMAPX_NOWHERE;
	return (int32_t)offset;
}

/* Points a register at @place. */
static inline void kmapx_frame_set(struct kmapx_frame *frame, enum kmapx_role role, int32_t place)
{
	if (role == KMAPX_OTHER_REGISTER)
		return;
	/* The return address's register is never the base of a frame. */
	if (role == KMAPX_RETURN_ADDRESS)
		place = KMAPX_NOWHERE;

	frame->points_to[role] = place;
	frame->is_intact[role] = role == KMAPX_STACK_POINTER && place == 0;
	if (role == KMAPX_STACK_POINTER && place != KMAPX_NOWHERE) {
		frame->on_other_stack = false;
		frame->switched_from = KMAPX_NOWHERE;
		frame->chain_offset = KMAPX_NOWHERE;
	}
}

/* Gives a register an unknown value. */
static inline void kmapx_frame_clobber(struct kmapx_frame *frame, enum kmapx_role role)
{
	kmapx_frame_set(frame, role, KMAPX_NOWHERE);
}

/* Stores a register at @place. Only the first store of its value at entry saves it. */
static inline void kmapx_frame_store(struct kmapx_frame *frame, enum kmapx_role role, int32_t place)
{
	if (role == KMAPX_OTHER_REGISTER)
		return;
	if (frame->is_intact[role] && !kmapx_frame_is_saved(frame, role))
		frame->saved_at[role] = place;
}

/* Loads a register from @place, which restores it if it was saved there. */
static inline void kmapx_frame_load(struct kmapx_frame *frame, enum kmapx_role role, int32_t place)
{
	if (role == KMAPX_OTHER_REGISTER)
		return;
	kmapx_frame_clobber(frame, role);
	if (place == KMAPX_NOWHERE || place != frame->saved_at[role])
		return;

	if (role == KMAPX_STACK_POINTER)
		kmapx_frame_set(frame, role, 0);
	frame->is_intact[role] = true;
	frame->saved_at[role] = KMAPX_NOWHERE;
}

#endif
