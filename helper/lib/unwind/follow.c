// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Carries the frame from a function's entry along its branches. Where that alone doesn't lead, such
 * as past a call that may never return, a frame is put on trial: it stands only if every path from
 * there agrees with what is known, and one of them bears it out. An instruction that gets no frame
 * ends a backtrace.
 */
#include "unwind/frame.h"
#include "unwind/unwind.h"
#include "model/machine.h"

/* A function that takes more steps than this for each instruction is given up. */
#define STEPS_PER_UNIT 64

struct point {
	struct kmapx_frame frame;
	/* The number of the trial that first reached it. */
	size_t trial;
	/* A doubtful frame gives no row. It is kept so that no guess takes its place. */
	bool is_known, is_doubtful;
};

/* Why a frame is tried at an offset. */
enum reason {
	IS_ENTRY,
	/* The call or the trap before it may come back. */
	FOLLOWS_CALL,
	/* The same, in a second round: the frame is kept even if nothing bears it out. */
	FOLLOWS_CALL_UNCHECKED,
	/* Nothing is known to lead there. Such a trial takes every call to return. */
	IS_GUESS,
};

/* A frame that arrives at an offset; or in the undo list, what was there before. */
struct arrival {
	size_t offset;
	struct point point;
};

struct follower {
	const struct kmapx_decoder *decoder;
	struct kmapx_unwind *unwind;
	/* The function in hand. It has a point for each unit. */
	const uint8_t *code;
	size_t size, nr_steps;
	KMAPX_ARRAY(struct point) points;
	KMAPX_ARRAY(struct arrival) pending, undo;
	/* The trial in hand. */
	size_t trial;
	enum reason reason;
	/* It has met a known frame, or has left the function in good order. */
	bool is_anchored;
	/* It has jumped to an unknown place with the frame still there. */
	bool has_strayed;
	/* What it supposes is that there is no frame. */
	bool supposes_none;
	bool has_failed;
};

static const struct kmapx_frame entry_frame = {
	.points_to = { 0, KMAPX_NOWHERE, KMAPX_NOWHERE },
	.saved_at = { KMAPX_NOWHERE, KMAPX_NOWHERE, KMAPX_NOWHERE },
	.left_at = KMAPX_NOWHERE,
	.chain_offset = KMAPX_NOWHERE,
	.is_intact = { true, true, true },
};

const struct kmapx_decoder *kmapx_decoder_for(const struct kmapx_kernel *kernel)
{
	if (kmapx_machine_is(kernel, EM_AARCH64) && !kernel->big_endian)
		return &kmapx_decoder_arm64;
	return kmapx_machine_is(kernel, EM_S390) && kernel->bits == 64 ? &kmapx_decoder_s390 : NULL;
}

static struct kmapx_unwind_row row_of(const struct kmapx_frame *frame)
{
	struct kmapx_unwind_row row = { .type = KMAPX_ORC_CALL, .switches_stack = frame->is_away };
	int32_t place = frame->points_to[KMAPX_STACK_POINTER];
	int32_t bp = frame->saved_at[KMAPX_FRAME_POINTER],
		back = frame->saved_at[KMAPX_RETURN_ADDRESS];

	row.sp_register = KMAPX_ORC_SP;
	if (place == KMAPX_NOWHERE &&
	    (place = frame->points_to[KMAPX_FRAME_POINTER]) != KMAPX_NOWHERE) {
		row.sp_register = KMAPX_ORC_BP;
	} else if (place == KMAPX_NOWHERE && frame->chain_offset != KMAPX_NOWHERE) {
		place = frame->left_at;
		row.sp_register = KMAPX_ORC_SP_INDIRECT;
		row.chain_offset = (uint16_t)frame->chain_offset;
	}
	if (place == KMAPX_NOWHERE || place > 0 || !back ||
	    (back == KMAPX_NOWHERE && !frame->is_intact[KMAPX_RETURN_ADDRESS]) ||
	    (bp == KMAPX_NOWHERE && !frame->is_intact[KMAPX_FRAME_POINTER]))
		return (struct kmapx_unwind_row){ .type = KMAPX_ORC_UNDEFINED };
	row.sp_offset = (int16_t)-place;
	row.return_offset = (int16_t)(back == KMAPX_NOWHERE ? 0 : back);
	row.bp_offset = (int16_t)(bp == KMAPX_NOWHERE ? 0 : bp);
	row.bp_register = bp == KMAPX_NOWHERE ? KMAPX_ORC_NONE : KMAPX_ORC_PREV_SP;
	return row;
}

/* Returns whether that has changed @place. */
static bool merge_place(int32_t *place, int32_t other)
{
	bool changes = *place != other && *place != KMAPX_NOWHERE;

	if (changes)
		*place = KMAPX_NOWHERE;
	return changes;
}

/* Leaves in @frame only what holds on both paths. Returns whether that has changed it. */
static bool merge(struct kmapx_frame *frame, const struct kmapx_frame *other)
{
	bool changes = merge_place(&frame->left_at, other->left_at);

	changes |= merge_place(&frame->chain_offset, other->chain_offset);
	for (int role = 0; role < KMAPX_NR_ROLES; role++) {
		changes |= merge_place(&frame->points_to[role], other->points_to[role]);
		changes |= merge_place(&frame->saved_at[role], other->saved_at[role]);
		changes |= frame->is_intact[role] && !other->is_intact[role];
		frame->is_intact[role] &= other->is_intact[role];
	}
	return changes;
}

/* Compiled code has one frame at each instruction, however it got there. */
static bool conflict(const struct kmapx_frame *a, const struct kmapx_frame *b,
		     const struct kmapx_frame *merged)
{
	int32_t a_sp = a->points_to[KMAPX_STACK_POINTER], b_sp = b->points_to[KMAPX_STACK_POINTER];

	return (a_sp != b_sp && a_sp != KMAPX_NOWHERE && b_sp != KMAPX_NOWHERE) ||
	       (!row_of(merged).type && (row_of(a).type || row_of(b).type));
}

static void send(struct follower *f, size_t offset, const struct kmapx_frame *frame)
{
	const struct arrival arrival = { offset, { *frame, f->trial, .is_known = true } };

	if (offset < f->size)
		f->has_failed |= kmapx_array_push(&f->pending, arrival) != 0;
}

static bool is_as_at_entry(const struct kmapx_frame *frame)
{
	return frame->is_intact[KMAPX_STACK_POINTER] && frame->is_intact[KMAPX_RETURN_ADDRESS];
}

/* The step at @offset, and in @frame what it leaves behind. */
static struct kmapx_step take_step(struct follower *f, size_t offset, struct kmapx_frame *frame)
{
	struct kmapx_step step = f->decoder->step(f->code, f->size, offset, frame);

	f->nr_steps++;
	if (step.flow == KMAPX_CALLS) {
		kmapx_frame_set(frame, KMAPX_RETURN_ADDRESS, KMAPX_NOWHERE);
		if (frame->saved_at[KMAPX_RETURN_ADDRESS] == KMAPX_NOWHERE)
			step.flow = KMAPX_IS_IMPOSSIBLE;
	}
	return step;
}

/* An indirect jump may go through a table and stay within the function, whatever its frame is. */
static bool may_leave(const struct follower *f, enum kmapx_flow flow)
{
	return flow == KMAPX_JUMPS || flow == KMAPX_RETURNS ||
	       (flow == KMAPX_TRAPS && f->reason == IS_ENTRY) ||
	       (flow == KMAPX_JUMPS_INDIRECTLY && !f->supposes_none);
}

/* Sends @frame on from the instruction at @offset. Returns false if it can't be the frame there. */
static bool advance(struct follower *f, size_t offset, struct kmapx_frame frame)
{
	struct kmapx_step step = take_step(f, offset, &frame);
	size_t target = offset + (size_t)step.target;
	bool has_target = step.flow == KMAPX_BRANCHES || step.flow == KMAPX_JUMPS;

	if (step.flow == KMAPX_IS_IMPOSSIBLE ||
	    (step.flow == KMAPX_RETURNS && !is_as_at_entry(&frame)))
		return false;
	if (has_target && target < f->size)
		send(f, target, &frame);
	else if (may_leave(f, step.flow) && is_as_at_entry(&frame))
		f->is_anchored = true;
	else
		f->has_strayed |= step.flow == KMAPX_JUMPS || step.flow == KMAPX_JUMPS_INDIRECTLY;
	/* A call needs a frame, and a function makes its calls from one. */
	f->is_anchored |= step.flow == KMAPX_CALLS && f->reason != IS_GUESS;
	if (step.flow == KMAPX_GOES_ON || step.flow == KMAPX_BRANCHES ||
	    (step.flow == KMAPX_CALLS && f->reason == IS_GUESS))
		send(f, offset + step.length, &frame);
	return true;
}

static bool arrive(struct follower *f, const struct arrival *arrival)
{
	struct point *point = &f->points.at[arrival->offset / f->decoder->unit], merged = *point;

	if (point->is_known) {
		bool changes = merge(&merged.frame, &arrival->point.frame);

		if (conflict(&point->frame, &arrival->point.frame, &merged.frame))
			return false;
		f->is_anchored |= point->trial != f->trial && !point->is_doubtful;
		if (!changes)
			return true;
	}
	f->has_failed |= kmapx_array_push(&f->undo,
					  ((struct arrival){ arrival->offset, *point })) != 0;
	*point = point->is_known ? merged : arrival->point;
	return advance(f, arrival->offset, point->frame);
}

static bool try_frame(struct follower *f, size_t offset, struct kmapx_frame frame,
		      enum reason reason)
{
	bool holds = true;

	f->pending.count = f->undo.count = 0;
	f->trial++;
	f->reason = reason;
	f->is_anchored = f->has_strayed = false;
	f->supposes_none = reason != IS_ENTRY && is_as_at_entry(&frame);
	send(f, offset, &frame);
	while (holds && f->pending.count) {
		const struct arrival arrival = f->pending.at[--f->pending.count];

		holds = !f->has_failed && f->nr_steps < STEPS_PER_UNIT * f->points.count &&
			arrive(f, &arrival);
	}
	holds = holds && (f->is_anchored || reason == IS_ENTRY || reason == FOLLOWS_CALL_UNCHECKED);
	while (!holds && f->undo.count--)
		f->points.at[f->undo.at[f->undo.count].offset / f->decoder->unit] =
			f->undo.at[f->undo.count].point;
	return holds;
}

/* Goes on after each call and trap. Returns the last call's frame: that of the function's body. */
static struct kmapx_frame pass_calls(struct follower *f, enum reason reason)
{
	struct kmapx_frame body = entry_frame;
	size_t unit = f->decoder->unit;

	for (bool has_grown = true; has_grown && f->nr_steps < STEPS_PER_UNIT * f->points.count;) {
		has_grown = false;
		for (size_t offset = 0; offset < f->size; offset += unit) {
			struct kmapx_frame frame = f->points.at[offset / unit].frame;
			struct kmapx_step step;
			bool is_doubtful;
			size_t next;

			if (!f->points.at[offset / unit].is_known)
				continue;
			step = take_step(f, offset, &frame);
			next = offset + step.length;
			if (frame.points_to[KMAPX_STACK_POINTER] && !frame.is_away &&
			    (step.flow == KMAPX_CALLS || step.flow == KMAPX_JUMPS_INDIRECTLY))
				body = frame;
			if ((step.flow != KMAPX_CALLS && step.flow != KMAPX_TRAPS) ||
			    next >= f->size || !try_frame(f, next, frame, reason))
				continue;
			/* Only a call and then a trap, as in a BUG() with a message, is trusted. */
			is_doubtful = !f->is_anchored &&
				      (step.flow == KMAPX_TRAPS || f->has_strayed);
			for (size_t i = 0; i < f->undo.count; i++) {
				f->points.at[f->undo.at[i].offset / unit].is_doubtful |=
					is_doubtful;
				/* Only a jump backwards can have made work for another round. */
				has_grown |= f->undo.at[i].offset < offset;
			}
		}
	}
	return body;
}

/* Static keys, tables of jumps and faults lead to code that no branch does. */
static void guess_the_rest(struct follower *f, const struct kmapx_frame *body)
{
	struct kmapx_frame ignored = entry_frame;
	struct kmapx_step step = { .flow = KMAPX_STOPS };

	/* The rest of a run whose start fits no frame is no easier to place. */
	for (size_t offset = 0; offset < f->size; offset += step.length) {
		if (step.flow != KMAPX_GOES_ON && step.flow != KMAPX_BRANCHES &&
		    !f->points.at[offset / f->decoder->unit].is_known &&
		    !try_frame(f, offset, *body, IS_GUESS))
			try_frame(f, offset, entry_frame, IS_GUESS);
		ignored = entry_frame;
		step = f->decoder->step(f->code, f->size, offset, &ignored);
	}
}

static bool same_rules(const struct kmapx_unwind_row *a, const struct kmapx_unwind_row *b)
{
	return a->type == b->type && a->sp_register == b->sp_register &&
	       a->sp_offset == b->sp_offset && a->bp_register == b->bp_register &&
	       a->bp_offset == b->bp_offset && a->return_offset == b->return_offset &&
	       a->chain_offset == b->chain_offset && a->switches_stack == b->switches_stack;
}

static void add_row(struct follower *f, uint64_t address, struct kmapx_unwind_row row)
{
	struct kmapx_unwind *unwind = f->unwind;

	row.address = address;
	if (unwind->rows.count && unwind->rows.at[unwind->rows.count - 1].address == address)
		unwind->rows.count--;
	if (!unwind->rows.count || !same_rules(&unwind->rows.at[unwind->rows.count - 1], &row))
		f->has_failed |= kmapx_array_push(&unwind->rows, row) != 0;
}

static void add_rows(struct follower *f, uint64_t start)
{
	const struct kmapx_unwind_row none = { .type = KMAPX_ORC_UNDEFINED };
	struct kmapx_step step;

	for (size_t offset = 0; offset < f->size; offset += step.length) {
		const struct point *point = &f->points.at[offset / f->decoder->unit];
		struct kmapx_frame after = point->frame;

		step = f->decoder->step(f->code, f->size, offset, &after);
		add_row(f, start + offset,
			point->is_known && !point->is_doubtful ? row_of(&point->frame) : none);
		/* A debugger looks up a caller's row by the call's last byte. */
		if (step.is_trace_site)
			add_row(f, start + offset + step.length - 1, none);
	}
}

/* Code that neither saves a return address nor ever uses it was not reached by a call. */
static void add_function(struct follower *f, uint64_t start)
{
	size_t back = f->decoder->find_handler_return(f->code, f->size);
	bool is_called;

	/* gdb looks such a frame up both by its return address and by the byte before. */
	if (back) {
		add_row(f, start + back - 1,
			(struct kmapx_unwind_row){ .type = KMAPX_ORC_REGS,
						   .sp_register = KMAPX_ORC_SP });
		add_row(f, start + back + 1, (struct kmapx_unwind_row){ 0 });
		return;
	}
	f->points.count = f->nr_steps = 0;
	f->has_failed |= kmapx_array_reserve(&f->points, f->size / f->decoder->unit) != 0;
	if (f->has_failed)
		return;
	f->points.count = f->size / f->decoder->unit;
	memset(f->points.at, 0, f->points.count * sizeof(*f->points.at));
	if (!try_frame(f, 0, entry_frame, IS_ENTRY))
		return;
	is_called = f->is_anchored;
	for (size_t i = 0; !is_called && i < f->points.count; i++)
		is_called = f->points.at[i].is_known &&
			    f->points.at[i].frame.saved_at[KMAPX_RETURN_ADDRESS] != KMAPX_NOWHERE;
	if (is_called) {
		struct kmapx_frame body;

		pass_calls(f, FOLLOWS_CALL);
		body = pass_calls(f, FOLLOWS_CALL_UNCHECKED);
		guess_the_rest(f, &body);
		add_rows(f, start);
		add_row(f, start + f->size, (struct kmapx_unwind_row){ 0 });
	}
}

int kmapx_follow_functions(struct kmapx_unwind *unwind, const struct kmapx_decoder *decoder,
			   const struct kmapx_region *region, const uint8_t *bytes)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	struct follower f = { .decoder = decoder, .unwind = unwind };
	const struct kmapx_entry *symbol;
	uint64_t end = 0;

	kmapx_array_for_each(symbol, &symbols) {
		uint64_t offset = symbol->address - region->start;

		/* A function jumps to its cold part, in the middle of its frame. */
		if (symbol->kind != KMAPX_FUNC || symbol->size < decoder->unit || offset < end ||
		    symbol->size > region->size - offset ||
		    strstr(kmapx_entry_name(region->owner, symbol), ".cold"))
			continue;
		f.code = bytes + offset;
		f.size = symbol->size - symbol->size % decoder->unit;
		end = offset + f.size;
		add_function(&f, symbol->address);
	}
	free(f.points.at);
	free(f.pending.at);
	free(f.undo.at);
	return f.has_failed ? -ENOMEM : 0;
}
