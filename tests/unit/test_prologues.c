// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwind rows from x86-64 code with frame pointers. What is expected follows from the ABI. */
#include "support.h"
#include "unwind/unwind.h"

#define START 0x1000

typedef int add_rows_fn(struct kmapx_unwind *unwind, const struct kmapx_region *region,
			const uint8_t *bytes);

/*
 * @hex is the code of a function called @name, of @owner. @expected has "OFFSET:RULE" for each
 * row: sp+N or bp+N for the caller's stack, and a "*" if that is another stack; "regs"; or "-".
 */
static void check_with(add_rows_fn *add_rows, const char *owner, const char *name, const char *hex,
		       int status, const char *expected)
{
	char text[1024];
	char got[256] = "";
	const struct kmapx_unwind_row *row;
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_snapshot *snap;
	uint8_t bytes[128];
	size_t size = test_hex(bytes, hex, false);

	/* All of the core is entry code here. */
	snprintf(text, sizeof(text),
		 "# kmapx regions 1 rows=1\n# owner kind start size\n%s text %#x %#zx\n"
		 "# kmapx symbols 1 rows=3\n# address size type name owner kind basis\n"
		 "0x10 0x0 T __entry_text_start vmlinux marker none\n"
		 "0x2000 0x0 T __entry_text_end vmlinux marker none\n"
		 "%#x %#zx t %s %s func elf\n",
		 owner, START, size, START, size, name, owner);
	snap = test_parse(text, strlen(text));
	assert_int_equal(add_rows(&unwind, snap->regions.at, bytes), status);
	kmapx_array_for_each(row, &unwind.rows) {
		char rule[16] = "-";

		if (row->type == KMAPX_ORC_REGS)
			snprintf(rule, sizeof(rule), "regs");
		else if (row->type == KMAPX_ORC_CALL)
			snprintf(rule, sizeof(rule), "%s+%d%s",
				 row->sp_register == KMAPX_ORC_BP ? "bp" : "sp", row->sp_offset,
				 row->switches_stack ? "*" : "");
		snprintf(got + strlen(got), sizeof(got) - strlen(got), "%s%d:%s", *got ? " " : "",
			 (int)(row->address - START), rule);
	}
	assert_string_equal(got, expected);
	free(unwind.rows.at);
	kmapx_snapshot_unref(snap);
}

#define check_in(...) check_with(kmapx_prologues_add, __VA_ARGS__)
#define CHECK_FRAMELESS(hex, expected) \
	check_with(kmapx_prologues_add_frameless, "m", "f", hex, 0, expected)
#define CHECK(name, hex, expected) check_in("m", name, hex, 0, expected)

static void the_frame_holds_from_the_prologue_to_the_epilogue(void **state)
{
	CHECK("f", "0f1f440000 55 4889e5 53 e800100000 5b 5d c3",
	      "0:sp+8 6:sp+16 9:bp+16 17:sp+8 18:-");
	/* A function while ftrace traces it. */
	CHECK("f", "e800100000 55 4889e5 c9 c3", "0:sp+8 6:sp+16 9:bp+16 10:sp+8 11:-");
}

static void a_jump_carries_its_frame(void **state)
{
	/* An early return, which lies after a call that does not come back. */
	CHECK("f", "7409 55 4889e5 e800100000 c3", "0:sp+8 3:sp+16 6:bp+16 11:sp+8 12:-");
}

static void code_that_no_jump_reaches_shows_its_own_frame(void **state)
{
	CHECK("f", "55 4889e5 5d c3 31c0 ebfa", "0:sp+8 1:sp+16 4:bp+16 5:sp+8 6:bp+16 10:-");
	CHECK("f.cold", "e800100000 e900100000", "0:bp+16 10:-");
	CHECK("f.cold", "55 4889e5 0f0b", "0:sp+8 1:sp+16 4:bp+16 6:-");
}

static void code_without_a_frame_is_followed_by_its_pushes(void **state)
{
	CHECK("f", "53 4883ec10 4883c410 5b c3", "0:sp+8 1:sp+16 5:sp+32 9:sp+16 10:sp+8 11:-");
	/* Only code that was not called calls without a frame. */
	CHECK("f", "4889c7 4889de e800100000 c3", "0:sp+8 10:- 11:sp+8 12:-");
}

static void a_realigned_stack_is_followed_by_its_copy_of_the_return_address(void **state)
{
	CHECK("f", "4155 4c8d6c2410 4883e4f0 41ff75f8 55 4889e5 5d 498d65f0 415d c3",
	      "0:sp+8 2:sp+16 11:- 15:sp+8 16:sp+16 19:bp+16 20:sp+8 24:sp+16 26:sp+8 27:-");
}

static void interrupts_switch_stacks_and_save_registers(void **state)
{
	CHECK("f", "55 4889e5 4c89dc e800100000 5c 5d c3",
	      "0:sp+8 1:sp+16 4:bp+16 7:bp+16* 13:bp+16 14:sp+8 15:-");
	CHECK("f", "4889c4 488d6c2401 e800100000", "0:sp+8 3:- 8:regs 13:-");
}

static void entry_code_with_a_prologue_was_called(void **state)
{
	check_in("vmlinux", "f", "55 4889e5 4889fc e800100000 c9 c3", 0,
		 "0:sp+8 1:sp+16 4:bp+16 7:bp+16* 13:sp+8 14:-");
}

static void a_core_without_frame_pointers_gets_no_rows(void **state)
{
	check_in("vmlinux", "f", "55 53 4889fd e800100000 5b 5d c3", -ENODATA, "");
}

static void a_function_that_orc_lacks_gets_rows_only_if_its_stack_adds_up(void **state)
{
	CHECK_FRAMELESS("53 4883ec10 e800100000 4883c410 5b c3",
			"0:sp+8 1:sp+16 5:sp+32 14:sp+16 15:sp+8 16:-");
	/* Code after the return, which only a jump leads to. */
	CHECK_FRAMELESS("53 7407 e800100000 5b c3 ebf7", "0:sp+8 1:sp+16 9:sp+8 10:sp+16 12:-");
	/* A return with the frame in place, paths that disagree, another stack, and a retpoline. */
	CHECK_FRAMELESS("53 e800100000 c3", "");
	CHECK_FRAMELESS("7401 53 e800100000 5b c3", "");
	CHECK_FRAMELESS("53 4889fc e800100000 5b c3", "");
	CHECK_FRAMELESS("53 e801000000 cc 5b c3", "");
}

/* Decoding the function for each alias would take hours. */
static void a_function_with_many_aliases_has_one_entry(void **state)
{
	const size_t nr_aliases = 20000, size = 4 << 20;
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_snapshot *snap;
	uint8_t *code = malloc(size);
	size_t length;
	char *text;
	FILE *to = open_memstream(&text, &length);

	fprintf(to, "# kmapx regions 1 rows=1 arch=x86_64\n# owner kind start size\n");
	fprintf(to, "vmlinux text %#x %#zx\n", START, size);
	fprintf(to, "# kmapx symbols 1 rows=%zu arch=x86_64\n", nr_aliases);
	fprintf(to, "# address size type name owner kind basis\n");
	for (size_t i = 0; i < nr_aliases; i++)
		fprintf(to, "%#x %#zx t alias%zu vmlinux func gap\n", START, size, i);
	fclose(to);
	snap = test_parse(text, length);
	memset(code, 0x90, size);

	assert_int_equal(kmapx_entries_add(&unwind, snap->regions.at, code), 0);
	assert_int_equal(unwind.entries.count, 1);
	free(unwind.entries.at);
	kmapx_snapshot_unref(snap);
	free(text);
	free(code);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_with_many_aliases_has_one_entry),
		cmocka_unit_test(the_frame_holds_from_the_prologue_to_the_epilogue),
		cmocka_unit_test(a_jump_carries_its_frame),
		cmocka_unit_test(code_that_no_jump_reaches_shows_its_own_frame),
		cmocka_unit_test(code_without_a_frame_is_followed_by_its_pushes),
		cmocka_unit_test(a_realigned_stack_is_followed_by_its_copy_of_the_return_address),
		cmocka_unit_test(interrupts_switch_stacks_and_save_registers),
		cmocka_unit_test(entry_code_with_a_prologue_was_called),
		cmocka_unit_test(a_core_without_frame_pointers_gets_no_rows),
		cmocka_unit_test(a_function_that_orc_lacks_gets_rows_only_if_its_stack_adds_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
