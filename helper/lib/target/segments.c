// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the segments of an ELF file that stands for a kernel's memory, and VMCOREINFO's lines. */
#include "target/segments.h"
#include "model/machine.h"

bool kmapx_segments_read(struct kmapx_segments *segments, Elf *elf)
{
	size_t count;

	if (!gelf_getehdr(elf, &segments->header) || elf_getphdrnum(elf, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(elf, (int)i, &segment))
			return false;
		if (segment.p_type == PT_NOTE)
			segments->notes = segment;
		if (segment.p_type != PT_LOAD || !segment.p_filesz)
			continue;
		if (kmapx_array_push(&segments->loads, segment))
			return false;
	}
	return true;
}

bool kmapx_segments_read_fd(struct kmapx_segments *segments, int fd)
{
	bool is_read;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	is_read = kmapx_segments_read(segments, elf);
	elf_end(elf);
	return is_read;
}

const GElf_Phdr *kmapx_segment_at(const struct kmapx_segments *segments, uint64_t address)
{
	const GElf_Phdr *segment;

	kmapx_array_for_each(segment, &segments->loads)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

static bool fits(const GElf_Phdr *segment, uint64_t size)
{
	return segment->p_offset <= size && segment->p_filesz <= size - segment->p_offset;
}

bool kmapx_segments_fit(const struct kmapx_segments *segments, uint64_t size)
{
	const GElf_Phdr *segment;

	kmapx_array_for_each(segment, &segments->loads)
		if (!fits(segment, size))
			return false;
	return fits(&segments->notes, size);
}

const char *kmapx_segments_machine(const struct kmapx_segments *segments)
{
	const struct kmapx_kernel kernel = {
		.bits = segments->header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64,
		.big_endian = segments->header.e_ident[EI_DATA] == ELFDATA2MSB,
	};

	return kmapx_machine_name_for(segments->header.e_machine, &kernel);
}

const char *kmapx_vmcoreinfo_find(const char *lines, const char *key)
{
	size_t length = strlen(key);

	while (*lines) {
		const char *end = strchrnul(lines, '\n');

		if (strncmp(lines, key, length) == 0 && lines[length] == '=')
			return lines + length + 1;
		lines = *end ? end + 1 : end;
	}
	return NULL;
}

int kmapx_vmcoreinfo_copy(const char *lines, const char *key, char **value,
			  struct kmapx_error *error)
{
	const char *found = kmapx_vmcoreinfo_find(lines, key);

	if (!found)
		return 0;
	*value = strndup(found, strcspn(found, "\n"));
	return *value ? 0 : kmapx_fail_memory(error);
}

/* An address has no "0x". Any other number is decimal unless it has one, and may be negative. */
uint64_t kmapx_vmcoreinfo_parse(const char *key, const char *value)
{
	bool is_address = kmapx_starts_with(key, "SYMBOL(") || strcmp(key, "KERNELOFFSET") == 0;

	if (!value)
		return 0;
	return strtoull(value, NULL, is_address ? 16 : 0);
}

uint64_t kmapx_vmcoreinfo_number(const char *lines, const char *key)
{
	return kmapx_vmcoreinfo_parse(key, kmapx_vmcoreinfo_find(lines, key));
}
