// SPDX-License-Identifier: GPL-2.0-or-later
/* What must not be read: by the rule alone, and from a made-up /proc/kcore. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/holes.h"
#include "support.h"
#include "target/target.h"

#define TEXT 0x1000
#define TEXT_SIZE 8

#define ROW(address, name) "0x000000000000" #address " 0x0 T " #name " vmlinux marker none\n"
#define STEXT ROW(1002, _stext)
#define HYP_START ROW(1004, __hyp_idmap_text_start)
#define HYP_END ROW(1006, __hyp_text_end)

#define WHOLE "vmlinux text 0x0000000000001000 0x8\n"

static int count_rows(const char *rows)
{
	int count = 0;

	for (; *rows; rows++)
		count += *rows == '\n';
	return count;
}

/* A core file with a segment for each byte, which is empty where @bytes has a '.'. */
static int make_kcore(unsigned int machine, const char *bytes)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segments[TEXT_SIZE];
	} file = { .header = {
			   .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
					EV_CURRENT },
			   .e_type = ET_CORE,
			   .e_machine = (Elf64_Half)machine,
			   .e_phoff = sizeof(Elf64_Ehdr),
			   .e_phentsize = sizeof(Elf64_Phdr),
			   .e_phnum = TEXT_SIZE,
		   } };
	int fd = memfd_create("kcore", 0);

	for (size_t i = 0; i < TEXT_SIZE; i++)
		file.segments[i] = (Elf64_Phdr){ .p_type = PT_LOAD,
						 .p_vaddr = TEXT + i,
						 .p_offset = sizeof(file) + i,
						 .p_filesz = bytes[i] != '.' };
	assert_int_equal(write(fd, &file, sizeof(file)), sizeof(file));
	assert_int_equal(write(fd, "abcdefgh", TEXT_SIZE), TEXT_SIZE);
	return fd;
}

/*
 * Memory is "abcdefgh". A '.' in @expected is a byte that must come out as zero, and
 * that the made-up file lacks, so that to read it is to fail.
 */
static void check_regions(unsigned int machine, const char *key, const char *regions,
			  const char *symbols, const char *expected)
{
	int fd = make_kcore(machine, expected);
	struct kmapx_target *target;
	char path[32];
	struct kmapx_region range = { TEXT, TEXT_SIZE, .kind = KMAPX_TEXT };
	char text[1024], got[TEXT_SIZE + 1] = "????????";
	struct kmapx_error error;
	struct kmapx_snapshot *snap;

	snprintf(text, sizeof(text),
		 "# kmapx regions 1 rows=%d %s\n# owner kind start size\n%s"
		 "# kmapx symbols 1 rows=%d\n# address size type name owner kind basis\n%s",
		 count_rows(regions), key, regions, count_rows(symbols), symbols);
	snap = test_parse(text, strlen(text));
	range.owner = kmapx_core(snap);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	target = kmapx_live_target_create(path, snap);
	assert_int_equal(kmapx_target_open_memory(target, &error), 0);

	assert_int_equal(kmapx_target_read_code(target, &range, (uint8_t *)got, &error), 0);
	for (size_t i = 0; i < TEXT_SIZE; i++)
		if (!got[i])
			got[i] = '.';
	assert_string_equal(got, expected);
	kmapx_target_close(target);
	close(fd);
	kmapx_snapshot_unref(snap);
}

static void check_read(unsigned int machine, const char *key, const char *symbols,
		       const char *expected)
{
	check_regions(machine, key, WHOLE, symbols, expected);
}

static void arm64_skips_the_header_and_a_hypervisor_that_may_be_protected(void **state)
{
	check_read(EM_AARCH64, "protected_kvm=1", STEXT HYP_START HYP_END, "..cd..gh");
	check_read(EM_AARCH64, "", STEXT HYP_START HYP_END, "..cd..gh");
	check_read(EM_AARCH64, "protected_kvm=0", STEXT HYP_START HYP_END, "..cdefgh");
}

static void a_hole_with_an_unlisted_edge_runs_to_that_end_of_the_text(void **state)
{
	check_read(EM_AARCH64, "protected_kvm=1", STEXT HYP_START, "..cd....");
	check_read(EM_AARCH64, "protected_kvm=1", STEXT HYP_END, "......gh");
	check_read(EM_AARCH64, "protected_kvm=1", STEXT, "........");
}

static void other_machines_have_no_holes(void **state)
{
	check_read(EM_X86_64, "", STEXT HYP_START HYP_END, "abcdefgh");
}

static void code_before_text_is_left_out_only_if_kcore_lacks_it(void **state)
{
	check_read(EM_RISCV, "", ROW(1003, _text), "...defgh");
	check_read(EM_RISCV, "", ROW(1003, _text), "abcdefgh");
}

/* perf has one snapshot for the core, and RISC-V 5.10 has its init memory within that. */
static void what_lies_between_two_regions_of_text_is_not_read(void **state)
{
	check_regions(EM_RISCV, "",
		      "vmlinux text 0x0000000000001000 0x2\n"
		      "vmlinux text 0x0000000000001005 0x3\n",
		      "", "ab...fgh");
}

static void one_byte_in_a_hole_is_an_overlap(void **state)
{
	const struct kmapx_holes holes = { .header = { 0, 10 }, .hypervisor = { 20, 30 } };

	assert_true(kmapx_holes_overlap(&holes, 9, 1));
	assert_false(kmapx_holes_overlap(&holes, 10, 10));
	assert_true(kmapx_holes_overlap(&holes, 10, 11));
	assert_true(kmapx_holes_overlap(&holes, 15, 100));
	assert_true(kmapx_holes_overlap(&holes, 29, 1));
	assert_false(kmapx_holes_overlap(&holes, 30, 100));
	assert_false(kmapx_holes_overlap(&(struct kmapx_holes){ 0 }, 0, 100));
}

static void only_initialised_data_that_the_kernel_has_kept_is_readable(void **state)
{
	const struct kmapx_part parts[KMAPX_NR_PARTS] = {
		[KMAPX_PART_TEXT] = { .start = 100, .end = 200 },
		[KMAPX_PART_RODATA] = { .start = 200, .end = 300 },
		[KMAPX_PART_DATA] = { .start = 400, .end = 600 },
		[KMAPX_PART_INIT] = { .start = 450, .end = 460 },
		[KMAPX_PART_BSS] = { .start = 600, .end = 700 },
	};
	const struct kmapx_holes holes = { .hypervisor_rodata = { 250, 260 },
					   .hypervisor_data = { 500, 510 } };
	/* Eight bytes from each. */
	const uint64_t readable[] = { 200, 242, 260, 292, 400, 442, 460, 492, 510, 592 };
	const uint64_t closed[] = {
		0, 150, 243, 259, 293, 350, 443, 459, 493, 509, 593, 600, ~0ULL
	};

	for (size_t i = 0; i < ARRAY_SIZE(readable); i++)
		assert_true(kmapx_data_is_readable(parts, &holes, readable[i], 8));
	for (size_t i = 0; i < ARRAY_SIZE(closed); i++)
		assert_false(kmapx_data_is_readable(parts, &holes, closed[i], 8));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(arm64_skips_the_header_and_a_hypervisor_that_may_be_protected),
		cmocka_unit_test(a_hole_with_an_unlisted_edge_runs_to_that_end_of_the_text),
		cmocka_unit_test(other_machines_have_no_holes),
		cmocka_unit_test(code_before_text_is_left_out_only_if_kcore_lacks_it),
		cmocka_unit_test(what_lies_between_two_regions_of_text_is_not_read),
		cmocka_unit_test(one_byte_in_a_hole_is_an_overlap),
		cmocka_unit_test(only_initialised_data_that_the_kernel_has_kept_is_readable),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
