/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens a file of procfs or sysfs through a private mount. */
#ifndef KMAPX_PSEUDOFS_H
#define KMAPX_PSEUDOFS_H

#include <linux/fs.h>

struct file *kmapx_pseudofs_open(const char *type, const char *path);

/* kernel_read() logs a warning for any other kind of file. */
static inline bool kmapx_kernel_can_read(const struct file *file)
{
	return file->f_op->read_iter && !file->f_op->read;
}

#endif
