// SPDX-License-Identifier: GPL-2.0-or-later
/* Page tables that map each page of the kernel by itself. */
#include <inttypes.h>

#include "fake.h"

#define INDEX_BITS 9
#define PAGE_SHIFT 12
#define S390_SEGMENT_SHIFT 20
/* Present, writable and large. */
#define X86_LARGE_PAGE 0x83

static uint64_t physical(enum page page)
{
	return PHYSICAL_START + page * PAGE_SIZE;
}

static uint64_t entry_for(enum page page)
{
	switch (machine->elf_machine) {
	case EM_S390:
		return physical(page);
	case EM_RISCV:
		return physical(page) >> 2 | 1;
	case EM_PPC64:
		return __builtin_bswap64(physical(page) | (uint64_t)1 << 63);
	default:
		/* x86's bits for present and writable are arm64's for valid and not a block. */
		return physical(page) | 3;
	}
}

static void put_entry(enum page table, uint64_t index, enum page page)
{
	put_number(page_address(table) + index * WORD_SIZE, entry_for(page), WORD_SIZE);
}

/* Each machine's kernel starts at a multiple of what the last table covers. */
static void put_four_levels(void)
{
	unsigned int shift = PAGE_SHIFT + 3 * INDEX_BITS;
	enum page table = PAGE_PGD;

	for (; shift > PAGE_SHIFT; shift -= INDEX_BITS, table++)
		put_entry(table, (machine->start >> shift) % (1 << INDEX_BITS), table + 1);
	for (enum page page = 0; page < NR_PAGES; page++)
		put_entry(table, page, page);
}

static void map_crowd(void)
{
	for (uint64_t at = CROWD_START; at < CROWD_START + CROWD_SIZE; at += LARGE_PAGE_SIZE) {
		uint64_t index = (machine->start + at) / LARGE_PAGE_SIZE % (1 << INDEX_BITS);

		put_number(page_address(PAGE_PMD) + index * WORD_SIZE,
			   (PHYSICAL_START + at) | X86_LARGE_PAGE, WORD_SIZE);
	}
}

/* An entry that is zero is valid, but leads to memory that the dump lacks. */
static void put_s390_levels(void)
{
	put_entry(PAGE_PGD, machine->start >> S390_SEGMENT_SHIFT, PAGE_PTE);
	for (enum page page = 0; page < NR_PAGES; page++)
		put_entry(PAGE_PTE, page, page);
}

void put_page_tables(FILE *info)
{
	const char *root = machine->elf_machine == EM_X86_64 ? "init_top_pgt" : "swapper_pg_dir";

	if (machine->elf_machine == EM_S390)
		put_s390_levels();
	else
		put_four_levels();
	if (has_option("crowd"))
		map_crowd();
	fprintf(info, "SYMBOL(%s)=%" PRIx64 "\n", root, page_address(PAGE_PGD));
	if (machine->elf_machine == EM_X86_64)
		fprintf(info, "NUMBER(phys_base)=0\nNUMBER(pgtable_l5_enabled)=0\n");
	if (machine->elf_machine == EM_AARCH64)
		fprintf(info, "NUMBER(VA_BITS)=48\nNUMBER(kimage_voffset)=%#" PRIx64 "\n",
			machine->start - PHYSICAL_START);
	if (machine->elf_machine == EM_RISCV)
		fprintf(info, "NUMBER(VA_BITS)=48\nNUMBER(va_kernel_pa_offset)=%#" PRIx64 "\n",
			machine->start - PHYSICAL_START);
}
