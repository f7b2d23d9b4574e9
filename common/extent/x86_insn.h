/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Decodes an x86-64 instruction far enough to know its length, and where it sends control. The
 * kernel's own decoder is not exported. This one is inline because it runs on every instruction
 * of the kernel. The commands use it too. Opcodes are named as in Intel's manual.
 */
#ifndef KMAPX_EXTENT_X86_INSN_H
#define KMAPX_EXTENT_X86_INSN_H

#include "../portable.h"

#define X86_LENGTH_MAX 15

#define X86_REX_B 1
#define X86_REX_R 4
#define X86_REX_W 8

/* Added to an opcode that follows the byte 0x0f, or a longer escape such as VEX. */
#define X86_MAP_0F 0x100
#define X86_MAP_OTHER 0x200

enum x86_opcode {
	X86_OP_ESCAPE = 0x0f,
	X86_OP_CS = 0x2e,
	X86_OP_REX = 0x40,
	/* PUSH and POP have a register in their low three bits. */
	X86_OP_PUSH = 0x50,
	X86_OP_POP = 0x58,
	X86_OP_OPERAND_SIZE = 0x66,
	X86_OP_ADDRESS_SIZE = 0x67,
	X86_OP_PUSH_IMM32 = 0x68,
	X86_OP_PUSH_IMM8 = 0x6a,
	/* In a group, ModRM's reg field chooses the operation. */
	X86_OP_GROUP1_IMM32 = 0x81,
	X86_OP_GROUP1_IMM8 = 0x83,
	X86_OP_MOV_TO_RM = 0x89,
	X86_OP_LEA = 0x8d,
	X86_OP_POP_RM = 0x8f,
	X86_OP_NOP = 0x90,
	X86_OP_PUSHF = 0x9c,
	X86_OP_POPF = 0x9d,
	X86_OP_RET_IMM16 = 0xc2,
	X86_OP_RET = 0xc3,
	X86_OP_VEX3 = 0xc4,
	X86_OP_VEX2 = 0xc5,
	X86_OP_LEAVE = 0xc9,
	X86_OP_RET_FAR = 0xcb,
	X86_OP_INT3 = 0xcc,
	X86_OP_IRET = 0xcf,
	X86_OP_UDB = 0xd6,
	X86_OP_CALL_REL32 = 0xe8,
	X86_OP_JMP_REL32 = 0xe9,
	X86_OP_JMP_REL8 = 0xeb,
	X86_OP_HLT = 0xf4,
	X86_OP_GROUP5 = 0xff,
	X86_OP_SYSRET = X86_MAP_0F | 0x07,
	X86_OP_UD2 = X86_MAP_0F | 0x0b,
	X86_OP_ENDBR = X86_MAP_0F | 0x1e,
	X86_OP_NOP_RM = X86_MAP_0F | 0x1f,
	X86_OP_ESCAPE_0F38 = X86_MAP_0F | 0x38,
	/* Jcc has a condition in its low four bits. */
	X86_OP_JCC_REL32 = X86_MAP_0F | 0x80,
	X86_OP_UD1 = X86_MAP_0F | 0xb9,
	X86_OP_VZEROUPPER = X86_MAP_OTHER | 0x77,
};

/* The operations of X86_OP_GROUP5. */
enum {
	X86_GROUP5_CALL = 2,
	X86_GROUP5_CALL_FAR,
	X86_GROUP5_JMP,
	X86_GROUP5_JMP_FAR,
	X86_GROUP5_PUSH,
};

/* The opcode maps, as VEX and EVEX number them. */
enum {
	X86_VEX_MAP_0F = 1,
	X86_VEX_MAP_0F38,
	X86_VEX_MAP_0F3A,
	X86_VEX_MAP5 = 5,
	X86_VEX_MAP6,
	X86_VEX_MAP7,
};

/* ModRM's mod field. */
enum {
	X86_MOD_INDIRECT,
	X86_MOD_DISP8,
	X86_MOD_DISP32,
	X86_MOD_REGISTER,
};

/* ModRM's r/m field, for memory: a SIB byte follows; or with X86_MOD_INDIRECT, a displacement. */
#define X86_RM_SIB 4
#define X86_RM_DISP32 5

struct x86_insn {
	u32 length;
	u32 opcode;
	/* REX and ModRM are 0 where the instruction has none. */
	u8 rex, modrm;
	/* The size of the operand that ends the instruction. */
	u8 immediate_size;
	/* The immediate is a distance from the instruction's end. */
	bool is_relative;
};

/*
 * An opcode's form tells what follows it. There are sixteen opcodes to a line:
 *
 *   .  nothing                    m  a ModRM byte, with its SIB and displacement
 *   b  1 byte                     B  ModRM and 1 byte
 *   z  4 bytes, or 2 after 0x66   Z  ModRM and z
 *   v  z, or 8 bytes with REX.W   t  ModRM, and b if it is a TEST
 *   w  2 bytes                    T  ModRM, and z if it is a TEST
 *   e  3 bytes                    c  a ModRM byte that always names two registers
 *   a  an absolute address        j  a 1-byte distance
 *   x  no such instruction        J  a 4-byte distance
 *   p  a prefix                   >  an escape to another map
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

static __always_inline u32 x86_modrm_mod(u8 modrm)
{
	return modrm >> 6;
}

/* The middle field of ModRM: a register, or more bits of the opcode. */
static __always_inline u32 x86_modrm_reg(u8 modrm)
{
	return modrm >> 3 & 7;
}

static __always_inline u32 x86_modrm_rm(u8 modrm)
{
	return modrm & 7;
}

static __always_inline bool x86_is_push_register(u32 opcode)
{
	return (opcode & ~7U) == X86_OP_PUSH;
}

static __always_inline bool x86_is_pop_register(u32 opcode)
{
	return (opcode & ~7U) == X86_OP_POP;
}

struct x86_reader {
	const u8 *bytes;
	u32 size, at;
	/* The instruction has the prefix for operand size, or for address size. */
	bool short_operand, short_address;
};

/* Returns zeros past the end, while @reader->at goes on counting. */
static __always_inline u8 x86_next(struct x86_reader *reader)
{
	u32 at = reader->at++;

	if (at >= reader->size)
		return 0;
	return reader->bytes[at];
}

/* Reads the prefixes and the byte after them into @insn, and returns that byte's form. */
static __always_inline char x86_read_prefixes(struct x86_reader *reader, struct x86_insn *insn)
{
	u8 byte = x86_next(reader);

	while (x86_form(x86_plain_forms, byte) == 'p') {
		/* A REX counts only if no other prefix follows it. */
		insn->rex = (byte & 0xf0) == X86_OP_REX ? byte : 0;
		if (byte == X86_OP_OPERAND_SIZE)
			reader->short_operand = true;
		if (byte == X86_OP_ADDRESS_SIZE)
			reader->short_address = true;
		byte = x86_next(reader);
	}
	insn->opcode = byte;
	return x86_form(x86_plain_forms, byte);
}

/* Reads an opcode of @map, which ends an escape of more than one byte, and returns its form. */
static __always_inline char x86_read_opcode(struct x86_reader *reader, struct x86_insn *insn,
					    u32 map)
{
	u8 byte = x86_next(reader);

	insn->opcode = X86_MAP_OTHER | byte;
	switch (map) {
	case X86_VEX_MAP_0F:
		if (x86_form(x86_0f_forms, byte) == 'B')
			return 'B';
		if (insn->opcode == X86_OP_VZEROUPPER)
			return '.';
		return 'm';
	case X86_VEX_MAP_0F38:
	case X86_VEX_MAP5:
	case X86_VEX_MAP6:
		return 'm';
	case X86_VEX_MAP_0F3A:
		return 'B';
	case X86_VEX_MAP7:
		return 'Z';
	default:
		return 'x';
	}
}

/* Reads on to the opcode after the escape byte in @insn->opcode, and returns its form. */
static __always_inline char x86_read_escape(struct x86_reader *reader, struct x86_insn *insn)
{
	u8 byte = x86_next(reader);
	u32 map;

	if (insn->opcode == X86_OP_ESCAPE) {
		insn->opcode = X86_MAP_0F | byte;
		if (x86_form(x86_0f_forms, byte) != '>')
			return x86_form(x86_0f_forms, byte);
		map = insn->opcode == X86_OP_ESCAPE_0F38 ? X86_VEX_MAP_0F38 : X86_VEX_MAP_0F3A;
	} else if (insn->opcode == X86_OP_VEX2) {
		map = X86_VEX_MAP_0F;
	} else if (insn->opcode == X86_OP_VEX3) {
		/* The long VEX names its map in five bits, and has one more byte. */
		map = byte & 0x1f;
		reader->at += 1;
	} else {
		/* EVEX names its map in three bits, and has two more bytes. */
		map = byte & 7;
		reader->at += 2;
	}
	return x86_read_opcode(reader, insn, map);
}

/* Reads ModRM, and skips the SIB byte and the displacement that it calls for. */
static __always_inline void x86_read_modrm(struct x86_reader *reader, struct x86_insn *insn)
{
	u32 mod, base;

	insn->modrm = x86_next(reader);
	mod = x86_modrm_mod(insn->modrm);
	if (mod == X86_MOD_REGISTER)
		return;

	base = x86_modrm_rm(insn->modrm);
	if (base == X86_RM_SIB)
		base = x86_next(reader) & 7;
	if (mod == X86_MOD_DISP8)
		reader->at += 1;
	else if (mod == X86_MOD_DISP32 || base == X86_RM_DISP32)
		reader->at += 4;
}

static __always_inline u8 x86_immediate_size(const struct x86_reader *reader,
					     const struct x86_insn *insn, char form)
{
	bool is_wide = insn->rex & X86_REX_W;
	/* TEST is the first two operations of its group. */
	bool is_test = x86_modrm_reg(insn->modrm) < 2;
	u8 operand_size = 4;

	if (reader->short_operand && !is_wide)
		operand_size = 2;

	switch (form) {
	case 'b':
	case 'B':
	case 'j':
		return 1;
	case 'J':
		return 4;
	case 'z':
	case 'Z':
		return operand_size;
	case 'v':
		return is_wide ? 8 : operand_size;
	case 't':
		return is_test ? 1 : 0;
	case 'T':
		return is_test ? operand_size : 0;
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
	struct x86_reader reader = { .bytes = bytes, .size = size };
	char form;

	if (size > X86_LENGTH_MAX)
		reader.size = X86_LENGTH_MAX;
	*insn = (struct x86_insn){ 0 };
	form = x86_read_prefixes(&reader, insn);
	if (form == '>')
		form = x86_read_escape(&reader, insn);

	if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
		x86_read_modrm(&reader, insn);
	else if (form == 'c')
		insn->modrm = x86_next(&reader);
	/* The two commonest forms have no immediate, and skip the switch. */
	if (form != 'm' && form != '.') {
		insn->immediate_size = x86_immediate_size(&reader, insn, form);
		insn->is_relative = form == 'j' || form == 'J';
	}
	insn->length = reader.at + insn->immediate_size;
	return form != 'x' && insn->length <= reader.size;
}

/* Returns the signed value of an immediate of 1 or 4 bytes, in the instruction at @bytes. */
static __always_inline int x86_immediate(const struct x86_insn *insn, const u8 *bytes)
{
	const u8 *end = bytes + insn->length;

	if (insn->immediate_size != 4)
		return (signed char)end[-1];
	return (int)(end[-4] | (u32)end[-3] << 8 | (u32)end[-2] << 16 | (u32)end[-1] << 24);
}

/* Where an instruction sends control. From X86_JUMP on, that is not to the next instruction. */
enum x86_flow {
	/* Any instruction that is not listed below. */
	X86_ONWARD,
	X86_NOP,
	X86_INT3,
	X86_CALL,
	/* A conditional jump. */
	X86_BRANCH,
	X86_JUMP,
	X86_INDIRECT_JUMP,
	X86_RETURN,
	/* Another way out: BUG(), WARN(), hlt, or a far jump or return. */
	X86_TRAP,
};

static __always_inline enum x86_flow x86_flow_of(const struct x86_insn *insn)
{
	static const u8 group5_flows[8] = {
		[X86_GROUP5_CALL] = X86_CALL,
		[X86_GROUP5_CALL_FAR] = X86_CALL,
		[X86_GROUP5_JMP] = X86_INDIRECT_JUMP,
		[X86_GROUP5_JMP_FAR] = X86_TRAP,
	};

	if (insn->is_relative) {
		if (insn->opcode == X86_OP_CALL_REL32)
			return X86_CALL;
		if (insn->opcode == X86_OP_JMP_REL32 || insn->opcode == X86_OP_JMP_REL8)
			return X86_JUMP;
		return X86_BRANCH;
	}
	/* Most instructions have an opcode below all of the cases, and skip the switch. */
	if (insn->opcode < X86_OP_NOP)
		return X86_ONWARD;

	switch (insn->opcode) {
	case X86_OP_NOP:
		/* REX.B makes it an XCHG with %r8. */
		if (insn->rex & X86_REX_B)
			return X86_ONWARD;
		return X86_NOP;
	case X86_OP_NOP_RM:
		return X86_NOP;
	case X86_OP_INT3:
		return X86_INT3;
	case X86_OP_RET:
	case X86_OP_RET_IMM16:
		return X86_RETURN;
	case X86_OP_GROUP5:
		return group5_flows[x86_modrm_reg(insn->modrm)];
	case X86_OP_RET_FAR:
	case X86_OP_IRET:
	case X86_OP_SYSRET:
	case X86_OP_HLT:
	case X86_OP_UDB:
	case X86_OP_UD1:
	case X86_OP_UD2:
		return X86_TRAP;
	default:
		return X86_ONWARD;
	}
}

#endif
