// SPDX-License-Identifier: LGPL-2.1-or-later
/* A crash dump as a target, read through libkdumpfile. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "target/dump.h"
#include "util/dlopen.h"

#ifdef KMAPX_LACKS_LIBKDUMPFILE
int kmapx_dump_open(const char *path, struct kmapx_target **target, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBKDUMPFILE);
}

unsigned int kmapx_dump_nr_cpus(const struct kmapx_target *target)
{
	return 0;
}

bool kmapx_dump_cpu_value(const struct kmapx_target *target, unsigned int index, const char *name,
			  uint64_t *value)
{
	return false;
}
#else
struct dump_target {
	struct kmapx_target target;
	int fd;
	kdump_ctx_t *reader;
	/* Why only VMCOREINFO can be read. If the memory can be too, the message is empty. */
	struct kmapx_error no_memory;
};

static const struct dump_target *to_dump(const struct kmapx_target *target)
{
	return (const struct dump_target *)target;
}

static int check_memory(const struct dump_target *dump, struct kmapx_error *error)
{
	if (!dump->no_memory.message[0])
		return 0;
	*error = dump->no_memory;
	return -EINVAL;
}

static int dump_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	return check_memory(to_dump(target), error);
}

static ssize_t dump_read(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
			 struct kmapx_error *error)
{
	const struct dump_target *dump = to_dump(target);
	int err = check_memory(dump, error);
	kdump_status status;
	size_t done = size;

	if (err)
		return err;
	status = kdump_read(dump->reader, KDUMP_KVADDR, address, to, &done);
	/* Some failures leave the size as it was asked for. */
	if (!done || (status != KDUMP_OK && done == size))
		return kmapx_fail(error, ENODATA, "%s lacks 0x%" PRIx64, target->name, address);
	return (ssize_t)done;
}

/* libkdumpfile's own call for this changed who frees the string, so its attribute is read. */
static int dump_info(const struct kmapx_target *target, const char *key, char **value,
		     struct kmapx_error *error)
{
	const char *found;
	char name[128];

	snprintf(name, sizeof(name), "linux.vmcoreinfo.lines.%s", key);
	if (kdump_get_string_attr(to_dump(target)->reader, name, &found) != KDUMP_OK)
		return 0;
	*value = strdup(found);
	return *value ? 0 : kmapx_fail_memory(error);
}

static void dump_destroy(struct kmapx_target *target)
{
	struct dump_target *dump = (struct dump_target *)target;

	if (dump->reader)
		kdump_free(dump->reader);
	if (dump->fd >= 0)
		close(dump->fd);
	free(dump);
}

static const struct kmapx_target_ops dump_ops = {
	.open_memory = dump_open_memory,
	.read = dump_read,
	.info = dump_info,
	.destroy = dump_destroy,
};

static int start_reader(struct dump_target *dump, const char *path, struct kmapx_error *error)
{
	int err;

	dump->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (dump->fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path);
	err = kmapx_dlopen(KMAPX_LIBKDUMPFILE, error);
	if (err)
		return err;
	dump->reader = kdump_new();
	if (!dump->reader)
		return kmapx_fail_memory(error);
	if (kdump_set_number_attr(dump->reader, KDUMP_ATTR_FILE_FD, dump->fd)) {
		kmapx_error_set(error, "libkdumpfile cannot read %s: %s", path,
				kdump_get_err(dump->reader));
		/* libkdumpfile 0.5.1 crashes if it is asked to free a reader in this state. */
		dump->reader = NULL;
		return -EINVAL;
	}
	if (kdump_set_string_attr(dump->reader, KDUMP_ATTR_OSTYPE, "linux"))
		kmapx_error_set(&dump->no_memory, "libkdumpfile cannot read the memory in %s: %s",
				path, kdump_get_err(dump->reader));
	return 0;
}

int kmapx_dump_open(const char *path, struct kmapx_target **target, struct kmapx_error *error)
{
	struct dump_target *dump = calloc(1, sizeof(*dump));
	int err;

	if (!dump)
		return kmapx_fail_memory(error);
	dump->target = (struct kmapx_target){ .ops = &dump_ops, .name = path };
	err = start_reader(dump, path, error);
	if (err) {
		dump_destroy(&dump->target);
		return err;
	}
	*target = &dump->target;
	return 0;
}

unsigned int kmapx_dump_nr_cpus(const struct kmapx_target *target)
{
	kdump_num_t count;

	if (kdump_get_number_attr(to_dump(target)->reader, KDUMP_ATTR_NUM_CPUS, &count))
		return 0;
	return (unsigned int)count;
}

bool kmapx_dump_cpu_value(const struct kmapx_target *target, unsigned int index, const char *name,
			  uint64_t *value)
{
	kdump_num_t number;
	char key[64];

	snprintf(key, sizeof(key), "cpu.%u.%s", index, name);
	if (kdump_get_number_attr(to_dump(target)->reader, key, &number))
		return false;
	*value = number;
	return true;
}
#endif
