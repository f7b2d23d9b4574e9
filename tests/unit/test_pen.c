// SPDX-License-Identifier: GPL-2.0-or-later
/* The module's row renderer, given less room than it needs. */
#include "common/pen.h"
#include "support.h"

#define UNTOUCHED '~'

static void write_row(struct kmapx_pen *pen)
{
	kmapx_pen_address(pen, 0xc0de);
	kmapx_pen_size(pen, 0);
	kmapx_pen_size(pen, 0x10f);
	kmapx_pen_name(pen, "two words");
	kmapx_pen_module_name(pen, "vmlinux");
	kmapx_pen_key(pen, "id=");
	kmapx_pen_decimal(pen, UINT64_MAX);
	kmapx_pen_bytes(pen, (const u8 *)"\x01\xfe", 2);
	kmapx_pen_end_row(pen);
}

static void a_pen_counts_the_whole_row_and_writes_only_within_its_room(void **state)
{
	char row[128], buffer[sizeof(row)];
	size_t size = (size_t)snprintf(
		row, sizeof(row),
		"0x%0*x 0x0 0x10f two\\040words \\166mlinux id=18446744073709551615 01fe\n",
		(int)(2 * sizeof(long)), 0xc0de);

	for (size_t room = 0; room <= size; room++) {
		struct kmapx_pen pen = { .buffer = buffer, .room = room };

		memset(buffer, UNTOUCHED, sizeof(buffer));
		write_row(&pen);
		assert_int_equal(pen.size, size);
		assert_int_equal(pen.rows, 1);
		for (size_t i = room; i < sizeof(buffer); i++)
			assert_int_equal(buffer[i], UNTOUCHED);
	}
	assert_memory_equal(buffer, row, size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pen_counts_the_whole_row_and_writes_only_within_its_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
