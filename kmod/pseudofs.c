// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the module learns from the kernel's own files in procfs and sysfs, because no exported
 * function tells it: the boot id, the core's build-id, and the core's symbols.
 */
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/file.h>
#include <linux/ktime.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "../common/words.h"
#include "compat.h"
#include "internal.h"

#define KALLSYMS_BUFFER_SIZE SZ_16K
#define ADDRESS_DIGITS (BITS_PER_LONG / 4)
/* kallsyms doesn't tell its length. A distribution's kernel has up to about this many symbols. */
#define USUAL_NR_SYMBOLS (IS_ENABLED(CONFIG_KALLSYMS_ALL) ? SZ_256K : SZ_128K)
#define USUAL_NAME_SIZE 24

struct kmapx_identity kmapx_identity __ro_after_init;

/*
 * The mount is private: the caller's /proc may be absent, or have another file bound over the one
 * that we want. The file keeps the mount alive.
 */
static struct file *pseudofs_open(const char *type, const char *path)
{
	struct file_system_type *fs = get_fs_type(type);
	struct vfsmount *mnt;
	struct file *file;

	if (!fs)
		return ERR_PTR(-ENODEV);
	mnt = kern_mount(fs);
	module_put(fs->owner);
	if (IS_ERR(mnt))
		return ERR_CAST(mnt);

	file = file_open_root_mnt(mnt, path, O_RDONLY, 0);
	kern_unmount(mnt);
	return file;
}

/* kernel_read() logs a warning for any other kind of file. */
static bool supports_kernel_read(const struct file *file)
{
	return file->f_op->read_iter && !file->f_op->read;
}

/* Returns how many bytes were read: 0 on any failure. */
static size_t __init read_small_file(const char *type, const char *path, void *buffer, size_t size)
{
	struct file *file = pseudofs_open(type, path);
	ssize_t got = 0;
	loff_t pos = 0;

	if (IS_ERR(file))
		return 0;
	if (supports_kernel_read(file))
		got = kernel_read(file, buffer, size, &pos);
	fput(file);
	return max_t(ssize_t, got, 0);
}

void __init kmapx_identity_init(void)
{
	char *page = kzalloc(PAGE_SIZE, KMAPX_GFP);
	size_t size;

	kmapx_identity.instance = ktime_to_us(ktime_get());
	if (!page)
		return;

	size = read_small_file("proc", "sys/kernel/random/boot_id", page, UUID_STRING_LEN);
	if (size == UUID_STRING_LEN && uuid_is_valid(page))
		memcpy(kmapx_identity.boot_id, page, size);

	size = read_small_file("sysfs", "kernel/notes", page, PAGE_SIZE);
	kmapx_build_id_from_notes(&kmapx_identity.build_id, (const u8 *)page, size,
				  KMAPX_BIG_ENDIAN);
	kfree(page);
}

/*
 * kernel_read() refuses /proc/kallsyms, but that is a seq_file and seq_read_iter() is exported.
 * Unlike the other ways to list symbols, this needs no looked-up address. That it is a seq_file is
 * the kernel's own business, so it is checked on every open: seq_open() leaves a pointer back to
 * the file, beside the operations that a read will call.
 */
static bool is_seq_file(const struct file *file)
{
	struct seq_file seq;
	void *show;

	if (copy_from_kernel_nofault(&seq, file->private_data, sizeof(seq)) || seq.file != file)
		return false;
	if (copy_from_kernel_nofault(&show, &seq.op->show, sizeof(show)))
		return false;
	return show;
}

static ssize_t read_kallsyms(struct kiocb *iocb, char *buffer, size_t size)
{
	struct kvec vec = { .iov_base = buffer, .iov_len = size };
	struct iov_iter iter;

	/* No kernel allows this yet, but it is the way to go on one that does. */
	if (supports_kernel_read(iocb->ki_filp))
		return kernel_read(iocb->ki_filp, buffer, size, &iocb->ki_pos);
	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, size);
	return seq_read_iter(iocb, &iter);
}

static unsigned long parse_address(const char *digits)
{
	unsigned long address = 0;
	int i;

	/* A letter has bit 6 set, and its low four bits are its value less 9. */
	for (i = 0; i < ADDRESS_DIGITS; i++)
		address = (address << 4) + (digits[i] & 0xf) + 9 * (digits[i] >> 6);
	return address;
}

/* "ffffffff81000000 T _text" */
static int parse_line(struct kmapx_symtab *symtab, const char *line, const char *end)
{
	const char *type = line + ADDRESS_DIGITS + 1;
	const char *name = type + 2;
	struct kmapx_entry symbol = {};

	if (name >= end || type[-1] != ' ' || !isgraph(*type) || type[1] != ' ')
		return -EOPNOTSUPP;
	symbol.address = parse_address(line);
	symbol.type = *type;
	return kmapx_symtab_add(symtab, symbol, name, end - name);
}

/* Whether the line ends in "\t[module]". The first such line ends the core's part. */
static bool is_module_line(const char *line, const char *end)
{
	return end > line && end[-1] == ']' && memchr(line, '\t', end - line);
}

/* Returns the end of the line at @line, or NULL if that is not before @end. */
static char *find_newline(char *line, const char *end)
{
	while (end - line >= sizeof(u64) && !kmapx_any_equal(kmapx_word_at(line), '\n'))
		line += sizeof(u64);
	for (; line < end; line++)
		if (*line == '\n')
			return line;
	return NULL;
}

static int parse_kallsyms(struct kmapx_symtab *symtab, struct file *file, char *buffer)
{
	/* The bytes at the buffer's start that are a line with no end yet. */
	size_t partial = 0;
	struct kiocb iocb;

	if (!supports_kernel_read(file) && !is_seq_file(file))
		return -EOPNOTSUPP;
	init_sync_kiocb(&iocb, file);

	for (;;) {
		char *line = buffer;
		char *end, *newline;
		ssize_t got;
		int err;

		got = read_kallsyms(&iocb, buffer + partial, KALLSYMS_BUFFER_SIZE - partial);
		if (got < 0)
			return got;
		if (!got)
			return partial ? -EOPNOTSUPP : 0;

		end = buffer + partial + got;
		while ((newline = find_newline(line, end))) {
			if (is_module_line(line, newline))
				return 0;
			err = parse_line(symtab, line, newline);
			if (err)
				return err;
			line = newline + 1;
		}
		partial = end - line;
		memmove(buffer, line, partial);

		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
}

/* Spares the copies of growing step by step. If this fails, the arrays grow as they are filled. */
static void reserve_usual_room(struct kmapx_symtab *symtab)
{
	/* A small machine has little to spare. One symbol for each 4 KiB of RAM takes 1%. */
	unsigned long affordable = totalram_pages() * (PAGE_SIZE / SZ_4K);
	unsigned long count = min_t(unsigned long, USUAL_NR_SYMBOLS, affordable);

	if (kmapx_vec_reserve(&symtab->symbols, count))
		return;
	kmapx_vec_reserve(&symtab->names.bytes, count * USUAL_NAME_SIZE);
}

int kmapx_kallsyms_read(struct kmapx_symtab *symtab)
{
	struct file *file = pseudofs_open("proc", "kallsyms");
	char *buffer;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	buffer = kmalloc(KALLSYMS_BUFFER_SIZE, KMAPX_GFP);
	if (!buffer) {
		fput(file);
		return -ENOMEM;
	}
	reserve_usual_room(symtab);
	err = parse_kallsyms(symtab, file, buffer);
	kfree(buffer);
	fput(file);
	if (err)
		return err;

	kmapx_symtab_sort(symtab);
	/* All addresses are 0 if kptr_restrict has been raised since our caller checked it. */
	if (!symtab->symbols.count || !symtab->symbols.at[symtab->symbols.count - 1].address)
		return -EPERM;
	return 0;
}
