// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in for a kernel whose /proc/kallsyms is not a seq_file. It puts a file in
 * its place that serves a copy from /tmp, and can't put the real one back.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uio.h>

static bool with_iter;
module_param(with_iter, bool, 0400);
MODULE_PARM_DESC(with_iter, "Let the kernel read it, with kernel_read()");

static int copy_open(struct inode *inode, struct file *file)
{
	file->private_data = filp_open("/tmp/kallsyms", O_RDONLY, 0);
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int copy_release(struct inode *inode, struct file *file)
{
	return filp_close(file->private_data, NULL);
}

static ssize_t copy_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	char *page = kmalloc(PAGE_SIZE, GFP_KERNEL);
	ssize_t got;

	if (!page)
		return -ENOMEM;
	got = kernel_read(file->private_data, page, min_t(size_t, count, PAGE_SIZE), pos);
	if (got > 0 && copy_to_user(to, page, got))
		got = -EFAULT;
	kfree(page);
	return got;
}

static ssize_t copy_read_iter(struct kiocb *iocb, struct iov_iter *iter)
{
	return vfs_iter_read(iocb->ki_filp->private_data, iter, &iocb->ki_pos, 0);
}

static struct proc_ops ops = {
	.proc_open = copy_open,
	.proc_lseek = default_llseek,
	.proc_release = copy_release,
};

static int __init kxt_kallsyms_init(void)
{
	if (with_iter)
		ops.proc_read_iter = copy_read_iter;
	else
		ops.proc_read = copy_read;
	remove_proc_entry("kallsyms", NULL);
	return proc_create("kallsyms", 0444, NULL, &ops) ? 0 : -ENOMEM;
}

/* A link, which needs none of our code, is left for the next load to remove. */
static void __exit kxt_kallsyms_exit(void)
{
	remove_proc_entry("kallsyms", NULL);
	proc_symlink("kallsyms", NULL, "/dev/null");
}

module_init(kxt_kallsyms_init);
module_exit(kxt_kallsyms_exit);
MODULE_DESCRIPTION("kmapx test: a /proc/kallsyms that is no seq_file");
MODULE_LICENSE("GPL");
