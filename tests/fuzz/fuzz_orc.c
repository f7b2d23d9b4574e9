// SPDX-License-Identifier: GPL-2.0-or-later
/* ORC tables in each layout, all the way to .debug_frame. */
#include "fuzz.h"
#include "model/builder.h"
#include "unwind/unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	size_t count = size / (KMAPX_ORC_IP_SIZE + KMAPX_ORC_ENTRY_SIZE);
	const struct kmapx_orc_table table = {
		.ips_address = 0xffffffff82000000,
		.ips = data,
		.entries = data + count * KMAPX_ORC_IP_SIZE,
		.count = count,
	};
	struct kmapx_orc_layout layout;
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_snapshot *snap = kmapx_draft_create();
	struct kmapx_error error;

	if (kmapx_orc_detect(&table, &layout, &error)) {
		layout.call_type = size % 2 ? 2 : 0;
		for (size_t i = 0; i < KMAPX_NR_ORC_REGISTERS; i++)
			layout.registers[i] = (uint8_t)i;
	}
	if (!snap || kmapx_orc_add(&unwind, &table, &layout, &error))
		abort();
	fuzz_frames(snap, &unwind);
	return 0;
}
