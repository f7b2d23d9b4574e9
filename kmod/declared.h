/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel's headers declare, as declared/collect found it when the module was built. */
#ifndef KMAPX_DECLARED_H
#define KMAPX_DECLARED_H

#include <linux/fs.h>

/* Whether the headers were those of the running kernel. If not, the sizes must not be used. */
bool kmapx_declared_fits_kernel(void);
/* The size of the global variable called @name, or 0 if the headers don't settle it. */
unsigned long kmapx_declared_size(const char *name, bool must_be_percpu);
/* Reads the file declarations.gz, which has the types too. */
ssize_t kmapx_declared_read(struct file *file, char __user *to, size_t count, loff_t *pos);

#endif
