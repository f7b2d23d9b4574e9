// SPDX-License-Identifier: GPL-2.0-or-later
#include "names.h"
#include "places.h"
#include "support.h"

static const struct kmapx_symbol *scan(const struct kmapx_map *map, uint64_t address, size_t *count)
{
	const struct kmapx_symbol *symbol, *found = NULL;

	kmapx_array_for_each(symbol, &map->symbols) {
		if (!kmapx_symbol_is_placed(symbol) || address < symbol->address ||
		    address >= symbol->address + symbol->size)
			continue;
		if (!found || symbol->address > found->address) {
			found = symbol;
			*count = 0;
		}
		*count += symbol->address == found->address;
	}
	return found;
}

static void addresses_agree_with_a_linear_scan(void **state)
{
	for (int round = 0; round < 50; round++) {
		struct kmapx_map *map = test_random_map();
		struct kmapx_places places;

		assert_int_equal(kmapx_places_init(&places, map), 0);
		for (uint64_t address = 0xf00; address < 0x4000; address++) {
			struct kmapx_place place = kmapx_places_find(&places, address);
			size_t count = 0;
			const struct kmapx_symbol *expected = scan(map, address, &count), *alias;

			assert_int_equal(place.symbol ? place.symbol->address : 0,
					 expected ? expected->address : 0);
			assert_true(!place.symbol || kmapx_symbol_holds(place.symbol, address));
			kmapx_array_for_each(alias, &place.aliases)
				count -= kmapx_symbol_holds(alias, address);
			assert_int_equal(count, 0);
		}
		kmapx_places_deinit(&places);
		kmapx_map_destroy(map);
	}
}

static void names_agree_with_a_linear_scan(void **state)
{
	for (int round = 0; round < 50; round++) {
		struct kmapx_map *map = test_random_map();
		const struct kmapx_symbol *wanted, *symbol, *found;
		struct kmapx_names names;

		assert_int_equal(kmapx_names_init(&names, map), 0);
		kmapx_array_for_each(wanted, &map->symbols) {
			size_t length = strlen(wanted->name);

			found = NULL;
			kmapx_array_for_each(symbol, &map->symbols) {
				if (strncmp(symbol->name, wanted->name, length) != 0 ||
				    (symbol->name[length] && symbol->name[length] != '.'))
					continue;
				found = kmapx_names_next(&names, wanted->name, found);
				assert_ptr_equal(found, symbol);
			}
			assert_null(kmapx_names_next(&names, wanted->name, found));
		}
		kmapx_names_deinit(&names);
		kmapx_map_destroy(map);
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
