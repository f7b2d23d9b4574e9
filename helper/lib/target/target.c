// SPDX-License-Identifier: LGPL-2.1-or-later
/* What all targets share. Every read comes through here, and is kept from forbidden memory. */
#include <inttypes.h>

#include "target/segments.h"
#include "target/target.h"

int kmapx_target_open(const struct kmapx_snapshot *snap, struct kmapx_target **target,
		      struct kmapx_error *error)
{
	if (snap->caps.is_running)
		*target = kmapx_live_target_create(KMAPX_KCORE, snap);
	else if (snap->memory)
		*target = kmapx_held_target_create(snap);
	else
		*target = kmapx_full_file_target_create(snap);
	return *target ? 0 : kmapx_fail_memory(error);
}

void kmapx_target_close(struct kmapx_target *target)
{
	if (target)
		target->ops->destroy(target);
}

int kmapx_target_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	return target->ops->open_memory(target, error);
}

int kmapx_target_open_with_memory(const struct kmapx_snapshot *snap, struct kmapx_target **target,
				  struct kmapx_error *error)
{
	int err = kmapx_target_open(snap, target, error);

	if (err)
		return err;
	err = kmapx_target_open_memory(*target, error);
	if (err) {
		kmapx_target_close(*target);
		*target = NULL;
	}
	return err;
}

/* The forbidden span that holds @address, or NULL. */
static const struct kmapx_address_span *find_forbidden(const struct kmapx_target *target,
						       uint64_t address)
{
	for (size_t i = 0; i < KMAPX_FORBIDDEN_MAX; i++)
		if (address >= target->forbidden[i].start && address < target->forbidden[i].end)
			return &target->forbidden[i];
	return NULL;
}

/* How many of the @size bytes at @address come before any forbidden span starts. */
static size_t size_before_forbidden(const struct kmapx_target *target, uint64_t address,
				    size_t size)
{
	for (size_t i = 0; i < KMAPX_FORBIDDEN_MAX; i++) {
		const struct kmapx_address_span *span = &target->forbidden[i];

		if (span->start < span->end && span->start > address &&
		    span->start - address < size)
			size = (size_t)(span->start - address);
	}
	return size;
}

/* Sets *@done to how many bytes it has read, also on failure. */
static int read_guarded(const struct kmapx_target *target, uint64_t address, uint8_t *to,
			size_t size, size_t *done, struct kmapx_error *error)
{
	*done = 0;
	while (*done < size) {
		uint64_t next = address + *done;
		ssize_t got;

		if (find_forbidden(target, next))
			return kmapx_fail(error, EPERM, "0x%" PRIx64 " is not safe to read", next);
		got = target->ops->read(target, next, to + *done,
					size_before_forbidden(target, next, size - *done), error);
		if (got < 0)
			return (int)got;
		*done += (size_t)got;
	}
	return 0;
}

int kmapx_target_read(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
		      struct kmapx_error *error)
{
	size_t done;

	return read_guarded(target, address, to, size, &done, error);
}

size_t kmapx_target_read_some(const struct kmapx_target *target, uint64_t address, void *to,
			      size_t size)
{
	struct kmapx_error ignored;
	size_t done;

	read_guarded(target, address, to, size, &done, &ignored);
	return done;
}

int kmapx_target_read_bytes(const struct kmapx_target *target, uint64_t address, size_t size,
			    struct kmapx_bytes *bytes, struct kmapx_error *error)
{
	uint8_t *to = kmapx_bytes_extend(bytes, size);

	if (!to)
		return kmapx_fail_memory(error);
	return kmapx_target_read(target, address, to, size, error);
}

int kmapx_target_read_number(const struct kmapx_target *target, const struct kmapx_kernel *kernel,
			     uint64_t address, size_t size, uint64_t *value,
			     struct kmapx_error *error)
{
	uint8_t bytes[sizeof(*value)];
	int err = kmapx_target_read(target, address, bytes, size, error);

	if (err)
		return err;
	*value = kmapx_load(bytes, size, kernel->big_endian);
	return 0;
}

/* Reads from @start up to @end, with zeros for the forbidden parts. */
static int read_around_forbidden(const struct kmapx_target *target, uint64_t start, uint64_t end,
				 uint8_t *to, struct kmapx_error *error)
{
	for (uint64_t next = start; next < end;) {
		const struct kmapx_address_span *span = find_forbidden(target, next);
		size_t size;
		int err;

		if (span) {
			memset(to + (next - start), 0, kmapx_min(span->end, end) - next);
			next = span->end;
			continue;
		}
		size = size_before_forbidden(target, next, (size_t)(end - next));
		err = kmapx_target_read(target, next, to + (next - start), size, error);
		if (err)
			return err;
		next += size;
	}
	return 0;
}

int kmapx_target_read_code(const struct kmapx_target *target, const struct kmapx_region *range,
			   uint8_t *to, struct kmapx_error *error)
{
	const struct kmapx_region *region;
	/* This much of @to has been read or zeroed. */
	uint64_t done = 0;

	kmapx_owner_for_each_region(region, range->owner) {
		uint64_t start = kmapx_max(region->start, range->start);
		uint64_t end = kmapx_min(region->start + region->size, range->start + range->size);
		int err;

		if (!kmapx_region_is_code(region) || start >= end)
			continue;
		if (start - range->start > done)
			memset(to + done, 0, start - range->start - done);
		err = read_around_forbidden(target, start, end, to + (start - range->start), error);
		if (err)
			return err;
		done = kmapx_max(done, end - range->start);
	}
	memset(to + done, 0, range->size - done);
	return 0;
}

int kmapx_target_info(const struct kmapx_target *target, const char *key, char **value,
		      struct kmapx_error *error)
{
	*value = NULL;
	return target->ops->info(target, key, value, error);
}

uint64_t kmapx_target_number(const struct kmapx_target *target, const char *key)
{
	struct kmapx_error ignored;
	uint64_t number;
	char *value;

	if (kmapx_target_info(target, key, &value, &ignored))
		return 0;
	number = kmapx_vmcoreinfo_parse(key, value);
	free(value);
	return number;
}

int kmapx_target_btf(const struct kmapx_target *target, const struct kmapx_owner *owner,
		     struct btf *base, struct btf **btf, struct kmapx_error *error)
{
	*btf = NULL;
	if (!target->ops->btf)
		return kmapx_fail(error, ENOTSUP, "BTF can't be read from %s", target->name);
	return target->ops->btf(target, owner, base, btf, error);
}

int kmapx_base_btf_read(const struct kmapx_snapshot *snap, struct btf **btf,
			struct kmapx_error *error)
{
	struct kmapx_target *target;
	int err = kmapx_target_open(snap, &target, error);

	*btf = NULL;
	if (err)
		return err;
	err = kmapx_target_btf(target, NULL, NULL, btf, error);
	kmapx_target_close(target);
	return err;
}
