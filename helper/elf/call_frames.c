// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns unwind rows into DWARF's call frame instructions. */
#include <dwarf.h>

#include "elf/call_frames.h"

/* A debugger runs an FDE from its start, so each is kept short. */
#define ROWS_PER_FDE 64
/* Undefined for longer than this is not padding, but the end of a table. */
#define PADDING_MAX 0x1000
#define USER_START 0x1000
#define USER_END (1ULL << 47)

/* DWARF's numbers. */
enum {
	AX,
	DX,
	CX,
	BX,
	SI,
	DI,
	BP,
	SP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	IP
};

/* Each has a CIE of its own. */
enum frame_kind {
	FRAME_CALL,
	/* gdb gives up where the stack seems to shrink, unless at a signal frame. */
	FRAME_STACK_SWITCH,
	/* The CFA points at a struct pt_regs, or at its last five words. */
	FRAME_REGS,
	FRAME_IRET,
	NR_FRAME_KINDS,
	/* There is no caller, or none is known. It can share a FRAME_CALL's FDE. */
	FRAME_LAST = NR_FRAME_KINDS,
};

struct frames {
	struct kmapx_bytes out;
	const struct kmapx_image *image;
	/* Every owner's rows, by address. */
	struct kmapx_unwind all;
	size_t cies[NR_FRAME_KINDS];
};

static void put(struct frames *f, unsigned int byte)
{
	kmapx_bytes_number(&f->out, byte, 1);
}

static void put_rule(struct frames *f, unsigned int operation, unsigned int reg)
{
	put(f, operation);
	put(f, reg);
}

static void put_saved_at(struct frames *f, unsigned int reg, int offset)
{
	put_rule(f, DW_CFA_offset_extended_sf, reg);
	kmapx_bytes_sleb(&f->out, offset);
}

static size_t begin_entry(struct frames *f, uint64_t cie)
{
	size_t start = f->out.data.count;

	kmapx_bytes_zeros(&f->out, 4);
	kmapx_bytes_number(&f->out, cie, 4);
	return start;
}

static void end_entry(struct frames *f, size_t start)
{
	kmapx_bytes_zeros(&f->out, kmapx_align(f->out.data.count, 8) - f->out.data.count);
	kmapx_bytes_patch(&f->out, start, f->out.data.count - start - 4, 4);
}

static void put_cie(struct frames *f, enum frame_kind kind)
{
	static const uint8_t pt_regs[] = { R15, R14, R13, R12, BP, BX, R11, R10,
					   R9,	R8,  AX,  CX,  DX, SI, DI };
	int iret = kind == FRAME_REGS ? 8 * ((int)sizeof(pt_regs) + 1) : 0;

	f->cies[kind] = begin_entry(f, DW_CIE_ID_32);
	put(f, 1); /* the version */
	kmapx_bytes_string(&f->out, kind == FRAME_CALL ? "" : "zS", 1);
	put(f, 1); /* both alignment factors */
	put(f, 1);
	put(f, IP);
	if (kind != FRAME_CALL)
		put(f, 0);
	put_rule(f, DW_CFA_def_cfa, SP);
	put(f, 8);

	/* Of what a call preserves, ORC follows only bp. An interrupt preserves everything. */
	for (int i = 0; i < (int)sizeof(pt_regs); i++) {
		if (kind == FRAME_REGS)
			put_saved_at(f, pt_regs[i], 8 * i);
		else
			put_rule(f,
				 pt_regs[i] == BP || kind == FRAME_IRET ? DW_CFA_same_value :
									  DW_CFA_undefined,
				 pt_regs[i]);
	}
	put_saved_at(f, IP, kind < FRAME_REGS ? -8 : iret);
	if (kind >= FRAME_REGS)
		put_saved_at(f, SP, iret + 24);
	end_entry(f, f->cies[kind]);
}

/* Returns -1 for a register that no frame can be based on. */
static int base_register(const struct kmapx_unwind_row *row)
{
	static const int numbers[] = {
		[KMAPX_ORC_NONE] = -1,	      [KMAPX_ORC_PREV_SP] = -1,	    [KMAPX_ORC_AX] = AX,
		[KMAPX_ORC_DX] = DX,	      [KMAPX_ORC_DI] = DI,	    [KMAPX_ORC_BP] = BP,
		[KMAPX_ORC_SP] = SP,	      [KMAPX_ORC_R10] = R10,	    [KMAPX_ORC_R13] = R13,
		[KMAPX_ORC_BP_INDIRECT] = BP, [KMAPX_ORC_SP_INDIRECT] = SP,
	};

	return numbers[row->sp_register];
}

/*
 * Code that has pt_regs straight after having no stack is a system call's
 * entry: no kernel frame lies beyond it. An interrupt's starts with an iret frame.
 */
static enum frame_kind kind_of(const struct frames *f, const struct kmapx_unwind_row *row)
{
	const struct kmapx_unwind_row *first = f->all.rows.at, *before = row;

	if (row->type < KMAPX_ORC_CALL || base_register(row) < 0)
		return FRAME_LAST;
	if (row->type == KMAPX_ORC_CALL)
		return row->switches_stack ? FRAME_STACK_SWITCH : FRAME_CALL;
	if (row->type == KMAPX_ORC_REGS_PARTIAL)
		return FRAME_IRET;
	while (before > first && row - before < ROWS_PER_FDE && before->type == KMAPX_ORC_REGS)
		before--;
	return before->type == KMAPX_ORC_END_OF_STACK ? FRAME_LAST : FRAME_REGS;
}

/* A block that computes reg + @offset, and then, with @load, what is there + @more. */
static void put_expression(struct frames *f, int reg, int offset, bool load, int more)
{
	size_t start = f->out.data.count;

	put(f, 0);
	put(f, (unsigned int)(DW_OP_breg0 + reg));
	kmapx_bytes_sleb(&f->out, offset);
	if (load) {
		put(f, DW_OP_deref);
		put(f, DW_OP_consts);
		kmapx_bytes_sleb(&f->out, more);
		put(f, DW_OP_plus);
	}
	kmapx_bytes_patch(&f->out, start, f->out.data.count - start - 1, 1);
}

static void put_cfa(struct frames *f, const struct kmapx_unwind_row *row)
{
	if (row->sp_register == KMAPX_ORC_SP_INDIRECT) {
		put(f, DW_CFA_def_cfa_expression);
		put_expression(f, SP, 0, true, row->sp_offset);
	} else if (row->sp_register == KMAPX_ORC_BP_INDIRECT) {
		put(f, DW_CFA_def_cfa_expression);
		put_expression(f, BP, row->sp_offset, true, 0);
	} else {
		put_rule(f, DW_CFA_def_cfa_sf, (unsigned int)base_register(row));
		kmapx_bytes_sleb(&f->out, row->sp_offset);
	}
}

static void put_bp(struct frames *f, const struct kmapx_unwind_row *row)
{
	if (row->bp_register == KMAPX_ORC_PREV_SP) {
		put_saved_at(f, BP, row->bp_offset);
	} else if (row->bp_register == KMAPX_ORC_BP) {
		put_rule(f, DW_CFA_expression, BP);
		put_expression(f, BP, row->bp_offset, false, 0);
	} else {
		put(f, DW_CFA_restore | BP);
	}
}

static void put_advance(struct frames *f, uint64_t distance)
{
	size_t size = distance <= UINT16_MAX ? 2 : 4;

	if (distance < 0x40) {
		put(f, DW_CFA_advance_loc | (unsigned int)distance);
		return;
	}
	put(f, size == 2 ? DW_CFA_advance_loc2 : DW_CFA_advance_loc4);
	kmapx_bytes_number(&f->out, distance, size);
}

static size_t begin_fde(struct frames *f, enum frame_kind kind, uint64_t start, uint64_t end)
{
	size_t entry = begin_entry(f, f->cies[kind]);

	kmapx_bytes_number(&f->out, start, 8);
	kmapx_bytes_number(&f->out, end - start, 8);
	if (kind != FRAME_CALL)
		put(f, 0);
	return entry;
}

static void put_fde(struct frames *f, enum frame_kind kind, const struct kmapx_unwind_row *first,
		    const struct kmapx_unwind_row *end)
{
	size_t entry = begin_fde(f, kind, kmapx_image_place(f->image, first->address),
				 kmapx_image_place(f->image, end->address));
	const struct kmapx_unwind_row *last = NULL;
	uint64_t at = first->address;
	bool ended = false;

	for (const struct kmapx_unwind_row *row = first; row < end; row++) {
		bool ends = kind_of(f, row) == FRAME_LAST;

		if (row[1].address == row->address)
			continue;
		if (row->address != at)
			put_advance(f, row->address - at);
		at = row->address;
		if (ends && !ended)
			put_rule(f, DW_CFA_undefined, IP);
		else if (ended && !ends)
			put(f, DW_CFA_restore | IP);
		ended = ends;
		if (ends)
			continue;
		put_cfa(f, row);
		if (!last || last->bp_register != row->bp_register ||
		    last->bp_offset != row->bp_offset)
			put_bp(f, row);
		last = row;
	}
	end_entry(f, entry);
}

/* The kind of FDE that a row goes into, or FRAME_LAST for none. There must be a row after it. */
static enum frame_kind fde_kind(const struct frames *f, const struct kmapx_unwind_row *row)
{
	enum frame_kind kind = kind_of(f, row);
	uint64_t length = row[1].address - row->address;

	if (length > (row->type == KMAPX_ORC_UNDEFINED ? PADDING_MAX : UINT32_MAX))
		return FRAME_LAST;
	return kind == FRAME_LAST ? FRAME_CALL : kind;
}

/* Where one table ends and the next starts at one address, the start must come last. */
static int compare_rows(const void *left, const void *right)
{
	const struct kmapx_unwind_row *a = left, *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	return a->type != b->type ? a->type - b->type : a->sp_offset - b->sp_offset;
}

bool kmapx_call_frames_add(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			   const struct kmapx_owner *only)
{
	struct frames f = { .out = kmapx_image_bytes(image), .image = image };
	const struct kmapx_unwind_row *row, *last, *end;
	size_t user;

	for (size_t i = 0; i < snap->owners.count; i++)
		if (!only || snap->owners.at[i] == only)
			kmapx_array_for_each(row, &snap->owners.at[i]->unwind.rows)
				image->failed |= kmapx_array_push(&f.all.rows, *row) != 0;
	if (!f.all.rows.count)
		return false;
	kmapx_array_sort(&f.all.rows, compare_rows);
	row = f.all.rows.at;
	/* gdb ends a backtrace at the entry point, and takes a nameless frame to start at 0. */
	image->entry = kmapx_image_place(image, row->address);
	for (int kind = 0; kind < NR_FRAME_KINDS; kind++)
		put_cie(&f, (enum frame_kind)kind);
	/* A backtrace that reaches user space ends there, and isn't guessed at. */
	user = begin_fde(&f, FRAME_CALL, USER_START, USER_END);
	put_rule(&f, DW_CFA_undefined, IP);
	end_entry(&f, user);

	for (last = row + f.all.rows.count - 1; row < last; row = end) {
		enum frame_kind kind = fde_kind(&f, row);

		for (end = row + 1;
		     end < last && end - row < ROWS_PER_FDE && fde_kind(&f, end) == kind;)
			end++;
		if (kind != FRAME_LAST && end->address > row->address)
			put_fde(&f, kind, row, end);
	}
	free(f.all.rows.at);
	kmapx_image_add_section(image, ".debug_frame",
				(struct kmapx_image_section){
					.type = SHT_PROGBITS, .align = 8, .contents = f.out });
	return true;
}
