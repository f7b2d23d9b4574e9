/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The stubs that an architecture's loader adds to a module, and where each leads.
 *
 * A slot's layout is private to the loader, so a slot counts only if its bytes are the instructions
 * that we expect.
 */
#ifndef KMAPX_STUBS_H
#define KMAPX_STUBS_H

#include "portable.h"

#define KMAPX_SLOT_SIZE_MAX 40

/* A stub's name is its target's, and one of these. */
#define KMAPX_PLT_SUFFIX "@plt"
#define KMAPX_FTRACE_SUFFIX "@ftrace"

struct kmapx_slot {
	/* A copy of the slot. */
	const u8 *bytes;
	u64 address;
	/* Returns the pointer at @address in the module's own memory, or 0. */
	u64 (*read_pointer)(const void *module, u64 address);
	const void *module;
};

struct kmapx_slot_format {
	size_t size;
	/* Returns where @slot leads, or 0 if it is no slot of this format. */
	u64 (*target)(const struct kmapx_slot *slot);
	/* The stub traces the function that holds its target. */
	bool for_ftrace;
};

extern const struct kmapx_slot_format kmapx_arm64_plt;
extern const struct kmapx_slot_format kmapx_riscv_plt;
/* These are for little-endian ppc64. With ftrace's call ops, a pointer comes before each stub. */
extern const struct kmapx_slot_format kmapx_ppc64_stubs;
extern const struct kmapx_slot_format kmapx_ppc64_ftrace_stubs, kmapx_ppc64_ftrace_stubs_with_ops;
/* No slot fits both formats. Neither fits the expoline, or a livepatch's unfilled slot. */
extern const struct kmapx_slot_format kmapx_s390_long_plt, kmapx_s390_short_plt;

#endif
