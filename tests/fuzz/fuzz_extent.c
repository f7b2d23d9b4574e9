// SPDX-License-Identifier: GPL-2.0-or-later
/* Every architecture's rule, on any bytes and unwind rows. */
#include "../../kmod/extent/extent.h"
#include "fuzz.h"

static const char *name_at(const void *symbols, u64 address)
{
	static const char *const names[] = { NULL, "f", "__x86_indirect_thunk_rax",
					     "__x86_return_thunk" };

	return names[address % ARRAY_SIZE(names)];
}

/* The first byte gives the flags and the number of rows, which take two bytes each. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static kmapx_extent_fn *const rules[] = { kmapx_extent_arm64, kmapx_extent_powerpc,
						  kmapx_extent_riscv, kmapx_extent_s390,
						  kmapx_extent_x86 };
	static struct kmapx_unwind_row rows[KMAPX_EXTENT_ROWS_MAX];
	size_t header = size ? 1 + 2 * (size_t)(data[0] & 7) : 0;
	struct kmapx_code code = { .rows = rows, .name_at = name_at };
	u64 address;

	if (size <= header)
		return 0;
	code.address = address = 0xffffffff81000000 + (data[0] >> 4);
	code.traps_after_jumps = data[0] & 8;
	code.bytes = data + header;
	code.size = (u32)(size - header);
	for (size_t at = 1; at < header; at += 2) {
		if (address < code.address + code.size)
			kmapx_code_add_row(&code, address, (enum kmapx_frame)(data[at] % 3));
		address += data[at + 1];
	}
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i](&code) > code.size)
			abort();
	return 0;
}
