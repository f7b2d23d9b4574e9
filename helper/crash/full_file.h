/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The saved file that has types and unwind tables too. */
#ifndef KMAPX_CRASH_FULL_FILE_H
#define KMAPX_CRASH_FULL_FILE_H

#include "debuginfo.h"

/* The parts of debug info that every full file is to have. Code is up to the caller. */
#define KMAPX_FULL_FILE_PARTS          \
	((struct kmapx_debug_request){ \
		.types = true, .slide = true, .unwind = true, .ignore_unloaded_modules = true })

/* @snap is that of @debug, or a copy of it with a longer history. */
int kmapx_full_file_write(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
			  int fd, struct kmapx_error *error);
/* The same for "kmapx keep", which marks each file but its last as of a boot that still runs. */
int kmapx_kept_file_write(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
			  bool is_running, int fd, struct kmapx_error *error);
/* Whether the file has that mark. If its boot is over, then that has crashed or lost power. */
bool kmapx_kept_file_is_running(const char *path);
/* The last step of writing: the archive of @files, which describe @snap, with a table of
 * contents. */
int kmapx_full_file_pack(const struct kmapx_snapshot *snap, const struct kmapx_file_set *files,
			 int fd, struct kmapx_error *error);

#endif
