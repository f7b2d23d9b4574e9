// SPDX-License-Identifier: LGPL-2.1-or-later
/* Unwind rows as a full file holds them: little-endian records of a fixed size. */
#include "unwind/unwind.h"

/* Where each field lies in a record. */
enum {
	/* The distance from the last row's address, which compresses to a fraction. */
	AT_ADVANCE = 0,
	AT_SP_OFFSET = 8,
	AT_BP_OFFSET = 10,
	AT_RETURN_OFFSET = 12,
	AT_CHAIN_OFFSET = 14,
	AT_SP_REGISTER = 16,
	AT_BP_REGISTER = 17,
	AT_TYPE = 18,
	AT_SWITCHES_STACK = 19,
	RECORD_SIZE = 20,
};

int kmapx_unwind_save(const struct kmapx_unwind *unwind, struct kmapx_bytes *bytes)
{
	const struct kmapx_unwind_row *row;
	uint64_t last_address = 0;

	kmapx_array_for_each(row, &unwind->rows) {
		uint8_t *record = kmapx_bytes_extend(bytes, RECORD_SIZE);

		if (!record)
			return -ENOMEM;
		kmapx_store(record + AT_ADVANCE, row->address - last_address, 8, false);
		kmapx_store(record + AT_SP_OFFSET, (uint16_t)row->sp_offset, 2, false);
		kmapx_store(record + AT_BP_OFFSET, (uint16_t)row->bp_offset, 2, false);
		kmapx_store(record + AT_RETURN_OFFSET, (uint16_t)row->return_offset, 2, false);
		kmapx_store(record + AT_CHAIN_OFFSET, row->chain_offset, 2, false);
		record[AT_SP_REGISTER] = row->sp_register;
		record[AT_BP_REGISTER] = row->bp_register;
		record[AT_TYPE] = row->type;
		record[AT_SWITCHES_STACK] = row->switches_stack;
		last_address = row->address;
	}
	return 0;
}

static bool is_valid(const uint8_t *record)
{
	return record[AT_SP_REGISTER] < KMAPX_NR_ORC_REGISTERS &&
	       record[AT_BP_REGISTER] < KMAPX_NR_ORC_REGISTERS &&
	       record[AT_TYPE] <= KMAPX_ORC_REGS_PARTIAL;
}

int kmapx_unwind_restore(struct kmapx_unwind *unwind, const struct kmapx_bytes *bytes)
{
	size_t count = bytes->data.count / RECORD_SIZE;
	uint64_t address = 0;

	if (bytes->data.count % RECORD_SIZE)
		return -EBADMSG;
	if (kmapx_array_reserve(&unwind->rows, count))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const uint8_t *record = bytes->data.at + i * RECORD_SIZE;

		if (!is_valid(record))
			return -EBADMSG;
		address += kmapx_load(record + AT_ADVANCE, 8, false);
		unwind->rows.at[unwind->rows.count++] = (struct kmapx_unwind_row){
			.address = address,
			.sp_offset = (int16_t)kmapx_load(record + AT_SP_OFFSET, 2, false),
			.bp_offset = (int16_t)kmapx_load(record + AT_BP_OFFSET, 2, false),
			.return_offset = (int16_t)kmapx_load(record + AT_RETURN_OFFSET, 2, false),
			.chain_offset = (uint16_t)kmapx_load(record + AT_CHAIN_OFFSET, 2, false),
			.sp_register = record[AT_SP_REGISTER],
			.bp_register = record[AT_BP_REGISTER],
			.type = record[AT_TYPE],
			.switches_stack = record[AT_SWITCHES_STACK],
		};
	}
	return 0;
}
