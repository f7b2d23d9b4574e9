/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files that the kmapx module serves on this machine. */
#ifndef KMAPX_KERNEL_FILES_H
#define KMAPX_KERNEL_FILES_H

#include "model/snapshot.h"
#include "util/lines.h"

/* An open file keeps the module from being unloaded. On failure there is nothing to close. */
int kmapx_module_file_open(const char *name, struct kmapx_lines *lines, struct kmapx_error *error);
/* Reads the file's tables. @known is as for kmapx_tables_read(). */
int kmapx_module_file_read(struct kmapx_snapshot *draft, const char *name,
			   const struct kmapx_symtabs *known, struct kmapx_error *error);

/* The numbers in the title of "modules", which tell whether anything has changed. No strings. */
int kmapx_module_title_read(struct kmapx_kernel *kernel, struct kmapx_error *error);

/* For an error of those: the files are not there, or are just going, rather than closed to us. */
static inline bool kmapx_module_is_absent(int err)
{
	return err == -ENODEV || err == -ENOENT || err == -ENXIO || err == -EIO;
}

#endif
