/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a full file: the saved file that has types and unwind tables beside the tables. */
#ifndef KMAPX_CRASH_FULL_FILE_H
#define KMAPX_CRASH_FULL_FILE_H

#include "debuginfo.h"

/* The parts of debug info that every full file is to have. Code is up to the caller. */
#define KMAPX_FULL_FILE_PARTS                                       \
	((struct kmapx_debug_request){ .types = true,               \
				       .only_recorded_types = true, \
				       .slide = true,               \
				       .unwind = true,              \
				       .ignore_unloaded_modules = true })

/*
 * Writes a full file to @fd. @snap is that of @debug, or a copy of it with a longer history.
 * "kmapx keep" sets @mark_running for each file of a boot but its last.
 */
int kmapx_full_file_write(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
			  bool mark_running, int fd, struct kmapx_error *error);
/* The last step of that: archives @files, which describe @snap, behind a table of contents. */
int kmapx_full_file_pack(const struct kmapx_snapshot *snap, const struct kmapx_file_set *files,
			 int fd, struct kmapx_error *error);
/* Whether the file is marked as running. If its boot is over, that has crashed or lost power. */
bool kmapx_full_file_is_marked_running(const char *path);

#endif
