/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The three sources of unwind rows: ORC tables, x86's frame pointers, and following the code. */
#ifndef KMAPX_UNWIND_UNWIND_H
#define KMAPX_UNWIND_UNWIND_H

#include "model/snapshot.h"
#include "unwind/rows.h"
#include "util/error.h"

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

struct kmapx_decoder;

/* Returns the instruction decoder for arm64 or s390x, and NULL for any other machine. */
const struct kmapx_decoder *kmapx_decoder_for(const struct kmapx_kernel *kernel);

/*
 * Follows every path through each function of @region, whose code is @bytes, and appends rows for
 * all of @region. Returns 0 or -ENOMEM.
 */
int kmapx_follow_functions(struct kmapx_unwind *unwind, const struct kmapx_decoder *decoder,
			   const struct kmapx_region *region, const uint8_t *bytes);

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
