/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A dump that a command reads, and the saved file that goes with it. */
#ifndef KMAPX_KMAPX_DUMP_H
#define KMAPX_KMAPX_DUMP_H

#include "crash/fit.h"

struct dump {
	struct kmapx_target *vmcore;
	/* The file that --from or --boot names, or else the kept one that fits. NULL if it doesn't.
	 */
	struct kmapx_snapshot *snap;
	/* Why not. */
	struct kmapx_error misfit;
	bool is_boot_sure;
};

/* Exits if the dump or the named file can't be read. */
void dump_open(struct dump *dump, const char *path);
void dump_close(struct dump *dump);

#endif
