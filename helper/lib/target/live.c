// SPDX-License-Identifier: LGPL-2.1-or-later
/* The running kernel as a target: its memory through /proc/kcore, and its BTF through sysfs. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "common/holes.h"
#include "kernel/host.h"
#include "lacking.h"
#include "target/segments.h"
#include "target/target.h"
#include "util/elf_file.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/btf.h>
#endif

struct live_target {
	struct kmapx_target target;
	/* -1 until the memory is opened. */
	int fd;
	/* The header has the kernel's own machine, which uname can be made to hide. */
	struct kmapx_segments segments;
};

static const struct live_target *to_live(const struct kmapx_target *target)
{
	return (const struct live_target *)target;
}

static int explain_closed(const char *path, struct kmapx_error *error)
{
	int err = kmapx_fail_errno(error, "cannot open %s", path);

	if (err == -ENOENT)
		kmapx_error_set(error, "there is no %s: the kernel lacks CONFIG_PROC_KCORE", path);
	else if (strcmp(kmapx_host_lockdown().text, "confidentiality") == 0)
		kmapx_error_set(
			error, "%s is closed: the kernel is locked down for confidentiality", path);
	else if (err == -EPERM || err == -EACCES)
		kmapx_error_set(
			error,
			"%s is closed: it needs root with CAP_SYS_RAWIO, and no confidentiality lockdown",
			path);
	return err;
}

static bool may_have_hypervisor(const struct live_target *live)
{
	return live->segments.header.e_machine == EM_AARCH64;
}

static u64 marker(const void *snap, const char *name)
{
	return kmapx_core_address(snap, name);
}

/* The span from the core's first region to its last. With @only_code, only code counts. */
static struct kmapx_address_span find_core_span(const struct kmapx_snapshot *snap, bool only_code)
{
	struct kmapx_address_span span = { .start = UINT64_MAX };
	const struct kmapx_region *region;

	kmapx_owner_for_each_region(region, kmapx_core(snap)) {
		if (!kmapx_region_is_placed(region) || (only_code && !kmapx_region_is_code(region)))
			continue;
		span.start = kmapx_min(span.start, region->start);
		span.end = kmapx_max(span.end, region->start + region->size);
	}
	return span;
}

/* A hole whose edge kallsyms doesn't list runs on to the end of its part of the core. */
static struct kmapx_address_span confine(struct kmapx_hole hole, struct kmapx_address_span part)
{
	return (struct kmapx_address_span){ .start = kmapx_max(hole.start, part.start),
					    .end = kmapx_min(hole.end, part.end) };
}

void kmapx_live_allow_snapshot(struct kmapx_target *target, const struct kmapx_snapshot *snap)
{
	const struct live_target *live = to_live(target);
	struct kmapx_address_span code = find_core_span(snap, true);
	struct kmapx_address_span data = { .start = code.end,
					   .end = find_core_span(snap, false).end };
	struct kmapx_holes holes = { 0 };

	if (may_have_hypervisor(live)) {
		/* Without the module nothing says for sure that KVM is not protected. */
		target->hides_hypervisor = snap->kernel.protected_kvm != KMAPX_PROTECTED_KVM_OFF;
		holes = kmapx_holes_arm64(target->hides_hypervisor, marker, snap);
	} else if (!kmapx_segment_at(&live->segments, code.start)) {
		/* The file has the image from _text on, and RISC-V's boot code comes before. */
		holes.header.end = marker(snap, "_text");
	}
	target->forbidden[0] = confine(holes.header, code);
	target->forbidden[1] = confine(holes.hypervisor, code);
	target->forbidden[2] = confine(holes.hypervisor_rodata, data);
	target->forbidden[3] = confine(holes.hypervisor_data, data);
}

void kmapx_live_allow_span(struct kmapx_target *target, struct kmapx_address_span span)
{
	memset(target->forbidden, 0, sizeof(target->forbidden));
	target->forbidden[0].end = span.start;
	target->forbidden[1] = (struct kmapx_address_span){ .start = span.end, .end = UINT64_MAX };
}

/*
 * A hypervisor's pages are mapped only in the image and in the linear map. Where there may be one,
 * those two are forbidden: the segment that has _stext, and all the others that have a physical
 * address. That leaves the areas for modules and for vmalloc.
 */
void kmapx_live_allow_modules(struct kmapx_target *target)
{
	const struct live_target *live = to_live(target);
	uint64_t text = kmapx_target_number(target, "SYMBOL(_stext)");
	struct kmapx_address_span linear_map = { .start = UINT64_MAX };
	struct kmapx_address_span image = { .end = UINT64_MAX };
	const GElf_Phdr *segment;

	memset(target->forbidden, 0, sizeof(target->forbidden));
	if (!may_have_hypervisor(live))
		return;
	kmapx_array_for_each(segment, &live->segments.loads) {
		uint64_t end = segment->p_vaddr + segment->p_filesz;

		if (segment->p_paddr == KMAPX_NO_PHYSICAL_ADDRESS)
			continue;
		if (text >= segment->p_vaddr && text < end) {
			image = (struct kmapx_address_span){ .start = segment->p_vaddr,
							     .end = end };
			continue;
		}
		linear_map.start = kmapx_min(linear_map.start, segment->p_vaddr);
		linear_map.end = kmapx_max(linear_map.end, end);
	}
	/* If the image has not been found, this forbids everything. */
	target->forbidden[0] = image;
	target->forbidden[1] = linear_map;
}

static int live_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	struct live_target *live = (struct live_target *)target;

	live->fd = open(target->name, O_RDONLY | O_CLOEXEC);
	if (live->fd < 0)
		return explain_closed(target->name, error);
	if (!kmapx_segments_read_fd(&live->segments, live->fd))
		return kmapx_fail(error, ENOEXEC, "%s has no readable ELF headers", target->name);
	if (target->snap)
		kmapx_live_allow_snapshot(target, target->snap);
	return 0;
}

static ssize_t live_read(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
			 struct kmapx_error *error)
{
	const struct live_target *live = to_live(target);
	const GElf_Phdr *segment = kmapx_segment_at(&live->segments, address);
	uint64_t offset;
	ssize_t got;

	if (!segment)
		return kmapx_fail(error, EFAULT, "%s does not cover 0x%" PRIx64, target->name,
				  address);
	offset = address - segment->p_vaddr;
	size = (size_t)kmapx_min((uint64_t)size, segment->p_filesz - offset);
	/* For a read that finds the end of the file. */
	errno = EIO;
	got = pread(live->fd, to, size, (off_t)(segment->p_offset + offset));
	if (got <= 0)
		return kmapx_fail_errno(error, "cannot read 0x%" PRIx64 " from %s", address,
					target->name);
	return got;
}

/* VMCOREINFO is the last note, and is text. */
static int live_info(const struct kmapx_target *target, const char *key, char **value,
		     struct kmapx_error *error)
{
	const struct live_target *live = to_live(target);
	size_t size = live->segments.notes.p_filesz;
	char *notes = calloc(size + 1, 1);
	const char *lines = NULL;
	int err;

	if (!notes)
		return kmapx_fail_memory(error);
	if (pread(live->fd, notes, size, (off_t)live->segments.notes.p_offset) > 0)
		lines = memmem(notes, size, KMAPX_VMCOREINFO_START, strlen(KMAPX_VMCOREINFO_START));
	if (lines)
		err = kmapx_vmcoreinfo_copy(lines, key, value, error);
	else
		err = kmapx_fail(error, ENODATA, "%s has no vmcoreinfo to tell the KASLR offset",
				 target->name);
	free(notes);
	return err;
}

#ifdef KMAPX_LACKS_LIBBPF
static int live_btf(const struct kmapx_target *target, const struct kmapx_owner *owner,
		    struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBBPF);
}
#else
/* A module's name is the user's to choose, and may lead to another file of sysfs. */
static bool has_own_btf_file(const struct kmapx_owner *owner)
{
	return owner->type == KMAPX_OWNER_MODULE && !strchr(owner->name, '/') &&
	       strcmp(owner->name, "vmlinux") != 0;
}

static int live_btf(const struct kmapx_target *target, const struct kmapx_owner *owner,
		    struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	char path[PATH_MAX];

	if (owner && !has_own_btf_file(owner))
		return 0;
	snprintf(path, sizeof(path), "/sys/kernel/btf/%s", owner ? owner->name : "vmlinux");
	errno = ENOENT;
	*btf = btf__parse_raw_split(path, base);
	if (*btf || owner)
		return 0;
	if (errno == ENOENT)
		return kmapx_fail(error, ENOENT,
				  "the kernel has no BTF: that needs CONFIG_DEBUG_INFO_BTF");
	return kmapx_fail_errno(error, "libbpf cannot read the kernel's BTF");
}
#endif

static void live_destroy(struct kmapx_target *target)
{
	struct live_target *live = (struct live_target *)target;

	if (live->fd >= 0)
		close(live->fd);
	free(live->segments.loads.at);
	free(live);
}

static const struct kmapx_target_ops live_ops = {
	.open_memory = live_open_memory,
	.read = live_read,
	.info = live_info,
	.btf = live_btf,
	.destroy = live_destroy,
};

struct kmapx_target *kmapx_live_target_create(const char *kcore, const struct kmapx_snapshot *snap)
{
	struct live_target *live = calloc(1, sizeof(*live));

	if (!live)
		return NULL;
	live->target = (struct kmapx_target){ .ops = &live_ops, .name = kcore, .snap = snap };
	/* All memory is forbidden until the snapshot has told which parts are. */
	live->target.forbidden[0].end = UINT64_MAX;
	live->fd = -1;
	return &live->target;
}
