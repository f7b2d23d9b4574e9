// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * x86-64: objtool gives padding no unwind data, and the ORC table describes
 * the code as compiled, whatever has been patched since. Bytes alone mislead:
 * a patched return ends in int3s that look just like the linker's fill.
 */
#include "extent.h"

#define INT3 0xcc
#define PATCHED_RETURN "\xc3\xcc\xcc\xcc\xcc"
#define JMP_REL8 0xeb
#define CALL_REL32 0xe8
#define JMP_REL32 0xe9
#define FUNCTION_ALIGN 16

static bool has_bytes(const struct kmapx_code *code, u32 at, const char *bytes, u32 count)
{
	return count <= code->size - at && !memcmp(code->bytes + at, bytes, count);
}

/* The length of the NOP at @at, in any form that gas or LLVM pads with; else 0. */
static u32 nop_length(const struct kmapx_code *code, u32 at)
{
	static const struct {
		const char *bytes;
		u32 count;
	} forms[] = {
		{ "\x90", 1 },
		{ "\x0f\x1f\x00", 3 },
		{ "\x0f\x1f\x40\x00", 4 },
		{ "\x0f\x1f\x44\x00\x00", 5 },
		{ "\x0f\x1f\x80\x00\x00\x00\x00", 7 },
		{ "\x0f\x1f\x84\x00\x00\x00\x00\x00", 8 },
	};
	u32 opcode = at, i;

	while (opcode < code->size && (code->bytes[opcode] == 0x66 || code->bytes[opcode] == 0x2e))
		opcode++;
	for (i = 0; i < ARRAY_SIZE(forms); i++)
		if (has_bytes(code, opcode, forms[i].bytes, forms[i].count))
			return opcode - at + forms[i].count;
	return 0;
}

/*
 * A 5-byte NOP, of a form that depends on the kernel and the CPU; or, while
 * tracing, the call that the function starts with.
 */
static bool is_patch_site(const struct kmapx_code *code, u32 at)
{
	if (code->size - at >= 5 && code->bytes[at] == CALL_REL32 && code->bytes[0] == CALL_REL32)
		return at + kmapx_code_le32(code, at + 1) == kmapx_code_le32(code, 1);
	return nop_length(code, at) == 5;
}

static bool is_aligned(const struct kmapx_code *code, u32 at)
{
	return (code->address + at) % FUNCTION_ALIGN == 0;
}

/* ENDBR, the NOPs that seal it, or the call to ftrace in either state. */
static bool looks_like_entry(const struct kmapx_code *code, u32 at)
{
	return is_aligned(code, at) && (has_bytes(code, at, "\xf3\x0f\x1e\xfa", 4) ||
					has_bytes(code, at, "\x66\x0f\x1f\x00", 4) ||
					has_bytes(code, at, "\x0f\x1f\x40\xd6", 4) ||
					is_patch_site(code, at) || has_bytes(code, at, "\xe8", 1));
}

static u32 skip_padding(const struct kmapx_code *code, u32 at, u32 limit)
{
	u32 length;

	for (; at < limit; at += length) {
		length = code->bytes[at] == INT3 ? 1 : nop_length(code, at);
		if (!length)
			break;
	}
	return at;
}

/* Whether the code before @end finishes with an indirect jump, in any state of patching. */
static bool ends_in_indirect_jump(const struct kmapx_code *code, u32 end)
{
	const u8 *at = code->bytes + end;
	const char *name;
	u32 back;

	if (end >= 5 && at[-5] == JMP_REL32) {
		name = code->name_at(code->symbols,
				     code->address + end +
					     (u64)(int)kmapx_code_le32(code, end - 4));
		if (name)
			return strstr(name, "__x86_indirect_");
	}
	/* "jmp *%reg", then what is left of the 5 or 6 bytes that it replaced. */
	for (back = 2; back <= 5 && back <= end; back++)
		if (at[-(int)back] == 0xff && (at[1 - (int)back] & 0xf8) == 0xe0 &&
		    skip_padding(code, end - back + 2, end) == end)
			return true;
	return false;
}

/* Nothing reaches the int3 after a final jump or return, but it is the function's. */
static u32 add_trap(const struct kmapx_code *code, u32 end)
{
	if (end == code->size || code->bytes[end] != INT3)
		return end;
	/* The linker's fill would go on to the next function. */
	if (end + 1 < code->size && code->bytes[end + 1] != INT3 && !is_aligned(code, end + 1))
		return end + 1;
	return end + (code->traps_after_jumps && ends_in_indirect_jump(code, end));
}

/* A static call's trampoline has no unwind data: a jump or a return, and a signature. */
static bool is_static_call(const struct kmapx_code *code)
{
	return code->size >= 8 && has_bytes(code, 5, "\x0f\xb9\xcc", 3) &&
	       skip_padding(code, 8, code->size) == code->size;
}

/*
 * The body of an overridden weak function stays behind, with no name. When
 * objtool runs on the linked kernel it gets no unwind data either.
 */
static bool hides_function(const struct kmapx_code *code, u32 from, u32 padding_end)
{
	u32 at = padding_end;

	/* Its first instruction may have passed for padding. */
	while (at > from && !is_aligned(code, at))
		at--;
	return looks_like_entry(code, at);
}

/* Tries every byte as an opcode, so it can only err towards yes. */
static bool is_jump_target(const struct kmapx_code *code, u32 target)
{
	const u8 *bytes = code->bytes;
	u32 at;

	for (at = 0; at + 2 <= code->size; at++) {
		if ((bytes[at] == JMP_REL8 || bytes[at] >> 4 == 7) &&
		    at + 2 + (u32)(signed char)bytes[at + 1] == target)
			return true;
		/* The last opcode byte of call, jmp and jcc. */
		if ((bytes[at] == CALL_REL32 || bytes[at] == JMP_REL32 ||
		     (at && bytes[at - 1] == 0x0f && bytes[at] >> 4 == 8)) &&
		    at + 5 <= code->size && at + 5 + kmapx_code_le32(code, at + 1) == target)
			return true;
	}
	return false;
}

/*
 * When objtool ran on each object, such a body has unwind data. It starts
 * aligned, with an empty frame, after an exit, and nothing jumps to it.
 * Returns where the function before it ends, or 0 if row @index holds none.
 */
static u32 end_before_hidden_function(const struct kmapx_code *code, u32 index)
{
	const struct kmapx_unwind_row *row = &code->rows[index];
	u32 limit = index + 1 < code->nr_rows ? row[1].offset : code->size;
	u32 at = row->offset + (u32)(-(code->address + row->offset) % FUNCTION_ALIGN);

	if (at == row->offset && index && row[-1].frame == KMAPX_FRAME_NONE) {
		u32 end = row[-1].offset;

		/* A lone int3 is a trap within a function. */
		if (end && (at - end > 1 || is_patch_site(code, at)) &&
		    skip_padding(code, end, at) == at && !is_jump_target(code, at))
			return add_trap(code, end);
	}
	/* With no padding before it, only its ftrace site gives it away. */
	for (; at < limit; at += FUNCTION_ALIGN) {
		bool after_call = at >= 5 && at == row->offset && code->bytes[at - 5] == CALL_REL32;

		/* A static call in a block that only a static key reaches, and a jump back. */
		if (is_patch_site(code, at) && has_bytes(code, at + 5, "\xeb", 1))
			continue;

		if (at >= 5 && (after_call || has_bytes(code, at - 5, PATCHED_RETURN, 5)) &&
		    is_patch_site(code, at) && !is_jump_target(code, at))
			return at;
	}
	return 0;
}

/* With no unwind data, only a long NOP is proof of padding. */
static u32 trim_long_nops(const struct kmapx_code *code)
{
	u32 at = code->size > FUNCTION_ALIGN ? code->size - FUNCTION_ALIGN + 1 : 1;

	for (; at < code->size && is_aligned(code, code->size); at++)
		if (nop_length(code, at) > 5 && skip_padding(code, at, code->size) == code->size)
			return at;
	return KMAPX_EXTENT_UNKNOWN;
}

u32 kmapx_extent_x86(const struct kmapx_code *code)
{
	const struct kmapx_unwind_row *last;
	u32 i, end;

	if (is_static_call(code))
		return 8;
	/* A bare return is a slot in a table that a hypervisor fills in. */
	if (has_bytes(code, 0, "\xc3\xcc\xcc", 3) && code->nr_rows > 1 && code->rows[1].offset == 1)
		return KMAPX_EXTENT_UNKNOWN;
	if (!code->nr_rows || code->nr_rows == KMAPX_EXTENT_ROWS_MAX)
		return KMAPX_EXTENT_UNKNOWN;
	for (i = 0; i < code->nr_rows; i++) {
		end = code->rows[i].frame == KMAPX_FRAME_EMPTY ?
			      end_before_hidden_function(code, i) :
			      0;
		if (end)
			return end;
	}

	last = &code->rows[code->nr_rows - 1];
	if (last->frame != KMAPX_FRAME_NONE)
		return code->size;
	end = skip_padding(code, last->offset, code->size);
	if (last->offset && (end == code->size || hides_function(code, last->offset, end)))
		return add_trap(code, last->offset);
	return end < code->size ? trim_long_nops(code) : KMAPX_EXTENT_UNKNOWN;
}
