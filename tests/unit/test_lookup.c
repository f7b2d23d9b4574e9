// SPDX-License-Identifier: GPL-2.0-or-later
/* The indexes by address and by name, held to a search that looks at every symbol. */
#include "support.h"

/* Returns how many symbols hold @address and start at *@start, the highest start of any that do. */
static size_t scan(const struct kmapx_snapshot *snap, uint64_t address, uint64_t *start)
{
	struct kmapx_symbol symbol;
	size_t count = 0;

	*start = 0;
	for (size_t i = 0; kmapx_symbol_at(snap, i, &symbol); i++) {
		if (!kmapx_entry_is_placed(symbol.entry) || address < symbol.address ||
		    address >= symbol.address + symbol.size)
			continue;
		if (symbol.address > *start) {
			*start = symbol.address;
			count = 0;
		}
		count += symbol.address == *start;
	}
	return count;
}

static void addresses_agree_with_a_linear_scan(void **state)
{
	static struct kmapx_symbol batch[0x3100];
	static uint64_t addresses[ARRAY_SIZE(batch)];

	for (size_t i = 0; i < ARRAY_SIZE(batch); i++)
		addresses[i] = 0xf00 + i;
	for (int round = 0; round < 50; round++) {
		struct kmapx_snapshot *snap = test_random_snapshot();
		size_t nr_named = kmapx_lookup_batch(snap, addresses, ARRAY_SIZE(batch), batch);

		for (size_t i = 0; i < ARRAY_SIZE(batch); i++) {
			struct kmapx_symbol symbol, alias = { 0 };
			uint64_t start;
			size_t count = scan(snap, addresses[i], &start);
			bool found = kmapx_lookup(snap, addresses[i], &symbol);

			assert_int_equal(symbol.address, start);
			assert_true(!found || addresses[i] - symbol.address < symbol.size);
			assert_ptr_equal(batch[i].name, symbol.name);
			nr_named -= found;
			while (kmapx_alias_next(&symbol, addresses[i], &alias))
				count--;
			assert_int_equal(count, found);
		}
		assert_int_equal(nr_named, 0);
		kmapx_snapshot_unref(snap);
	}
}

static void names_agree_with_a_linear_scan(void **state)
{
	for (int round = 0; round < 50; round++) {
		struct kmapx_snapshot *snap = test_random_snapshot();
		struct kmapx_symbol wanted, symbol, found = { 0 };

		for (size_t i = 0; kmapx_symbol_at(snap, i, &wanted); i++) {
			size_t length = strlen(wanted.name);

			for (size_t j = 0; kmapx_symbol_at(snap, j, &symbol); j++) {
				if (strncmp(symbol.name, wanted.name, length) != 0 ||
				    (symbol.name[length] && symbol.name[length] != '.'))
					continue;
				assert_true(kmapx_find_next(snap, wanted.name, &found));
				assert_ptr_equal(found.name, symbol.name);
			}
			assert_false(kmapx_find_next(snap, wanted.name, &found));
		}
		kmapx_snapshot_unref(snap);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_agree_with_a_linear_scan),
		cmocka_unit_test(names_agree_with_a_linear_scan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
