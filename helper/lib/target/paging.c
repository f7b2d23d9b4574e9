// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Follows a dumped kernel's page tables. libkdumpfile can too, but its releases in use can't for
 * s390x from Linux 6.10, nor in QEMU's dumps of arm64.
 */
#include "model/machine.h"
#include "target/dump_file.h"

#define ENTRY_SIZE 8
#define BIT(number) ((uint64_t)1 << (number))
/* The bits from @low up to @high, less that one. */
#define BITS(high, low) (BIT(high) - BIT(low))

/* Where an entry of a page table leads. */
struct step {
	bool is_valid, is_page;
	uint64_t physical;
};

struct kmapx_page_format {
	/* @shift tells the level: an entry there covers 1 << @shift bytes. */
	struct step (*decode)(uint64_t entry, unsigned int shift, bool is_last);
	bool big_endian;
	/* What a kernel's address has above the bits that the tables translate. */
	uint64_t high_bits;
};

/* Gives @paging tables of one page each, for addresses of @va_bits. Returns 1, or 0 if none fit. */
static size_t set_levels(struct kmapx_paging *paging, uint64_t va_bits, uint64_t page_size)
{
	unsigned int page_shift, index_bits;

	if (page_size < KMAPX_DUMP_PAGE || va_bits > 64)
		return 0;
	page_shift = (unsigned int)__builtin_ctzll(page_size);
	if (page_shift < 12 || va_bits <= page_shift)
		return 0;
	index_bits = page_shift - 3;
	paging->nr_levels = ((unsigned int)va_bits - page_shift + index_bits - 1) / index_bits;
	if (paging->nr_levels > KMAPX_PAGING_LEVELS_MAX)
		return 0;

	paging->shifts[0] = (uint8_t)va_bits;
	for (unsigned int i = 1; i <= paging->nr_levels; i++)
		paging->shifts[i] = (uint8_t)(page_shift + (paging->nr_levels - i) * index_bits);
	return 1;
}

/* x86-64 */

#define X86_KERNEL_MAP 0xffffffff80000000ULL
#define X86_PRESENT BIT(0)
#define X86_LARGE_PAGE BIT(7)

static struct step x86_decode(uint64_t entry, unsigned int shift, bool is_last)
{
	return (struct step){
		.is_valid = entry & X86_PRESENT,
		.is_page = is_last || (entry & X86_LARGE_PAGE),
		.physical = entry & BITS(52, 12),
	};
}

static size_t x86_guess(const char *vmcoreinfo, struct kmapx_paging *paging)
{
	static const struct kmapx_page_format format = { .decode = x86_decode,
							 .high_bits = UINT64_MAX };

	paging->format = &format;
	paging->root = kmapx_vmcoreinfo_number(vmcoreinfo, "SYMBOL(init_top_pgt)") -
		       X86_KERNEL_MAP + kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(phys_base)");
	paging->ignored_bits = kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(sme_mask)");
	return set_levels(
		paging, kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(pgtable_l5_enabled)") ? 57 : 48,
		4096);
}

/* arm64 */

#define ARM64_VALID BIT(0)
#define ARM64_NOT_BLOCK BIT(1)

static struct step arm64_decode(uint64_t entry, unsigned int shift, bool is_last)
{
	return (struct step){
		.is_valid = entry & ARM64_VALID,
		.is_page = is_last || !(entry & ARM64_NOT_BLOCK),
		.physical = entry & BITS(50, 12),
	};
}

/*
 * A kernel that was built for more bits than its CPU has leaves its top table out, or with 64 KiB
 * pages only the most of it.
 */
static size_t arm64_guess(const char *vmcoreinfo, struct kmapx_paging *pagings)
{
	static const struct kmapx_page_format format = { .decode = arm64_decode,
							 .high_bits = UINT64_MAX };
	const uint64_t va_bits[] = { 64 - kmapx_vmcoreinfo_number(vmcoreinfo,
								  "NUMBER(TCR_EL1_T1SZ)"),
				     kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(VA_BITS)") };
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(va_bits); i++) {
		pagings[count].format = &format;
		pagings[count].root = kmapx_vmcoreinfo_number(vmcoreinfo,
							      "SYMBOL(swapper_pg_dir)") -
				      kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(kimage_voffset)");
		count += set_levels(&pagings[count], va_bits[i],
				    kmapx_vmcoreinfo_number(vmcoreinfo, "PAGESIZE"));
	}
	return count;
}

/* s390x */

/* Where the lowcore has the kernel's address-space-control element. */
#define S390_KERNEL_ASCE 0x388
/* In that, and in a table's entry: how many levels of region tables lie above the segments. */
#define S390_TABLE_TYPE(word) (((word) >> 2) & 3)
#define S390_SEGMENT_SHIFT 20
#define S390_TABLE_INVALID 0x20
#define S390_LARGE_PAGE 0x400
#define S390_PAGE_INVALID 0x400

static struct step s390_decode(uint64_t entry, unsigned int shift, bool is_last)
{
	/* A page table takes only half of a page. */
	uint64_t flags = shift == S390_SEGMENT_SHIFT ? 0x7ff : 0xfff;

	return (struct step){
		.is_valid = !(entry & (is_last ? S390_PAGE_INVALID : S390_TABLE_INVALID)),
		.is_page = is_last || (entry & S390_LARGE_PAGE),
		.physical = entry & ~flags,
	};
}

static void s390_set_root(struct kmapx_paging *paging, uint64_t root, uint64_t type)
{
	static const struct kmapx_page_format format = { .decode = s390_decode,
							 .big_endian = true };
	static const uint8_t shifts[] = { 64, 53, 42, 31, S390_SEGMENT_SHIFT, 12 };

	paging->format = &format;
	paging->root = root;
	paging->nr_levels = 2 + (unsigned int)type;
	memcpy(paging->shifts, shifts + (KMAPX_PAGING_LEVELS_MAX - paging->nr_levels),
	       paging->nr_levels + 1);
}

static bool s390_read_word(struct kmapx_dump_file *file, uint64_t address, uint64_t *word)
{
	struct kmapx_error ignored;
	uint8_t bytes[ENTRY_SIZE];

	if (address % ENTRY_SIZE ||
	    kmapx_dump_file_read(file, address, bytes, sizeof(bytes), &ignored))
		return false;
	*word = kmapx_load(bytes, sizeof(bytes), true);
	return true;
}

/* The lowcore's layout has changed, but older kernels lie at their own physical addresses. */
static size_t s390_guess(struct kmapx_dump_file *file, const char *vmcoreinfo,
			 struct kmapx_paging *pagings)
{
	uint64_t top_table = kmapx_vmcoreinfo_number(vmcoreinfo, "SYMBOL(swapper_pg_dir)");
	size_t count = 0;
	uint64_t word;

	if (s390_read_word(file, S390_KERNEL_ASCE, &word))
		s390_set_root(&pagings[count++], word & ~(uint64_t)0xfff, S390_TABLE_TYPE(word));
	if (s390_read_word(file, top_table, &word))
		s390_set_root(&pagings[count++], top_table, S390_TABLE_TYPE(word));
	return count;
}

/* riscv64 */

#define RISCV_VALID BIT(0)
#define RISCV_PERMISSIONS BITS(4, 1)

static struct step riscv_decode(uint64_t entry, unsigned int shift, bool is_last)
{
	return (struct step){
		.is_valid = entry & RISCV_VALID,
		.is_page = is_last || (entry & RISCV_PERMISSIONS),
		.physical = (entry & BITS(54, 10)) << 2,
	};
}

static size_t riscv_guess(const char *vmcoreinfo, struct kmapx_paging *paging)
{
	static const struct kmapx_page_format format = { .decode = riscv_decode,
							 .high_bits = UINT64_MAX };

	paging->format = &format;
	paging->root = kmapx_vmcoreinfo_number(vmcoreinfo, "SYMBOL(swapper_pg_dir)") -
		       kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(va_kernel_pa_offset)");
	return set_levels(paging, kmapx_vmcoreinfo_number(vmcoreinfo, "NUMBER(VA_BITS)"), 4096);
}

/* ppc64, with the radix MMU. Its tables are big-endian whatever the kernel is. */

#define PPC64_LINEAR_MAP 0xc000000000000000ULL
#define PPC64_VALID BIT(63)
#define PPC64_PAGE BIT(62)

static struct step ppc64_decode(uint64_t entry, unsigned int shift, bool is_last)
{
	bool is_page = is_last || (entry & PPC64_PAGE);

	return (struct step){
		.is_valid = entry & PPC64_VALID,
		.is_page = is_page,
		.physical = entry & (is_page ? BITS(57, 12) : BITS(60, 8)),
	};
}

static size_t ppc64_guess(const char *vmcoreinfo, struct kmapx_paging *paging)
{
	static const struct kmapx_page_format format = { .decode = ppc64_decode,
							 .big_endian = true,
							 .high_bits = PPC64_LINEAR_MAP };

	*paging = (struct kmapx_paging){
		.format = &format,
		.root = kmapx_vmcoreinfo_number(vmcoreinfo, "SYMBOL(swapper_pg_dir)") -
			PPC64_LINEAR_MAP,
		.shifts = { 52, 39, 30, 21,
			    kmapx_vmcoreinfo_number(vmcoreinfo, "PAGESIZE") == 4096 ? 12 : 16 },
		.nr_levels = 4,
	};
	return 1;
}

size_t kmapx_paging_guess(struct kmapx_dump_file *file, const char *vmcoreinfo,
			  struct kmapx_paging pagings[KMAPX_PAGINGS_MAX])
{
	memset(pagings, 0, KMAPX_PAGINGS_MAX * sizeof(pagings[0]));
	switch (kmapx_machine_find(file->arch)->isa) {
	case KMAPX_ISA_X86_64:
		return x86_guess(vmcoreinfo, pagings);
	case KMAPX_ISA_ARM64:
		return arm64_guess(vmcoreinfo, pagings);
	case KMAPX_ISA_S390:
		return s390_guess(file, vmcoreinfo, pagings);
	case KMAPX_ISA_RISCV64:
		return riscv_guess(vmcoreinfo, pagings);
	case KMAPX_ISA_PPC64LE:
		return ppc64_guess(vmcoreinfo, pagings);
	default:
		return 0;
	}
}

static bool is_kernel_address(const struct kmapx_paging *paging, uint64_t address)
{
	unsigned int va_bits = paging->shifts[0];

	return va_bits == 64 || !((address ^ paging->format->high_bits) >> va_bits);
}

int kmapx_paging_translate(const struct kmapx_paging *paging, struct kmapx_dump_file *file,
			   uint64_t address, struct kmapx_mapping *page, struct kmapx_error *error)
{
	const struct kmapx_page_format *format = paging->format;
	struct step step = { .physical = paging->root };

	if (!is_kernel_address(paging, address) || paging->root % ENTRY_SIZE)
		return -ENODATA;
	for (unsigned int level = 0; !step.is_page; level++) {
		unsigned int shift = paging->shifts[level + 1];
		uint64_t index = (address >> shift) & BITS(paging->shifts[level] - shift, 0);
		uint8_t bytes[ENTRY_SIZE];
		uint64_t entry;
		int err = kmapx_dump_file_read(file, step.physical + index * ENTRY_SIZE, bytes,
					       sizeof(bytes), error);

		if (err)
			return err;
		entry = kmapx_load(bytes, sizeof(bytes), format->big_endian);
		step = format->decode(entry & ~paging->ignored_bits, shift,
				      level + 1 == paging->nr_levels);
		if (!step.is_valid)
			return -ENODATA;
		page->size = BIT(shift);
	}
	page->start = address & ~(page->size - 1);
	page->physical = step.physical & ~(page->size - 1);
	return 0;
}
