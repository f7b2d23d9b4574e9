/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lets a command that reads a text take a dump in its place. */
#ifndef KMAPX_KMAPX_DUMP_LOG_H
#define KMAPX_KMAPX_DUMP_LOG_H

#include "model/snapshot.h"

/*
 * Returns a path, to free(), at which the log of the dump @path can be read. If @snap was read from
 * that dump, it needn't be opened again; otherwise @snap is NULL. Exits on failure.
 */
char *dump_log_open(const char *path, const struct kmapx_snapshot *snap);

#endif
