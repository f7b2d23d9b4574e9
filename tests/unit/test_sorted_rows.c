// SPDX-License-Identifier: GPL-2.0-or-later
/* Several owners' unwind rows come out in order, and each once, however their tables overlap. */
#include "elf/kernel.h"
#include "support.h"

#define NR_OWNERS 5
#define NR_ROWS 1000

/* One row in @disorder is anywhere. The others ascend, from a start that other owners may share. */
static void check(uint64_t disorder)
{
	static bool is_seen[NR_OWNERS * NR_ROWS];
	struct kmapx_unwind owners[NR_OWNERS] = { 0 };
	struct kmapx_unwind all = { 0 };

	for (int owner = 0; owner < NR_OWNERS; owner++) {
		uint64_t address = test_random(20 * (uint64_t)NR_ROWS);

		for (int i = 0; i < NR_ROWS; i++) {
			struct kmapx_unwind_row row = { .bp_offset =
								(int16_t)(owner * NR_ROWS + i) };

			address += test_random(8);
			row.address = test_random(disorder) ? address :
							      test_random(2 * address + 1);
			xarray_push(&owners[owner].rows, row);
		}
	}
	kmapx_rows_gather(&all, owners, NR_OWNERS);

	memset(is_seen, 0, sizeof(is_seen));
	assert_int_equal(all.rows.count, ARRAY_SIZE(is_seen));
	for (size_t i = 0; i < all.rows.count; i++) {
		assert_true(!i || all.rows.at[i - 1].address <= all.rows.at[i].address);
		assert_false(is_seen[all.rows.at[i].bp_offset]);
		is_seen[all.rows.at[i].bp_offset] = true;
	}
	free(all.rows.at);
	for (int owner = 0; owner < NR_OWNERS; owner++)
		free(owners[owner].rows.at);
}

static void rows_are_sorted_however_many_are_out_of_order(void **state)
{
	for (uint64_t disorder = 1; disorder < 1000000; disorder *= 3)
		check(disorder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rows_are_sorted_however_many_are_out_of_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
