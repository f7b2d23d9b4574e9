// SPDX-License-Identifier: GPL-2.0-or-later
/* Which functions jump back to their first instruction. The encodings are the manuals'. */
#include "support.h"
#include "unwind/unwind.h"

/* The function has @padding bytes of @nop, and then the instructions in @hex. */
static bool is_entry(const char *arch, uint8_t nop, size_t padding, const char *hex)
{
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_snapshot *snap;
	uint8_t code[1024];
	size_t size = padding + test_hex(code + padding, hex, false);
	char text[256];

	memset(code, nop, padding);
	snprintf(text, sizeof(text),
		 "# kmapx symbols 1 rows=1 arch=%s\n# address size type name owner kind basis\n"
		 "0x1000 %#zx t f m func elf\n",
		 arch, size);
	snap = test_parse(text, strlen(text));
	assert_int_equal(kmapx_entries_add(&unwind, snap->regions.at, code), 0);
	free(unwind.entries.at);
	kmapx_snapshot_unref(snap);
	return unwind.entries.count == 1;
}

#define X86(padding, hex) is_entry("x86_64", 0x90, padding, hex)
#define S390(padding, hex) is_entry("s390x", 0x07, padding, hex)

static void a_jump_of_any_length_to_the_start_is_found(void **state)
{
	/* jmp, jne and loop with one byte of distance, from as near and as far as that reaches */
	assert_false(X86(0, "ebfe"));
	assert_false(X86(126, "7580"));
	assert_false(X86(14, "e2f0 c3"));
	/* jmp and jne with four bytes */
	assert_false(X86(0, "e9fbffffff"));
	assert_false(X86(506, "0f8500feffff c3"));
	/* j, jgne and cije */
	assert_false(S390(8, "a7f4fffc"));
	assert_false(S390(512, "c074ffffff00"));
	assert_false(S390(8, "ec28fffc007e 07fe"));
}

static void the_same_distance_in_anything_else_is_no_jump(void **state)
{
	/* call; mov $-5, %eax; a jmp within an immediate; and a jmp to the second byte */
	assert_true(X86(0, "e8fbffffff c3"));
	assert_true(X86(0, "b8fbffffff c3"));
	assert_true(X86(0, "b8ebfd0000 c3"));
	assert_true(X86(14, "ebf1"));
	/* brasl; larl; and lghi %r2,-4 */
	assert_true(S390(8, "c0e5fffffffc 07fe"));
	assert_true(S390(8, "c020fffffffc 07fe"));
	assert_true(S390(8, "a729fffc 07fe"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_jump_of_any_length_to_the_start_is_found),
		cmocka_unit_test(the_same_distance_in_anything_else_is_no_jump),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
