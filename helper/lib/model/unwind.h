/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a function's caller is at each address, in the terms of x86-64's ORC. */
#ifndef KMAPX_MODEL_UNWIND_H
#define KMAPX_MODEL_UNWIND_H

#include "common/orc.h"
#include "util/array.h"

enum kmapx_orc_type {
	KMAPX_ORC_UNDEFINED,
	KMAPX_ORC_END_OF_STACK,
	KMAPX_ORC_CALL,
	KMAPX_ORC_REGS,
	KMAPX_ORC_REGS_PARTIAL,
};

/* It holds from its address to the next higher row's. */
struct kmapx_orc_row {
	uint64_t address;
	int16_t sp_offset, bp_offset;
	uint8_t sp_register, bp_register, type;
	/* The callee runs on another stack. */
	bool switches_stack;
};

struct kmapx_unwind {
	KMAPX_ARRAY(struct kmapx_orc_row) rows;
};

#endif
