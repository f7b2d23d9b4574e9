// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the gap of a variable in read-only data ends, if string literals follow it. */
#include "common/objects.h"
#include "support.h"

#define START 0x100000
#define GAP 0x10000
#define LITERAL "no such device"

static uint8_t memory[GAP];

static bool read_memory(void *context, u64 address, void *to, size_t size)
{
	assert_true(address >= START && address + size <= START + GAP);
	memcpy(to, memory + (address - START), size);
	return true;
}

static void put_literals(size_t from, size_t to)
{
	for (; from + sizeof(LITERAL) <= to; from += sizeof(LITERAL))
		memcpy(memory + from, LITERAL, sizeof(LITERAL));
}

static uint64_t size_in(enum kmapx_part_id part, enum kmapx_basis basis)
{
	const struct kmapx_object_finder finder = { .read = read_memory };
	struct kmapx_entry variable = { .address = START, .size = GAP, .basis = basis };
	struct kmapx_part parts[KMAPX_NR_PARTS] = { 0 };

	parts[part] = (struct kmapx_part){ START, START + GAP };
	kmapx_gap_end_at_literals(&finder, parts, &variable);
	assert_int_equal(variable.basis, basis);
	return variable.size;
}

static uint64_t gap_in_rodata(void)
{
	return size_in(KMAPX_PART_RODATA, KMAPX_BASIS_GAP);
}

static void the_gap_keeps_all_of_the_variable_and_few_literals(void **state)
{
	for (int round = 0; round < 200; round++) {
		size_t size = 1 + test_random(GAP / 2);
		size_t pool = size + test_random(40);

		memset(memory, 0, sizeof(memory));
		memset(memory, 0xff, size);
		put_literals(pool, GAP);
		assert_in_range(gap_in_rodata(), size, pool + 2048);
	}
}

static void a_variable_that_is_one_long_string_stays_whole(void **state)
{
	memset(memory, 0, sizeof(memory));
	memset(memory, 'x', 20000);
	put_literals(20008, GAP);
	assert_int_equal(gap_in_rodata(), 20001);
}

static void an_array_of_names_stays_whole(void **state)
{
	memset(memory, 0, sizeof(memory));
	for (size_t at = 0; at < 0x2000; at += 32)
		memcpy(memory + at, LITERAL, sizeof(LITERAL));
	put_literals(0x2000, GAP);
	assert_in_range(gap_in_rodata(), 0x2000, 0x2800);
}

static void a_few_strings_or_printable_numbers_are_no_pool(void **state)
{
	memset(memory, 0xff, sizeof(memory));
	put_literals(0x100, 0x3000);
	assert_int_equal(gap_in_rodata(), GAP);
	for (size_t at = 0; at < GAP; at += 4)
		memcpy(memory + at, "AB4", 4);
	assert_int_equal(gap_in_rodata(), GAP);
}

static void only_a_gap_in_read_only_data_is_cut(void **state)
{
	put_literals(0, GAP);
	assert_in_range(gap_in_rodata(), 1, 2048);
	assert_int_equal(size_in(KMAPX_PART_DATA, KMAPX_BASIS_GAP), GAP);
	assert_int_equal(size_in(KMAPX_PART_RODATA, KMAPX_BASIS_DECL), GAP);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_gap_keeps_all_of_the_variable_and_few_literals),
		cmocka_unit_test(a_variable_that_is_one_long_string_stays_whole),
		cmocka_unit_test(an_array_of_names_stays_whole),
		cmocka_unit_test(a_few_strings_or_printable_numbers_are_no_pool),
		cmocka_unit_test(only_a_gap_in_read_only_data_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
