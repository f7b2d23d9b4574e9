// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The target of a snapshot that was read from a dump or an image, and still holds that. It reads at
 * the snapshot's own addresses, which may have been moved, and knows where each owner's BTF lies.
 */
#include <inttypes.h>

#include "format/attached.h"
#include "model/machine.h"
#include "target/target.h"

static int held_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = target->snap;

	/* arm64's text starts with a boot loader's header, which many kernels unmap. */
	if (snap->caps.is_dumped && kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_ARM64)
		target->forbidden[0] = (struct kmapx_address_span){
			.start = kmapx_core_start(snap), .end = kmapx_core_address(snap, "_stext")
		};
	return kmapx_target_open_memory(snap->memory, error);
}

static ssize_t held_read(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
			 struct kmapx_error *error)
{
	const struct kmapx_target *memory = target->snap->memory;

	return memory->ops->read(memory, address - target->snap->moved_by, to, size, error);
}

static int held_info(const struct kmapx_target *target, const char *key, char **value,
		     struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = target->snap;
	uint64_t offset;

	if (strcmp(key, "KERNELOFFSET") != 0)
		return kmapx_target_info(snap->memory, key, value, error);
	offset = kmapx_target_number(snap->memory, key) + snap->moved_by;
	return asprintf(value, "%" PRIx64, offset) < 0 ? kmapx_fail_memory(error) : 0;
}

/* The core's BTF is the base, and a module's builds on that. */
static int read_btf(const struct kmapx_owner *owner, struct btf *base, struct btf **btf,
		    struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = owner->snapshot;
	struct kmapx_bytes bytes KMAPX_CLEANUP(kmapx_bytes_deinit) = { 0 };
	int err;

	err = kmapx_target_read_bytes(snap->memory, owner->btf_address, owner->btf_size, &bytes,
				      error);
	if (err)
		return err;
	return kmapx_btf_parse(&bytes, owner, base, btf, error);
}

static int held_btf(const struct kmapx_target *target, const struct kmapx_owner *owner,
		    struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = target->snap;
	const struct kmapx_bytes *kept;
	int err;

	if (!owner && !kmapx_core(snap)->btf_size)
		return kmapx_fail(error, ENOENT, "%s has no BTF: that needs CONFIG_DEBUG_INFO_BTF",
				  target->name);
	if (!owner)
		return read_btf(kmapx_core(snap), NULL, btf, error);

	/* A kept file of the same boot adds what the kernel's headers declare. */
	kept = kmapx_attachment_find(snap, owner, KMAPX_FULL_BTF);
	if (kept)
		return kmapx_btf_parse(kept, owner, base, btf, error);
	if (kmapx_owner_is_core(owner) || !owner->btf_size)
		return 0;
	/* makedumpfile has been known to leave out a module's BTF, which costs only its types. */
	err = read_btf(owner, base, btf, error);
	return err == -ENOMEM ? err : 0;
}

static void held_destroy(struct kmapx_target *target)
{
	free(target);
}

static const struct kmapx_target_ops held_ops = {
	.open_memory = held_open_memory,
	.read = held_read,
	.info = held_info,
	.btf = held_btf,
	.destroy = held_destroy,
};

struct kmapx_target *kmapx_held_target_create(const struct kmapx_snapshot *snap)
{
	struct kmapx_target *target = malloc(sizeof(*target));

	if (!target)
		return NULL;
	*target = (struct kmapx_target){ .ops = &held_ops, .name = snap->origin, .snap = snap };
	return target;
}
