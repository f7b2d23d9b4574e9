/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How an x86-64 kernel numbers the registers and types in its ORC unwind tables. */
#ifndef KMAPX_ORC_H
#define KMAPX_ORC_H

#include "portable.h"

enum kmapx_orc_register {
	KMAPX_ORC_NONE,
	KMAPX_ORC_PREV_SP,
	KMAPX_ORC_AX,
	KMAPX_ORC_DX,
	KMAPX_ORC_DI,
	KMAPX_ORC_BP,
	KMAPX_ORC_SP,
	KMAPX_ORC_R10,
	KMAPX_ORC_R13,
	KMAPX_ORC_BP_INDIRECT,
	KMAPX_ORC_SP_INDIRECT,
	KMAPX_NR_ORC_REGISTERS
};

/* A title's "orc" key holds these bytes. All zeros is an unknown layout. */
struct kmapx_orc_layout {
	/* The kernel's number for each enum kmapx_orc_register, or 0 if it has no such register. */
	u8 registers[KMAPX_NR_ORC_REGISTERS];
	/* The type of a call frame: 2 since Linux 6.4, which put two other types before it. */
	u8 call_type;
};

static inline bool kmapx_orc_layout_is_known(const struct kmapx_orc_layout *layout)
{
	return layout->registers[KMAPX_ORC_SP];
}

#endif
