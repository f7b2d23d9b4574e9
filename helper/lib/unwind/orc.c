// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decodes x86-64's ORC entries into unwind rows, in any of the layouts that kernels have used. */
#include "unwind/unwind.h"

/* A register's number has four bits. */
#define NR_REGISTER_NUMBERS 16
/* The bits of the type: before Linux 6.4, when a call was type 0; and since. */
#define OLD_TYPE_MASK 3
#define TYPE_MASK 7

/* The fields of the kernel's struct orc_entry. */
struct orc_entry {
	int16_t sp_offset, bp_offset;
	uint8_t sp_reg, bp_reg;
	/* The type, and the flags above it. */
	uint8_t type_and_flags;
};

static const struct kmapx_orc_layout known_layouts[] = {
	/* Until Linux 6.3 */
	{ .registers = { 0, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9 }, .call_type = 0 },
	/* From Linux 6.4 */
	{ .registers = { 0, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9 }, .call_type = 2 },
	/* Linux 7.x */
	{ .registers = { 0, 8, 1, 2, 5, 4, 3, 6, 7, 10, 9 }, .call_type = 2 },
};

static inline struct orc_entry entry_at(const struct kmapx_orc_table *table, size_t index)
{
	const uint8_t *bytes = table->entries + index * KMAPX_ORC_ENTRY_SIZE;

	return (struct orc_entry){
		.sp_offset = (int16_t)kmapx_load(bytes, 2, false),
		.bp_offset = (int16_t)kmapx_load(bytes + 2, 2, false),
		.sp_reg = bytes[4] & 15,
		.bp_reg = bytes[4] >> 4,
		.type_and_flags = bytes[5],
	};
}

/* Each word of .orc_unwind_ip is the distance from itself to its instruction. */
static uint64_t address_at(const struct kmapx_orc_table *table, size_t index)
{
	size_t offset = index * KMAPX_ORC_IP_SIZE;
	int64_t distance = (int32_t)kmapx_load(table->ips + offset, KMAPX_ORC_IP_SIZE, false);

	return table->ips_address + offset + (uint64_t)distance;
}

/* Every function starts in one state, a call frame at sp + 8, which each layout spells its way. */
static bool layout_fits(const struct kmapx_orc_table *table, const struct kmapx_orc_layout *layout)
{
	size_t nr_starts = 0;
	size_t nr_fitting = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct orc_entry entry = entry_at(table, i);

		if (entry.sp_offset != 8)
			continue;
		nr_starts++;
		if (entry.sp_reg == layout->registers[KMAPX_ORC_SP] && !entry.bp_reg &&
		    entry.type_and_flags == layout->call_type)
			nr_fitting++;
	}
	return nr_fitting > nr_starts / 2;
}

int kmapx_orc_detect(const struct kmapx_orc_table *table, struct kmapx_orc_layout *layout,
		     struct kmapx_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_layouts); i++) {
		*layout = known_layouts[i];
		if (layout_fits(table, layout))
			return 0;
	}
	return kmapx_fail(error, ENOTSUP,
			  "the ORC table has a layout that this kmapx doesn't know");
}

static uint8_t type_of(const struct orc_entry *entry, const struct kmapx_orc_layout *layout)
{
	uint8_t type = KMAPX_ORC_UNDEFINED;

	if (layout->call_type)
		type = entry->type_and_flags & TYPE_MASK;
	else if (entry->sp_reg)
		type = KMAPX_ORC_CALL + (entry->type_and_flags & OLD_TYPE_MASK);
	else if (entry->type_and_flags & ~OLD_TYPE_MASK) /* the old layouts' "end" flag */
		type = KMAPX_ORC_END_OF_STACK;
	return type > KMAPX_ORC_REGS_PARTIAL ? KMAPX_ORC_UNDEFINED : type;
}

int kmapx_orc_add(struct kmapx_unwind *unwind, const struct kmapx_orc_table *table,
		  const struct kmapx_orc_layout *layout, struct kmapx_error *error)
{
	uint8_t registers[NR_REGISTER_NUMBERS] = { 0 };

	if (kmapx_array_reserve(&unwind->rows, table->count))
		return kmapx_fail_memory(error);

	/* A register that the layout lacks has the number 0, so KMAPX_ORC_NONE must come last. */
	for (int reg = KMAPX_NR_ORC_REGISTERS - 1; reg >= 0; reg--)
		registers[layout->registers[reg] % NR_REGISTER_NUMBERS] = (uint8_t)reg;

	for (size_t i = 0; i < table->count; i++) {
		struct orc_entry entry = entry_at(table, i);

		unwind->rows.at[unwind->rows.count++] = (struct kmapx_unwind_row){
			.address = address_at(table, i),
			.sp_offset = entry.sp_offset,
			.bp_offset = entry.bp_offset,
			.sp_register = registers[entry.sp_reg],
			.bp_register = registers[entry.bp_reg],
			.type = type_of(&entry, layout),
			.switches_stack = registers[entry.sp_reg] == KMAPX_ORC_SP_INDIRECT,
		};
	}
	return 0;
}
