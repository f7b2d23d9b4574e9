// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns unwind rows into DWARF's call frame instructions. */
#include "elf/call_frames.h"
#include "elf/frame_rules.h"
#include "model/machine.h"

/* A debugger runs an FDE from its start, so each is kept short. */
#define ROWS_PER_FDE 64
/* Undefined for longer than this is not padding, but the end of a table. */
#define PADDING_MAX 0x1000
#define USER_START 0x1000
#define USER_END (1ULL << 47)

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
	f->cies[kind] = begin_entry(f, DW_CIE_ID_32);
	put(f, 1); /* the version */
	kmapx_bytes_string(&f->out, kind == FRAME_CALL ? "" : "zS", 1);
	put(f, 1); /* both alignment factors */
	put(f, 1);
	put(f, kind == FRAME_REGS ? f->rules->pc : f->rules->return_address);
	if (kind != FRAME_CALL)
		put(f, 0);
	f->rules->put_initial(f, kind);
	end_entry(f, f->cies[kind]);
}

/*
 * Code that has pt_regs straight after having no stack is a system call's
 * entry: no kernel frame lies beyond it. An interrupt's starts with an iret frame.
 */
static enum frame_kind kind_of(const struct frames *f, const struct kmapx_unwind_row *row)
{
	const struct kmapx_unwind_row *first = f->all.rows.at, *before = row;

	if (row->type < KMAPX_ORC_CALL || f->rules->base_of(row) < 0)
		return FRAME_LAST;
	if (row->type == KMAPX_ORC_CALL)
		return row->switches_stack ? FRAME_STACK_SWITCH : FRAME_CALL;
	if (row->type == KMAPX_ORC_REGS_PARTIAL)
		return f->rules->nr_kinds > FRAME_IRET ? FRAME_IRET : FRAME_LAST;
	while (before > first && row - before < ROWS_PER_FDE && before->type == KMAPX_ORC_REGS)
		before--;
	return before->type == KMAPX_ORC_END_OF_STACK ? FRAME_LAST : FRAME_REGS;
}

/* A block that computes reg + @offset, and then, with @load, what is there + @more. */
static void put_expression(struct frames *f, unsigned int reg, int offset, bool load, int more)
{
	size_t start = begin_block(f);

	put(f, DW_OP_breg0 + reg);
	kmapx_bytes_sleb(&f->out, offset);
	if (load) {
		put(f, DW_OP_deref);
		put_operation(f, more, DW_OP_plus);
	}
	end_block(f, start);
}

static void put_cfa(struct frames *f, const struct kmapx_unwind_row *row)
{
	if (row->sp_register == KMAPX_ORC_SP_INDIRECT) {
		put(f, DW_CFA_def_cfa_expression);
		put_expression(f, f->rules->sp, row->chain_offset, true,
			       row->sp_offset + f->rules->bias);
	} else if (row->sp_register == KMAPX_ORC_BP_INDIRECT) {
		put(f, DW_CFA_def_cfa_expression);
		put_expression(f, f->rules->bp, row->sp_offset, true, 0);
	} else {
		put_rule(f, DW_CFA_def_cfa_sf, (unsigned int)f->rules->base_of(row));
		kmapx_bytes_sleb(&f->out, row->sp_offset + f->rules->bias);
	}
}

static void put_bp(struct frames *f, const struct kmapx_unwind_row *row)
{
	if (row->bp_register == KMAPX_ORC_PREV_SP) {
		put_saved_at(f, f->rules->bp, row->bp_offset - f->rules->bias);
	} else if (row->bp_register == KMAPX_ORC_BP) {
		put_rule(f, DW_CFA_expression, f->rules->bp);
		put_expression(f, f->rules->bp, row->bp_offset, false, 0);
	} else {
		put(f, DW_CFA_restore | f->rules->bp);
	}
}

static void put_return_address(struct frames *f, const struct kmapx_unwind_row *row)
{
	if (row->return_offset && f->rules->put_return_slot)
		f->rules->put_return_slot(f, row->return_offset - f->rules->bias);
	else
		put(f, DW_CFA_restore | f->rules->return_address);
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
			put_rule(f, DW_CFA_undefined, f->rules->return_address);
		else if (!ends && (ended || row->return_offset != (last ? last->return_offset : 0)))
			put_return_address(f, row);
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

/* A backtrace that gets there ends, and isn't guessed at. */
static void put_dead_end(struct frames *f, uint64_t start, uint64_t end)
{
	size_t entry;

	if (start >= end)
		return;
	entry = begin_fde(f, FRAME_CALL, start, end);
	put_rule(f, DW_CFA_undefined, f->rules->return_address);
	end_entry(f, entry);
}

static void put_fdes(struct frames *f)
{
	const struct kmapx_unwind_row *row = f->all.rows.at, *last = row + f->all.rows.count - 1,
				      *end;
	/* On x86-64 only user space is closed off, as frame pointers lead on through the rest. */
	bool closes_all = f->rules != &kmapx_frame_rules_x86;

	put_dead_end(f, USER_START,
		     closes_all ? kmapx_image_place(f->image, row->address) : USER_END);
	for (; row < last; row = end) {
		enum frame_kind kind = fde_kind(f, row);

		for (end = row + 1;
		     end < last && end - row < ROWS_PER_FDE && fde_kind(f, end) == kind;)
			end++;
		if (kind != FRAME_LAST && end->address > row->address)
			put_fde(f, kind, row, end);
		else if (closes_all)
			put_dead_end(f, kmapx_image_place(f->image, row->address),
				     kmapx_image_place(f->image, end->address));
	}
	if (closes_all)
		put_dead_end(f, kmapx_image_place(f->image, last->address), UINT64_MAX);
}

static const struct frame_rules *rules_for(const struct kmapx_kernel *kernel)
{
	if (kmapx_machine_is(kernel, EM_AARCH64))
		return &kmapx_frame_rules_arm64;
	return kmapx_machine_is(kernel, EM_S390) ? &kmapx_frame_rules_s390 : &kmapx_frame_rules_x86;
}

bool kmapx_call_frames_add(struct kmapx_image *image, const struct kmapx_snapshot *snap,
			   const struct kmapx_unwind *unwind, const struct kmapx_owner *only)
{
	struct frames f = { .out = kmapx_image_bytes(image),
			    .image = image,
			    .rules = rules_for(&snap->kernel) };
	const struct kmapx_unwind_row *row;

	for (size_t i = 0; i < snap->owners.count; i++)
		if (!only || snap->owners.at[i] == only)
			kmapx_array_for_each(row, &unwind[i].rows)
				xarray_push(&f.all.rows, *row);
	if (!f.all.rows.count)
		return false;
	kmapx_array_sort(&f.all.rows, compare_rows);
	row = f.all.rows.at;
	/* gdb ends a backtrace at the entry point, and takes a nameless frame to start at 0. */
	image->entry = kmapx_image_place(image, row->address);
	for (int kind = 0; kind < f.rules->nr_kinds; kind++)
		put_cie(&f, (enum frame_kind)kind);
	put_fdes(&f);
	free(f.all.rows.at);
	kmapx_image_add_section(image, ".debug_frame",
				(struct kmapx_image_section){
					.type = SHT_PROGBITS, .align = 8, .contents = f.out });
	return true;
}
