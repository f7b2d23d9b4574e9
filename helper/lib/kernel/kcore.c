// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds addresses in /proc/kcore, and reads only the memory that is safe to. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/holes.h"
#include "kernel/host.h"
#include "kernel/kcore.h"

#define KCORE "/proc/kcore"

static int explain_closed(struct kmapx_error *error)
{
	int err = kmapx_fail_errno(error, "cannot open " KCORE);

	if (err == -ENOENT)
		kmapx_error_set(error, "there is no " KCORE ": the kernel lacks CONFIG_PROC_KCORE");
	else if (strcmp(kmapx_host_lockdown().text, "confidentiality") == 0)
		kmapx_error_set(error,
				KCORE " is closed: the kernel is locked down for confidentiality");
	else if (err == -EPERM || err == -EACCES)
		kmapx_error_set(
			error, KCORE
			" is closed: it needs root with CAP_SYS_RAWIO, and no confidentiality lockdown");
	return err;
}

static bool read_segments(struct kmapx_kcore *kcore, Elf *elf)
{
	GElf_Phdr segment;
	GElf_Ehdr header;
	size_t count;

	if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &count))
		return false;
	kcore->machine = header.e_machine;
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(elf, (int)i, &segment) ||
		    (segment.p_type == PT_LOAD && kmapx_array_push(&kcore->segments, segment)))
			return false;
		if (segment.p_type == PT_NOTE)
			kcore->notes = segment;
	}
	return true;
}

/* On failure there is nothing to close. */
int kmapx_kcore_open(struct kmapx_kcore *kcore, struct kmapx_error *error)
{
	Elf *elf;
	bool ok;

	*kcore = (struct kmapx_kcore){ .fd = open(KCORE, O_RDONLY | O_CLOEXEC) };
	if (kcore->fd < 0)
		return explain_closed(error);
	elf_version(EV_CURRENT);
	elf = elf_begin(kcore->fd, ELF_C_READ, NULL);
	ok = read_segments(kcore, elf);
	elf_end(elf);
	if (ok)
		return 0;
	kmapx_kcore_close(kcore);
	return kmapx_fail(error, ENOEXEC, KCORE " has no readable ELF headers");
}

void kmapx_kcore_close(struct kmapx_kcore *kcore)
{
	free(kcore->segments.at);
	close(kcore->fd);
}

/* The last note is vmcoreinfo, which is text. A kernel that can't move doesn't give an offset. */
int kmapx_kcore_slide(const struct kmapx_kcore *kcore, uint64_t *slide, struct kmapx_error *error)
{
	static const char first_key[] = "OSRELEASE=", key[] = "\nKERNELOFFSET=";
	size_t size = kcore->notes.p_filesz;
	char *notes = calloc(size + 1, 1);
	const char *text = NULL, *value;

	if (!notes)
		return kmapx_fail_memory(error);
	if (pread(kcore->fd, notes, size, (off_t)kcore->notes.p_offset) > 0)
		text = memmem(notes, size, first_key, sizeof(first_key) - 1);
	value = text ? strstr(text, key) : NULL;
	*slide = value ? strtoull(value + sizeof(key) - 1, NULL, 16) : 0;
	free(notes);
	return text ? 0 :
		      kmapx_fail(error, ENODATA,
				 KCORE " has no vmcoreinfo to tell the KASLR offset");
}

static const GElf_Phdr *segment_at(const struct kmapx_kcore *kcore, uint64_t address)
{
	const GElf_Phdr *segment;

	kmapx_array_for_each(segment, &kcore->segments)
		if (address - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

int kmapx_kcore_read(const struct kmapx_kcore *kcore, uint64_t address, void *to, size_t size,
		     struct kmapx_error *error)
{
	for (char *at = to; size;) {
		const GElf_Phdr *segment = segment_at(kcore, address);
		uint64_t offset, room;
		ssize_t got;

		if (!segment)
			return kmapx_fail(error, EFAULT, KCORE " does not cover 0x%" PRIx64,
					  address);
		offset = address - segment->p_vaddr;
		room = segment->p_filesz - offset;
		errno = EIO;
		got = pread(kcore->fd, at, size < room ? size : (size_t)room,
			    (off_t)(segment->p_offset + offset));
		if (got <= 0)
			return kmapx_fail_errno(error, "cannot read 0x%" PRIx64 " from " KCORE,
						address);
		at += got;
		address += (uint64_t)got;
		size -= (size_t)got;
	}
	return 0;
}

/* Without the module nothing says for sure that KVM is not protected. */
bool kmapx_kcore_skips_hypervisor(const struct kmapx_kcore *kcore,
				  const struct kmapx_snapshot *snap)
{
	return kcore->machine == EM_AARCH64 &&
	       snap->kernel.protected_kvm != KMAPX_PROTECTED_KVM_OFF;
}

static u64 marker(const void *snap, const char *name)
{
	return kmapx_core_address(snap, name);
}

static struct kmapx_holes find_holes(const struct kmapx_kcore *kcore,
				     const struct kmapx_snapshot *snap,
				     const struct kmapx_region *range)
{
	struct kmapx_holes holes = { 0 };

	if (range->owner->type != KMAPX_OWNER_CORE)
		return holes;
	if (kcore->machine == EM_AARCH64)
		return kmapx_holes_arm64(kmapx_kcore_skips_hypervisor(kcore, snap), marker, snap);
	/* The file has the image from _text on, and RISC-V's boot code comes before that. */
	if (!segment_at(kcore, range->start))
		holes.header.end = marker(snap, "_text");
	return holes;
}

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
	return value < low ? low : value > high ? high : value;
}

/* Reads from @start up to @end, as far as that is within @range, to its place in @to. */
static int read_part(const struct kmapx_kcore *kcore, const struct kmapx_region *range,
		     uint64_t start, uint64_t end, uint8_t *to, struct kmapx_error *error)
{
	start = clamp(start, range->start, range->start + range->size);
	end = clamp(end, start, range->start + range->size);
	return kmapx_kcore_read(kcore, start, to + (start - range->start), end - start, error);
}

int kmapx_kcore_read_code(const struct kmapx_kcore *kcore, const struct kmapx_snapshot *snap,
			  const struct kmapx_region *range, uint8_t *to, struct kmapx_error *error)
{
	const struct kmapx_region *region;
	const struct kmapx_holes holes = find_holes(kcore, snap, range);

	memset(to, 0, range->size);
	kmapx_array_for_each(region, &snap->regions) {
		/* Code runs from @first to @skip, and from @resume to the end. */
		uint64_t end = region->start + region->size;
		uint64_t first = clamp(holes.header.end, region->start, end);
		uint64_t skip = clamp(holes.hypervisor.start, first, end);
		uint64_t resume = clamp(holes.hypervisor.end, skip, end);
		int err;

		if (region->owner != range->owner || !kmapx_region_is_code(region))
			continue;
		err = read_part(kcore, range, first, skip, to, error);
		if (!err)
			err = read_part(kcore, range, resume, end, to, error);
		if (err)
			return err;
	}
	return 0;
}
