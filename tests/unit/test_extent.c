// SPDX-License-Identifier: GPL-2.0-or-later
/* Each case is a layout that a compiler makes, with the size that the linker gives it. */
#include "common/extent/extent.h"
#include "support.h"

#define ADDRESS 0x10000
/* The one address that has a name. */
#define NAMED 0x20000
#define IMAGE_END 0x30000

/* The names of the function at NAMED, and of the one that is measured. */
static const char *named, *function;
static struct kmapx_codegen codegen;

static const struct kmapx_codegen plain = { .alignment = 16 };
static const struct kmapx_codegen mitigated = { .alignment = 16,
						.return_thunks = true,
						.retpolines = true,
						.thunk_prefix = true,
						.traps_after_jumps = true };

static const char *name_at(const void *symbols, u64 address)
{
	return address == NAMED ? named : NULL;
}

static int reset(void **state)
{
	named = "kfree";
	function = "f";
	codegen = plain;
	return 0;
}

/* Returns the size that @rule finds for the code in @hex, whose words are swapped with @swap. */
static u32 extent(kmapx_extent_fn *rule, bool swap, const char *hex)
{
	u8 bytes[256];

	return rule(&(struct kmapx_code){ .name = function,
					  .address = ADDRESS,
					  .bytes = bytes,
					  .size = (u32)test_hex(bytes, hex, swap),
					  .codegen = &codegen,
					  .image_end = IMAGE_END,
					  .name_at = name_at });
}

#define X86(hex) extent(kmapx_extent_x86, false, hex)
#define S390(hex) extent(kmapx_extent_s390, false, hex)
#define ARM64(hex) extent(kmapx_extent_arm64, true, hex)
#define POWERPC(hex) extent(kmapx_extent_powerpc, true, hex)
#define RISCV(hex) extent(kmapx_extent_riscv, true, hex)

/* x86: the call to ftrace, turned off; and the room before a function. */
#define FENTRY "0f1f440000 "
#define PREFIX "90909090909090909090909090909090 "

static void x86_ends_a_return_as_it_was_compiled(void **state)
{
	assert_int_equal(X86(FENTRY "c3 cccccccccccccccccccc"), 6);
	assert_int_equal(X86(FENTRY "c3 662e0f1f840000000000"), 6);
	codegen.traps_after_jumps = true;
	assert_int_equal(X86(FENTRY "c3cc cccccccccccccccccc"), 7);
	codegen = mitigated;
	assert_int_equal(X86(FENTRY "c3cccccccc cccccccccccc"), 10);
	assert_int_equal(X86(FENTRY "c3cccccccc 660f1f440000"), 10);
	named = "srso_return_thunk";
	assert_int_equal(X86(FENTRY "e9f6ff0000 cccccccccccc"), 10);
	/* Assembly may have a bare return. */
	assert_int_equal(X86(FENTRY "c3cc 660f1f840000000000"), 7);
	codegen = plain;
	function = "__SCT__x86_pmu_read";
	assert_int_equal(X86("c3cc909090 0f1f00"), 5);
}

static void x86_keeps_the_trap_after_an_indirect_jump(void **state)
{
	codegen = mitigated;
	assert_int_equal(X86(FENTRY "e9f6ff0000 cccccccccccc"), 10);
	named = "__x86_indirect_thunk_rax";
	assert_int_equal(X86(FENTRY "e9f6ff0000 cccccccccccc"), 11);
	/* Patched: to a bare jump, to one after an lfence, and to a thunk beyond the image. */
	assert_int_equal(X86(FENTRY "ffe0cc6690 cccccccccccc"), 11);
	assert_int_equal(X86(FENTRY "41ffe3cc6690 cccccccccc"), 12);
	assert_int_equal(X86(FENTRY "0faee8ffe0 cccccccccccc"), 11);
	assert_int_equal(X86(FENTRY "e900001000 cccccccccccc"), 11);
}

static void x86_knows_what_llvm_does_otherwise(void **state)
{
	codegen = mitigated;
	codegen.llvm = true;
	assert_int_equal(X86(FENTRY "c3cccccccccc cccccccccc"), 11);
	assert_int_equal(X86(FENTRY "41ffe3cc6690 cccccccccc"), 11);
	/* lld reads the fill of older linker scripts as 0x0000cccc. */
	assert_int_equal(X86(FENTRY "c3cccccccccc 0000cccc00"), 11);
	assert_int_equal(X86(FENTRY "ebf9 000000cccc0000cccc " FENTRY "c3cccccccccc"), 7);
	codegen.llvm = false;
	function = "_RNvCs1_4core5panic";
	assert_int_equal(X86(FENTRY "c3cccccccccc cccccccccc"), 11);
}

static void x86_reads_no_operand_as_padding(void **state)
{
	assert_int_equal(X86(FENTRY "e890909090 660f1f440000"), 10);
	assert_int_equal(X86(FENTRY "ebcc cccccccccccccccccc"), 7);
}

/* With prefixes, nothing nameless can follow unseen, and the last bytes alone may settle it. */
static void x86_decodes_where_the_last_bytes_can_be_read_in_two_ways(void **state)
{
	codegen = mitigated;
	codegen.has_prefixes = true;
	/* "mov %rbp, %rbx; ret", and then "jmp" backwards by 61 bytes. */
	assert_int_equal(X86(FENTRY "4889eb c3cccccccc cccccc"), 13);
	assert_int_equal(X86(FENTRY "488903 ebc3 cccccccccccc"), 10);
	/* A short jump whose distance is the opcode of a long one. */
	assert_int_equal(X86(FENTRY "b801000000 ebe9 0f1f4000"), 12);
	/* An opcode among the operands, before a last instruction that is none of the usual. */
	assert_int_equal(X86(FENTRY "4883e808 ffe0cc6690 cc90"), 15);
	/* A kprobe on the return, after operands that read as a call. */
	assert_int_equal(X86(FENTRY "48c1e83c 83e001 cccccccc"), KMAPX_EXTENT_UNKNOWN);
	/* The jump to the thunk has a prefix, which LLVM's size for a return includes. */
	codegen.llvm = true;
	named = "__x86_return_thunk";
	assert_int_equal(X86(FENTRY "2ee9f5ff0000 cccccccccc"), 11);
}

static void x86_stops_at_a_nameless_function(void **state)
{
	codegen = mitigated;
	assert_int_equal(X86(FENTRY "c3cccccccc 660f1f440000 " FENTRY "c3cccccccc"), 10);
	/* With no padding before it, only its first instruction shows it. */
	assert_int_equal(X86(FENTRY "4889f8 4889f7 c3cccccccc f30f1efa c3cccccccc"), 16);
	codegen.has_prefixes = true;
	assert_int_equal(X86(FENTRY "c3cccccccc 660f1f440000 " PREFIX "31c0 c3cccccccc"), 10);
	assert_int_equal(X86(FENTRY "c3cccccccc 660f1f440000 31c0 c3cccccccc"), 23);
}

static void x86_stops_at_the_type_hash_of_a_nameless_function(void **state)
{
	codegen.has_prefixes = codegen.type_hashes = true;
	assert_int_equal(X86(FENTRY "c3 cccccccccccccccccccc b878563412 9090909090909090909090 c3"),
			 6);
	/* FineIBT has made a check of the hash. */
	assert_int_equal(
		X86(FENTRY "c3 cccccccccccccccccccc f30f1efa 4181ea78563412 7402 0f0b 90 c3"), 6);
}

static void x86_keeps_code_that_belongs_to_the_function(void **state)
{
	/* Code that a jump reaches, that jumps back, and that restores our registers. */
	assert_int_equal(X86(FENTRY "7409 c3 0f1f840000000000 31c0 c3"), 19);
	assert_int_equal(X86(FENTRY "31c0 c3 0f1f840000000000 ffc0 ebf3"), 20);
	assert_int_equal(X86(FENTRY "53 5b c3 0f1f840000000000 31c0 5b c3"), 20);
}

#define MOVES_12 "4889f8 4889f7 4889d1 4889c2 "
#define MOVES_48 MOVES_12 MOVES_12 MOVES_12 MOVES_12
#define TRAPS_32 "cccccccccccccccccccccccccccccccc cccccccccccccccccccccccccccccccc "

static void x86_reads_all_of_a_long_function_when_its_end_is_not_enough(void **state)
{
	codegen.has_prefixes = true;
	assert_int_equal(X86(MOVES_48 MOVES_48 MOVES_48 "c3 cccccccccccccccccccccccccccccc"), 145);
	assert_int_equal(X86(MOVES_12 "31c0 90 c3 " PREFIX MOVES_48 MOVES_48 MOVES_48 "c3"), 16);
	assert_int_equal(
		X86(MOVES_48
		    "c3 cccccccccccccccccccccccccccccc " TRAPS_32 TRAPS_32 TRAPS_32 TRAPS_32),
		49);
}

static void x86_is_silent_without_evidence(void **state)
{
	assert_int_equal(X86(FENTRY "4889d1 0f1f840000000000"), KMAPX_EXTENT_UNKNOWN);
	assert_int_equal(X86("c3cccccccccccccccccccccccccccccc cccccccccccccccccccccccccccccccc"),
			 KMAPX_EXTENT_UNKNOWN);
}

static void s390_drops_padding_and_nameless_functions(void **state)
{
	assert_int_equal(S390("c00400100000 a7290000 07fe 0707 0707"), 12);
	assert_int_equal(S390("c00400100000 07fe c00400100000 07fe"), 8);
	assert_int_equal(S390("c0f400100000 07fe c0f400100000 07fe"), 8);
	/* A tail call, and an operand that looks like padding. */
	assert_int_equal(S390("c00400100000 07fe c0f400007ffc 0707"), 14);
	assert_int_equal(S390("a7f40707 0707 0707"), KMAPX_EXTENT_UNKNOWN);
}

static void arm64_drops_literals_and_replacements(void **state)
{
	assert_int_equal(ARM64("aa1e03e9 d503201f d65f03c0 d503201f 9fa27860 ffffc4f9"), 12);
	assert_int_equal(ARM64("aa1e03e9 d503201f d65f03c0 d53cd040 17fffc86 00000000"), 12);
	assert_int_equal(ARM64("aa1e03e9 d503201f d65f03c0 aa1e03e9 d503201f d65f03c0"), 12);
	assert_int_equal(ARM64("aa1e03e9 b4000040 d65f03c0 14003ffd 00000000"), 16);
}

static void arm64_drops_type_hashes(void **state)
{
	codegen.type_hashes = true;
	/* Hashes that read as a call, a return and a conditional branch. */
	assert_int_equal(ARM64("d503245f 52800000 d65f03c0 96a1b2c3"), 12);
	assert_int_equal(ARM64("d503245f 52800000 d65f03c0 d53cd048 d62b09c6"), 12);
	assert_int_equal(ARM64("d503245f d65f03c0 34000040 d503245f 52800000 d65f03c0"), 8);
	assert_int_equal(ARM64("d503245f d65f03c0 12345678 d503233f d50323bf d65f03c0"), 8);
	/* The next function has no hash. The last word is a tail call or a jump back. */
	assert_int_equal(ARM64("d503245f 94003fff 14003ffe"), 12);
	assert_int_equal(ARM64("a9bf7bfd 94001000 d61f0000"), 12);
	assert_int_equal(ARM64("d503245f d503201f d65f03c0 17ffffff"), 16);
	/* A static key leads to a landing pad, and the prologue comes only there. */
	assert_int_equal(ARM64("d503201f d65f03c0 d503249f f800865e f85f8e5e d65f03c0"), 24);
}

static void arm64_goes_on_after_a_patch(void **state)
{
	codegen.type_hashes = true;
	assert_int_equal(ARM64("d503245f aa1e03e9 97f2c3c5 f9400008 f800865e d65f03c0"), 24);
	assert_int_equal(ARM64("d4200080 aa1e03e9 d503201f d65f03c0"), 16);
}

static void powerpc_keeps_the_slot_after_a_call(void **state)
{
	assert_int_equal(POWERPC("4e800020 60000000 60000000 60420000"), 4);
	assert_int_equal(POWERPC("48001001 60000000 60000000 00000000"), 8);
}

static void powerpc_drops_nameless_functions_and_replacements(void **state)
{
	assert_int_equal(POWERPC("38600000 4e800020 60000000 60000000 3c4c0093 4e800020"), 8);
	assert_int_equal(POWERPC("38600000 4e800020 7c40003c 7c40003c"), 8);
	/* A branch reaches the code after the return. */
	assert_int_equal(POWERPC("41820008 4e800020 7c40003c 60000000"), 12);
}

static void riscv_drops_padding(void **state)
{
	assert_int_equal(RISCV("1141 0141 8082 0001 00000013 0000"), 6);
	assert_int_equal(RISCV("8082 00000013 00000013 1141 8082"), 2);
	assert_int_equal(RISCV("1141 0141"), KMAPX_EXTENT_UNKNOWN);
}

static void riscv_drops_ftrace_pointers(void **state)
{
	codegen.has_prefixes = true;
	assert_int_equal(RISCV("00008297 00000013 8082 0001 0001 0001 80a0a06f ffffffff"), 10);
	assert_int_equal(RISCV("00008297 00000013 4501 4581 4601 8082 01a2b300 ff600000"), 16);
	/* A nameless function follows, with its pointer, or with the NOPs that were there first. */
	assert_int_equal(RISCV("4501 8082 00000013 80a0a060 ffffffff 00008297 00000013 8082"), 4);
	assert_int_equal(RISCV("4501 8082 00000013 00010001 00010001 00010001 00010001 8082"), 4);
	/* The next function has no pointer, and a jump back ends this one. */
	assert_int_equal(RISCV("4501 4581 4601 8082 4505 4585 ff5ff06f"), 16);
}

static void riscv_drops_type_hashes(void **state)
{
	codegen.type_hashes = true;
	/* Hashes that read as arithmetic, as jumps, and as half an instruction. */
	assert_int_equal(RISCV("4501 8082 12345633"), 4);
	assert_int_equal(RISCV("4501 8082 1234506f"), 4);
	assert_int_equal(RISCV("4501 8082 4505 a4d1"), 4);
	assert_int_equal(RISCV("4501 8082 4505 1233"), 4);
	/* The next function has no hash. */
	assert_int_equal(RISCV("4501 8082 4505 bff5"), 8);
	assert_int_equal(RISCV("4501 8082 7fd0f06f"), 8);
	assert_int_equal(RISCV("c119 4505 8082 4501 8082 0001 0001 0001 0001 0001"), 10);
	/* NOPs for ftrace lie between the hash and its function. */
	assert_int_equal(RISCV("4501 8082 1234506f 0001 0001 0001 0001"), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(x86_ends_a_return_as_it_was_compiled, reset),
		cmocka_unit_test_setup(x86_keeps_the_trap_after_an_indirect_jump, reset),
		cmocka_unit_test_setup(x86_knows_what_llvm_does_otherwise, reset),
		cmocka_unit_test_setup(x86_reads_no_operand_as_padding, reset),
		cmocka_unit_test_setup(x86_decodes_where_the_last_bytes_can_be_read_in_two_ways,
				       reset),
		cmocka_unit_test_setup(x86_stops_at_a_nameless_function, reset),
		cmocka_unit_test_setup(x86_stops_at_the_type_hash_of_a_nameless_function, reset),
		cmocka_unit_test_setup(x86_keeps_code_that_belongs_to_the_function, reset),
		cmocka_unit_test_setup(x86_reads_all_of_a_long_function_when_its_end_is_not_enough,
				       reset),
		cmocka_unit_test_setup(x86_is_silent_without_evidence, reset),
		cmocka_unit_test_setup(s390_drops_padding_and_nameless_functions, reset),
		cmocka_unit_test_setup(arm64_drops_literals_and_replacements, reset),
		cmocka_unit_test_setup(arm64_drops_type_hashes, reset),
		cmocka_unit_test_setup(arm64_goes_on_after_a_patch, reset),
		cmocka_unit_test_setup(powerpc_keeps_the_slot_after_a_call, reset),
		cmocka_unit_test_setup(powerpc_drops_nameless_functions_and_replacements, reset),
		cmocka_unit_test_setup(riscv_drops_padding, reset),
		cmocka_unit_test_setup(riscv_drops_ftrace_pointers, reset),
		cmocka_unit_test_setup(riscv_drops_type_hashes, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
