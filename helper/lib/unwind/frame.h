/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What is known of a function's stack frame at one instruction, on a machine whose calls leave the
 * return address in a register. Each machine's decoder tells what an instruction does to that.
 */
#ifndef KMAPX_UNWIND_FRAME_H
#define KMAPX_UNWIND_FRAME_H

#include "model/snapshot.h"

/* A place on the stack is its distance from the stack pointer at the function's entry. */
#define KMAPX_NOWHERE INT32_MIN

enum kmapx_role {
	KMAPX_STACK_POINTER,
	KMAPX_FRAME_POINTER,
	KMAPX_RETURN_ADDRESS,
	KMAPX_NR_ROLES,
	KMAPX_OTHER_REGISTER = KMAPX_NR_ROLES,
};

struct kmapx_frame {
	/* For each role: where its register points, and where its value at entry has been saved. */
	int32_t points_to[KMAPX_NR_ROLES], saved_at[KMAPX_NR_ROLES];
	/* While it runs on another stack: the place that it left, and where s390's back chain is.
	 */
	int32_t left_at, chain_offset;
	/* The register still has its value at entry, or has it again. */
	bool is_intact[KMAPX_NR_ROLES], is_away;
};

enum kmapx_flow {
	KMAPX_GOES_ON,
	/* These two may or may not come back. */
	KMAPX_CALLS,
	KMAPX_TRAPS,
	/* To the step's target: perhaps, and always. */
	KMAPX_BRANCHES,
	KMAPX_JUMPS,
	KMAPX_JUMPS_INDIRECTLY,
	KMAPX_RETURNS,
	KMAPX_STOPS,
	/* No function that was called does this, at least not with the frame that it was given. */
	KMAPX_IS_IMPOSSIBLE,
};

struct kmapx_step {
	enum kmapx_flow flow;
	size_t length;
	/* Counted from the instruction. */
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
	/* For an exception's entry: where its handler returns to, with the registers by sp. Else 0.
	 */
	size_t (*find_handler_return)(const uint8_t *code, size_t size);
};

extern const struct kmapx_decoder kmapx_decoder_arm64, kmapx_decoder_s390;

/* The place that lies @offset from where @base points. */
static inline int32_t kmapx_frame_place(const struct kmapx_frame *frame, enum kmapx_role base,
					int64_t offset)
{
	if (base == KMAPX_OTHER_REGISTER || frame->points_to[base] == KMAPX_NOWHERE)
		return KMAPX_NOWHERE;
	offset += frame->points_to[base];
	return offset > INT16_MIN && offset < INT16_MAX ? (int32_t)offset : KMAPX_NOWHERE;
}

/* With KMAPX_NOWHERE, the register gets any value at all. */
static inline void kmapx_frame_set(struct kmapx_frame *frame, enum kmapx_role role, int32_t place)
{
	if (role == KMAPX_OTHER_REGISTER)
		return;
	frame->points_to[role] = role == KMAPX_RETURN_ADDRESS ? KMAPX_NOWHERE : place;
	frame->is_intact[role] = role == KMAPX_STACK_POINTER && !place;
	if (role == KMAPX_STACK_POINTER && place != KMAPX_NOWHERE) {
		frame->is_away = false;
		frame->left_at = frame->chain_offset = KMAPX_NOWHERE;
	}
}

static inline void kmapx_frame_store(struct kmapx_frame *frame, enum kmapx_role role, int32_t place)
{
	if (role != KMAPX_OTHER_REGISTER && frame->is_intact[role] &&
	    frame->saved_at[role] == KMAPX_NOWHERE)
		frame->saved_at[role] = place;
}

static inline void kmapx_frame_load(struct kmapx_frame *frame, enum kmapx_role role, int32_t place)
{
	bool restores;

	if (role == KMAPX_OTHER_REGISTER)
		return;
	restores = place != KMAPX_NOWHERE && place == frame->saved_at[role];
	kmapx_frame_set(frame, role, restores && role == KMAPX_STACK_POINTER ? 0 : KMAPX_NOWHERE);
	frame->is_intact[role] = restores;
	if (restores)
		frame->saved_at[role] = KMAPX_NOWHERE;
}

/* The low @bits of @value, as a signed number. */
static inline int64_t kmapx_signed(uint64_t value, unsigned int bits)
{
	uint64_t sign = (uint64_t)1 << (bits - 1);

	return (int64_t)((value & (2 * sign - 1)) ^ sign) - (int64_t)sign;
}

#endif
