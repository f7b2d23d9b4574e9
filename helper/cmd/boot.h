/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The option --boot, and the history that the kept file adds to the running kernel's. */
#ifndef KMAPX_CMD_BOOT_H
#define KMAPX_CMD_BOOT_H

#include "crash/join.h"

/* The path of that boot's file, or NULL for the running boot. @folder may be NULL. Exits if none.
 */
const char *boot_choose(const char *boot, const char *folder);
/*
 * Replaces *@snap, if it is the running kernel's and has a history, with one that has the older
 * history in its boot's file too. @folder may be NULL.
 * If that file can't be read, it says so and returns the error.
 */
int boot_continue_history(struct kmapx_snapshot **snap, const char *folder,
			  const struct kmapx_interlude *interlude);

#endif
