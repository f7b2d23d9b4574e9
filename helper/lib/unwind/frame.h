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
	/*
	 * An instruction's effect depends on the frame, so the instruction ends its block. The
	 * functions below that change a frame set this. A decoder that goes by the frame alone must
	 * set it too.
	 */
	bool was_used;
};

/* The frame at a function's first instruction. */
static const struct kmapx_frame kmapx_entry_frame = {
	.points_to = {
		[KMAPX_STACK_POINTER] = 0,
		[KMAPX_FRAME_POINTER] = KMAPX_NOWHERE,
		[KMAPX_RETURN_ADDRESS] = KMAPX_NOWHERE,
	},
	.saved_at = { KMAPX_NOWHERE, KMAPX_NOWHERE, KMAPX_NOWHERE },
	.switched_from = KMAPX_NOWHERE,
	.chain_offset = KMAPX_NOWHERE,
	.is_intact = { true, true, true },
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

/*
 * A run of instructions, of which only the last may branch, call or use the frame. So all of them
 * have the frame that the first has. Offsets count from the function's start.
 */
struct kmapx_block {
	/* The offsets of the first instruction, of the last, and of the one after that. */
	uint32_t start, last, end;
	/* Where the last instruction branches or jumps to, if that is in the function. */
	uint32_t target;
	/* With @uses_frame, this holds only for kmapx_entry_frame. */
	enum kmapx_flow flow;
	bool uses_frame, is_trace_site;
};

#define KMAPX_NO_TARGET UINT32_MAX
/* A block's last instruction starts within this many bytes, which bounds a search for the block. */
#define KMAPX_BLOCK_SPAN_MAX 64

struct kmapx_decoder {
	/* Every instruction's length is a multiple of this. */
	size_t unit;
	/* Applies the instruction at @offset of a function of @size bytes to @frame. */
	struct kmapx_step (*step)(const uint8_t *code, size_t size, size_t offset,
				  struct kmapx_frame *frame);
	/*
	 * Cuts the instructions that start from @start up to @limit into blocks. @blocks has room
	 * for one for each instruction. Returns how many there are.
	 */
	size_t (*read_blocks)(const uint8_t *code, size_t size, size_t start, size_t limit,
			      struct kmapx_block *blocks);
	/*
	 * If @code is an exception's entry, returns the offset that its handler returns to. The
	 * stack pointer leads to the saved registers there. Returns 0 for other code.
	 */
	size_t (*find_handler_return)(const uint8_t *code, size_t size);
};

extern const struct kmapx_decoder kmapx_decoder_arm64, kmapx_decoder_s390;

/* The state of a decoder's read_blocks(), whose arguments the first four members start as. */
struct kmapx_block_reader {
	size_t size, start, limit;
	struct kmapx_block *block;
	/* Each instruction is applied to this, which starts each block as kmapx_entry_frame. */
	struct kmapx_frame frame;
};

/* Adds @step, which lies at @offset, to the current block. Ends that if it can't go on. */
static inline void kmapx_block_reader_add(struct kmapx_block_reader *reader, size_t offset,
					  const struct kmapx_step *step)
{
	bool has_target = step->flow == KMAPX_FLOW_BRANCH || step->flow == KMAPX_FLOW_JUMP;
	bool is_plain = step->flow == KMAPX_FLOW_NEXT && !step->is_trace_site &&
			!reader->frame.was_used;
	size_t target = offset + (size_t)step->target;
	size_t end = offset + step->length;

	if (is_plain && end < reader->limit && end - reader->start < KMAPX_BLOCK_SPAN_MAX)
		return;
	*reader->block++ = (struct kmapx_block){
		.start = (uint32_t)reader->start,
		.last = (uint32_t)offset,
		.end = (uint32_t)end,
		.target = has_target && target < reader->size ? (uint32_t)target : KMAPX_NO_TARGET,
		.flow = step->flow,
		.uses_frame = reader->frame.was_used,
		.is_trace_site = step->is_trace_site,
	};
	reader->start = end;
	if (reader->frame.was_used)
		reader->frame = kmapx_entry_frame;
}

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

	frame->was_used = true;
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
	frame->was_used = true;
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

/* The body of a decoder's ->read_blocks(), into which its @take_step is inlined. */
static __always_inline size_t kmapx_read_blocks(
	struct kmapx_step (*take_step)(const uint8_t *, size_t, size_t, struct kmapx_frame *),
	const uint8_t *code, size_t size, size_t start, size_t limit, struct kmapx_block *blocks)
{
	struct kmapx_block_reader reader = { size, start, limit, blocks, kmapx_entry_frame };

	for (size_t offset = start; offset < limit;) {
		struct kmapx_step step = take_step(code, size, offset, &reader.frame);

		kmapx_block_reader_add(&reader, offset, &step);
		offset += step.length;
	}
	return (size_t)(reader.block - blocks);
}

#endif
