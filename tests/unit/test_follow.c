// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwind rows from arm64's and s390x's code. What is expected follows from their ABIs. */
#include "support.h"
#include "unwind/frame.h"

#define START 0x1000

static const char *base_name(const struct kmapx_unwind_row *row)
{
	if (row->sp_register == KMAPX_ORC_SP)
		return "sp";
	if (row->sp_register == KMAPX_ORC_BP)
		return "bp";
	return "chain";
}

/*
 * @hex is a function's code: arm64's words, or s390x's bytes. @expected has "OFFSET:RULE" for each
 * row. The caller's stack is at sp+N, bp+N or chain+N, with "*" if that is another stack. After a
 * "/" comes where the return address is saved, from there. "regs" is an exception, and "-" the end.
 */
static void check(const struct kmapx_decoder *decoder, const char *hex, const char *expected)
{
	char text[512];
	char got[256] = "";
	const struct kmapx_unwind_row *row;
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_snapshot *snap;
	uint8_t bytes[128];
	size_t size = test_hex(bytes, hex, decoder == &kmapx_decoder_arm64);

	snprintf(text, sizeof(text),
		 "# kmapx symbols 1 rows=1\n# address size type name owner kind basis\n"
		 "%#x %#zx t f m func elf\n",
		 START, size);
	snap = test_parse(text, strlen(text));
	assert_int_equal(kmapx_follow_functions(&unwind, decoder, snap->regions.at, bytes), 0);
	kmapx_array_for_each(row, &unwind.rows) {
		char rule[32] = "-";

		if (row->type == KMAPX_ORC_REGS)
			snprintf(rule, sizeof(rule), "regs");
		else if (row->type == KMAPX_ORC_CALL)
			snprintf(rule, sizeof(rule), "%s+%d%s/%d", base_name(row), row->sp_offset,
				 row->switches_stack ? "*" : "", row->return_offset);
		snprintf(got + strlen(got), sizeof(got) - strlen(got), "%s%d:%s", *got ? " " : "",
			 (int)(row->address - START), rule);
	}
	assert_string_equal(got, expected);
	free(unwind.rows.at);
	kmapx_snapshot_unref(snap);
}

#define ARM64(hex, expected) check(&kmapx_decoder_arm64, hex, expected)
/* stp x29, x30, [sp, #-32]!; mov x29, sp */
#define A_ENTER "a9be7bfd 910003fd "
#define A_CALL "94001000 "
/* brk #0x800, and brk #4 */
#define A_TRAP "d4210000 "
#define A_KPROBE "d4200080 "
/* ldp x29, x30, [sp], #32; ret */
#define A_LEAVE "a8c27bfd d65f03c0 "

#define S390(hex, expected) check(&kmapx_decoder_s390, hex, expected)
/* stmg %r11,%r15,112(%r15); lay %r15,-48(%r15) */
#define S_ENTER "ebbff0700024 e3f0ffd0ff71 "
#define S_CALL "c0e500001000 "
/* lmg %r11,%r15,160(%r15); br %r14 */
#define S_LEAVE "ebbff0a00004 07fe "

static void a_loop_that_starts_with_a_call_and_moves_sp_goes_by_the_frame_pointer(void **state)
{
	/* nop; sub sp, sp, x1; b to the call */
	ARM64(A_ENTER A_CALL "d503201f cb2163ff 17fffffd", "0:sp+0/0 4:sp+32/-24 8:bp+32/-24 24:-");
}

static void the_frame_holds_from_the_prologue_to_the_epilogue(void **state)
{
	ARM64(A_ENTER A_CALL A_LEAVE, "0:sp+0/0 4:sp+32/-24 16:sp+0/0 20:-");
	S390(S_ENTER S_CALL S_LEAVE, "0:sp+0/0 6:sp+0/136 12:sp+48/136 24:sp+0/0 26:-");
}

static void after_alloca_the_frame_pointer_leads_to_the_caller(void **state)
{
	/* sub sp, sp, x0 ... mov sp, x29 */
	ARM64(A_ENTER "cb2063ff " A_CALL "910003bf " A_LEAVE,
	      "0:sp+0/0 4:sp+32/-24 12:bp+32/-24 20:sp+32/-24 24:sp+0/0 28:-");
	/* lgr %r11,%r15; sgr %r15,%r2 ... lmg %r11,%r15,160(%r11) */
	S390(S_ENTER "b90400bf b90900f2 " S_CALL "ebbfb0a00004 07fe",
	     "0:sp+0/0 6:sp+0/136 12:sp+48/136 20:bp+48/136 32:sp+0/0 34:-");
}

static void another_stack_is_left_by_the_frame_record_or_the_back_chain(void **state)
{
	/* add sp, x16, #0x4000 ... mov sp, x29 */
	ARM64(A_ENTER "9140121f " A_CALL "910003bf " A_LEAVE,
	      "0:sp+0/0 4:sp+32/-24 12:bp+32*/-24 20:sp+32/-24 24:sp+0/0 28:-");
	/* lgr %r10,%r15; lg %r15,0(%r1); stg %r10,152(%r15) ... lgr %r15,%r10 */
	S390(S_ENTER "b90400af e3f010000004 e3a0f0980024 " S_CALL "b90400fa " S_LEAVE,
	     "0:sp+0/0 6:sp+0/136 12:sp+48/136 22:- 28:chain+48*/136 38:sp+48/136 44:sp+0/0 46:-");
}

static void what_follows_a_call_that_never_returns_keeps_its_own_frame(void **state)
{
	/* cbz x0, the ret at the end */
	ARM64("b4000080 " A_ENTER A_CALL "d65f03c0", "0:sp+0/0 8:sp+32/-24 16:sp+0/0 20:-");
	/* Only a static key leads to the second prologue, and nothing shows that it comes back. */
	ARM64(A_ENTER A_CALL A_ENTER A_CALL, "0:sp+0/0 4:sp+32/-24 12:-");
}

static void what_follows_a_trap_or_a_call_needs_more_than_to_go_unrefuted(void **state)
{
	/* A BUG() without a frame, and then one that is reached from within the frame. */
	ARM64("b5000080 " A_TRAP A_TRAP A_TRAP A_ENTER A_CALL "b4ffff80 " A_LEAVE,
	      "0:sp+0/0 8:- 12:sp+32/-24 16:sp+0/0 20:sp+32/-24 36:sp+0/0 40:-");
	/* A static key may lead to this tail call, or to this return. */
	ARM64(A_ENTER A_CALL "f9400020 14001000", "0:sp+0/0 4:sp+32/-24 12:-");
	S390(S_ENTER S_CALL "e32030000004 07fe", "0:sp+0/0 6:sp+0/136 12:sp+48/136 18:-");
	/* A message and then BUG(); and a WARN() that goes on. */
	ARM64(A_ENTER A_CALL A_TRAP, "0:sp+0/0 4:sp+32/-24 16:-");
	ARM64(A_ENTER A_TRAP A_LEAVE, "0:sp+0/0 4:sp+32/-24 16:sp+0/0 20:-");
}

static void rare_ways_to_change_a_register_are_seen(void **state)
{
	/*
	 * ld1 {v8.8b-v11.8b}, [sp], #32; addvl sp, sp, #-1; addg sp, sp, #16, #0;
	 * stg sp, [sp, #-16]!; ldraa x0, [sp, #8]!
	 */
	static const char *const words[] = { "0cdf23e8", "043f57ff", "918103ff", "d93fffff",
					     "f8201fe0" };
	char hex[64];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		snprintf(hex, sizeof(hex), A_ENTER "%s " A_CALL, words[i]);
		ARM64(hex, "0:sp+0/0 4:sp+32/-24 12:bp+32/-24 16:-");
	}
	/* lgr %r11,%r15; dlgr %r10,%r2 or dlg %r10,0(%r2); sgr %r15,%r2 */
	S390(S_ENTER "b90400bf b98700a2 b90900f2 " S_CALL, "0:sp+0/0 6:sp+0/136 12:sp+48/136 24:-");
	S390(S_ENTER "b90400bf e3a020000087 b90900f2 " S_CALL,
	     "0:sp+0/0 6:sp+0/136 12:sp+48/136 26:-");
}

static void a_kprobe_hides_an_instruction_that_may_have_made_the_frame(void **state)
{
	/* The kprobe stands for "sub sp, sp, #48", which the add after the call undoes. */
	ARM64(A_ENTER A_KPROBE A_CALL "9100c3ff " A_LEAVE, "0:sp+0/0 4:sp+32/-24 12:-");
	ARM64(A_KPROBE A_ENTER A_CALL A_LEAVE, "0:sp+0/0 8:sp+32/-24 20:sp+0/0 24:-");
}

static void a_function_that_ftrace_is_tracing_keeps_its_rows(void **state)
{
	/* jg to the trampoline; and a last call that never returns */
	S390("c0f400001000 " S_ENTER S_CALL, "0:sp+0/0 12:sp+0/136 18:sp+48/136 24:-");
}

static void code_that_no_branch_leads_to_gets_the_frame_that_it_rejoins(void **state)
{
	/* ... bl; b back to the epilogue */
	ARM64(A_ENTER A_CALL A_LEAVE A_CALL "17fffffd",
	      "0:sp+0/0 4:sp+32/-24 16:sp+0/0 20:sp+32/-24 28:-");
	/* br x1 may go through a table, and so says nothing of the frame. */
	ARM64(A_ENTER "d61f0020 d61f0020", "0:sp+0/0 4:sp+32/-24 12:-");
}

static void a_branch_may_lead_between_plain_instructions_or_into_one(void **state)
{
	/* b to the second of three nops */
	ARM64(A_ENTER "14000002 d503201f d503201f d503201f " A_CALL A_LEAVE,
	      "0:sp+0/0 4:sp+32/-24 32:sp+0/0 36:-");
	/* j over two bytes of data, which look like the start of a longer instruction */
	S390(S_ENTER "a7f40003 e300 0707 0707 " S_CALL S_LEAVE,
	     "0:sp+0/0 6:sp+0/136 12:sp+48/136 34:sp+0/0 36:-");
	/* j into an lgfi, whose second halfword is "lr %r15,%r1" */
	S390(S_ENTER "a7f40003 c011 18f1 0707 " S_CALL S_LEAVE,
	     "0:sp+0/0 6:sp+0/136 12:sp+48/136 16:-");
}

static void code_that_was_not_called_has_no_caller(void **state)
{
	ARM64(A_CALL "d65f03c0", "");
	/* eret; and a return with the frame still there */
	ARM64("d69f03e0", "");
	ARM64(A_ENTER "d65f03c0", "");
	S390(S_CALL "07fe", "");
}

static void the_caller_of_ftrace_is_not_guessed(void **state)
{
	/* mov x9, x30; bl */
	ARM64("aa1e03e9 " A_CALL "d65f03c0", "0:sp+0/0 7:- 8:sp+0/0 12:-");
}

static void an_exception_from_the_kernel_leads_to_its_registers(void **state)
{
	/* stp x0, x1, [sp]; and add x21, sp, #0x150, or from user space mrs x21, sp_el0 */
	ARM64("a90007e0 910543f5 a9105ff6 " A_CALL "14001000", "15:regs 17:-");
	ARM64("a90007e0 d5384115 a9105ff6 " A_CALL "14001000", "");
	/* With PAN in software, a call comes before stp x22, x23, [sp, #256] saves the pc. */
	ARM64("a90007e0 910543f5 " A_CALL "a9105ff6 " A_CALL "14001000", "19:regs 21:-");
	S390("41b0f0a0 eb07b0180024 eb89b0080024 " S_CALL "0707", "21:regs 23:-");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_frame_holds_from_the_prologue_to_the_epilogue),
		cmocka_unit_test(
			a_loop_that_starts_with_a_call_and_moves_sp_goes_by_the_frame_pointer),
		cmocka_unit_test(after_alloca_the_frame_pointer_leads_to_the_caller),
		cmocka_unit_test(another_stack_is_left_by_the_frame_record_or_the_back_chain),
		cmocka_unit_test(what_follows_a_call_that_never_returns_keeps_its_own_frame),
		cmocka_unit_test(what_follows_a_trap_or_a_call_needs_more_than_to_go_unrefuted),
		cmocka_unit_test(rare_ways_to_change_a_register_are_seen),
		cmocka_unit_test(a_kprobe_hides_an_instruction_that_may_have_made_the_frame),
		cmocka_unit_test(a_function_that_ftrace_is_tracing_keeps_its_rows),
		cmocka_unit_test(code_that_no_branch_leads_to_gets_the_frame_that_it_rejoins),
		cmocka_unit_test(a_branch_may_lead_between_plain_instructions_or_into_one),
		cmocka_unit_test(code_that_was_not_called_has_no_caller),
		cmocka_unit_test(the_caller_of_ftrace_is_not_guessed),
		cmocka_unit_test(an_exception_from_the_kernel_leads_to_its_registers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
