// SPDX-License-Identifier: LGPL-2.1-or-later
/* Decodes ORC entries into unwind rows. */
#include "unwind/unwind.h"
#include "util/bytes.h"

/* Until Linux 6.3, from 6.4, and in 7.x. */
static const struct kmapx_orc_layout known_layouts[] = {
	{ { 0, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9 }, 0 },
	{ { 0, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9 }, 2 },
	{ { 0, 8, 1, 2, 5, 4, 3, 6, 7, 10, 9 }, 2 },
};

static int16_t offset_at(const uint8_t *at)
{
	return (int16_t)kmapx_load(at, 2, false);
}

/* Every function starts in one state, a call frame at sp + 8, which each layout spells its way. */
int kmapx_orc_detect(const struct kmapx_orc_table *table, struct kmapx_orc_layout *layout,
		     struct kmapx_error *error)
{
	for (size_t known = 0; known < ARRAY_SIZE(known_layouts); known++) {
		size_t all = 0, fitting = 0;

		*layout = known_layouts[known];
		for (size_t i = 0; i < table->count; i++) {
			const uint8_t *entry = table->entries + i * KMAPX_ORC_ENTRY_SIZE;

			if (offset_at(entry) != 8)
				continue;
			all++;
			fitting += entry[4] == layout->registers[KMAPX_ORC_SP] &&
				   entry[5] == layout->call_type;
		}
		if (fitting > all / 2)
			return 0;
	}
	return kmapx_fail(error, ENOTSUP,
			  "the ORC table has a layout that this kmapx doesn't know");
}

static uint8_t type_of(const uint8_t *entry, const struct kmapx_orc_layout *layout)
{
	unsigned int type = layout->call_type ? entry[5] & 7U : (entry[5] & 3U) + KMAPX_ORC_CALL;

	/* The old layouts mark the end of the stack by a flag above the type. */
	if (!layout->call_type && !(entry[4] & 15))
		return entry[5] & ~3 ? KMAPX_ORC_END_OF_STACK : KMAPX_ORC_UNDEFINED;
	return type <= KMAPX_ORC_REGS_PARTIAL ? (uint8_t)type : KMAPX_ORC_UNDEFINED;
}

int kmapx_orc_add(struct kmapx_unwind *unwind, const struct kmapx_orc_table *table,
		  const struct kmapx_orc_layout *layout, struct kmapx_error *error)
{
	uint8_t registers[16] = { 0 };

	for (uint8_t i = KMAPX_NR_ORC_REGISTERS; i-- > 0;)
		registers[layout->registers[i] & 15] = i;
	if (kmapx_array_reserve(&unwind->rows, table->count))
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < table->count; i++) {
		const uint8_t *entry = table->entries + i * KMAPX_ORC_ENTRY_SIZE;
		int32_t distance = (int32_t)kmapx_load(table->ips + i * KMAPX_ORC_IP_SIZE,
						       KMAPX_ORC_IP_SIZE, false);

		unwind->rows.at[unwind->rows.count++] = (struct kmapx_unwind_row){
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
