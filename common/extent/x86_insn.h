/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Takes an x86-64 instruction apart far enough to know its length, and where it
 * sends control. The kernel's own decoder is not exported. This one is inline
 * because it runs on every instruction of the kernel. The commands use it too.
 */
#ifndef KMAPX_EXTENT_X86_INSN_H
#define KMAPX_EXTENT_X86_INSN_H

#include "../portable.h"

#define X86_LENGTH_MAX 15

#define X86_REX_B 1
#define X86_REX_R 4
#define X86_REX_W 8

/* Added to the opcode: it follows the byte 0x0f, or a longer escape such as VEX. */
#define X86_MAP_0F 0x100
#define X86_MAP_OTHER 0x200

/* The first two have a register in their low three bits. */
#define X86_PUSH 0x50
#define X86_POP 0x58
#define X86_LEAVE 0xc9

struct x86_insn {
	u32 length;
	u32 opcode;
	/* 0 where the instruction has none. */
	u8 rex, modrm;
	/* The operand that ends the instruction. It is a distance from there if @is_relative. */
	u8 immediate_size;
	bool is_relative;
};

/*
 * What follows each opcode, sixteen opcodes to a line:
 *
 *   .  nothing                    m  a ModRM byte, with its SIB and displacement
 *   b  1 byte                     B  ModRM and 1 byte
 *   z  4 bytes, or 2 after 0x66   Z  ModRM and z
 *   v  z, or 8 bytes with REX.W   t  ModRM, and b if it is a TEST
 *   w  2 bytes                    T  ModRM, and z if it is a TEST
 *   e  3 bytes                    c  a ModRM byte that always names two registers
 *   a  an absolute address        j  a 1-byte distance
 *   x  no such instruction        J  a 4-byte distance
 *   p  it is a prefix             >  it is an escape to another map
 */
static const char x86_plain_forms[16][17] = {
	"mmmmbzxxmmmmbzx>", /* 0x00 */
	"mmmmbzxxmmmmbzxx", /* 0x10 */
	"mmmmbzpxmmmmbzpx", /* 0x20 */
	"mmmmbzpxmmmmbzpx", /* 0x30 */
	"pppppppppppppppp", /* 0x40 */
	"................", /* 0x50 */
	"xx>mppppzZbB....", /* 0x60 */
	"jjjjjjjjjjjjjjjj", /* 0x70 */
	"BZxBmmmmmmmmmmmm", /* 0x80 */
	"..........x.....", /* 0x90 */
	"aaaa....bz......", /* 0xa0 */
	"bbbbbbbbvvvvvvvv", /* 0xb0 */
	"BBw.>>BZe.w..bx.", /* 0xc0 */
	"mmmmxx..mmmmmmmm", /* 0xd0 */
	"jjjjbbbbJJxj....", /* 0xe0 */
	"p.pp..tT......mm", /* 0xf0 */
};

static const char x86_0f_forms[16][17] = {
	"mmmmx.....x.xm.B", /* 0x00 */
	"mmmmmmmmmmmmmmmm", /* 0x10 */
	"ccccxxxxmmmmmmmm", /* 0x20 */
	"......x.>x>xxxxx", /* 0x30 */
	"mmmmmmmmmmmmmmmm", /* 0x40 */
	"mmmmmmmmmmmmmmmm", /* 0x50 */
	"mmmmmmmmmmmmmmmm", /* 0x60 */
	"BBBBmmm.mmxxmmmm", /* 0x70 */
	"JJJJJJJJJJJJJJJJ", /* 0x80 */
	"mmmmmmmmmmmmmmmm", /* 0x90 */
	"...mBmmm...mBmmm", /* 0xa0 */
	"mmmmmmmmmmBmmmmm", /* 0xb0 */
	"mmBmBBBm........", /* 0xc0 */
	"mmmmmmmmmmmmmmmm", /* 0xd0 */
	"mmmmmmmmmmmmmmmm", /* 0xe0 */
	"mmmmmmmmmmmmmmmm", /* 0xf0 */
};

static __always_inline char x86_form(const char forms[16][17], u8 opcode)
{
	return forms[opcode >> 4][opcode & 15];
}

/* It reads zeros past the end, and @at goes on counting. */
struct x86_reader {
	const u8 *bytes;
	u32 size, at;
	bool short_operand, short_address;
};

static __always_inline u8 x86_next(struct x86_reader *reader)
{
	u32 at = reader->at++;

	return at < reader->size ? reader->bytes[at] : 0;
}

/* Reads on to the opcode after the escape byte in @insn->opcode, and returns its form. */
static __always_inline char x86_read_escape(struct x86_reader *reader, struct x86_insn *insn)
{
	u32 escape = insn->opcode, map = 1;
	u8 byte = x86_next(reader);

	if (escape == 0x0f) {
		insn->opcode = X86_MAP_0F | byte;
		if (x86_form(x86_0f_forms, byte) != '>')
			return x86_form(x86_0f_forms, byte);
		map = byte == 0x38 ? 2 : 3;
	} else if (escape != 0xc5) {
		/* The long VEX and EVEX name a map, and have one or two bytes more. */
		map = byte & (escape == 0xc4 ? 0x1f : 7);
		reader->at += escape == 0xc4 ? 1 : 2;
	}
	byte = x86_next(reader);
	insn->opcode = X86_MAP_OTHER | byte;
	switch (map) {
	case 1:
		return (char)(x86_form(x86_0f_forms, byte) == 'B' ? 'B' : byte == 0x77 ? '.' : 'm');
	case 2:
	case 5:
	case 6:
		return 'm';
	case 3:
		return 'B';
	case 7:
		return 'Z';
	default:
		return 'x';
	}
}

static __always_inline void x86_read_modrm(struct x86_reader *reader, struct x86_insn *insn)
{
	u32 mode, base;

	insn->modrm = x86_next(reader);
	mode = insn->modrm >> 6;
	base = insn->modrm & 7;
	if (mode == 3)
		return;
	if (base == 4)
		base = x86_next(reader) & 7;
	reader->at += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
}

/* The middle field of ModRM: a register, or more bits of the opcode. */
static __always_inline u32 x86_modrm_reg(const struct x86_insn *insn)
{
	return insn->modrm >> 3 & 7;
}

static __always_inline u8 x86_immediate_size(const struct x86_reader *reader,
					     const struct x86_insn *insn, char form)
{
	u8 operand = reader->short_operand && !(insn->rex & X86_REX_W) ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
	case 'j':
		return 1;
	case 'J':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return insn->rex & X86_REX_W ? 8 : operand;
	case 't':
		return x86_modrm_reg(insn) < 2;
	case 'T':
		return x86_modrm_reg(insn) < 2 ? operand : 0;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'a':
		return reader->short_address ? 4 : 8;
	default:
		return 0;
	}
}

/* Returns false if the @size bytes don't start with a whole instruction. */
static __always_inline bool x86_decode(struct x86_insn *insn, const u8 *bytes, u32 size)
{
	struct x86_reader reader = { .bytes = bytes,
				     .size = size < X86_LENGTH_MAX ? size : X86_LENGTH_MAX };
	u8 byte = x86_next(&reader);
	char form;

	*insn = (struct x86_insn){ 0 };
	for (; x86_form(x86_plain_forms, byte) == 'p'; byte = x86_next(&reader)) {
		/* A REX counts only if no other prefix follows it. */
		insn->rex = byte >> 4 == 4 ? byte : 0;
		reader.short_operand |= byte == 0x66;
		reader.short_address |= byte == 0x67;
	}
	insn->opcode = byte;
	form = x86_form(x86_plain_forms, byte);
	if (form == '>')
		form = x86_read_escape(&reader, insn);

	if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
		x86_read_modrm(&reader, insn);
	else if (form == 'c')
		insn->modrm = x86_next(&reader);
	if (form != 'm' && form != '.') {
		insn->immediate_size = x86_immediate_size(&reader, insn, form);
		insn->is_relative = form == 'j' || form == 'J';
	}
	insn->length = reader.at + insn->immediate_size;
	return form != 'x' && insn->length <= reader.size;
}

/* The signed value of an immediate of 1 or 4 bytes, in the instruction at @bytes. */
static __always_inline int x86_immediate(const struct x86_insn *insn, const u8 *bytes)
{
	const u8 *end = bytes + insn->length;

	if (insn->immediate_size != 4)
		return (signed char)end[-1];
	return (int)(end[-4] | (u32)end[-3] << 8 | (u32)end[-2] << 16 | (u32)end[-1] << 24);
}

enum x86_flow {
	/* Any other instruction: the next one follows. */
	X86_ONWARD,
	X86_NOP,
	X86_INT3,
	X86_CALL,
	/* A conditional jump. */
	X86_BRANCH,
	X86_JUMP,
	X86_INDIRECT_JUMP,
	X86_RETURN,
	/* It leaves by other means: BUG(), WARN(), hlt, or a far jump or return. */
	X86_TRAP,
};

static __always_inline enum x86_flow x86_flow_of(const struct x86_insn *insn)
{
	/* The near and far forms of the indirect call and jump. */
	static const u8 ff_flows[8] = { [2] = X86_CALL, X86_CALL, X86_INDIRECT_JUMP, X86_TRAP };

	if (insn->is_relative)
		return insn->opcode == 0xe8			    ? X86_CALL :
		       insn->opcode == 0xe9 || insn->opcode == 0xeb ? X86_JUMP :
								      X86_BRANCH;
	if (insn->opcode < 0x90)
		return X86_ONWARD;
	switch (insn->opcode) {
	case 0x90:
		return insn->rex & X86_REX_B ? X86_ONWARD : X86_NOP;
	case X86_MAP_0F | 0x1f:
		return X86_NOP;
	case 0xcc:
		return X86_INT3;
	case 0xc2:
	case 0xc3:
		return X86_RETURN;
	case 0xff:
		return ff_flows[x86_modrm_reg(insn)];
	case 0xcb: /* lret */
	case 0xcf: /* iret */
	case 0xd6: /* udb */
	case 0xf4: /* hlt */
	case X86_MAP_0F | 0x07: /* sysret */
	case X86_MAP_0F | 0x0b: /* ud2 */
	case X86_MAP_0F | 0xb9: /* ud1 */
		return X86_TRAP;
	default:
		return X86_ONWARD;
	}
}

#endif
