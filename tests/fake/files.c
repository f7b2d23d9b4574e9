// SPDX-License-Identifier: GPL-2.0-or-later
/* Wraps the kernel's memory as each kind of dump and of image. */
#include "fake.h"

#define IMAGE_SIZE (PAGE_LOG * PAGE_SIZE)
#define PAGES_SIZE (NR_PAGES * PAGE_SIZE)
#define PRSTATUS_PID 32

/* A compressed dump's blocks, which are pages: two headers, two bitmaps and the descriptors. */
enum {
	HEADER,
	SUB_HEADER,
	ALL_PAGES,
	KEPT_PAGES,
	DESCRIPTORS,
	NR_BLOCKS
};

static void pad_to(struct kmapx_bytes *file, size_t size)
{
	kmapx_bytes_zeros(file, size - file->data.count);
}

static void add_at(struct kmapx_bytes *file, size_t offset, uint64_t value, size_t size)
{
	pad_to(file, offset);
	kmapx_bytes_number(file, value, size);
}

/* One CPU, whose registers are all zeros, and VMCOREINFO. */
static struct kmapx_bytes make_notes(void)
{
	const char *info = (const char *)bytes_at(page_address(PAGE_VMCOREINFO));
	struct kmapx_bytes notes = { .big_endian = machine->big_endian };
	uint8_t prstatus[512] = { 0 };

	if (!has_option("no-pid"))
		kmapx_store(prstatus + PRSTATUS_PID, RUNNING_PID, 4, machine->big_endian);
	add_note(&notes, "CORE", NT_PRSTATUS, prstatus, machine->prstatus_size);
	if (!has_option("no-note"))
		add_note(&notes, "VMCOREINFO", 0, info, strlen(info));
	return notes;
}

static void add_elf_header(struct kmapx_bytes *file, uint16_t type, size_t nr_segments)
{
	kmapx_bytes_put(file, ELFMAG, SELFMAG);
	add_at(file, EI_CLASS, ELFCLASS64, 1);
	add_at(file, EI_DATA, machine->big_endian ? ELFDATA2MSB : ELFDATA2LSB, 1);
	add_at(file, EI_VERSION, EV_CURRENT, 1);
	add_at(file, offsetof(Elf64_Ehdr, e_type), type, 2);
	add_at(file, offsetof(Elf64_Ehdr, e_machine), machine->elf_machine, 2);
	add_at(file, offsetof(Elf64_Ehdr, e_version), EV_CURRENT, 4);
	add_at(file, offsetof(Elf64_Ehdr, e_phoff), sizeof(Elf64_Ehdr), 8);
	add_at(file, offsetof(Elf64_Ehdr, e_ehsize), sizeof(Elf64_Ehdr), 2);
	add_at(file, offsetof(Elf64_Ehdr, e_phentsize), sizeof(Elf64_Phdr), 2);
	add_at(file, offsetof(Elf64_Ehdr, e_phnum), nr_segments, 2);
	pad_to(file, sizeof(Elf64_Ehdr));
}

static void add_segment(struct kmapx_bytes *file, const Elf64_Phdr *segment)
{
	const uint64_t words[] = { segment->p_offset, segment->p_vaddr, segment->p_paddr,
				   segment->p_filesz, segment->p_memsz, segment->p_align };

	kmapx_bytes_number(file, segment->p_type, 4);
	kmapx_bytes_number(file, segment->p_flags, 4);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		kmapx_bytes_number(file, words[i], 8);
}

/* The file has the memory from its second page on. */
static Elf64_Phdr load_segment(uint64_t first, uint64_t size)
{
	return (Elf64_Phdr){
		.p_type = PT_LOAD,
		.p_offset = (1 + first) * PAGE_SIZE,
		.p_vaddr = machine->start + first * PAGE_SIZE,
		.p_paddr = PHYSICAL_START + first * PAGE_SIZE,
		.p_filesz = size,
		.p_memsz = size,
	};
}

void write_elf_dump(struct kmapx_bytes *file)
{
	const size_t nr_segments = 1 + NR_PAGES + has_option("crowd");
	struct kmapx_bytes notes = make_notes();
	Elf64_Phdr segment = {
		.p_type = PT_NOTE,
		.p_offset = sizeof(Elf64_Ehdr) + nr_segments * sizeof(Elf64_Phdr),
		.p_filesz = notes.data.count,
	};

	add_elf_header(file, ET_CORE, nr_segments);
	add_segment(file, &segment);
	for (enum page page = 0; page < NR_PAGES; page++) {
		segment = load_segment(page, PAGE_SIZE);
		/* As makedumpfile -E leaves a page out. By ELF's own rules it is then zeros. */
		if (lacks(page))
			segment.p_filesz = 0;
		add_segment(file, &segment);
	}
	if (has_option("crowd")) {
		segment = load_segment(CROWD_START / PAGE_SIZE, CROWD_SIZE);
		add_segment(file, &segment);
	}
	kmapx_bytes_put(file, notes.data.at, notes.data.count);
	pad_to(file, PAGE_SIZE);
	kmapx_bytes_put(file, memory, has_option("crowd") ? sizeof(memory) : PAGES_SIZE);
	kmapx_bytes_deinit(&notes);
}

/* makedumpfile's struct disk_dump_header, and its struct kdump_sub_header with the notes. */
static void add_kdump_headers(struct kmapx_bytes *file)
{
	const uint64_t nr_frames = PHYSICAL_START / PAGE_SIZE + NR_PAGES;
	const size_t sub_header = SUB_HEADER * PAGE_SIZE;
	struct kmapx_bytes notes = make_notes();

	kmapx_bytes_put(file, "KDUMP   ", 8);
	add_at(file, 8, 6, 4); /* header_version */
	pad_to(file, 272); /* utsname.machine */
	kmapx_bytes_string(file, machine->name, 1);
	add_at(file, 428, PAGE_SIZE, 4); /* block_size */
	add_at(file, 432, 1, 4); /* sub_hdr_size */
	add_at(file, 436, 2, 4); /* bitmap_blocks */
	add_at(file, 440, nr_frames, 4); /* max_mapnr */
	add_at(file, 460, 1, 4); /* nr_cpus */

	add_at(file, sub_header + 48, sub_header + 104, 8); /* offset_note */
	add_at(file, sub_header + 56, notes.data.count, 8); /* size_note */
	add_at(file, sub_header + 96, nr_frames, 8); /* max_mapnr_64 */
	kmapx_bytes_put(file, notes.data.at, notes.data.count);
	kmapx_bytes_deinit(&notes);
}

static void add_bitmap(struct kmapx_bytes *file, size_t block)
{
	uint8_t bits[(NR_PAGES + 7) / 8] = { 0 };

	for (enum page page = 0; page < NR_PAGES; page++)
		if (block == ALL_PAGES || !lacks(page))
			bits[page / 8] |= 1 << page % 8;
	pad_to(file, block * PAGE_SIZE + PHYSICAL_START / PAGE_SIZE / 8);
	kmapx_bytes_put(file, bits, sizeof(bits));
}

/* No page is compressed, so that a fuzzer can change it. */
void write_kdump(struct kmapx_bytes *file)
{
	add_kdump_headers(file);
	add_bitmap(file, ALL_PAGES);
	add_bitmap(file, KEPT_PAGES);
	pad_to(file, DESCRIPTORS * PAGE_SIZE);
	for (enum page page = 0; page < NR_PAGES; page++) {
		if (lacks(page))
			continue;
		kmapx_bytes_number(file, (NR_BLOCKS + page) * PAGE_SIZE, 8);
		kmapx_bytes_number(file, PAGE_SIZE, 4);
		kmapx_bytes_zeros(file, 12);
	}
	pad_to(file, NR_BLOCKS * PAGE_SIZE);
	kmapx_bytes_put(file, memory, PAGES_SIZE);
}

/* A header with the type and the version, a record for each block, and the end. */
void write_flattened(struct kmapx_bytes *file)
{
	struct kmapx_bytes dump = { .big_endian = machine->big_endian };

	write_kdump(&dump);
	file->big_endian = true;
	kmapx_bytes_string(file, "makedumpfile", 16);
	kmapx_bytes_number(file, 1, 8);
	kmapx_bytes_number(file, 1, 8);
	pad_to(file, PAGE_SIZE);
	for (size_t offset = 0; offset < dump.data.count; offset += PAGE_SIZE) {
		kmapx_bytes_number(file, offset, 8);
		kmapx_bytes_number(file, PAGE_SIZE, 8);
		kmapx_bytes_put(file, dump.data.at + offset, PAGE_SIZE);
	}
	kmapx_bytes_number(file, UINT64_MAX, 8);
	kmapx_bytes_number(file, UINT64_MAX, 8);
	kmapx_bytes_deinit(&dump);
}

/* Stripped, as within a bzImage. */
void write_vmlinux(struct kmapx_bytes *file)
{
	const Elf64_Phdr segment = load_segment(PAGE_TEXT, IMAGE_SIZE);

	add_elf_header(file, ET_EXEC, 1);
	add_segment(file, &segment);
	pad_to(file, PAGE_SIZE);
	kmapx_bytes_put(file, memory, IMAGE_SIZE);
}

/* kmapx takes a table for one only if it is long, so this goes over the empty lists many times. */
static void add_relocations(struct kmapx_bytes *file)
{
	for (uint64_t i = 0; i < 1024; i++) {
		uint64_t offset = PAGE_DATA * PAGE_SIZE + EMPTY_LISTS +
				  i / 2 % NR_EMPTY_LISTS * size_of("list_head");
		uint64_t pointer = offset + i % 2 * WORD_SIZE;

		kmapx_bytes_patch(file, pointer, 0, WORD_SIZE);
		kmapx_bytes_number(file, machine->start + pointer, WORD_SIZE);
		kmapx_bytes_number(file, R_AARCH64_RELATIVE, WORD_SIZE);
		kmapx_bytes_number(file, machine->start + offset, WORD_SIZE);
	}
}

void write_raw_image(struct kmapx_bytes *file)
{
	if (machine->elf_machine == EM_AARCH64)
		put_bytes(machine->start + 0x38, "ARMd", 4);
	else if (machine->elf_machine == EM_S390)
		put_number(machine->start + 8, 0x0200001860000050, 8);
	else
		return;
	kmapx_bytes_put(file, memory, IMAGE_SIZE);
	if (has_option("unrelocated"))
		add_relocations(file);
}
