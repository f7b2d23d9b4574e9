/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the running kernel's events as they come. */
#ifndef KMAPX_KERNEL_FOLLOWER_H
#define KMAPX_KERNEL_FOLLOWER_H

#include "kernel/files.h"
#include "model/history.h"
#include "util/lines.h"

struct kmapx_follower {
	/* It has no tables, only the history so far. */
	struct kmapx_snapshot *log;
	/* Its descriptor polls as readable when there is more. */
	struct kmapx_lines lines;
};

/* Reads what the log holds now. On failure there is nothing to close. */
int kmapx_follower_open(struct kmapx_follower *follower, struct kmapx_error *error);
void kmapx_follower_close(struct kmapx_follower *follower);
/* Never waits. */
int kmapx_follower_read(struct kmapx_follower *follower, struct kmapx_error *error);

#endif
