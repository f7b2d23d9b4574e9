// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The core kernel's names and addresses. No exported function lists them, but
 * seq_read_iter() is exported and /proc/kallsyms is a seq_file: unlike the
 * other ways in, this needs no looked-up address. That it is a seq_file is
 * the kernel's own business, so it is checked on every open.
 */
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/uio.h>

#include "compat.h"
#include "kallsyms.h"
#include "pseudofs.h"

#define BUFFER_SIZE SZ_16K
#define ADDRESS_DIGITS (BITS_PER_LONG / 4)

/* seq_open() leaves a pointer back to the file, beside the operations that a read will call. */
static bool is_seq_file(const struct file *file)
{
	struct seq_file seq;
	void *show;

	return !copy_from_kernel_nofault(&seq, file->private_data, sizeof(seq)) &&
	       seq.file == file && !copy_from_kernel_nofault(&show, &seq.op->show, sizeof(show)) &&
	       show;
}

static ssize_t read_some(struct kiocb *iocb, char *buffer, size_t size)
{
	struct kvec vec = { .iov_base = buffer, .iov_len = size };
	struct iov_iter iter;

	/* No kernel allows this yet, but it is the way to go on one that does. */
	if (kmapx_kernel_can_read(iocb->ki_filp))
		return kernel_read(iocb->ki_filp, buffer, size, &iocb->ki_pos);
	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, size);
	return seq_read_iter(iocb, &iter);
}

/* "ffffffff81000000 T _text" */
static int parse_line(struct kmapx_symtab *symtab, const char *line, const char *end)
{
	const char *name = line + ADDRESS_DIGITS + strlen(" T ");
	struct kmapx_symbol symbol = {};

	if (name >= end || name[-3] != ' ' || name[-1] != ' ' || !isgraph(name[-2]))
		return -EOPNOTSUPP;
	for (; line < name - 3; line++)
		symbol.address = symbol.address << 4 |
				 (*line <= '9' ? *line - '0' : *line - 'a' + 10);
	symbol.type = name[-2];
	return kmapx_symtab_add(symtab, symbol, name, end - name);
}

static int parse_file(struct kmapx_symtab *symtab, struct file *file, char *buffer)
{
	struct kiocb iocb;
	size_t kept = 0;

	if (!kmapx_kernel_can_read(file) && !is_seq_file(file))
		return -EOPNOTSUPP;
	init_sync_kiocb(&iocb, file);
	for (;;) {
		ssize_t got = read_some(&iocb, buffer + kept, BUFFER_SIZE - kept);
		char *line = buffer, *end, *newline;
		int err;

		if (got <= 0)
			return got ?: (kept ? -EOPNOTSUPP : 0);
		end = buffer + kept + got;
		for (; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
			/* The first "\t[module]" ends the core's part. */
			if (newline > line && newline[-1] == ']' &&
			    memchr(line, '\t', newline - line))
				return 0;
			err = parse_line(symtab, line, newline);
			if (err)
				return err;
		}
		kept = end - line;
		memmove(buffer, line, kept);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
}

/*
 * Fills in address, type and name, sorted by address. Returns -EOPNOTSUPP for
 * a kind of file or a form of line that it doesn't know.
 */
int kmapx_kallsyms_read(struct kmapx_symtab *symtab)
{
	struct file *file = kmapx_pseudofs_open("proc", "kallsyms");
	char *buffer;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	buffer = kmalloc(BUFFER_SIZE, KMAPX_GFP);
	err = buffer ? parse_file(symtab, file, buffer) : -ENOMEM;
	kfree(buffer);
	fput(file);
	if (err)
		return err;

	/* kptr_restrict may have been raised since our caller checked it. */
	kmapx_symtab_sort(symtab);
	if (!symtab->symbols.count || !symtab->symbols.at[symtab->symbols.count - 1].address)
		return -EPERM;
	return 0;
}
