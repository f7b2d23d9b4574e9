// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Unwind rows for arm64 and s390x, from carrying the frame from a function's entry along its
 * branches. Where the branches alone don't lead, such as past a call that may never return, a
 * frame is put on trial: it stands only if every path from there agrees with what is known, and
 * one of them confirms it. An instruction that gets no frame ends a backtrace.
 */
#include "model/machine.h"
#include "unwind/frame.h"

/* A function that takes more steps than this for each instruction is given up. */
#define STEPS_PER_UNIT 64

/* What is known at one offset of a function. */
struct state {
	struct kmapx_frame frame;
	/* The number of the trial that first got here. */
	size_t trial;
	bool is_known;
	/* An unreliable frame gives no row. It is kept so that no guess takes its place. */
	bool is_unreliable;
};

/* A state that is yet to be merged in at an offset; or in the undo list, the one it replaced. */
struct update {
	size_t offset;
	struct state state;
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
	size_t number;
	enum trial_kind kind;
	/* The trial supposes that the function has no frame at its offset. */
	bool supposes_no_frame;
	/* A path has met a known frame, or has left the function in good order. */
	bool is_confirmed;
	/* A path has jumped to an unknown place with the frame still there. */
	bool has_unresolved_jump;
};

struct follower {
	const struct kmapx_decoder *decoder;
	struct kmapx_unwind *unwind;

	/* The current function, with a state for each unit of its code. */
	const uint8_t *code;
	size_t size, nr_steps;
	KMAPX_ARRAY(struct state) states;

	/* The current trial, its work list, and what takes it back. */
	struct trial trial;
	KMAPX_ARRAY(struct update) pending, undo;

	/* Once set, this fails every trial, and is reported at the end. */
	bool out_of_memory;
};

static const struct kmapx_frame entry_frame = {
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

static struct kmapx_unwind_row row_of(const struct kmapx_frame *frame)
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

static struct state *state_at(const struct follower *f, size_t offset)
{
	return &f->states.at[offset / f->decoder->unit];
}

static bool has_steps_left(const struct follower *f)
{
	return f->nr_steps < STEPS_PER_UNIT * f->states.count;
}

static bool falls_through(enum kmapx_flow flow)
{
	return flow == KMAPX_FLOW_NEXT || flow == KMAPX_FLOW_BRANCH;
}

/* Returns the instruction at @offset, and applies it to @frame. */
static struct kmapx_step take_step(struct follower *f, size_t offset, struct kmapx_frame *frame)
{
	struct kmapx_step step = f->decoder->step(f->code, f->size, offset, frame);

	f->nr_steps++;
	if (step.flow == KMAPX_FLOW_CALL) {
		kmapx_frame_clobber(frame, KMAPX_RETURN_ADDRESS);
		if (!kmapx_frame_is_saved(frame, KMAPX_RETURN_ADDRESS))
			step.flow = KMAPX_FLOW_IMPOSSIBLE;
	}
	return step;
}

/* Returns the instruction at @offset, for a caller that has no frame to apply it to. */
static struct kmapx_step decode(const struct follower *f, size_t offset)
{
	struct kmapx_frame ignored = entry_frame;

	return f->decoder->step(f->code, f->size, offset, &ignored);
}

/* Puts it on the work list that @frame gets to @offset. */
static void queue_frame(struct follower *f, size_t offset, const struct kmapx_frame *frame)
{
	const struct update update = {
		.offset = offset,
		.state = { .frame = *frame, .trial = f->trial.number, .is_known = true },
	};

	if (offset < f->size && kmapx_array_push(&f->pending, update))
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

/* Carries @frame past the instruction at @offset. Returns false if it can't be the frame there. */
static bool queue_successors(struct follower *f, size_t offset, struct kmapx_frame frame)
{
	struct kmapx_step step = take_step(f, offset, &frame);
	bool has_target = step.flow == KMAPX_FLOW_BRANCH || step.flow == KMAPX_FLOW_JUMP;
	size_t target = offset + (size_t)step.target;
	struct trial *trial = &f->trial;

	if (step.flow == KMAPX_FLOW_IMPOSSIBLE)
		return false;
	if (step.flow == KMAPX_FLOW_RETURN && !is_as_at_entry(&frame))
		return false;

	if (has_target && target < f->size)
		queue_frame(f, target, &frame);
	else if (leaves_function(trial, step.flow) && is_as_at_entry(&frame))
		trial->is_confirmed = true;
	else if (step.flow == KMAPX_FLOW_JUMP || step.flow == KMAPX_FLOW_INDIRECT_JUMP)
		trial->has_unresolved_jump = true;

	if (step.flow == KMAPX_FLOW_CALL && trial->kind != TRIAL_GUESS) {
		/* A call needs a frame, and a function makes its calls from one. */
		trial->is_confirmed = true;
	} else if (step.flow == KMAPX_FLOW_CALL || falls_through(step.flow)) {
		queue_frame(f, offset + step.length, &frame);
	}
	return true;
}

/* Merges @update into what is known. Returns false if that refutes the trial. */
static bool apply_update(struct follower *f, const struct update *update)
{
	struct state *state = state_at(f, update->offset);
	const struct update undo = { .offset = update->offset, .state = *state };

	if (state->is_known) {
		struct kmapx_frame merged = state->frame;
		bool changed = merge_frames(&merged, &update->state.frame);

		if (frames_conflict(&state->frame, &update->state.frame, &merged))
			return false;
		if (state->trial != f->trial.number && !state->is_unreliable)
			f->trial.is_confirmed = true;
		if (!changed)
			return true;
		state->frame = merged;
	} else {
		*state = update->state;
	}

	if (kmapx_array_push(&f->undo, undo))
		f->out_of_memory = true;
	return queue_successors(f, update->offset, state->frame);
}

/* Returns whether @frame stands at @offset. If so, the undo list tells which states it changed. */
static bool try_frame(struct follower *f, size_t offset, const struct kmapx_frame *frame,
		      enum trial_kind kind)
{
	bool needs_confirming = kind == TRIAL_AFTER_CALL || kind == TRIAL_GUESS;
	bool is_refuted = false;

	f->trial = (struct trial){
		.number = f->trial.number + 1,
		.kind = kind,
		.supposes_no_frame = kind != TRIAL_ENTRY && is_as_at_entry(frame),
	};
	f->pending.count = 0;
	f->undo.count = 0;

	queue_frame(f, offset, frame);
	while (f->pending.count && !is_refuted) {
		const struct update update = f->pending.at[--f->pending.count];

		is_refuted = f->out_of_memory || !has_steps_left(f) || !apply_update(f, &update);
	}
	if (!is_refuted && (f->trial.is_confirmed || !needs_confirming))
		return true;

	while (f->undo.count) {
		const struct update *undo = &f->undo.at[--f->undo.count];

		*state_at(f, undo->offset) = undo->state;
	}
	return false;
}

/*
 * Tries whether the call or the trap @step, at @offset, comes back with @frame. Returns whether
 * that has changed a state before @offset: only then is there work for another round.
 */
static bool try_after_call(struct follower *f, size_t offset, const struct kmapx_step *step,
			   const struct kmapx_frame *frame, enum trial_kind kind)
{
	size_t next = offset + step->length;
	bool changed_earlier_state = false;
	const struct update *change;
	bool is_unreliable;

	if (next >= f->size || !try_frame(f, next, frame, kind))
		return false;

	/* Unconfirmed, only a call and then a trap, as in a BUG() with a message, is trusted. */
	is_unreliable = !f->trial.is_confirmed &&
			(step->flow == KMAPX_FLOW_TRAP || f->trial.has_unresolved_jump);
	kmapx_array_for_each(change, &f->undo) {
		if (is_unreliable)
			state_at(f, change->offset)->is_unreliable = true;
		if (change->offset < offset)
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
static struct kmapx_frame follow_past_calls(struct follower *f, enum trial_kind kind)
{
	struct kmapx_frame body = entry_frame;
	bool needs_round = true;

	while (needs_round && has_steps_left(f)) {
		needs_round = false;
		for (size_t i = 0; i < f->states.count; i++) {
			size_t offset = i * f->decoder->unit;
			struct kmapx_frame frame;
			struct kmapx_step step;

			if (!f->states.at[i].is_known)
				continue;
			frame = f->states.at[i].frame;
			step = take_step(f, offset, &frame);
			if (is_in_body(step.flow, &frame))
				body = frame;
			if (step.flow != KMAPX_FLOW_CALL && step.flow != KMAPX_FLOW_TRAP)
				continue;
			if (try_after_call(f, offset, &step, &frame, kind))
				needs_round = true;
		}
	}
	return body;
}

/* Static keys, jump tables and faults lead to code that no branch does. */
static void guess_unreached_code(struct follower *f, const struct kmapx_frame *body)
{
	struct kmapx_step step = { .flow = KMAPX_FLOW_STOP };

	for (size_t offset = 0; offset < f->size; offset += step.length) {
		/* The rest of a run whose start fits no frame is no easier to place. */
		bool starts_run = !falls_through(step.flow);

		if (starts_run && !state_at(f, offset)->is_known &&
		    !try_frame(f, offset, body, TRIAL_GUESS))
			try_frame(f, offset, &entry_frame, TRIAL_GUESS);
		step = decode(f, offset);
	}
}

/* Appends @row at @address, in place of any row that is there. */
static void add_row(struct follower *f, uint64_t address, struct kmapx_unwind_row row)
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
	size_t offset = 0;

	while (offset < f->size) {
		const struct state *state = state_at(f, offset);
		bool has_row = state->is_known && !state->is_unreliable;
		struct kmapx_step step = decode(f, offset);

		add_row(f, start + offset, has_row ? row_of(&state->frame) : undefined_row);
		offset += step.length;
		/* A debugger looks up a caller's row by the call's last byte. */
		if (step.is_trace_site)
			add_row(f, start + offset - 1, undefined_row);
	}
	add_row(f, start + f->size, undefined_row);
}

/* Code that neither saves a return address nor ever uses it was not reached by a call. */
static bool was_called(const struct follower *f)
{
	const struct state *state;

	if (f->trial.is_confirmed)
		return true;
	kmapx_array_for_each(state, &f->states)
		if (state->is_known && kmapx_frame_is_saved(&state->frame, KMAPX_RETURN_ADDRESS))
			return true;
	return false;
}

static void follow_function(struct follower *f, uint64_t start)
{
	size_t handler_return = f->decoder->find_handler_return(f->code, f->size);
	size_t nr_states = f->size / f->decoder->unit;
	struct kmapx_frame body;

	if (handler_return) {
		/* gdb looks up this frame both by its return address and by the byte before. */
		add_row(f, start + handler_return - 1, regs_row);
		add_row(f, start + handler_return + 1, undefined_row);
		return;
	}

	f->nr_steps = 0;
	f->states.count = 0;
	if (kmapx_array_reserve(&f->states, nr_states)) {
		f->out_of_memory = true;
		return;
	}
	memset(f->states.at, 0, nr_states * sizeof(*f->states.at));
	f->states.count = nr_states;
	if (!try_frame(f, 0, &entry_frame, TRIAL_ENTRY) || !was_called(f))
		return;

	follow_past_calls(f, TRIAL_AFTER_CALL);
	body = follow_past_calls(f, TRIAL_AFTER_CALL_UNCONFIRMED);
	guess_unreached_code(f, &body);
	add_function_rows(f, start);
}

int kmapx_follow_functions(struct kmapx_unwind *unwind, const struct kmapx_decoder *decoder,
			   const struct kmapx_region *region, const uint8_t *bytes)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	struct follower f = { .decoder = decoder, .unwind = unwind };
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

		f.code = bytes + offset;
		f.size = symbol->size - symbol->size % decoder->unit;
		previous_end = offset + f.size;
		follow_function(&f, symbol->address);
	}
	free(f.states.at);
	free(f.pending.at);
	free(f.undo.at);
	return f.out_of_memory ? -ENOMEM : 0;
}
