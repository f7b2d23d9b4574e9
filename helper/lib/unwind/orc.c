// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "bytes.h"
#include "unwind/orc.h"

#define OLD_SP 5
#define NEW_SP 3
#define OLD_CALL 0
#define NEW_CALL 2

static const uint8_t old_registers[16] = {
	KMAPX_ORC_NONE,	       KMAPX_ORC_PREV_SP,     KMAPX_ORC_DX,  KMAPX_ORC_DI,
	KMAPX_ORC_BP,	       KMAPX_ORC_SP,	      KMAPX_ORC_R10, KMAPX_ORC_R13,
	KMAPX_ORC_BP_INDIRECT, KMAPX_ORC_SP_INDIRECT,
};

static const uint8_t new_registers[16] = {
	KMAPX_ORC_NONE,	   KMAPX_ORC_AX,	  KMAPX_ORC_DX,		 KMAPX_ORC_SP,
	KMAPX_ORC_BP,	   KMAPX_ORC_DI,	  KMAPX_ORC_R10,	 KMAPX_ORC_R13,
	KMAPX_ORC_PREV_SP, KMAPX_ORC_SP_INDIRECT, KMAPX_ORC_BP_INDIRECT,
};

static int16_t offset_at(const uint8_t *at)
{
	return (int16_t)kmapx_load(at, 2, false);
}

/*
 * Nothing names the layout, but every function starts in one state: a call
 * frame at sp + 8. The commonest encoding of that offset tells them apart.
 */
int kmapx_orc_detect(const struct kmapx_orc_table *table, struct kmapx_orc_layout *layout,
		     struct kmapx_error *error)
{
	size_t old = 0, typed = 0, renumbered = 0, all = 0;

	for (size_t i = 0; i < table->count; i++) {
		const uint8_t *entry = table->entries + i * KMAPX_ORC_ENTRY_SIZE;

		if (offset_at(entry) != 8)
			continue;
		all++;
		old += entry[4] == OLD_SP && entry[5] == OLD_CALL;
		typed += entry[4] == OLD_SP && entry[5] == NEW_CALL;
		renumbered += entry[4] == NEW_SP && entry[5] == NEW_CALL;
	}
	layout->renumbered = renumbered > all / 2;
	layout->has_undefined_type = layout->renumbered || typed > all / 2;
	if (!layout->has_undefined_type && old <= all / 2)
		return kmapx_fail(error, ENOTSUP,
				  "the ORC table has a layout that this kmapx doesn't know");
	return 0;
}

static uint8_t type_of(const uint8_t *entry, const struct kmapx_orc_layout *layout)
{
	unsigned int type = layout->has_undefined_type ? entry[5] & 7U :
							 (entry[5] & 3U) + KMAPX_ORC_CALL;

	/* The old layouts mark the end of the stack by a flag above the type. */
	if (!layout->has_undefined_type && !(entry[4] & 15))
		return entry[5] & ~3 ? KMAPX_ORC_END_OF_STACK : KMAPX_ORC_UNDEFINED;
	return type <= KMAPX_ORC_REGS_PARTIAL ? (uint8_t)type : KMAPX_ORC_UNDEFINED;
}

int kmapx_orc_add(struct kmapx_orc *orc, const struct kmapx_orc_table *table,
		  const struct kmapx_orc_layout *layout, struct kmapx_error *error)
{
	const uint8_t *registers = layout->renumbered ? new_registers : old_registers;

	if (kmapx_array_reserve(&orc->rows, table->count))
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < table->count; i++) {
		const uint8_t *entry = table->entries + i * KMAPX_ORC_ENTRY_SIZE;
		int32_t distance = (int32_t)kmapx_load(table->ips + i * KMAPX_ORC_IP_SIZE,
						       KMAPX_ORC_IP_SIZE, false);

		orc->rows.at[orc->rows.count++] = (struct kmapx_orc_row){
			.address = table->ips_address + i * KMAPX_ORC_IP_SIZE +
				   (uint64_t)(int64_t)distance,
			.sp_offset = offset_at(entry),
			.bp_offset = offset_at(entry + 2),
			.sp_register = registers[entry[4] & 15],
			.bp_register = registers[entry[4] >> 4],
			.type = type_of(entry, layout),
			.switches_stack = registers[entry[4] & 15] == KMAPX_ORC_SP_INDIRECT,
		};
	}
	return 0;
}

/* The row that ends one section may share its address with the next one's first, which wins. */
static int compare_rows(const void *left, const void *right)
{
	const struct kmapx_orc_row *a = left, *b = right;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	return a->type != b->type ? KMAPX_COMPARE(a->type, b->type) :
				    KMAPX_COMPARE(a->sp_offset, b->sp_offset);
}

void kmapx_orc_sort(struct kmapx_orc *orc)
{
	kmapx_array_sort(&orc->rows, compare_rows);
}
