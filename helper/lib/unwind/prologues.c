// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Unwind rows for an x86-64 kernel that has frame pointers and no ORC tables. %rbp leads to a
 * function's caller, but only between its "mov %rsp, %rbp" and its "pop %rbp". A debugger may stop
 * anywhere, and so may an interrupt. So each function's instructions are followed, to tell which
 * state holds where.
 */
#include "common/extent/x86_insn.h"
#include "unwind/unwind.h"

/* The registers' numbers in ModRM and in PUSH and POP. */
#define REG_SP 4
#define REG_BP 5
/* The operations of X86_OP_GROUP1_IMM8 and X86_OP_GROUP1_IMM32. */
#define GROUP1_ADD 0
#define GROUP1_AND 4
#define GROUP1_SUB 5
#define MODRM(mod, reg, rm) ((mod) << 6 | (reg) << 3 | (rm))

#define WORD_SIZE 8
/* ftrace's call is a function's first instruction, or follows an ENDBR64. */
#define FTRACE_CALL_OFFSET_MAX 4

/* What leads to the caller's frame. */
enum base {
	/* No instruction is known to lead here yet. */
	BASE_UNSEEN,
	/* There is no caller, or none can be found. */
	BASE_NONE,
	BASE_SP,
	BASE_BP,
	/* %rbp does, while %rsp is on an interrupt's stack. */
	BASE_BP_OTHER_STACK,
	/* Entry code sets %rbp to one more than the address of the interrupted registers. */
	BASE_REGS,
};

struct frame {
	enum base base;
	/* For BASE_SP: the bytes from %rsp to the caller's. */
	int16_t depth;
	/* For BASE_SP: the depth at which %rbp was pushed, or 0. */
	int16_t bp_depth;
};

static const struct frame unseen_frame = { .base = BASE_UNSEEN };
static const struct frame no_caller_frame = { .base = BASE_NONE };
static const struct frame entry_frame = { .base = BASE_SP, .depth = WORD_SIZE };
static const struct frame bp_frame = { .base = BASE_BP };
static const struct frame regs_frame = { .base = BASE_REGS };

/* What an instruction does to the frame. */
enum effect {
	NO_EFFECT,
	PUSHES_BP,
	POPS_BP,
	SETS_BP,
	ENCODES_REGS,
	/* Adds the step's amount to the depth. */
	MOVES_SP,
	/* Makes the step's amount the depth. */
	SETS_DEPTH,
	SWITCHES_STACK,
	SWITCHES_BACK,
};

/* One decoded instruction. */
struct step {
	/* The addresses of the next instruction, and of a relative jump's or call's target. */
	uint64_t end, target;
	enum x86_flow flow;
	enum effect effect;
	int amount;
};

struct reader {
	struct kmapx_unwind *unwind;
	const struct kmapx_region *region;
	const uint8_t *bytes;
	/* The core's entry code. */
	uint64_t entry_text_start, entry_text_end;

	/* The current function, and for each of its bytes, the frame that is known to hold. */
	uint64_t start, end;
	KMAPX_ARRAY(struct frame) frames;
	/* The frame that most of the current function has. */
	struct frame usual;
	/* The frame that the last row was made from. */
	struct frame last_added;
};

/* REX can turn the numbers of %rsp and %rbp into those of %r12 and %r13. */
static bool has_low_registers(const struct x86_insn *insn)
{
	return !(insn->rex & (X86_REX_B | X86_REX_R));
}

/* Whether the instruction has 64-bit operands, and this ModRM with no register extended. */
static bool has_operands(const struct x86_insn *insn, unsigned int modrm)
{
	return insn->modrm == modrm && (insn->rex & X86_REX_W) && has_low_registers(insn);
}

/* "OPERATION $N, %rsp" */
static bool is_group1_on_sp(const struct x86_insn *insn, unsigned int operation)
{
	return (insn->opcode == X86_OP_GROUP1_IMM8 || insn->opcode == X86_OP_GROUP1_IMM32) &&
	       has_operands(insn, MODRM(X86_MOD_REGISTER, operation, REG_SP));
}

static enum effect effect_of_mov(const struct x86_insn *insn)
{
	bool writes_sp = (insn->rex & (X86_REX_W | X86_REX_B)) == X86_REX_W &&
			 x86_modrm_mod(insn->modrm) == X86_MOD_REGISTER &&
			 x86_modrm_rm(insn->modrm) == REG_SP;

	/* mov %rsp, %rbp */
	if (has_operands(insn, MODRM(X86_MOD_REGISTER, REG_SP, REG_BP)))
		return SETS_BP;
	/* "mov %rbp, %rsp" stays on the stack, and a move from any other register leaves it. */
	if (writes_sp && !has_operands(insn, MODRM(X86_MOD_REGISTER, REG_BP, REG_SP)))
		return SWITCHES_STACK;
	return NO_EFFECT;
}

/* "lea DISP8(%register), %rsp" */
static bool is_lea_to_sp(const struct x86_insn *insn)
{
	return (insn->rex & (X86_REX_W | X86_REX_R)) == X86_REX_W &&
	       x86_modrm_mod(insn->modrm) == X86_MOD_DISP8 &&
	       x86_modrm_reg(insn->modrm) == REG_SP && x86_modrm_rm(insn->modrm) != X86_RM_SIB;
}

static bool is_push(const struct x86_insn *insn)
{
	if (insn->opcode == X86_OP_GROUP5)
		return x86_modrm_reg(insn->modrm) == X86_GROUP5_PUSH;
	return x86_is_push_register(insn->opcode) || insn->opcode == X86_OP_PUSH_IMM8 ||
	       insn->opcode == X86_OP_PUSH_IMM32 || insn->opcode == X86_OP_PUSHF;
}

/* Returns by how many bytes the instruction at @bytes makes the stack grow. */
static int stack_growth(const struct x86_insn *insn, const uint8_t *bytes)
{
	if (is_push(insn))
		return WORD_SIZE;
	if (x86_is_pop_register(insn->opcode) || insn->opcode == X86_OP_POP_RM ||
	    insn->opcode == X86_OP_POPF)
		return -WORD_SIZE;
	if (is_group1_on_sp(insn, GROUP1_SUB))
		return (int16_t)x86_immediate(insn, bytes);
	if (is_group1_on_sp(insn, GROUP1_ADD))
		return -(int16_t)x86_immediate(insn, bytes);
	return 0;
}

/*
 * Returns the effect of the instruction at @bytes, and sets @amount for the effects that have one.
 *
 * To align its stack further, a function keeps the caller's %rsp in a register, rounds %rsp down
 * with "and", and pushes a copy of its return address. It undoes all that with
 * "lea -DEPTH(%register), %rsp". The "and" and the "lea" both set the depth.
 */
static __always_inline enum effect effect_of(const struct x86_insn *insn, const uint8_t *bytes,
					     int *amount)
{
	int8_t disp8 = (int8_t)bytes[insn->length - 1];

	switch (insn->opcode) {
	case X86_OP_PUSH + REG_BP:
		if (has_low_registers(insn))
			return PUSHES_BP;
		break;
	case X86_OP_POP + REG_BP:
		if (has_low_registers(insn))
			return POPS_BP;
		break;
	case X86_OP_POP + REG_SP:
		if (has_low_registers(insn))
			return SWITCHES_BACK;
		break;
	case X86_OP_LEAVE:
		return POPS_BP;
	case X86_OP_MOV_TO_RM:
		return effect_of_mov(insn);
	case X86_OP_LEA:
		/* lea ODD(%rsp), %rbp */
		if (has_operands(insn, MODRM(X86_MOD_DISP8, REG_BP, X86_RM_SIB)) && disp8 % 2)
			return ENCODES_REGS;
		if (!is_lea_to_sp(insn))
			return NO_EFFECT;
		*amount = -disp8;
		return SETS_DEPTH;
	default:
		break;
	}
	if (is_group1_on_sp(insn, GROUP1_AND)) {
		*amount = 0;
		return SETS_DEPTH;
	}
	*amount = stack_growth(insn, bytes);
	return *amount ? MOVES_SP : NO_EFFECT;
}

/* Decodes the instruction at @address. What is none, or runs past @limit, counts as one byte. */
static __always_inline struct step step_at(const struct reader *r, uint64_t address, uint64_t limit)
{
	const uint8_t *bytes = r->bytes + (address - r->region->start);
	struct step step = { .end = address + 1 };
	struct x86_insn insn;

	if (!x86_decode(&insn, bytes, (uint32_t)(limit - address)))
		return step;

	step.end = address + insn.length;
	step.flow = x86_flow_of(&insn);
	step.effect = effect_of(&insn, bytes, &step.amount);
	if (insn.is_relative)
		step.target = step.end + (uint64_t)x86_immediate(&insn, bytes);
	return step;
}

static bool falls_through(const struct step *step)
{
	return step->flow != X86_JUMP && step->flow != X86_INDIRECT_JUMP &&
	       step->flow != X86_RETURN;
}

static struct frame *frame_at(const struct reader *r, uint64_t address)
{
	return &r->frames.at[address - r->start];
}

/* Returns the frame where a jump goes in the function, or NULL. One to its start is a tail call. */
static struct frame *frame_at_target(const struct reader *r, const struct step *step)
{
	if (step->flow == X86_CALL || step->target <= r->start || step->target >= r->end)
		return NULL;
	return frame_at(r, step->target);
}

/* Some entry code leaves it to a helper to save the registers and point %rbp at them. */
static bool helper_encodes_regs(const struct reader *r, uint64_t address)
{
	uint64_t limit = r->region->start + r->region->size;

	if (address < r->region->start)
		return false;

	while (address < limit) {
		struct step step = step_at(r, address, limit);

		if (step.effect == ENCODES_REGS)
			return true;
		if (step.effect == SETS_BP || !falls_through(&step))
			return false;
		address = step.end;
	}
	return false;
}

static struct frame sp_frame_after(struct frame frame, const struct step *step)
{
	switch (step->effect) {
	case SETS_BP:
		return frame.bp_depth ? bp_frame : frame;
	case PUSHES_BP:
		frame.depth = (int16_t)(frame.depth + WORD_SIZE);
		frame.bp_depth = frame.depth;
		break;
	case POPS_BP:
		frame.depth = (int16_t)(frame.depth - WORD_SIZE);
		frame.bp_depth = 0;
		break;
	case MOVES_SP:
		frame.depth = (int16_t)(frame.depth + step->amount);
		break;
	case SETS_DEPTH:
		frame.depth = (int16_t)step->amount;
		break;
	case SWITCHES_STACK:
	case SWITCHES_BACK:
		return no_caller_frame;
	default:
		break;
	}
	return frame;
}

/* Returns the frame that @step, which has @frame, passes on to the next instruction. */
static struct frame frame_after(const struct reader *r, struct frame frame, const struct step *step)
{
	if (!falls_through(step))
		return unseen_frame;
	if (step->effect == ENCODES_REGS)
		return regs_frame;
	if (frame.base == BASE_SP)
		return sp_frame_after(frame, step);
	if (frame.base == BASE_BP || frame.base == BASE_BP_OTHER_STACK) {
		if (step->effect == SWITCHES_STACK)
			frame.base = BASE_BP_OTHER_STACK;
		else if (step->effect == SWITCHES_BACK)
			frame.base = BASE_BP;
		return step->effect == POPS_BP ? entry_frame : frame;
	}

	if (frame.base == BASE_NONE && step->flow == X86_CALL &&
	    helper_encodes_regs(r, step->target))
		return regs_frame;
	return step->effect == POPS_BP ? no_caller_frame : frame;
}

/*
 * For code that only a static key, a fault or a later jump leads to, and for a function's cold
 * part: what the code does first shows whether it has a frame.
 */
static struct frame guess_frame(const struct reader *r, uint64_t address)
{
	if (r->usual.base == BASE_NONE)
		return no_caller_frame;

	while (address < r->end) {
		struct step step = step_at(r, address, r->end);
		const struct frame *target = frame_at_target(r, &step);

		if (step.effect == PUSHES_BP || step.flow == X86_RETURN)
			return entry_frame;
		if (step.effect == POPS_BP || step.flow == X86_CALL)
			return bp_frame;
		if (step.effect == MOVES_SP)
			break;
		if (target && target->base != BASE_UNSEEN)
			return *target;
		if (!falls_through(&step))
			break;
		address = step.end;
	}
	return r->usual;
}

static int add_row(struct reader *r, uint64_t address, struct frame frame)
{
	struct kmapx_unwind_row row = { .address = address, .type = KMAPX_ORC_UNDEFINED };

	if (frame.base == BASE_BP || frame.base == BASE_BP_OTHER_STACK) {
		/* %rbp points at the caller's, which lies below the return address. */
		row.type = KMAPX_ORC_CALL;
		row.sp_register = KMAPX_ORC_BP;
		row.sp_offset = 2 * WORD_SIZE;
		row.bp_offset = -2 * WORD_SIZE;
		row.switches_stack = frame.base == BASE_BP_OTHER_STACK;
	} else if (frame.base == BASE_SP && frame.depth >= WORD_SIZE) {
		row.type = KMAPX_ORC_CALL;
		row.sp_register = KMAPX_ORC_SP;
		row.sp_offset = frame.depth;
		row.bp_offset = (int16_t)-frame.bp_depth;
	} else if (frame.base == BASE_REGS) {
		row.type = KMAPX_ORC_REGS;
		row.sp_register = KMAPX_ORC_BP;
		row.sp_offset = -1;
	}
	if (row.bp_offset)
		row.bp_register = KMAPX_ORC_PREV_SP;
	r->last_added = frame;
	return kmapx_unwind_append(r->unwind, &row);
}

/* Records that @step, at @address, has @frame, and adds its rows. Returns 0 or -ENOMEM. */
static int add_step(struct reader *r, uint64_t address, const struct step *step, struct frame frame)
{
	struct frame *target = frame_at_target(r, step);
	bool may_be_ftrace = address - r->start <= FTRACE_CALL_OFFSET_MAX;

	*frame_at(r, address) = frame;
	if (target && target->base == BASE_UNSEEN)
		*target = frame;

	/* Most instructions leave the frame alone, and need no row. */
	if (memcmp(&frame, &r->last_added, sizeof(frame)) != 0 && add_row(r, address, frame))
		return -ENOMEM;
	/*
	 * objtool makes sure that a function sets up its frame before any call but ftrace's. So
	 * code that calls without one was not itself called. A debugger looks up a caller's row by
	 * the call's last byte.
	 */
	if (step->flow == X86_CALL && frame.base == BASE_SP && !may_be_ftrace)
		return add_row(r, step->end - 1, no_caller_frame);
	return 0;
}

/* Adds the rows of the current function, which starts with @frame. Returns 0 or -ENOMEM. */
static int add_function(struct reader *r, struct frame frame)
{
	size_t size = r->end - r->start;
	struct step step;

	if (kmapx_array_reserve(&r->frames, size))
		return -ENOMEM;
	memset(r->frames.at, 0, size * sizeof(*r->frames.at));
	r->usual = frame.base == BASE_UNSEEN ? bp_frame : frame;

	for (uint64_t address = r->start; address < r->end; address = step.end) {
		const struct frame *from_jump = frame_at(r, address);

		step = step_at(r, address, r->end);
		if (from_jump->base != BASE_UNSEEN) {
			/* A jump is better evidence than a call before, which may not return. */
			frame = *from_jump;
		} else if (frame.base == BASE_UNSEEN) {
			/* What a patched return leaves over is never run. */
			if (step.flow == X86_INT3)
				continue;
			frame = guess_frame(r, address);
		}

		if (add_step(r, address, &step, frame))
			return -ENOMEM;
		frame = frame_after(r, frame, &step);
		if (frame.base == BASE_BP)
			r->usual = frame;
	}
	return add_row(r, r->end, no_caller_frame);
}

static bool starts_with_prologue(const struct reader *r)
{
	struct step push = step_at(r, r->start, r->end);

	return push.effect == PUSHES_BP && push.end < r->end &&
	       step_at(r, push.end, r->end).effect == SETS_BP;
}

/* Returns the frame at the start of the current function, which is called @name. */
static struct frame first_frame(const struct reader *r, const char *name)
{
	bool is_entry_text = r->start >= r->entry_text_start && r->start < r->entry_text_end;

	/* The CPU gets to entry code without a call. */
	if (is_entry_text && !starts_with_prologue(r))
		return no_caller_frame;
	/* A function jumps to its cold part, with or without a frame. */
	return kmapx_cold_suffix(name) ? unseen_frame : entry_frame;
}

static void reader_deinit(struct reader *r)
{
	free(r->frames.at);
}

int kmapx_prologues_add(struct kmapx_unwind *unwind, const struct kmapx_region *region,
			const uint8_t *bytes)
{
	KMAPX_CLEANUP(reader_deinit) struct reader r = { .unwind = unwind, .region = region };
	const struct kmapx_owner *owner = region->owner;
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	bool is_core = owner->type == KMAPX_OWNER_CORE;
	size_t nr_rows_before = unwind->rows.count;
	size_t nr_functions = 0;
	size_t nr_with_frame = 0;
	const struct kmapx_entry *symbol;

	r.bytes = bytes;
	if (is_core) {
		r.entry_text_start = kmapx_core_address(owner->snapshot, "__entry_text_start");
		r.entry_text_end = kmapx_core_address(owner->snapshot, "__entry_text_end");
	}

	kmapx_array_for_each(symbol, &symbols) {
		uint64_t room = region->start + region->size - symbol->address;

		if (symbol->kind != KMAPX_FUNC || !symbol->size)
			continue;
		if (symbol->address < r.end || symbol->size > room)
			continue;

		r.start = symbol->address;
		r.end = symbol->address + symbol->size;
		if (add_function(&r, first_frame(&r, kmapx_entry_name(owner, symbol))))
			return -ENOMEM;
		nr_functions++;
		if (r.usual.base == BASE_BP)
			nr_with_frame++;
	}

	if (is_core && nr_with_frame <= nr_functions / 2) {
		unwind->rows.count = nr_rows_before;
		return -ENODATA;
	}
	return 0;
}

/* Notes that a path gets to @known with @frame. Returns whether all paths so far agree. */
static bool join_frame(struct frame *known, struct frame frame)
{
	if (known->base == BASE_UNSEEN)
		*known = frame;
	return frame.base == BASE_UNSEEN || memcmp(known, &frame, sizeof(frame)) == 0;
}

/* Whether @step changes %rsp only by a known amount, and calls no part of its own function. */
static bool is_plain(const struct reader *r, const struct step *step)
{
	if (step->flow == X86_CALL && step->target > r->start && step->target < r->end)
		return false;
	return step->effect == NO_EFFECT || step->effect == MOVES_SP || step->effect == PUSHES_BP ||
	       step->effect == POPS_BP;
}

/*
 * Finds the depth at each instruction of the current function. That is believed only if all paths
 * agree, and the function makes a frame, calls another from it, and also leaves with it undone.
 */
static bool follow_depth(struct reader *r)
{
	struct frame frame = entry_frame;
	bool has_called = false;
	bool has_returned = false;
	struct step step;

	for (uint64_t address = r->start; address < r->end; address = step.end) {
		struct frame *target;

		step = step_at(r, address, r->end);
		if (!join_frame(frame_at(r, address), frame))
			return false;
		frame = *frame_at(r, address);
		if (frame.base == BASE_UNSEEN)
			continue;

		target = frame_at_target(r, &step);
		if (!is_plain(r, &step) || (target && !join_frame(target, frame)))
			return false;
		if (step.flow == X86_RETURN && frame.depth != WORD_SIZE)
			return false;
		if (step.flow == X86_CALL && frame.depth > WORD_SIZE)
			has_called = true;
		/* A return may be a jump to a thunk. */
		if (has_called && !falls_through(&step) && !target && frame.depth == WORD_SIZE)
			has_returned = true;
		frame = frame_after(r, frame, &step);
	}
	return has_returned;
}

int kmapx_prologues_add_frameless(struct kmapx_unwind *unwind, const struct kmapx_region *function,
				  const uint8_t *bytes)
{
	KMAPX_CLEANUP(reader_deinit) struct reader r = { .unwind = unwind, .region = function };

	r.bytes = bytes;
	r.start = function->start;
	r.end = function->start + function->size;
	if (kmapx_array_reserve(&r.frames, function->size))
		return -ENOMEM;
	memset(r.frames.at, 0, function->size * sizeof(*r.frames.at));
	if (!follow_depth(&r))
		return 0;

	for (uint64_t address = r.start; address < r.end; address = step_at(&r, address, r.end).end)
		if (add_row(&r, address, *frame_at(&r, address)))
			return -ENOMEM;
	return add_row(&r, r.end, no_caller_frame);
}
