// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns unwind rows into DWARF's call frame information. The CIEs say where a call or an exception
 * leaves each machine's registers, and the FDEs follow the rows.
 */
#include <dwarf.h>

#include "elf/kernel.h"
#include "model/machine.h"

/* A debugger runs an FDE from its start, so each is kept short. */
#define ROWS_PER_FDE 64
/* A row that is undefined for longer than this is not padding, but the end of a table. */
#define PADDING_MAX 0x1000
#define USER_START 0x1000
#define X86_USER_END (1ULL << 47)

#define WORD_SIZE 8
/* A CIE or an FDE starts with its length and a CIE's offset, each of this size. */
#define OFFSET_SIZE 4

/* DWARF's register numbers. */
/* clang-format off */
enum { X86_AX, X86_DX, X86_CX, X86_BX, X86_SI, X86_DI, X86_BP, X86_SP,
       X86_R8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15, X86_IP,
       X86_FLAGS = 49, X86_CS = 51, X86_SS };
enum { ARM64_FP = 29, ARM64_LR, ARM64_SP, ARM64_PC };
enum { S390_FP = 11, S390_LR = 14, S390_SP, S390_PC = 65 };
/* clang-format on */
#define NO_REGISTER (-1)

/* A callee saves registers in this much of its caller's frame. */
#define S390_SAVE_AREA_SIZE 160
/* Where struct pt_regs has the PSW's two words, and r0. */
#define S390_PSW_MASK 8
#define S390_PSW_ADDRESS 16
#define S390_GPRS 24
/* The bit of the PSW's mask that is set in user space. */
#define S390_PSW_USER_BIT 48

/* Each kind of frame has a CIE of its own. */
enum frame_kind {
	FRAME_CALL,
	/* gdb gives up where the stack seems to shrink, unless at a signal frame. */
	FRAME_STACK_SWITCH,
	/* The CFA points at a struct pt_regs. */
	FRAME_REGS,
	/* The CFA points at the last five words of x86's struct pt_regs. */
	FRAME_IRET,
	NR_FRAME_KINDS,
	/* There is no caller, or none is known. Such a frame can share a FRAME_CALL's FDE. */
	FRAME_OUTERMOST = NR_FRAME_KINDS,
};

struct abi {
	/* DWARF's numbers. An interrupted frame's @pc is not in its @return_address. */
	unsigned int sp, bp, return_address, pc;
	/* How far the CFA lies above the caller's stack pointer. */
	int cfa_bias;
};

/* clang-format off */
static const struct abi x86 = {
	.sp = X86_SP, .bp = X86_BP, .return_address = X86_IP, .pc = X86_IP,
};
static const struct abi arm64 = {
	.sp = ARM64_SP, .bp = ARM64_FP, .return_address = ARM64_LR, .pc = ARM64_PC,
};
static const struct abi s390 = {
	.sp = S390_SP, .bp = S390_FP, .return_address = S390_LR, .pc = S390_PC,
	.cfa_bias = S390_SAVE_AREA_SIZE,
};
/* clang-format on */

struct writer {
	struct kmapx_bytes out;
	const struct kmapx_image *image;
	const struct abi *abi;
	/* drgn ends a trace in its own way, and shows user space's registers as the last frame. */
	bool is_for_drgn;
	/* Every owner's rows, by address. */
	struct kmapx_unwind all;
	size_t cie_offsets[NR_FRAME_KINDS];
	/* Where the lengths of the current CIE or FDE, and of the current expression, belong. */
	size_t entry, expression;
};

static inline void put_byte(struct writer *w, unsigned int byte)
{
	kmapx_bytes_number(&w->out, byte, 1);
}

static inline void put_rule(struct writer *w, unsigned int operation, unsigned int reg)
{
	put_byte(w, operation);
	put_byte(w, reg);
}

static void put_saved_at(struct writer *w, unsigned int reg, int offset)
{
	put_rule(w, DW_CFA_offset_extended_sf, reg);
	kmapx_bytes_sleb(&w->out, offset);
}

static void begin_expression(struct writer *w)
{
	w->expression = w->out.data.count;
	put_byte(w, 0);
}

static void end_expression(struct writer *w)
{
	kmapx_bytes_patch(&w->out, w->expression, w->out.data.count - w->expression - 1, 1);
}

/* Within an expression: pushes the value of @reg, plus @offset. */
static void put_breg(struct writer *w, unsigned int reg, int offset)
{
	put_byte(w, DW_OP_breg0 + reg);
	kmapx_bytes_sleb(&w->out, offset);
}

/* Within an expression: applies @operation to the result so far and @operand. */
static void put_operation(struct writer *w, unsigned int operation, int64_t operand)
{
	put_byte(w, DW_OP_consts);
	kmapx_bytes_sleb(&w->out, operand);
	put_byte(w, operation);
}

/*
 * Whether the frame above one of this @kind has @reg as it is. Of what a call preserves, ORC
 * follows only bp. An interrupt preserves everything, but its entry code clears or uses registers
 * before ORC says that they are saved, and a debugger must not take those for a function's
 * arguments.
 */
static bool x86_is_preserved(enum frame_kind kind, unsigned int reg)
{
	bool is_argument = reg == X86_DI || reg == X86_SI || reg == X86_DX || reg == X86_CX ||
			   reg == X86_R8 || reg == X86_R9;

	return reg == X86_BP || (kind == FRAME_IRET && !is_argument);
}

static void x86_put_initial(struct writer *w, enum frame_kind kind)
{
	/* struct pt_regs has these, then orig_ax, and then an iret frame. */
	static const uint8_t pt_regs[] = {
		X86_R15, X86_R14, X86_R13, X86_R12, X86_BP, X86_BX, X86_R11, X86_R10,
		X86_R9,	 X86_R8,  X86_AX,  X86_CX,  X86_DX, X86_SI, X86_DI,
	};
	const int nr_regs = ARRAY_SIZE(pt_regs);
	int iret_frame = kind == FRAME_REGS ? (nr_regs + 1) * WORD_SIZE : 0;

	put_rule(w, DW_CFA_def_cfa, X86_SP);
	put_byte(w, WORD_SIZE);

	for (int i = 0; i < nr_regs; i++) {
		if (kind == FRAME_REGS)
			put_saved_at(w, pt_regs[i], i * WORD_SIZE);
		else if (x86_is_preserved(kind, pt_regs[i]))
			put_rule(w, DW_CFA_same_value, pt_regs[i]);
		else
			put_rule(w, DW_CFA_undefined, pt_regs[i]);
	}

	if (kind == FRAME_REGS || kind == FRAME_IRET) {
		put_saved_at(w, X86_IP, iret_frame);
		put_saved_at(w, X86_SP, iret_frame + 3 * WORD_SIZE); /* after ip, cs and flags */
		if (w->is_for_drgn) {
			put_saved_at(w, X86_CS, iret_frame + WORD_SIZE);
			put_saved_at(w, X86_FLAGS, iret_frame + 2 * WORD_SIZE);
			put_saved_at(w, X86_SS, iret_frame + 4 * WORD_SIZE);
		}
	} else {
		put_saved_at(w, X86_IP, -WORD_SIZE);
	}
}

/* On arm64 and s390 the rows follow only three registers, so in a caller the others are unknown. */
static void put_call_rules(struct writer *w)
{
	const struct abi *abi = w->abi;

	put_rule(w, DW_CFA_def_cfa, abi->sp);
	kmapx_bytes_uleb(&w->out, (uint64_t)abi->cfa_bias);
	for (unsigned int reg = 0; reg < abi->return_address; reg++)
		put_rule(w, reg == abi->bp ? DW_CFA_same_value : DW_CFA_undefined, reg);
	put_rule(w, DW_CFA_val_offset_sf, abi->sp);
	kmapx_bytes_sleb(&w->out, -abi->cfa_bias);
}

/*
 * Pointer authentication signs a return address in its high bits, and gdb can undo that only with
 * some targets. But those bits are ones in all kernel code, which lies in the upper half of a
 * space of 48, 42, 39 or 36 bits.
 */
static void arm64_put_strip_pac(struct writer *w)
{
	static const uint8_t va_bits[] = { 36, 39, 42, 48 };
	uint64_t lowest_address = w->all.rows.at[0].address;
	int64_t high_bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(va_bits); i++) {
		high_bits = -((int64_t)1 << (va_bits[i] - 1));
		if (lowest_address >= (uint64_t)high_bits)
			break;
	}
	put_operation(w, DW_OP_or, high_bits);
}

static void arm64_put_initial(struct writer *w, enum frame_kind kind)
{
	put_call_rules(w);
	if (kind == FRAME_REGS) {
		/* struct pt_regs has the registers in DWARF's order. */
		for (unsigned int reg = 0; reg <= ARM64_PC; reg++)
			put_saved_at(w, reg, (int)reg * WORD_SIZE);
		return;
	}

	put_rule(w, DW_CFA_val_expression, ARM64_LR);
	begin_expression(w);
	put_breg(w, ARM64_LR, 0);
	arm64_put_strip_pac(w);
	end_expression(w);
}

/*
 * User space has addresses of its own, which would get the kernel's names. So if user space was
 * interrupted, its pc is said to be saved at -1, where no debugger can read it.
 */
static void s390_put_interrupted_pc(struct writer *w)
{
	put_rule(w, DW_CFA_expression, S390_PC);
	begin_expression(w);
	/* Spread the PSW's bit for user space over a whole word. */
	put_byte(w, DW_OP_dup);
	put_operation(w, DW_OP_plus, S390_PSW_MASK);
	put_byte(w, DW_OP_deref);
	put_operation(w, DW_OP_shl, 63 - S390_PSW_USER_BIT);
	put_operation(w, DW_OP_shra, 63);
	/* Combine that with where the PSW's address is saved. */
	put_byte(w, DW_OP_swap);
	put_operation(w, DW_OP_plus, S390_PSW_ADDRESS);
	put_byte(w, DW_OP_or);
	end_expression(w);
}

static void s390_put_initial(struct writer *w, enum frame_kind kind)
{
	put_call_rules(w);
	put_rule(w, DW_CFA_same_value, S390_LR);
	if (kind != FRAME_REGS)
		return;

	for (unsigned int reg = 0; reg <= S390_SP; reg++)
		put_saved_at(w, reg, S390_GPRS + (int)reg * WORD_SIZE);
	s390_put_interrupted_pc(w);
}

/* Returns DWARF's number for the register that @row's frame is based on, or NO_REGISTER. */
static inline int base_register(const struct abi *abi, const struct kmapx_unwind_row *row)
{
	if (row->sp_register == KMAPX_ORC_SP || row->sp_register == KMAPX_ORC_SP_INDIRECT)
		return (int)abi->sp;
	if (row->sp_register == KMAPX_ORC_BP)
		return (int)abi->bp;
	if (abi != &x86)
		return NO_REGISTER;

	switch (row->sp_register) {
	case KMAPX_ORC_AX:
		return X86_AX;
	case KMAPX_ORC_DX:
		return X86_DX;
	case KMAPX_ORC_DI:
		return X86_DI;
	case KMAPX_ORC_R10:
		return X86_R10;
	case KMAPX_ORC_R13:
		return X86_R13;
	case KMAPX_ORC_BP_INDIRECT:
		return X86_BP;
	default:
		return NO_REGISTER;
	}
}

/*
 * Code that has pt_regs straight after having no stack is a system call's entry: no kernel frame
 * lies beyond it. An interrupt's entry starts with an iret frame.
 */
static bool is_syscall_entry(const struct writer *w, const struct kmapx_unwind_row *row)
{
	const struct kmapx_unwind_row *before = row;

	while (before > w->all.rows.at && row - before < ROWS_PER_FDE &&
	       before->type == KMAPX_ORC_REGS)
		before--;
	return before->type == KMAPX_ORC_END_OF_STACK;
}

static inline enum frame_kind kind_of(const struct writer *w, const struct kmapx_unwind_row *row)
{
	if (base_register(w->abi, row) == NO_REGISTER)
		return FRAME_OUTERMOST;
	if (row->type == KMAPX_ORC_CALL)
		return row->switches_stack ? FRAME_STACK_SWITCH : FRAME_CALL;
	if (row->type == KMAPX_ORC_REGS && (w->is_for_drgn || !is_syscall_entry(w, row)))
		return FRAME_REGS;
	if (row->type == KMAPX_ORC_REGS_PARTIAL && w->abi == &x86)
		return FRAME_IRET;
	return FRAME_OUTERMOST;
}

/* Starts a CIE or an FDE. */
static void begin_entry(struct writer *w, uint64_t cie_offset)
{
	w->entry = w->out.data.count;
	kmapx_bytes_zeros(&w->out, OFFSET_SIZE);
	kmapx_bytes_number(&w->out, cie_offset, OFFSET_SIZE);
}

/* Pads the entry with DW_CFA_nop, which is 0, and fills in its length. */
static void end_entry(struct writer *w)
{
	size_t end = kmapx_align(w->out.data.count, WORD_SIZE);

	kmapx_bytes_zeros(&w->out, end - w->out.data.count);
	kmapx_bytes_patch(&w->out, w->entry, end - w->entry - OFFSET_SIZE, OFFSET_SIZE);
}

/* All but FRAME_CALL are signal frames, "S". The "z" gives the CIE and its FDEs extra data. */
static void put_cie(struct writer *w, enum frame_kind kind)
{
	begin_entry(w, DW_CIE_ID_32);
	w->cie_offsets[kind] = w->entry;
	put_byte(w, 1); /* version */
	kmapx_bytes_string(&w->out, kind == FRAME_CALL ? "" : "zS", 1);
	put_byte(w, 1); /* code_alignment_factor */
	put_byte(w, 1); /* data_alignment_factor */
	put_byte(w, kind == FRAME_REGS ? w->abi->pc : w->abi->return_address);
	if (kind != FRAME_CALL)
		put_byte(w, 0); /* the length of the extra data */

	if (w->abi == &arm64)
		arm64_put_initial(w, kind);
	else if (w->abi == &s390)
		s390_put_initial(w, kind);
	else
		x86_put_initial(w, kind);
	end_entry(w);
}

static void begin_fde(struct writer *w, enum frame_kind kind, uint64_t start, uint64_t end)
{
	begin_entry(w, w->cie_offsets[kind]);
	kmapx_bytes_number(&w->out, start, WORD_SIZE);
	kmapx_bytes_number(&w->out, end - start, WORD_SIZE);
	if (kind != FRAME_CALL)
		put_byte(w, 0); /* the length of the extra data */
}

/* The CFA is the word at @reg + @offset, plus @addend. */
static void put_indirect_cfa(struct writer *w, unsigned int reg, int offset, int addend)
{
	put_byte(w, DW_CFA_def_cfa_expression);
	begin_expression(w);
	put_breg(w, reg, offset);
	put_byte(w, DW_OP_deref);
	put_operation(w, DW_OP_plus, addend);
	end_expression(w);
}

static void put_cfa(struct writer *w, const struct kmapx_unwind_row *row)
{
	const struct abi *abi = w->abi;

	if (row->sp_register == KMAPX_ORC_SP_INDIRECT) {
		put_indirect_cfa(w, abi->sp, row->chain_offset, row->sp_offset + abi->cfa_bias);
	} else if (row->sp_register == KMAPX_ORC_BP_INDIRECT) {
		put_indirect_cfa(w, abi->bp, row->sp_offset, 0);
	} else {
		put_rule(w, DW_CFA_def_cfa_sf, (unsigned int)base_register(abi, row));
		kmapx_bytes_sleb(&w->out, row->sp_offset + abi->cfa_bias);
	}
}

static void put_bp(struct writer *w, const struct kmapx_unwind_row *row)
{
	const struct abi *abi = w->abi;

	if (row->bp_register == KMAPX_ORC_PREV_SP) {
		put_saved_at(w, abi->bp, row->bp_offset - abi->cfa_bias);
	} else if (row->bp_register == KMAPX_ORC_BP) {
		put_rule(w, DW_CFA_expression, abi->bp);
		begin_expression(w);
		put_breg(w, abi->bp, row->bp_offset);
		end_expression(w);
	} else {
		put_byte(w, DW_CFA_restore | abi->bp);
	}
}

static void put_return_address(struct writer *w, const struct kmapx_unwind_row *row)
{
	if (!row->return_offset || w->abi == &x86) {
		put_byte(w, DW_CFA_restore | w->abi->return_address);
	} else if (w->abi == &s390) {
		put_saved_at(w, S390_LR, row->return_offset - S390_SAVE_AREA_SIZE);
	} else {
		put_rule(w, DW_CFA_val_expression, ARM64_LR);
		begin_expression(w);
		put_operation(w, DW_OP_plus, row->return_offset);
		put_byte(w, DW_OP_deref);
		arm64_put_strip_pac(w);
		end_expression(w);
	}
}

static void put_advance(struct writer *w, uint64_t distance)
{
	/* DW_CFA_advance_loc has six bits for its distance. */
	if (distance < 1 << 6) {
		put_byte(w, DW_CFA_advance_loc | (unsigned int)distance);
	} else if (distance <= UINT16_MAX) {
		put_byte(w, DW_CFA_advance_loc2);
		kmapx_bytes_number(&w->out, distance, sizeof(uint16_t));
	} else {
		put_byte(w, DW_CFA_advance_loc4);
		kmapx_bytes_number(&w->out, distance, sizeof(uint32_t));
	}
}

/* Returns the address that @row has in the image. */
static uint64_t address_of(const struct writer *w, const struct kmapx_unwind_row *row)
{
	return kmapx_image_place(w->image, row->address);
}

/* Says that there is no caller. While it knows any register, drgn adds a frame that has no pc. */
static void put_no_caller(struct writer *w)
{
	put_rule(w, DW_CFA_undefined, w->abi->return_address);
	if (w->is_for_drgn) {
		put_rule(w, DW_CFA_undefined, w->abi->sp);
		put_rule(w, DW_CFA_undefined, w->abi->bp);
	}
}

/* Writes an FDE for the rows from @first up to @end, whose address ends it. */
static void put_fde(struct writer *w, enum frame_kind kind, const struct kmapx_unwind_row *first,
		    const struct kmapx_unwind_row *end)
{
	/* What the instructions so far have said. @last is the last row that had a caller. */
	const struct kmapx_unwind_row *last = NULL;
	uint64_t location = first->address;
	bool is_outermost = false;

	begin_fde(w, kind, address_of(w, first), address_of(w, end));
	for (const struct kmapx_unwind_row *row = first; row < end; row++) {
		if (row[1].address == row->address)
			continue;
		if (row->address != location)
			put_advance(w, row->address - location);
		location = row->address;

		if (kind_of(w, row) == FRAME_OUTERMOST) {
			if (!is_outermost)
				put_no_caller(w);
			is_outermost = true;
			continue;
		}

		if (is_outermost && w->is_for_drgn) {
			put_byte(w, DW_CFA_restore | w->abi->sp);
			last = NULL;
		}
		if (is_outermost || row->return_offset != (last ? last->return_offset : 0))
			put_return_address(w, row);
		put_cfa(w, row);
		if (!last || last->bp_register != row->bp_register ||
		    last->bp_offset != row->bp_offset)
			put_bp(w, row);
		last = row;
		is_outermost = false;
	}
	end_entry(w);
}

/* Writes an FDE that ends a backtrace, where a debugger would otherwise guess. */
static void put_outermost_fde(struct writer *w, uint64_t start, uint64_t end)
{
	if (start >= end)
		return;
	begin_fde(w, FRAME_CALL, start, end);
	put_no_caller(w);
	end_entry(w);
}

/* Returns the kind of FDE that @row goes into, or FRAME_OUTERMOST for none. A row must follow. */
static inline enum frame_kind fde_kind(const struct writer *w, const struct kmapx_unwind_row *row)
{
	uint64_t length = row[1].address - row->address;
	enum frame_kind kind = kind_of(w, row);

	if (length > UINT32_MAX || (row->type == KMAPX_ORC_UNDEFINED && length > PADDING_MAX))
		return FRAME_OUTERMOST;
	return kind == FRAME_OUTERMOST ? FRAME_CALL : kind;
}

/* Backtraces end in user space, and without a fallback, wherever else there are no rows. */
static void put_fdes(struct writer *w)
{
	const struct kmapx_unwind_row *row = w->all.rows.at;
	const struct kmapx_unwind_row *last = row + w->all.rows.count - 1;
	/* On x86, a debugger can follow frame pointers through kernel code that has no rows. */
	bool has_fallback = w->abi == &x86;

	put_outermost_fde(w, USER_START, has_fallback ? X86_USER_END : address_of(w, row));
	while (row < last) {
		const struct kmapx_unwind_row *end = row + 1;
		enum frame_kind kind = fde_kind(w, row);

		while (end < last && end - row < ROWS_PER_FDE && fde_kind(w, end) == kind)
			end++;
		if (kind != FRAME_OUTERMOST && end->address > row->address)
			put_fde(w, kind, row, end);
		else if (!has_fallback)
			put_outermost_fde(w, address_of(w, row), address_of(w, end));
		row = end;
	}

	if (!has_fallback)
		put_outermost_fde(w, address_of(w, last), UINT64_MAX);
}

bool kmapx_call_frames_add(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only,
			   bool is_for_drgn)
{
	struct kmapx_image_section section = { .type = SHT_PROGBITS, .align = WORD_SIZE };
	struct writer w = { .out = kmapx_image_bytes(image), .image = image, .abi = &x86 };

	w.is_for_drgn = is_for_drgn;
	if (kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_ARM64)
		w.abi = &arm64;
	else if (kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_S390)
		w.abi = &s390;

	if (only)
		kmapx_rows_gather(&w.all, &unwind[only->index], 1);
	else
		kmapx_rows_gather(&w.all, unwind, snap->owners.count);
	if (!w.all.rows.count)
		return false;

	/* gdb ends a backtrace at the entry point, and takes a nameless frame to start at 0. */
	image->entry = address_of(&w, &w.all.rows.at[0]);
	for (enum frame_kind kind = FRAME_CALL; kind < NR_FRAME_KINDS; kind++)
		if (kind != FRAME_IRET || w.abi == &x86)
			put_cie(&w, kind);
	put_fdes(&w);
	free(w.all.rows.at);

	section.contents = w.out;
	kmapx_image_add_section(image, ".debug_frame", section);
	return true;
}
