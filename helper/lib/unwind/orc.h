/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86-64's ORC unwind tables, in any of the layouts that kernels have used. */
#ifndef KMAPX_UNWIND_ORC_H
#define KMAPX_UNWIND_ORC_H

#include <stdbool.h>
#include <stdint.h>

#include "array.h"
#include "error.h"

#define KMAPX_ORC_IP_SIZE 4
#define KMAPX_ORC_ENTRY_SIZE 6

enum kmapx_orc_type {
	KMAPX_ORC_UNDEFINED,
	KMAPX_ORC_END_OF_STACK,
	KMAPX_ORC_CALL,
	KMAPX_ORC_REGS,
	KMAPX_ORC_REGS_PARTIAL,
};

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
};

/* It holds from its address to the next row's. */
struct kmapx_orc_row {
	uint64_t address;
	int16_t sp_offset, bp_offset;
	uint8_t sp_register, bp_register, type;
	/* The callee runs on another stack. */
	bool switches_stack;
};

/* The two sections of one object, and the run-time address of the first. */
struct kmapx_orc_table {
	uint64_t ips_address;
	const uint8_t *ips, *entries;
	size_t count;
};

struct kmapx_orc_layout {
	/* Since 6.4, "undefined" is a type; before, it was a register. */
	bool has_undefined_type;
	/* In 7.x the registers are numbered anew. */
	bool renumbered;
};

struct kmapx_orc {
	KMAPX_ARRAY(struct kmapx_orc_row) rows;
};

int kmapx_orc_detect(const struct kmapx_orc_table *table, struct kmapx_orc_layout *layout,
		     struct kmapx_error *error);
int kmapx_orc_add(struct kmapx_orc *orc, const struct kmapx_orc_table *table,
		  const struct kmapx_orc_layout *layout, struct kmapx_error *error);
void kmapx_orc_sort(struct kmapx_orc *orc);

#endif
