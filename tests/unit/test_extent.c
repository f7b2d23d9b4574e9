// SPDX-License-Identifier: GPL-2.0-or-later
/* Each case is a layout seen in a real kernel, with the size that its linker gave. */
#include <stdlib.h>

#include "../../kmod/extent/extent.h"
#include "support.h"

#define ADDRESS 0x10000
/* The one address that has a name. */
#define NAMED 0x20000

static const char *named;

static const char *name_at(const void *symbols, u64 address)
{
	return address == NAMED ? named : NULL;
}

/* Groups of digits are bytes, or for @swap little-endian numbers. @rows is like "0e 12n". */
static u32 extent(kmapx_extent_fn *rule, bool swap, const char *hex, const char *rows)
{
	struct kmapx_unwind_row room[KMAPX_EXTENT_ROWS_MAX];
	u8 bytes[256];
	struct kmapx_code code = { .address = ADDRESS,
				   .bytes = bytes,
				   .rows = room,
				   .traps_after_jumps = true,
				   .name_at = name_at };
	char *end;

	for (; *hex; hex += strspn(hex, " ")) {
		size_t count = strcspn(hex, " ") / 2;

		for (size_t i = 0; i < count; i++, hex += 2)
			bytes[code.size + (swap ? count - 1 - i : i)] =
				(u8)strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
		code.size += (u32)count;
	}
	for (; *rows; rows = end + 1) {
		u64 offset = strtoul(rows, &end, 10);

		kmapx_code_add_row(&code, ADDRESS + offset,
				   *end == 'n' ? KMAPX_FRAME_NONE :
				   *end == 'e' ? KMAPX_FRAME_EMPTY :
						 KMAPX_FRAME_OTHER);
	}
	return rule(&code);
}

#define X86(hex, rows) extent(kmapx_extent_x86, false, hex, rows)
#define S390(hex) extent(kmapx_extent_s390, false, hex, "")
#define ARM64(hex) extent(kmapx_extent_arm64, true, hex, "")
#define POWERPC(hex) extent(kmapx_extent_powerpc, true, hex, "")
#define RISCV(hex) extent(kmapx_extent_riscv, true, hex, "")

static void x86_keeps_a_patched_return_and_drops_fill(void **state)
{
	assert_int_equal(X86("0f1f440000 c3cccccccc cccccccccccc", "0e 10n"), 10);
	assert_int_equal(X86("0f1f440000 c3cccccccc 660f1f440000", "0e 10n"), 10);
}

static void x86_keeps_the_trap_after_an_indirect_jump(void **state)
{
	named = "__x86_indirect_thunk_rax";
	assert_int_equal(X86("0f1f440000 e9f6ff0000 cccccccccccc", "0e 10n"), 11);
	assert_int_equal(X86("0f1f440000 ffe0cc6690 cccccccccccc", "0e 10n"), 11);
	named = "kfree";
	assert_int_equal(X86("0f1f440000 e9f6ff0000 cccccccccccc", "0e 10n"), 10);
}

static void x86_stops_at_a_nameless_function_but_not_at_a_loop(void **state)
{
	assert_int_equal(
		X86("0f1f440000 c3cccccccc 660f1f440000 0f1f440000 c3cccccccc", "0e 10n 16e"), 10);
	assert_int_equal(X86("0f1f440000 c3cccccccc 660f1f440000 f30f1efa c3cccccccc", "0e 10n"),
			 10);
	assert_int_equal(X86("0f1f440000 7409 90 eb06 660f1f440000 31c0 c3cccccccc", "0e 10n 16e"),
			 23);
}

static void x86_is_silent_without_evidence(void **state)
{
	assert_int_equal(X86("0f1f440000 c3cccccccc cccccccccccc", ""), KMAPX_EXTENT_UNKNOWN);
	assert_int_equal(X86("0f1f440000 c3cccccccc 4889d1f3a4c3", "0e 10n"), KMAPX_EXTENT_UNKNOWN);
}

static void s390_drops_padding_and_nameless_functions(void **state)
{
	named = "kfree";
	assert_int_equal(S390("c00400100000 a7290000 07fe 0707 0707"), 12);
	assert_int_equal(S390("c00400100000 07fe c00400100000 07fe"), 8);
	assert_int_equal(S390("c0f400100000 07fe c0f400100000 07fe"), 8);
	/* A tail call, and an operand that looks like padding. */
	assert_int_equal(S390("c00400100000 07fe c0f400007ffc 0707"), 14);
	assert_int_equal(S390("a7f40707 0707 0707"), KMAPX_EXTENT_UNKNOWN);
}

static void arm64_drops_literals_and_replacements(void **state)
{
	named = "kfree";
	assert_int_equal(ARM64("aa1e03e9 d503201f d65f03c0 d503201f 9fa27860 ffffc4f9"), 12);
	assert_int_equal(ARM64("aa1e03e9 d503201f d65f03c0 d53cd040 17fffc86 00000000"), 12);
	assert_int_equal(ARM64("aa1e03e9 d503201f d65f03c0 aa1e03e9 d503201f d65f03c0"), 12);
	assert_int_equal(ARM64("aa1e03e9 b4000040 d65f03c0 14003ffd 00000000"), 16);
}

static void powerpc_keeps_the_slot_after_a_call(void **state)
{
	assert_int_equal(POWERPC("4e800020 60000000 60000000 60420000"), 4);
	assert_int_equal(POWERPC("48001001 60000000 60000000 00000000"), 8);
}

static void riscv_drops_padding(void **state)
{
	assert_int_equal(RISCV("1141 0141 8082 0001 00000013 0000"), 6);
	assert_int_equal(RISCV("8082 00000013 00000013 1141 8082"), 2);
	assert_int_equal(RISCV("1141 0141"), KMAPX_EXTENT_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_keeps_a_patched_return_and_drops_fill),
		cmocka_unit_test(x86_keeps_the_trap_after_an_indirect_jump),
		cmocka_unit_test(x86_stops_at_a_nameless_function_but_not_at_a_loop),
		cmocka_unit_test(x86_is_silent_without_evidence),
		cmocka_unit_test(s390_drops_padding_and_nameless_functions),
		cmocka_unit_test(arm64_drops_literals_and_replacements),
		cmocka_unit_test(powerpc_keeps_the_slot_after_a_call),
		cmocka_unit_test(riscv_drops_padding),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
