// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * With frame pointers, %rbp leads to a function's caller, but only between its
 * "mov %rsp, %rbp" and its "pop %rbp". A debugger may stop anywhere, and so may an
 * interrupt. This follows each function's instructions to tell which state holds where.
 */
#include "unwind/unwind.h"
#include "common/extent/x86_insn.h"

/* ModRM's numbers. */
#define SP 4
#define BP 5
#define REGISTERS(reg, rm) (0xc0 | (reg) << 3 | (rm))
#define WORD 8

enum base {
	/* No instruction is known to lead here yet. */
	UNSEEN,
	/* There is no caller, or none can be found. */
	NO_CALLER,
	ON_SP,
	ON_BP,
	/* The same, while %rsp is on an interrupt's stack. */
	ON_BP_SWITCHED,
	/* Entry code sets %rbp to one more than the address of the interrupted registers. */
	ON_REGS,
};

struct frame {
	uint8_t base;
	/* For ON_SP: the bytes from %rsp to the caller's, now and once %rbp was pushed. */
	int16_t depth, bp_depth;
};

static const struct frame entry_frame = { ON_SP, WORD, 0 }, whole_frame = { ON_BP, 0, 0 };

enum effect {
	NO_EFFECT,
	PUSHES_BP,
	POPS_BP,
	SETS_BP,
	ENCODES_REGS,
	/* By step.growth. */
	MOVES_SP,
	/* To step.growth. */
	SETS_DEPTH,
	SWITCHES_STACK,
	SWITCHES_BACK,
};

struct step {
	uint64_t end, target;
	enum x86_flow flow;
	enum effect effect;
	int growth;
};

struct reader {
	struct kmapx_unwind *unwind;
	const struct kmapx_region *region;
	const uint8_t *bytes;
	/* Of the function in hand; and for each of its bytes, the frame that is known to hold. */
	uint64_t start, end;
	KMAPX_ARRAY(struct frame) known;
	bool has_frame;
};

static enum effect effect_of(const struct x86_insn *insn, const uint8_t *bytes, int *growth)
{
	/* Not for %r12 and %r13, which share their numbers with %rsp and %rbp. */
	bool low = !(insn->rex & (X86_REX_B | X86_REX_R)), wide = low && (insn->rex & X86_REX_W);
	uint32_t op = insn->opcode;

	if (low && op == X86_PUSH + BP)
		return PUSHES_BP;
	if ((low && op == X86_POP + BP) || op == X86_LEAVE)
		return POPS_BP;
	if (low && op == X86_POP + SP)
		return SWITCHES_BACK;
	/* mov, between registers */
	if (op == 0x89 && wide && insn->modrm == REGISTERS(SP, BP))
		return SETS_BP;
	if (op == 0x89 && (insn->rex & (X86_REX_W | X86_REX_B)) == X86_REX_W &&
	    (insn->modrm & REGISTERS(0, 7)) == REGISTERS(0, SP) &&
	    !(low && insn->modrm == REGISTERS(BP, SP)))
		return SWITCHES_STACK;
	/* lea ODD(%rsp), %rbp */
	if (op == 0x8d && wide && insn->modrm == 0x6c && (bytes[insn->length - 1] & 1))
		return ENCODES_REGS;
	/*
	 * To align its stack further, a function keeps the caller's %rsp in a register, rounds
	 * %rsp down with "and", and pushes a copy of its return address. It undoes all that
	 * with "lea -DEPTH(%register), %rsp".
	 */
	if ((op == 0x81 || op == 0x83) && wide && insn->modrm == REGISTERS(4, SP))
		return SETS_DEPTH;
	if (op == 0x8d && (insn->rex & (X86_REX_W | X86_REX_R)) == X86_REX_W &&
	    (insn->modrm & ~7) == (0x40 | SP << 3) && (insn->modrm & 7) != SP) {
		*growth = -(int8_t)bytes[insn->length - 1];
		return SETS_DEPTH;
	}

	/* push of a register, a number, the flags or memory; pop; sub and add */
	if ((op & ~7U) == X86_PUSH || op == 0x68 || op == 0x6a || op == 0x9c ||
	    (op == 0xff && x86_modrm_reg(insn) == 6))
		*growth = WORD;
	else if ((op & ~7U) == X86_POP || op == 0x9d || op == 0x8f)
		*growth = -WORD;
	else if ((op == 0x81 || op == 0x83) && wide && insn->modrm == REGISTERS(5, SP))
		*growth = (int16_t)x86_immediate(insn, bytes);
	else if ((op == 0x81 || op == 0x83) && wide && insn->modrm == REGISTERS(0, SP))
		*growth = -(int16_t)x86_immediate(insn, bytes);
	return *growth ? MOVES_SP : NO_EFFECT;
}

static struct step step_at(const struct reader *r, uint64_t address, uint64_t limit)
{
	const uint8_t *bytes = r->bytes + (address - r->region->start);
	struct step step = { .end = address + 1 };
	struct x86_insn insn;

	if (!x86_decode(&insn, bytes, (uint32_t)(limit - address)))
		return step;
	step.end = address + insn.length;
	step.flow = x86_flow_of(&insn);
	step.effect = effect_of(&insn, bytes, &step.growth);
	if (insn.is_relative)
		step.target = step.end + (uint64_t)x86_immediate(&insn, bytes);
	return step;
}

static bool falls_through(const struct step *step)
{
	return step->flow != X86_JUMP && step->flow != X86_INDIRECT_JUMP &&
	       step->flow != X86_RETURN;
}

/* Where a jump goes within the function, or NULL. One to its start is a tail call. */
static struct frame *frame_at_target(const struct reader *r, const struct step *step)
{
	if (step->flow == X86_CALL || step->target <= r->start || step->target >= r->end)
		return NULL;
	return &r->known.at[step->target - r->start];
}

/* Some entry code leaves it to a helper to save the registers and point %rbp at them. */
static bool encodes_regs(const struct reader *r, uint64_t address)
{
	uint64_t limit = r->region->start + r->region->size;
	struct step step;

	if (address < r->region->start)
		return false;
	for (; address < limit; address = step.end) {
		step = step_at(r, address, limit);
		if (step.effect == ENCODES_REGS)
			return true;
		if (step.effect == SETS_BP || !falls_through(&step))
			break;
	}
	return false;
}

static struct frame frame_after(const struct reader *r, struct frame frame, const struct step *step)
{
	bool framed = frame.base == ON_BP || frame.base == ON_BP_SWITCHED;

	if (step->effect == ENCODES_REGS ||
	    (frame.base == NO_CALLER && step->flow == X86_CALL && encodes_regs(r, step->target)))
		return (struct frame){ .base = ON_REGS };
	switch (step->effect) {
	case SETS_BP:
		return frame.base == ON_SP && frame.bp_depth ? whole_frame : frame;
	case POPS_BP:
		if (frame.base != ON_SP)
			return framed ? entry_frame : (struct frame){ .base = NO_CALLER };
		return (struct frame){ ON_SP, (int16_t)(frame.depth - WORD), 0 };
	case PUSHES_BP:
		if (frame.base == ON_SP)
			frame.bp_depth = frame.depth = (int16_t)(frame.depth + WORD);
		return frame;
	case MOVES_SP:
		if (frame.base == ON_SP)
			frame.depth = (int16_t)(frame.depth + step->growth);
		return frame;
	case SETS_DEPTH:
		if (frame.base == ON_SP)
			frame.depth = (int16_t)step->growth;
		return frame;
	case SWITCHES_STACK:
	case SWITCHES_BACK:
		if (framed)
			frame.base = step->effect == SWITCHES_STACK ? ON_BP_SWITCHED : ON_BP;
		else if (frame.base == ON_SP)
			frame.base = NO_CALLER;
		return frame;
	default:
		return frame;
	}
}

/*
 * For code that only a static key, a fault or a later jump leads to, and for a function's
 * cold part: what it does first shows whether it has a frame.
 */
static struct frame guess_frame(const struct reader *r, uint64_t address, struct frame usual)
{
	struct step step;

	for (; address < r->end; address = step.end) {
		const struct frame *there;

		step = step_at(r, address, r->end);
		there = frame_at_target(r, &step);
		if (step.effect == PUSHES_BP || step.flow == X86_RETURN)
			return entry_frame;
		if (step.effect == POPS_BP || step.flow == X86_CALL)
			return whole_frame;
		if (step.effect == MOVES_SP)
			break;
		if (there && there->base != UNSEEN)
			return *there;
		if (!falls_through(&step))
			break;
	}
	return usual;
}

/* Appends a row, unless the last one says the same. */
static int add_row(struct reader *r, uint64_t address, struct frame frame)
{
	struct kmapx_unwind_row row = { .address = address, .type = KMAPX_ORC_CALL };
	const struct kmapx_unwind_row *last;

	if (frame.base == ON_BP || frame.base == ON_BP_SWITCHED) {
		row.sp_register = KMAPX_ORC_BP;
		row.sp_offset = frame.bp_depth = 2 * WORD;
		row.switches_stack = frame.base == ON_BP_SWITCHED;
	} else if (frame.base == ON_SP && frame.depth >= WORD) {
		row.sp_register = KMAPX_ORC_SP;
		row.sp_offset = frame.depth;
	} else if (frame.base == ON_REGS) {
		row.type = KMAPX_ORC_REGS;
		row.sp_register = KMAPX_ORC_BP;
		row.sp_offset = -1;
	} else {
		row.type = KMAPX_ORC_UNDEFINED;
	}
	if (row.type == KMAPX_ORC_CALL && frame.bp_depth) {
		row.bp_register = KMAPX_ORC_PREV_SP;
		row.bp_offset = (int16_t)-frame.bp_depth;
	}

	last = r->unwind->rows.count ? &r->unwind->rows.at[r->unwind->rows.count - 1] : NULL;
	if (last && last->type == row.type && last->sp_register == row.sp_register &&
	    last->sp_offset == row.sp_offset && last->bp_offset == row.bp_offset &&
	    last->switches_stack == row.switches_stack)
		return 0;
	return kmapx_array_push(&r->unwind->rows, row);
}

/* @first holds at the function's start, or is UNSEEN. */
static int add_function(struct reader *r, struct frame first)
{
	const struct frame none = { .base = NO_CALLER };
	struct frame frame = first, usual = first.base == UNSEEN ? whole_frame : first;
	struct frame *known;
	struct step step;
	int err = kmapx_array_reserve(&r->known, r->end - r->start);

	if (err)
		return err;
	known = memset(r->known.at, 0, (r->end - r->start) * sizeof(*r->known.at));
	for (uint64_t at = r->start; !err && at < r->end; at = step.end) {
		struct frame *here = &known[at - r->start], *there;

		step = step_at(r, at, r->end);
		/* What a patched return leaves over is never run. */
		if (frame.base == UNSEEN && here->base == UNSEEN && step.flow == X86_INT3)
			continue;
		/* A jump is better evidence than the instruction before, which may not return. */
		if (here->base != UNSEEN)
			frame = *here;
		else if (frame.base == UNSEEN)
			frame = usual.base == NO_CALLER ? none : guess_frame(r, at, usual);
		*here = frame;
		err = add_row(r, at, frame);

		there = frame_at_target(r, &step);
		if (there && there->base == UNSEEN)
			*there = frame;
		/*
		 * objtool makes sure that a function sets up its frame before any call but
		 * ftrace's. So code that calls without one was not itself called. A debugger
		 * looks up a caller's row by the call's last byte.
		 */
		if (!err && step.flow == X86_CALL && frame.base == ON_SP && at - r->start > 4)
			err = add_row(r, step.end - 1, none);
		frame = falls_through(&step) ? frame_after(r, frame, &step) : (struct frame){ 0 };
		if (frame.base == ON_BP)
			usual = frame;
	}
	r->has_frame = usual.base == ON_BP;
	return err ? err : add_row(r, r->end, none);
}

static bool starts_with_prologue(const struct reader *r)
{
	struct step push = step_at(r, r->start, r->end);

	return push.effect == PUSHES_BP && push.end < r->end &&
	       step_at(r, push.end, r->end).effect == SETS_BP;
}

int kmapx_prologues_add(struct kmapx_unwind *unwind, const struct kmapx_region *region,
			const uint8_t *bytes)
{
	const struct kmapx_snapshot *snap = region->owner->snapshot;
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	struct reader r = { .unwind = unwind, .region = region, .bytes = bytes };
	bool is_core = region->owner->type == KMAPX_OWNER_CORE;
	uint64_t entry_start = is_core ? kmapx_core_address(snap, "__entry_text_start") : 0;
	uint64_t entry_end = is_core ? kmapx_core_address(snap, "__entry_text_end") : 0;
	size_t first_row = unwind->rows.count, functions = 0, framed = 0;
	const struct kmapx_entry *symbol;
	int err = 0;

	kmapx_array_for_each(symbol, &symbols) {
		struct frame first = entry_frame;

		if (err || symbol->kind != KMAPX_FUNC || !symbol->size || symbol->address < r.end ||
		    symbol->size > region->start + region->size - symbol->address)
			continue;
		r.start = symbol->address;
		r.end = symbol->address + symbol->size;
		/* The CPU enters one without a call, and a function jumps to the other. */
		if (r.start >= entry_start && r.start < entry_end && !starts_with_prologue(&r))
			first = (struct frame){ .base = NO_CALLER };
		else if (strstr(kmapx_entry_name(region->owner, symbol), ".cold"))
			first = (struct frame){ .base = UNSEEN };
		err = add_function(&r, first);
		functions++;
		framed += r.has_frame;
	}
	free(r.known.at);
	if (err || !is_core || framed > functions / 2)
		return err;
	unwind->rows.count = first_row;
	return -ENODATA;
}
