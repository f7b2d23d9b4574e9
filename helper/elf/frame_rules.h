/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What call_frames.c needs to know of each machine, and the pieces that they all write with. */
#ifndef KMAPX_ELF_FRAME_RULES_H
#define KMAPX_ELF_FRAME_RULES_H

#include <dwarf.h>

#include "elf/image.h"
#include "unwind/rows.h"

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
	const struct frame_rules *rules;
	/* Every owner's rows, by address. */
	struct kmapx_unwind all;
	size_t cies[NR_FRAME_KINDS];
};

struct frame_rules {
	/* DWARF's numbers. An interrupted frame's @pc is not in its @return_address. */
	unsigned int sp, bp, return_address, pc;
	/* How far the CFA lies above the caller's stack pointer. */
	int bias;
	/* It has only the first so many kinds of frame. */
	int nr_kinds;
	/* A CIE's instructions. */
	void (*put_initial)(struct frames *f, enum frame_kind kind);
	/* Returns -1 for a register that no frame can be based on. */
	int (*base_of)(const struct kmapx_unwind_row *row);
	/* If set: the rule for a return address that is saved at @offset from the CFA. */
	void (*put_return_slot)(struct frames *f, int offset);
};

extern const struct frame_rules kmapx_frame_rules_x86, kmapx_frame_rules_arm64,
	kmapx_frame_rules_s390;

static inline void put(struct frames *f, unsigned int byte)
{
	kmapx_bytes_number(&f->out, byte, 1);
}

static inline void put_rule(struct frames *f, unsigned int operation, unsigned int reg)
{
	put(f, operation);
	put(f, reg);
}

static inline void put_saved_at(struct frames *f, unsigned int reg, int offset)
{
	put_rule(f, DW_CFA_offset_extended_sf, reg);
	kmapx_bytes_sleb(&f->out, offset);
}

/* An expression starts with its length. */
static inline size_t begin_block(struct frames *f)
{
	put(f, 0);
	return f->out.data.count - 1;
}

static inline void end_block(struct frames *f, size_t start)
{
	kmapx_bytes_patch(&f->out, start, f->out.data.count - start - 1, 1);
}

/* Within an expression: applies @operation to the result so far and @number. */
static inline void put_operation(struct frames *f, int64_t number, unsigned int operation)
{
	put(f, DW_OP_consts);
	kmapx_bytes_sleb(&f->out, number);
	put(f, operation);
}

#endif
