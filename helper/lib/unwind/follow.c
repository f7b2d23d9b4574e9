// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Carries the frame from a function's entry along its branches. Where that alone doesn't lead, such
 * as past a call that may never return, a frame is put on trial: it stands only if every path from
 * there agrees with what is known. An instruction that gets no frame ends a backtrace.
 */
#include "unwind/follow.h"
#include "model/machine.h"

/* A function that takes more steps than this for each instruction is given up. */
#define STEPS_PER_UNIT 64

struct point {
	struct kmapx_frame frame;
	bool is_known;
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
	/* Of the trial in hand: it has met a known frame, or has left the function in good order.
	 */
	bool is_anchored;
	/* It is a guess, and takes every call to return; and what it guesses is that there is no
	 * frame. */
	bool is_guess, guesses_none;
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
	if (offset < f->size)
		f->has_failed |= kmapx_array_push(&f->pending,
						  ((struct arrival){ offset, { *frame, true } })) !=
				 0;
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
	       (flow == KMAPX_TRAPS && !f->is_guess) ||
	       (flow == KMAPX_JUMPS_INDIRECTLY && !f->guesses_none);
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
	else if (may_leave(f, step.flow))
		f->is_anchored |= is_as_at_entry(&frame);
	if (step.flow == KMAPX_GOES_ON || step.flow == KMAPX_BRANCHES ||
	    (step.flow == KMAPX_CALLS && f->is_guess))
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
		if (!changes)
			return true;
	}
	f->has_failed |= kmapx_array_push(&f->undo,
					  ((struct arrival){ arrival->offset, *point })) != 0;
	*point = point->is_known ? merged : arrival->point;
	return advance(f, arrival->offset, point->frame);
}

/* Whether the point was known before the trial in hand. */
static bool was_known(const struct follower *f, size_t offset)
{
	for (size_t i = 0; i < f->undo.count; i++)
		if (f->undo.at[i].offset == offset)
			return f->undo.at[i].point.is_known;
	return f->points.at[offset / f->decoder->unit].is_known;
}

/* A @is_guess is one that nothing is known to lead to, and needs more than to go unrefuted. */
static bool try_frame(struct follower *f, size_t offset, struct kmapx_frame frame, bool is_guess)
{
	bool holds = true;

	f->pending.count = f->undo.count = 0;
	f->is_anchored = false;
	f->is_guess = is_guess;
	f->guesses_none = is_guess && is_as_at_entry(&frame);
	send(f, offset, &frame);
	while (holds && f->pending.count) {
		const struct arrival arrival = f->pending.at[--f->pending.count];

		if (is_guess && !f->is_anchored &&
		    f->points.at[arrival.offset / f->decoder->unit].is_known)
			f->is_anchored = was_known(f, arrival.offset);
		holds = !f->has_failed && f->nr_steps < STEPS_PER_UNIT * f->points.count &&
			arrive(f, &arrival);
	}
	holds = holds && (f->is_anchored || !is_guess);
	while (!holds && f->undo.count--)
		f->points.at[f->undo.at[f->undo.count].offset / f->decoder->unit] =
			f->undo.at[f->undo.count].point;
	return holds;
}

/* Goes on after each call and trap. Returns the frame of the last, which is the function's body's.
 */
static struct kmapx_frame pass_calls(struct follower *f)
{
	struct kmapx_frame body = entry_frame;
	size_t unit = f->decoder->unit;

	for (bool has_grown = true; has_grown && f->nr_steps < STEPS_PER_UNIT * f->points.count;) {
		has_grown = false;
		for (size_t offset = 0; offset < f->size; offset += unit) {
			struct kmapx_frame frame = f->points.at[offset / unit].frame;
			struct kmapx_step step;
			size_t next;

			if (!f->points.at[offset / unit].is_known)
				continue;
			step = take_step(f, offset, &frame);
			next = offset + step.length;
			if (frame.points_to[KMAPX_STACK_POINTER] && !frame.is_away &&
			    (step.flow == KMAPX_CALLS || step.flow == KMAPX_JUMPS_INDIRECTLY))
				body = frame;
			if ((step.flow != KMAPX_CALLS && step.flow != KMAPX_TRAPS) ||
			    next >= f->size)
				continue;
			/* Only a jump backwards can have made work for another round. */
			if (!try_frame(f, next, frame, false))
				continue;
			for (size_t i = 0; i < f->undo.count; i++)
				has_grown |= f->undo.at[i].offset < offset;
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
		    !try_frame(f, offset, *body, true))
			try_frame(f, offset, entry_frame, true);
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
		add_row(f, start + offset, point->is_known ? row_of(&point->frame) : none);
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
	if (!try_frame(f, 0, entry_frame, false))
		return;
	is_called = f->is_anchored;
	for (size_t i = 0; !is_called && i < f->points.count; i++)
		is_called = f->points.at[i].is_known &&
			    f->points.at[i].frame.saved_at[KMAPX_RETURN_ADDRESS] != KMAPX_NOWHERE;
	if (is_called) {
		const struct kmapx_frame body = pass_calls(f);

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
