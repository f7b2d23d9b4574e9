// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Unwind rows for arm64 and s390x, from carrying the frame from a function's entry along its
 * branches. Where the branches alone don't lead, such as past a call that may never return, a
 * frame is put on trial: it stands only if every path from there agrees with what is known, and
 * one of them confirms it. An instruction that gets no frame ends a backtrace.
 */
#include "model/machine.h"
#include "unwind/blocks.h"

/* A function is given up after this many steps for each unit of its code. */
#define STEPS_PER_UNIT 64

/* Many blocks share a frame, so each is named by its index among the follower's frames. */
typedef uint32_t frame_id;
enum {
	NO_FRAME,
	ENTRY_FRAME
};

/* What is known of one block. */
struct state {
	/* The frame before the block's last instruction, or NO_FRAME; and the frame after it. */
	frame_id frame, frame_after;
	/* The number of the trial that first got here. */
	uint32_t trial;
	/* The enum kmapx_flow that the last instruction has with that frame. */
	uint16_t flow;
	/* An unreliable frame gives no row. It is kept so that no guess takes its place. */
	bool is_unreliable;
};

/* A frame that is yet to be merged in at an offset. */
struct update {
	uint32_t offset;
	frame_id frame;
};

/* What takes back one change to a block's state. */
struct undo {
	uint32_t block;
	frame_id frame, frame_after;
	uint16_t flow;
};

/* Why a frame is tried at an offset. */
enum trial_kind {
	TRIAL_ENTRY,
	/* The call or the trap before the offset may come back. */
	TRIAL_AFTER_CALL,
	/* A second round of TRIAL_AFTER_CALL, which keeps a frame even if nothing confirms it. */
	TRIAL_AFTER_CALL_UNCONFIRMED,
	/* Nothing is known to lead to the offset. Such a trial takes every call to return. */
	TRIAL_GUESS,
};

struct trial {
	uint32_t number;
	enum trial_kind kind;
	/* The trial supposes that the function has no frame at its offset. */
	bool supposes_no_frame;
	/* A path has met a known frame, or has left the function in good order. */
	bool is_confirmed;
	/* A path has jumped to an unknown place with the frame still there. */
	bool has_unresolved_jump;
};

struct follower {
	struct kmapx_unwind *unwind;

	/* The current function, with a state for each of its blocks. */
	struct kmapx_blocks blocks;
	KMAPX_ARRAY(struct state) states;
	size_t nr_known_states;
	KMAPX_ARRAY(struct kmapx_frame) frames;
	size_t nr_steps, nr_steps_max;

	/* The current trial, its work list, and what takes it back. */
	struct trial trial;
	KMAPX_ARRAY(struct update) pending;
	KMAPX_ARRAY(struct undo) undo;

	/* Once set, this fails every trial, and is reported at the end. */
	bool out_of_memory;
};

static const struct kmapx_unwind_row undefined_row = { .type = KMAPX_ORC_UNDEFINED };
static const struct kmapx_unwind_row regs_row = { .type = KMAPX_ORC_REGS,
						  .sp_register = KMAPX_ORC_SP };

const struct kmapx_decoder *kmapx_decoder_for(const struct kmapx_kernel *kernel)
{
	if (kmapx_machine_of(kernel)->isa == KMAPX_ISA_ARM64 && !kernel->big_endian)
		return &kmapx_decoder_arm64;
	if (kmapx_machine_of(kernel)->isa == KMAPX_ISA_S390 && kernel->bits == 64)
		return &kmapx_decoder_s390;
	return NULL;
}

static bool is_as_at_entry(const struct kmapx_frame *frame)
{
	return frame->is_intact[KMAPX_STACK_POINTER] && frame->is_intact[KMAPX_RETURN_ADDRESS];
}

/* Whether the caller's value of a register is neither in the register nor on the stack. */
static bool is_lost(const struct kmapx_frame *frame, enum kmapx_role role)
{
	return !kmapx_frame_is_saved(frame, role) && !frame->is_intact[role];
}

static inline struct kmapx_unwind_row row_of(const struct kmapx_frame *frame)
{
	struct kmapx_unwind_row row = {
		.type = KMAPX_ORC_CALL,
		.switches_stack = frame->on_other_stack,
	};
	int32_t base = KMAPX_NOWHERE;

	if (is_lost(frame, KMAPX_RETURN_ADDRESS) || is_lost(frame, KMAPX_FRAME_POINTER))
		return undefined_row;
	/* In a row, a return_offset of 0 would mean the register. */
	if (frame->saved_at[KMAPX_RETURN_ADDRESS] == 0)
		return undefined_row;

	if (frame->points_to[KMAPX_STACK_POINTER] != KMAPX_NOWHERE) {
		base = frame->points_to[KMAPX_STACK_POINTER];
		row.sp_register = KMAPX_ORC_SP;
	} else if (frame->points_to[KMAPX_FRAME_POINTER] != KMAPX_NOWHERE) {
		base = frame->points_to[KMAPX_FRAME_POINTER];
		row.sp_register = KMAPX_ORC_BP;
	} else if (frame->chain_offset != KMAPX_NOWHERE) {
		base = frame->switched_from;
		row.sp_register = KMAPX_ORC_SP_INDIRECT;
		row.chain_offset = (uint16_t)frame->chain_offset;
	}
	if (base == KMAPX_NOWHERE || base > 0)
		return undefined_row;
	row.sp_offset = (int16_t)-base;

	if (kmapx_frame_is_saved(frame, KMAPX_RETURN_ADDRESS))
		row.return_offset = (int16_t)frame->saved_at[KMAPX_RETURN_ADDRESS];
	if (kmapx_frame_is_saved(frame, KMAPX_FRAME_POINTER)) {
		row.bp_register = KMAPX_ORC_PREV_SP;
		row.bp_offset = (int16_t)frame->saved_at[KMAPX_FRAME_POINTER];
	}
	return row;
}

static bool leads_to_caller(const struct kmapx_frame *frame)
{
	return row_of(frame).type != KMAPX_ORC_UNDEFINED;
}

/* Forgets @place if @other differs, and then sets @changed. */
static void merge_place(int32_t *place, int32_t other, bool *changed)
{
	if (*place == other || *place == KMAPX_NOWHERE)
		return;
	*place = KMAPX_NOWHERE;
	*changed = true;
}

/* Leaves in @frame only what holds in @other too. Returns whether that has changed @frame. */
static bool merge_frames(struct kmapx_frame *frame, const struct kmapx_frame *other)
{
	bool changed = false;

	merge_place(&frame->switched_from, other->switched_from, &changed);
	merge_place(&frame->chain_offset, other->chain_offset, &changed);
	for (int role = 0; role < KMAPX_NR_ROLES; role++) {
		merge_place(&frame->points_to[role], other->points_to[role], &changed);
		merge_place(&frame->saved_at[role], other->saved_at[role], &changed);
		if (frame->is_intact[role] && !other->is_intact[role]) {
			frame->is_intact[role] = false;
			changed = true;
		}
	}
	return changed;
}

/* Compiled code has one frame at each instruction, however it got there. */
static bool frames_conflict(const struct kmapx_frame *a, const struct kmapx_frame *b,
			    const struct kmapx_frame *merged)
{
	int32_t a_sp = a->points_to[KMAPX_STACK_POINTER];
	int32_t b_sp = b->points_to[KMAPX_STACK_POINTER];

	if (a_sp != b_sp && a_sp != KMAPX_NOWHERE && b_sp != KMAPX_NOWHERE)
		return true;
	return !leads_to_caller(merged) && (leads_to_caller(a) || leads_to_caller(b));
}

static inline bool frames_equal(const struct kmapx_frame *a, const struct kmapx_frame *b)
{
	for (int role = 0; role < KMAPX_NR_ROLES; role++)
		if (a->points_to[role] != b->points_to[role] ||
		    a->saved_at[role] != b->saved_at[role] ||
		    a->is_intact[role] != b->is_intact[role])
			return false;
	return a->switched_from == b->switched_from && a->chain_offset == b->chain_offset &&
	       a->on_other_stack == b->on_other_stack;
}

/* The result moves when a frame is added. */
static const struct kmapx_frame *frame_of(const struct follower *f, frame_id id)
{
	return &f->frames.at[id];
}

static inline frame_id add_frame(struct follower *f, const struct kmapx_frame *frame)
{
	if (kmapx_array_push(&f->frames, *frame))
		f->out_of_memory = true;
	return (frame_id)f->frames.count - 1;
}

static struct state *state_at(const struct follower *f, size_t offset)
{
	return &f->states.at[kmapx_block_index(&f->blocks, offset)];
}

static const struct kmapx_block *block_at(const struct follower *f, size_t offset)
{
	return &f->blocks.list.at[kmapx_block_index(&f->blocks, offset)];
}

static bool has_steps_left(const struct follower *f)
{
	return f->nr_steps < f->nr_steps_max;
}

static bool falls_through(enum kmapx_flow flow)
{
	return flow == KMAPX_FLOW_NEXT || flow == KMAPX_FLOW_BRANCH;
}

/* Applies @block's last instruction to @state's frame, and sets its ->flow and ->frame_after. */
static void take_step(struct follower *f, const struct kmapx_block *block, struct state *state)
{
	const struct kmapx_blocks *blocks = &f->blocks;
	struct kmapx_frame after;

	f->nr_steps++;
	state->flow = block->flow;
	state->frame_after = state->frame;
	if (block->flow == KMAPX_FLOW_CALL) {
		if (!kmapx_frame_is_saved(frame_of(f, state->frame), KMAPX_RETURN_ADDRESS))
			state->flow = KMAPX_FLOW_IMPOSSIBLE;
		if (!frame_of(f, state->frame)->is_intact[KMAPX_RETURN_ADDRESS])
			return;
		after = *frame_of(f, state->frame);
		kmapx_frame_clobber(&after, KMAPX_RETURN_ADDRESS);
		state->frame_after = add_frame(f, &after);
	} else if (block->uses_frame) {
		after = *frame_of(f, state->frame);
		state->flow =
			blocks->decoder->step(blocks->code, blocks->size, block->last, &after).flow;
		if (!frames_equal(&after, frame_of(f, state->frame)))
			state->frame_after = add_frame(f, &after);
	}
}

/* Notes on the work list that the code at @offset is reached with @frame. */
static inline void queue_frame(struct follower *f, uint32_t offset, frame_id frame)
{
	const struct update update = { .offset = offset, .frame = frame };

	if (kmapx_array_push(&f->pending, update))
		f->out_of_memory = true;
}

/* Whether @flow, if it has no target in the function, counts as leaving the function. */
static bool leaves_function(const struct trial *trial, enum kmapx_flow flow)
{
	switch (flow) {
	case KMAPX_FLOW_JUMP:
	case KMAPX_FLOW_RETURN:
		return true;
	case KMAPX_FLOW_TRAP:
		return trial->kind == TRIAL_ENTRY;
	case KMAPX_FLOW_INDIRECT_JUMP:
		/* The jump may go through a table and stay in the function, whatever its frame. */
		return !trial->supposes_no_frame;
	default:
		return false;
	}
}

/* A path stops at the block with @state. Returns false if that refutes the trial. */
static bool end_path(struct follower *f, const struct state *state)
{
	bool has_no_frame = is_as_at_entry(frame_of(f, state->frame_after));
	enum kmapx_flow flow = state->flow;

	if (flow == KMAPX_FLOW_IMPOSSIBLE || (flow == KMAPX_FLOW_RETURN && !has_no_frame))
		return false;
	/* A call needs a frame, and a function makes its calls from one. */
	if (flow == KMAPX_FLOW_CALL || (has_no_frame && leaves_function(&f->trial, flow)))
		f->trial.is_confirmed = true;
	else if (flow == KMAPX_FLOW_JUMP || flow == KMAPX_FLOW_INDIRECT_JUMP)
		f->trial.has_unresolved_jump = true;
	return true;
}

/* Returns what holds in both frames, which is @known if all of that does; or NO_FRAME. */
static frame_id merge(struct follower *f, frame_id known, frame_id other)
{
	struct kmapx_frame merged;
	bool changed;

	if (known == other || frames_equal(frame_of(f, known), frame_of(f, other)))
		return known;
	merged = *frame_of(f, known);
	changed = merge_frames(&merged, frame_of(f, other));
	if (frames_conflict(frame_of(f, known), frame_of(f, other), &merged))
		return NO_FRAME;
	return changed ? add_frame(f, &merged) : known;
}

/* Gives @frame to the block with that @index, in a way that can be undone. */
static void set_frame(struct follower *f, uint32_t index, frame_id frame)
{
	struct state *state = &f->states.at[index];
	const struct undo undo = {
		.block = index,
		.frame = state->frame,
		.frame_after = state->frame_after,
		.flow = state->flow,
	};

	if (kmapx_array_push(&f->undo, undo))
		f->out_of_memory = true;
	state->frame = frame;
}

/*
 * Carries @frame from @offset on, for as long as it tells something new. Branches that are taken go
 * on the work list. Returns false if that refutes the trial.
 */
static bool follow_path(struct follower *f, size_t offset, frame_id frame)
{
	while (offset < f->blocks.size) {
		uint32_t index = kmapx_block_index(&f->blocks, offset);
		const struct kmapx_block *block = &f->blocks.list.at[index];
		struct state *state = &f->states.at[index];

		if (state->frame == NO_FRAME) {
			state->trial = f->trial.number;
			f->nr_known_states++;
		} else {
			frame = merge(f, state->frame, frame);
			if (frame == NO_FRAME)
				return false;
			if (state->trial != f->trial.number && !state->is_unreliable)
				f->trial.is_confirmed = true;
			if (frame == state->frame)
				return true;
		}
		set_frame(f, index, frame);
		take_step(f, block, state);

		frame = state->frame_after;
		offset = block->end;
		if (falls_through(state->flow)) {
			if (block->target != KMAPX_NO_TARGET)
				queue_frame(f, block->target, frame);
		} else if (block->target != KMAPX_NO_TARGET) {
			offset = block->target;
		} else if (state->flow != KMAPX_FLOW_CALL || f->trial.kind != TRIAL_GUESS) {
			return end_path(f, state);
		}
	}
	return true;
}

static void undo_trial(struct follower *f)
{
	while (f->undo.count) {
		const struct undo *undo = &f->undo.at[--f->undo.count];
		struct state *state = &f->states.at[undo->block];

		state->frame = undo->frame;
		state->frame_after = undo->frame_after;
		state->flow = undo->flow;
	}
}

/* Returns whether @frame stands at @offset. If so, the undo list tells which states it changed. */
static bool try_frame(struct follower *f, size_t offset, frame_id frame, enum trial_kind kind)
{
	bool needs_confirming = kind == TRIAL_AFTER_CALL || kind == TRIAL_GUESS;
	struct update update = { .offset = (uint32_t)offset, .frame = frame };
	size_t nr_known_states = f->nr_known_states;
	size_t nr_frames = f->frames.count;
	bool is_refuted;

	f->trial = (struct trial){
		.number = f->trial.number + 1,
		.kind = kind,
		.supposes_no_frame = kind != TRIAL_ENTRY && is_as_at_entry(frame_of(f, frame)),
	};
	f->pending.count = 0;
	f->undo.count = 0;

	for (;;) {
		is_refuted = f->out_of_memory || !has_steps_left(f) ||
			     !follow_path(f, update.offset, update.frame);
		if (is_refuted || !f->pending.count)
			break;
		update = f->pending.at[--f->pending.count];
	}
	if (!is_refuted && (f->trial.is_confirmed || !needs_confirming))
		return true;

	undo_trial(f);
	f->nr_known_states = nr_known_states;
	f->frames.count = nr_frames;
	return false;
}

/*
 * Tries whether the call or the trap that ends @block comes back. Returns whether that has changed
 * its own state or one before it: only then is there work for another round.
 */
static bool try_after_call(struct follower *f, const struct kmapx_block *block,
			   const struct state *state, enum trial_kind kind)
{
	bool changed_earlier_state = false;
	const struct undo *change;
	bool is_unreliable;

	if (block->end >= f->blocks.size || state_at(f, block->end)->frame == state->frame_after)
		return false;
	if (!try_frame(f, block->end, state->frame_after, kind))
		return false;

	/* Unconfirmed, only a call and then a trap, as in a BUG() with a message, is trusted. */
	is_unreliable = !f->trial.is_confirmed &&
			(block->flow == KMAPX_FLOW_TRAP || f->trial.has_unresolved_jump);
	kmapx_array_for_each(change, &f->undo) {
		if (is_unreliable)
			f->states.at[change->block].is_unreliable = true;
		if (f->blocks.list.at[change->block].start <= block->last)
			changed_earlier_state = true;
	}
	return changed_earlier_state;
}

/* Whether an instruction with @flow, which leaves @frame, lies between prologue and epilogue. */
static bool is_in_body(enum kmapx_flow flow, const struct kmapx_frame *frame)
{
	return (flow == KMAPX_FLOW_CALL || flow == KMAPX_FLOW_INDIRECT_JUMP) &&
	       frame->points_to[KMAPX_STACK_POINTER] != 0 && !frame->on_other_stack;
}

/* Goes on after each call and trap. Returns the last call's frame: that of the function's body. */
static frame_id follow_past_calls(struct follower *f, enum trial_kind kind)
{
	frame_id body = ENTRY_FRAME;
	bool needs_round = true;

	while (needs_round && has_steps_left(f)) {
		const struct state *state;

		needs_round = false;
		f->nr_steps += f->states.count;
		/* A block that has no frame yet has the flow KMAPX_FLOW_NEXT. */
		kmapx_array_for_each(state, &f->states) {
			if (falls_through(state->flow))
				continue;
			if (is_in_body(state->flow, frame_of(f, state->frame_after)))
				body = state->frame_after;
			if (state->flow != KMAPX_FLOW_CALL && state->flow != KMAPX_FLOW_TRAP)
				continue;
			if (try_after_call(f, &f->blocks.list.at[state - f->states.at], state,
					   kind))
				needs_round = true;
		}
	}
	return body;
}

/* Static keys, jump tables and faults lead to code that no branch does. */
static void guess_unreached_code(struct follower *f, frame_id body)
{
	enum kmapx_flow flow_before = KMAPX_FLOW_STOP;

	for (size_t offset = 0; offset < f->blocks.size;) {
		const struct kmapx_block *block = block_at(f, offset);
		/* The rest of a run whose start fits no frame is no easier to place. */
		bool starts_run = !falls_through(flow_before);

		if (starts_run && state_at(f, offset)->frame == NO_FRAME &&
		    !try_frame(f, offset, body, TRIAL_GUESS))
			try_frame(f, offset, ENTRY_FRAME, TRIAL_GUESS);
		flow_before = block->flow;
		offset = block->end;
	}
}

/* Appends @row at @address, in place of any row that is there. */
static inline void add_row(struct follower *f, uint64_t address, struct kmapx_unwind_row row)
{
	struct kmapx_unwind *unwind = f->unwind;

	if (unwind->rows.count && unwind->rows.at[unwind->rows.count - 1].address == address)
		unwind->rows.count--;
	row.address = address;
	if (kmapx_unwind_append(unwind, &row))
		f->out_of_memory = true;
}

static void add_function_rows(struct follower *f, uint64_t start)
{
	frame_id frame_before = NO_FRAME;

	for (size_t offset = 0; offset < f->blocks.size;) {
		const struct kmapx_block *block = block_at(f, offset);
		const struct state *state = state_at(f, offset);
		frame_id frame = state->is_unreliable ? NO_FRAME : state->frame;

		if (!offset || frame != frame_before)
			add_row(f, start + offset,
				frame ? row_of(frame_of(f, frame)) : undefined_row);
		frame_before = frame;
		offset = block->end;
		/* A debugger looks up a caller's row by the call's last byte. */
		if (block->is_trace_site) {
			add_row(f, start + offset - 1, undefined_row);
			frame_before = NO_FRAME;
		}
	}
	add_row(f, start + f->blocks.size, undefined_row);
}

/* Code that neither saves a return address nor ever uses it was not reached by a call. */
static bool was_called(const struct follower *f)
{
	const struct state *state;

	if (f->trial.is_confirmed)
		return true;
	kmapx_array_for_each(state, &f->states)
		if (state->frame != NO_FRAME &&
		    kmapx_frame_is_saved(frame_of(f, state->frame), KMAPX_RETURN_ADDRESS))
			return true;
	return false;
}

/* Cuts the function into blocks, of which nothing is known yet. Returns 0 or -ENOMEM. */
static int begin_function(struct follower *f)
{
	f->nr_steps = 0;
	f->nr_steps_max = STEPS_PER_UNIT * (f->blocks.size / f->blocks.decoder->unit);
	f->nr_known_states = 0;
	f->trial.number = 0;
	f->states.count = 0;
	f->frames.count = 0;
	if (kmapx_blocks_cut(&f->blocks) || kmapx_array_reserve(&f->states, f->blocks.list.count) ||
	    kmapx_array_reserve(&f->frames, ENTRY_FRAME + 1))
		return -ENOMEM;

	f->states.count = f->blocks.list.count;
	memset(f->states.at, 0, f->states.count * sizeof(*f->states.at));
	f->frames.at[ENTRY_FRAME] = kmapx_entry_frame;
	f->frames.count = ENTRY_FRAME + 1;
	return 0;
}

static void follow_function(struct follower *f, uint64_t start)
{
	size_t handler_return = f->blocks.decoder->find_handler_return(f->blocks.code,
								       f->blocks.size);

	if (handler_return) {
		/* gdb looks up this frame both by its return address and by the byte before. */
		add_row(f, start + handler_return - 1, regs_row);
		add_row(f, start + handler_return + 1, undefined_row);
		return;
	}
	if (begin_function(f)) {
		f->out_of_memory = true;
		return;
	}
	if (!try_frame(f, 0, ENTRY_FRAME, TRIAL_ENTRY) || !was_called(f))
		return;

	follow_past_calls(f, TRIAL_AFTER_CALL);
	if (f->nr_known_states < f->states.count) {
		frame_id body = follow_past_calls(f, TRIAL_AFTER_CALL_UNCONFIRMED);

		guess_unreached_code(f, body);
	}
	add_function_rows(f, start);
}

int kmapx_follow_functions(struct kmapx_unwind *unwind, const struct kmapx_decoder *decoder,
			   const struct kmapx_region *region, const uint8_t *bytes)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	struct follower f = { .blocks.decoder = decoder, .unwind = unwind };
	const struct kmapx_entry *symbol;
	uint64_t previous_end = 0;

	kmapx_array_for_each(symbol, &symbols) {
		uint64_t offset = symbol->address - region->start;

		if (symbol->kind != KMAPX_FUNC || symbol->size < decoder->unit)
			continue;
		if (offset < previous_end || symbol->size > region->size - offset)
			continue;
		/* A function jumps to its cold part, in the middle of its frame. */
		if (kmapx_cold_suffix(kmapx_entry_name(region->owner, symbol)))
			continue;

		f.blocks.code = bytes + offset;
		f.blocks.size = symbol->size - symbol->size % decoder->unit;
		previous_end = offset + f.blocks.size;
		follow_function(&f, symbol->address);
	}
	kmapx_blocks_deinit(&f.blocks);
	free(f.states.at);
	free(f.frames.at);
	free(f.pending.at);
	free(f.undo.at);
	return f.out_of_memory ? -ENOMEM : 0;
}
