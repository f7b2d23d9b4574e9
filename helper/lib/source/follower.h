/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the running kernel's events as they come. */
#ifndef KMAPX_SOURCE_FOLLOWER_H
#define KMAPX_SOURCE_FOLLOWER_H

#include "history.h"
#include "lines.h"
#include "source/live.h"

struct kmapx_follower {
	/* It has no tables, only the history so far. */
	struct kmapx_map *map;
	/* lines.fd polls as readable when there is more. */
	struct kmapx_lines lines;
	struct kmapx_live_file file;
};

/* Reads what the log holds now. On failure there is nothing to close. */
int kmapx_follower_open(struct kmapx_follower *follower, struct kmapx_error *error);
void kmapx_follower_close(struct kmapx_follower *follower);
/* Never waits. */
int kmapx_follower_read(struct kmapx_follower *follower, struct kmapx_error *error);
/* Moves the history to a map that was read before the latest kmapx_follower_read(). */
void kmapx_follower_hand_over(struct kmapx_follower *follower, struct kmapx_map *map);

#endif
