/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Creates and removes the module's files. */
#ifndef KMAPX_FILES_H
#define KMAPX_FILES_H

#include <linux/types.h>

int kmapx_files_init(bool with_procfs);
void kmapx_files_deinit(void);

#endif
