// SPDX-License-Identifier: LGPL-2.1-or-later
/* A full file as a target: the code, KASLR offset and BTF that were attached to its tables. */
#include "format/attached.h"
#include "model/machine.h"
#include "target/target.h"

static int full_file_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	const struct kmapx_kernel *kernel = &target->snap->kernel;

	target->hides_hypervisor = kmapx_machine_of(kernel)->has_protected_kvm &&
				   kernel->protected_kvm != KMAPX_PROTECTED_KVM_OFF;
	if (!kmapx_attachment_find(target->snap, NULL, KMAPX_FULL_NO_MEMORY))
		return 0;
	return kmapx_attachment_explain(target->snap, KMAPX_FULL_NO_MEMORY, error);
}

static ssize_t full_file_read(const struct kmapx_target *target, uint64_t address, void *to,
			      size_t size, struct kmapx_error *error)
{
	const struct kmapx_region *region = kmapx_region_find(target->snap, address);
	const struct kmapx_bytes *code = NULL;
	size_t offset;

	if (region)
		code = kmapx_attachment_find(target->snap, region->owner,
					     kmapx_code_attachment_name(region).text);
	if (!code)
		return kmapx_attachment_explain(target->snap, KMAPX_FULL_NO_CODE, error);
	if (code->data.count != region->size)
		return kmapx_fail(error, EBADMSG, "%s: the code of %s has the wrong size",
				  target->name, region->owner->name);
	offset = (size_t)(address - region->start);
	size = kmapx_min(size, code->data.count - offset);
	memcpy(to, code->data.at + offset, size);
	return (ssize_t)size;
}

/* Of all VMCOREINFO, a full file keeps only the KASLR offset. */
static int full_file_info(const struct kmapx_target *target, const char *key, char **value,
			  struct kmapx_error *error)
{
	const struct kmapx_bytes *slide = kmapx_attachment_find(target->snap, NULL,
								KMAPX_FULL_SLIDE);

	if (strcmp(key, "KERNELOFFSET") != 0)
		return 0;
	if (!slide)
		return kmapx_attachment_explain(target->snap, KMAPX_FULL_NO_SLIDE, error);
	*value = strndup(slide->data.count ? (const char *)slide->data.at : "", slide->data.count);
	return *value ? 0 : kmapx_fail_memory(error);
}

static int explain_no_btf(const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	if (kmapx_attachment_find(snap, NULL, KMAPX_FULL_NO_TYPES))
		return kmapx_attachment_explain(snap, KMAPX_FULL_NO_TYPES, error);
	return kmapx_fail(error, ENODATA, "%s has no BTF: give a debug vmlinux with --vmlinux",
			  snap->origin);
}

static int full_file_btf(const struct kmapx_target *target, const struct kmapx_owner *owner,
			 struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	const char *name = owner ? KMAPX_FULL_BTF : KMAPX_FULL_BASE_BTF;
	const struct kmapx_bytes *bytes = kmapx_attachment_find(target->snap, owner, name);

	if (!bytes && owner)
		return 0;
	if (!bytes)
		return explain_no_btf(target->snap, error);
	return kmapx_btf_parse(bytes, owner ? owner : kmapx_core(target->snap), base, btf, error);
}

static void full_file_destroy(struct kmapx_target *target)
{
	free(target);
}

static const struct kmapx_target_ops full_file_ops = {
	.open_memory = full_file_open_memory,
	.read = full_file_read,
	.info = full_file_info,
	.btf = full_file_btf,
	.destroy = full_file_destroy,
};

struct kmapx_target *kmapx_full_file_target_create(const struct kmapx_snapshot *snap)
{
	struct kmapx_target *target = malloc(sizeof(*target));

	if (!target)
		return NULL;
	*target = (struct kmapx_target){
		.ops = &full_file_ops,
		.name = snap->origin,
		.snap = snap,
		.has_saved_results = true,
	};
	return target;
}
