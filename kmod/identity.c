// SPDX-License-Identifier: GPL-2.0-or-later
/* Learns once, at load, which kernel and boot this is. */
#include <linux/err.h>
#include <linux/file.h>
#include <linux/ktime.h>
#include <linux/string.h>

#include "identity.h"
#include "pseudofs.h"

static struct kmapx_identity identity __ro_after_init;

const struct kmapx_identity *kmapx_identity(void)
{
	return &identity;
}

static size_t __init read_small_file(const char *type, const char *path, void *buffer, size_t size)
{
	struct file *file = kmapx_pseudofs_open(type, path);
	ssize_t got = 0;
	loff_t pos = 0;

	if (IS_ERR(file))
		return 0;
	if (kmapx_kernel_can_read(file))
		got = kernel_read(file, buffer, size, &pos);
	fput(file);
	return got < 0 ? 0 : got;
}

void __init kmapx_identity_init(void)
{
	char *page = kzalloc(PAGE_SIZE, KMAPX_GFP);
	size_t size;

	identity.instance = ktime_to_us(ktime_get());
	if (!page)
		return;
	size = read_small_file("proc", "sys/kernel/random/boot_id", page, UUID_STRING_LEN);
	if (size == UUID_STRING_LEN && uuid_is_valid(page))
		memcpy(identity.boot_id, page, size);
	size = read_small_file("sysfs", "kernel/notes", page, PAGE_SIZE);
	kmapx_build_id_from_notes(&identity.build_id, (const u8 *)page, size, KMAPX_BIG_ENDIAN);
	kfree(page);
}
