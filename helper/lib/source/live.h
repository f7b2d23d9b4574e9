/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that the kmapx module serves on this machine. */
#ifndef KMAPX_SOURCE_LIVE_H
#define KMAPX_SOURCE_LIVE_H

#include <limits.h>
#include <stdbool.h>

#include "error.h"

struct kmapx_live_file {
	char path[PATH_MAX];
};

int kmapx_live_find(const char *name, struct kmapx_live_file *file, struct kmapx_error *error);
void kmapx_live_explain(int err, const struct kmapx_live_file *file, struct kmapx_error *error);

/* For an error of kmapx_live_find(): the files are not there, rather than closed to us. */
static inline bool kmapx_live_is_absent(int err)
{
	return err == -ENODEV || err == -ENOENT;
}

#endif
