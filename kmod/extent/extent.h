/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where does this function end? Each architecture answers from the bytes up
 * to the next symbol. These are pure functions, built unchanged in user space.
 */
#ifndef KMAPX_EXTENT_EXTENT_H
#define KMAPX_EXTENT_EXTENT_H

#include "../portable.h"

/* The evidence is doubtful: the size stays a gap. */
#define KMAPX_EXTENT_UNKNOWN 0
/* A longer gap is not read. */
#define KMAPX_EXTENT_MAX 0x40000
#define KMAPX_EXTENT_ROWS_MAX 0x1000

enum kmapx_frame {
	/* No unwind data: padding, or code that nothing reaches. */
	KMAPX_FRAME_NONE,
	/* Only the return address is on the stack, as when a function starts. */
	KMAPX_FRAME_EMPTY,
	KMAPX_FRAME_OTHER,
};

/* It holds from its offset to the next row's. */
struct kmapx_unwind_row {
	u32 offset;
	enum kmapx_frame frame;
};

struct kmapx_code {
	u64 address;
	const u8 *bytes;
	u32 size;
	/* Added by kmapx_code_add_row(). Empty without unwind tables. */
	struct kmapx_unwind_row *rows;
	u32 nr_rows;
	/* The compiler put a trap after each indirect jump, against speculation. */
	bool traps_after_jumps;
	/* The name of a function that starts exactly at @address, or NULL. */
	const char *(*name_at)(const void *symbols, u64 address);
	const void *symbols;
};

/* Each returns a size of at most @code->size, or KMAPX_EXTENT_UNKNOWN. */
typedef u32 kmapx_extent_fn(const struct kmapx_code *code);

kmapx_extent_fn kmapx_extent_arm64;
kmapx_extent_fn kmapx_extent_powerpc;
kmapx_extent_fn kmapx_extent_riscv;
kmapx_extent_fn kmapx_extent_s390;
kmapx_extent_fn kmapx_extent_x86;

/*
 * Takes the table's entries in order, from the one in force at the function's
 * start. @code->rows has room for KMAPX_EXTENT_ROWS_MAX, which is too many to trust.
 */
static inline void kmapx_code_add_row(struct kmapx_code *code, u64 address, enum kmapx_frame frame)
{
	u32 offset = address > code->address ? (u32)(address - code->address) : 0;

	if (code->nr_rows == KMAPX_EXTENT_ROWS_MAX)
		return;
	if (code->nr_rows && code->rows[code->nr_rows - 1].offset >= offset) {
		/* One section's end is the next one's start. */
		if (frame == KMAPX_FRAME_NONE)
			return;
		offset = code->rows[--code->nr_rows].offset;
	}
	if (!code->nr_rows || code->rows[code->nr_rows - 1].frame != frame)
		code->rows[code->nr_rows++] = (struct kmapx_unwind_row){ offset, frame };
}

static inline u16 kmapx_code_le16(const struct kmapx_code *code, u32 at)
{
	return (u16)(code->bytes[at] | code->bytes[at + 1] << 8);
}

static inline u32 kmapx_code_le32(const struct kmapx_code *code, u32 at)
{
	return kmapx_code_le16(code, at) | (u32)kmapx_code_le16(code, at + 2) << 16;
}

#endif
