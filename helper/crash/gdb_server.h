/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Shows a dump to gdb as a remote target, with a thread for each CPU. By itself gdb reads only ELF
 * dumps, and follows no page tables, so it finds neither stacks nor modules in them.
 */
#ifndef KMAPX_CRASH_GDB_SERVER_H
#define KMAPX_CRASH_GDB_SERVER_H

#include <stdio.h>

#include "target/dump.h"
#include "types/types.h"

/* Answers until gdb leaves. @snap must fit @dump. @types may be NULL. */
int kmapx_gdb_serve(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		    const struct kmapx_types *types, FILE *from, FILE *to,
		    struct kmapx_error *error);

#endif
