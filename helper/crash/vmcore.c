// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a dump through libkdumpfile. */
#include <fcntl.h>
#include <unistd.h>

#include "crash/vmcore.h"
#include "util/dlopen.h"

#ifdef KMAPX_LACKS_LIBKDUMPFILE
int kmapx_vmcore_open(struct kmapx_vmcore *dump, const char *path, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBKDUMPFILE);
}

void kmapx_vmcore_close(struct kmapx_vmcore *dump)
{
}

size_t kmapx_vmcore_read(const struct kmapx_vmcore *dump, uint64_t address, void *to, size_t size)
{
	return 0;
}

char *kmapx_vmcore_info(const struct kmapx_vmcore *dump, const char *key)
{
	return NULL;
}

bool kmapx_vmcore_cpu_value(const struct kmapx_vmcore *dump, unsigned int cpu, const char *name,
			    uint64_t *value)
{
	return false;
}
#else
int kmapx_vmcore_open(struct kmapx_vmcore *dump, const char *path, struct kmapx_error *error)
{
	kdump_num_t nr_cpus;
	int err;

	*dump = (struct kmapx_vmcore){ .path = path, .fd = open(path, O_RDONLY | O_CLOEXEC) };
	if (dump->fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path);
	err = kmapx_dlopen(KMAPX_LIBKDUMPFILE, error);
	if (err)
		return err;
	dump->reader = kdump_new();
	if (!dump->reader)
		return kmapx_fail_memory(error);
	if (kdump_set_number_attr(dump->reader, KDUMP_ATTR_FILE_FD, dump->fd))
		return kmapx_fail(error, EINVAL, "libkdumpfile cannot read %s: %s", path,
				  kdump_get_err(dump->reader));
	if (kdump_set_string_attr(dump->reader, KDUMP_ATTR_OSTYPE, "linux"))
		kmapx_error_set(&dump->no_memory, "libkdumpfile cannot read the memory in %s: %s",
				path, kdump_get_err(dump->reader));
	if (kdump_get_number_attr(dump->reader, KDUMP_ATTR_NUM_CPUS, &nr_cpus) == KDUMP_OK)
		dump->nr_cpus = (unsigned int)nr_cpus;
	return 0;
}

void kmapx_vmcore_close(struct kmapx_vmcore *dump)
{
	if (dump->reader)
		kdump_free(dump->reader);
	if (dump->fd >= 0)
		close(dump->fd);
}

size_t kmapx_vmcore_read(const struct kmapx_vmcore *dump, uint64_t address, void *to, size_t size)
{
	size_t done = size;

	if (dump->no_memory.message[0])
		return 0;
	return kdump_read(dump->reader, KDUMP_KVADDR, address, to, &done) && done == size ? 0 :
											    done;
}

/* The library's own call for this changed who frees the string, so its attribute is read. */
char *kmapx_vmcore_info(const struct kmapx_vmcore *dump, const char *key)
{
	const char *value;
	char name[128];

	snprintf(name, sizeof(name), "linux.vmcoreinfo.lines.%s", key);
	return kdump_get_string_attr(dump->reader, name, &value) ? NULL : strdup(value);
}

bool kmapx_vmcore_cpu_value(const struct kmapx_vmcore *dump, unsigned int cpu, const char *name,
			    uint64_t *value)
{
	kdump_num_t number;
	char key[64];

	snprintf(key, sizeof(key), "cpu.%u.%s", cpu, name);
	if (kdump_get_number_attr(dump->reader, key, &number))
		return false;
	*value = number;
	return true;
}
#endif
