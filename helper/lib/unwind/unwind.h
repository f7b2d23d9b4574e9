/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Unwind rows say where a function's caller is at each address, in the terms of x86-64's ORC. On
 * other machines "sp" is the stack pointer too, and "bp" the frame pointer: arm64's x29, or s390's
 * r11. Rows come from ORC tables, from x86's frame pointers, or from following the code.
 */
#ifndef KMAPX_UNWIND_UNWIND_H
#define KMAPX_UNWIND_UNWIND_H

#include "common/orc.h"
#include "model/snapshot.h"
#include "util/bytes.h"

enum kmapx_orc_type {
	KMAPX_ORC_UNDEFINED,
	KMAPX_ORC_END_OF_STACK,
	KMAPX_ORC_CALL,
	KMAPX_ORC_REGS,
	KMAPX_ORC_REGS_PARTIAL,
};

/* A row holds from its address to the next higher row's. */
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
	/* The addresses of the functions whose first instruction only a call leads to, in order. */
	KMAPX_ARRAY(uint64_t) entries;
};

/* Appends the rows to @bytes, as a full file holds them. Returns 0 or -ENOMEM. */
int kmapx_unwind_save(const struct kmapx_unwind *unwind, struct kmapx_bytes *bytes);
/* Reads them back. Returns 0, -ENOMEM, or -EBADMSG if they are damaged. */
int kmapx_unwind_restore(struct kmapx_unwind *unwind, const struct kmapx_bytes *bytes);

#define KMAPX_ORC_IP_SIZE 4
#define KMAPX_ORC_ENTRY_SIZE 6

/* One object's .orc_unwind_ip and .orc_unwind, and the run-time address of .orc_unwind_ip. */
struct kmapx_orc_table {
	uint64_t ips_address;
	const uint8_t *ips, *entries;
	size_t count;
};

/* Infers the layout from @table, where no kmapx module has told it. Returns 0 or -errno. */
int kmapx_orc_detect(const struct kmapx_orc_table *table, struct kmapx_orc_layout *layout,
		     struct kmapx_error *error);

/* Appends a row for each entry of @table. Returns 0 or -errno. */
int kmapx_orc_add(struct kmapx_unwind *unwind, const struct kmapx_orc_table *table,
		  const struct kmapx_orc_layout *layout, struct kmapx_error *error);

/*
 * For an x86-64 kernel with frame pointers and no ORC tables: appends the rows for @region's
 * functions, whose code is @bytes. Returns 0; -ENODATA, having appended none, if @region is the
 * core's and was compiled without frame pointers; or -ENOMEM.
 */
int kmapx_prologues_add(struct kmapx_unwind *unwind, const struct kmapx_region *region,
			const uint8_t *bytes);

/*
 * Appends the rows of one x86-64 @function with no frame pointer, whose code is @bytes; or none,
 * unless it plainly keeps to the calling convention. Returns 0 or -ENOMEM.
 */
int kmapx_prologues_add_frameless(struct kmapx_unwind *unwind, const struct kmapx_region *function,
				  const uint8_t *bytes);

struct kmapx_decoder;

/* Returns the instruction decoder for arm64 or s390x, and NULL for any other machine. */
const struct kmapx_decoder *kmapx_decoder_for(const struct kmapx_kernel *kernel);

/*
 * Follows every path through each function of @region, whose code is @bytes, and appends rows for
 * all of @region. Returns 0 or -ENOMEM.
 */
int kmapx_follow_functions(struct kmapx_unwind *unwind, const struct kmapx_decoder *decoder,
			   const struct kmapx_region *region, const uint8_t *bytes);

/*
 * Appends the entries of @region, whose code is @bytes, and which lies above the regions that were
 * added before. Returns 0 or -ENOMEM.
 */
int kmapx_entries_add(struct kmapx_unwind *unwind, const struct kmapx_region *region,
		      const uint8_t *bytes);
/* These do for the entries what kmapx_unwind_save() and kmapx_unwind_restore() do for the rows. */
int kmapx_entries_save(const struct kmapx_unwind *unwind, struct kmapx_bytes *bytes);
int kmapx_entries_restore(struct kmapx_unwind *unwind, const struct kmapx_bytes *bytes);

/* Appends @row, unless the last row has the same rules. Returns 0 or -ENOMEM. */
static inline int kmapx_unwind_append(struct kmapx_unwind *unwind,
				      const struct kmapx_unwind_row *row)
{
	if (unwind->rows.count) {
		const struct kmapx_unwind_row *last = &unwind->rows.at[unwind->rows.count - 1];

		if (last->type == row->type && last->sp_register == row->sp_register &&
		    last->sp_offset == row->sp_offset && last->bp_register == row->bp_register &&
		    last->bp_offset == row->bp_offset &&
		    last->return_offset == row->return_offset &&
		    last->chain_offset == row->chain_offset &&
		    last->switches_stack == row->switches_stack)
			return 0;
	}
	return kmapx_array_push(&unwind->rows, *row);
}

#endif
