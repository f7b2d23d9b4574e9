/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef KMAPX_PSEUDOFS_H
#define KMAPX_PSEUDOFS_H

#include <linux/fs.h>

struct file *kmapx_pseudofs_open(const char *type, const char *path);

#endif
