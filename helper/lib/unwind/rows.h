/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Where a function's caller is at each address, in the terms of x86-64's ORC. On other machines
 * "sp" is the stack pointer too, and "bp" the frame pointer: arm64's x29, or s390's r11.
 */
#ifndef KMAPX_UNWIND_ROWS_H
#define KMAPX_UNWIND_ROWS_H

#include "common/orc.h"
#include "util/bytes.h"

enum kmapx_orc_type {
	KMAPX_ORC_UNDEFINED,
	KMAPX_ORC_END_OF_STACK,
	KMAPX_ORC_CALL,
	KMAPX_ORC_REGS,
	KMAPX_ORC_REGS_PARTIAL,
};

/* It holds from its address to the next higher row's. */
struct kmapx_unwind_row {
	uint64_t address;
	/* The caller's sp is @sp_register + @sp_offset; its bp is at @bp_register + @bp_offset. */
	int16_t sp_offset, bp_offset;
	/* Not on x86: the return address is at the caller's sp + this, or for 0 in its register. */
	int16_t return_offset;
	/* For KMAPX_ORC_SP_INDIRECT: how far above sp the pointer to the other stack is. */
	uint16_t chain_offset;
	uint8_t sp_register, bp_register, type;
	/* The callee runs on another stack. */
	bool switches_stack;
};

struct kmapx_unwind {
	KMAPX_ARRAY(struct kmapx_unwind_row) rows;
};

/* Appends the rows to @bytes, as a full file holds them. Returns 0 or -ENOMEM. */
int kmapx_unwind_save(const struct kmapx_unwind *unwind, struct kmapx_bytes *bytes);
/* Reads them back. Returns 0, -ENOMEM, or -EBADMSG if they are damaged. */
int kmapx_unwind_restore(struct kmapx_unwind *unwind, const struct kmapx_bytes *bytes);

#endif
