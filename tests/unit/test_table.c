// SPDX-License-Identifier: GPL-2.0-or-later
/* The text format's names and numbers, and its round trip. */
#include <stdlib.h>
#include <string.h>

#include "format/escape.h"
#include "format/table.h"
#include "support.h"

static void assert_escapes(const char *name, unsigned int escape, const char *expected)
{
	char *text = kmapx_name_escape(name, escape);

	assert_string_equal(text, expected);
	free(text);
}

static void names_escape_as_documented(void **state)
{
	assert_escapes("a b\\c\n", KMAPX_ESCAPE_FIELD, "a\\040b\\134c\\012");
	assert_escapes("-", KMAPX_ESCAPE_FIELD, "\\055");
	assert_escapes("-x#", KMAPX_ESCAPE_FIELD, "-x#");
	assert_escapes("#x", KMAPX_ESCAPE_FIELD, "\\043x");
	assert_escapes("vmlinux", KMAPX_ESCAPE_MODULE, "\\166mlinux");
	assert_escapes("[bpf]", KMAPX_ESCAPE_MODULE, "\\133bpf]");
	/* A euro sign, an overlong slash, a surrogate, and half a character. */
	assert_escapes("\xe2\x82\xac\xc0\xaf\xed\xa0\x80\xe2\x82", KMAPX_ESCAPE_UNPRINTABLE,
		       "\xe2\x82\xac\\300\\257\\355\\240\\200\\342\\202");
}

static void numbers_are_whole_and_in_range(void **state)
{
	static const char *const bad[] = { "", "0x", "0x1g", "-1", " 1", "0x10000000000000000" };
	uint64_t value;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(kmapx_parse_hex(bad[i], &value));
	assert_true(kmapx_parse_hex("0XFFFFffffFFFFffff", &value));
	assert_true(value == UINT64_MAX);
	assert_true(kmapx_parse_decimal("18446744073709551615", &value));
	assert_true(value == UINT64_MAX);
	assert_false(kmapx_parse_decimal("18446744073709551616", &value));
}

static bool has_symbol(const struct kmapx_snapshot *snap, const struct kmapx_symbol *wanted)
{
	struct kmapx_symbol s;

	for (size_t i = 0; kmapx_symbol_at(snap, i, &s); i++)
		if (s.address == wanted->address && s.size == wanted->size &&
		    s.type == wanted->type && s.kind == wanted->kind && s.basis == wanted->basis &&
		    strcmp(s.name, wanted->name) == 0 && s.owner->type == wanted->owner->type &&
		    strcmp(s.owner->name, wanted->owner->name) == 0)
			return true;
	return false;
}

static void a_table_survives_a_round_trip(void **state)
{
	for (int round = 0; round < 200; round++) {
		struct kmapx_snapshot *snap = test_random_snapshot(), *copy;
		struct kmapx_symbol symbol;
		char *text;
		size_t size;
		FILE *stream = open_memstream(&text, &size);

		kmapx_table_write(stream, snap, KMAPX_REGIONS);
		kmapx_table_write(stream, snap, KMAPX_SYMBOLS);
		fclose(stream);
		copy = test_parse(text, size);

		assert_int_equal(copy->regions.count, snap->regions.count);
		assert_int_equal(copy->nr_symbols, snap->nr_symbols);
		for (size_t i = 0; kmapx_symbol_at(snap, i, &symbol); i++)
			assert_true(has_symbol(copy, &symbol));
		kmapx_snapshot_unref(snap);
		kmapx_snapshot_unref(copy);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_escape_as_documented),
		cmocka_unit_test(numbers_are_whole_and_in_range),
		cmocka_unit_test(a_table_survives_a_round_trip),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
