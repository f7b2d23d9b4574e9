/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The extent rules find where a function ends, from the bytes up to the next symbol. Each
 * architecture has one. They are pure functions, and build unchanged in user space.
 */
#ifndef KMAPX_EXTENT_EXTENT_H
#define KMAPX_EXTENT_EXTENT_H

#include "../portable.h"

/* The code doesn't show its end, so the size stays the gap to the next symbol. */
#define KMAPX_EXTENT_UNKNOWN 0
/* The longest gap that the module reads. */
#define KMAPX_EXTENT_MAX 0x40000

/* How the kernel's compiler was told to lay out code. kmod/functions.c fills it in. */
struct kmapx_codegen {
	/* Functions start at a multiple of this power of two. */
	u8 alignment;
	/* Room for patching lies before a function: NOPs on x86, and elsewhere a pointer. */
	bool has_prefixes;
	/* kCFI's type hash lies before each function that can be called indirectly. */
	bool type_hashes;
	/* The compiler was clang. */
	bool llvm;
	/* x86: returns were compiled as jumps to a thunk. */
	bool return_thunks;
	/* x86: indirect jumps were compiled as jumps to retpolines. */
	bool retpolines;
	/* x86: some jumps to thunks have a prefix, to make room for patching. */
	bool thunk_prefix;
	/* x86: a trap follows each return and indirect jump, against speculation. */
	bool traps_after_jumps;
};

extern const struct kmapx_codegen kmapx_codegen;

/* A function's bytes, from its symbol to the next one. */
struct kmapx_code {
	const char *name;
	u64 address;
	const u8 *bytes;
	u32 size;
	const struct kmapx_codegen *codegen;
	/* The address of the core's highest symbol. */
	u64 image_end;
	/* Returns the name of a function that starts exactly at @address, or NULL. */
	const char *(*name_at)(const void *symbols, u64 address);
	const void *symbols;
};

/* A rule returns a size of at most @code->size, or KMAPX_EXTENT_UNKNOWN. */
typedef u32 kmapx_extent_fn(const struct kmapx_code *code);

kmapx_extent_fn kmapx_extent_arm64;
kmapx_extent_fn kmapx_extent_powerpc;
kmapx_extent_fn kmapx_extent_riscv;
kmapx_extent_fn kmapx_extent_s390;
kmapx_extent_fn kmapx_extent_x86;

static inline u16 kmapx_code_le16(const struct kmapx_code *code, u32 at)
{
	return (u16)(code->bytes[at] | code->bytes[at + 1] << 8);
}

static inline u32 kmapx_code_le32(const struct kmapx_code *code, u32 at)
{
	return kmapx_code_le16(code, at) | (u32)kmapx_code_le16(code, at + 2) << 16;
}

/* Returns the little-endian word at @at, or 0 if that runs past the end. */
static inline u32 kmapx_code_word(const struct kmapx_code *code, u32 at)
{
	if (at + 4 > code->size)
		return 0;
	return kmapx_code_le32(code, at);
}

/* Returns the name of a function that starts at @offset from this one, or NULL. */
static inline const char *kmapx_code_name_at(const struct kmapx_code *code, u64 offset)
{
	return code->name_at(code->symbols, code->address + offset);
}

/* Whether the address of the byte at @at is a multiple of @alignment, a power of two. */
static inline bool kmapx_code_is_aligned(const struct kmapx_code *code, u32 at, u32 alignment)
{
	return !((code->address + at) & (alignment - 1));
}

#endif
