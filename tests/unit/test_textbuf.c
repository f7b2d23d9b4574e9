// SPDX-License-Identifier: GPL-2.0-or-later
/* The module's row renderer, given less room than it needs. */
#include "common/format.h"
#include "support.h"

#define UNTOUCHED '~'

static void write_row(struct kmapx_textbuf *buf)
{
	kmapx_textbuf_add_address(buf, 0xc0de);
	kmapx_textbuf_add_size(buf, 0);
	kmapx_textbuf_add_size(buf, 0x10f);
	kmapx_textbuf_add_name(buf, "two words");
	kmapx_textbuf_add_module_name(buf, "vmlinux");
	kmapx_textbuf_add_key(buf, "id=");
	kmapx_textbuf_add_decimal(buf, UINT64_MAX);
	kmapx_textbuf_add_bytes(buf, (const u8 *)"\x01\xfe", 2);
	kmapx_textbuf_end_row(buf);
}

static void a_buffer_counts_the_whole_row_and_writes_only_within_its_room(void **state)
{
	char row[128], buffer[sizeof(row)];
	size_t size = (size_t)snprintf(
		row, sizeof(row),
		"0x%0*x 0x0 0x10f two\\040words \\166mlinux id=18446744073709551615 01fe\n",
		(int)(2 * sizeof(long)), 0xc0de);

	for (size_t room = 0; room <= size; room++) {
		struct kmapx_textbuf buf = { .bytes = buffer, .room = room };

		memset(buffer, UNTOUCHED, sizeof(buffer));
		write_row(&buf);
		assert_int_equal(buf.size, size);
		assert_int_equal(buf.rows, 1);
		for (size_t i = room; i < sizeof(buffer); i++)
			assert_int_equal(buffer[i], UNTOUCHED);
	}
	assert_memory_equal(buffer, row, size);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_buffer_counts_the_whole_row_and_writes_only_within_its_room),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
