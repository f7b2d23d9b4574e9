// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/elf.h>
#include <linux/err.h>
#include <linux/file.h>
#include <linux/ktime.h>
#include <linux/string.h>

#include "identity.h"
#include "pseudofs.h"

#define NOTE_GNU_BUILD_ID 3

static struct kmapx_identity identity __ro_after_init;

const struct kmapx_identity *kmapx_identity(void)
{
	return &identity;
}

/* @notes is a copy of some ELF notes, perhaps cut short. */
void kmapx_build_id_parse(struct kmapx_build_id *id, const void *notes, size_t size)
{
	const struct elf_note *note;
	size_t at, desc;

	for (at = 0; at + sizeof(*note) <= size; at = desc + ALIGN(note->n_descsz, 4)) {
		note = notes + at;
		if (note->n_namesz > size || note->n_descsz > size)
			return;
		desc = at + sizeof(*note) + ALIGN(note->n_namesz, 4);
		if (desc + note->n_descsz > size)
			return;
		if (note->n_type == NOTE_GNU_BUILD_ID && note->n_namesz == sizeof("GNU") &&
		    !memcmp(note + 1, "GNU", sizeof("GNU")) &&
		    note->n_descsz <= sizeof(id->bytes)) {
			id->size = note->n_descsz;
			memcpy(id->bytes, notes + desc, id->size);
			return;
		}
	}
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
	kmapx_build_id_parse(&identity.build_id, page, size);
	kfree(page);
}
