// SPDX-License-Identifier: GPL-2.0-or-later
/* Every architecture's rule and the x86 decoder, on any bytes and any compiler's settings. */
#include "common/extent/extent.h"
#include "common/extent/x86_insn.h"
#include "fuzz.h"

static const char *name_at(const void *symbols, u64 address)
{
	static const char *const names[] = { NULL, "f", "__x86_indirect_thunk_rax",
					     "__x86_return_thunk" };

	return names[address % ARRAY_SIZE(names)];
}

/* An instruction is the same with nothing after it, and is none with its last byte cut off. */
static void check_decoder(const u8 *bytes, u32 size)
{
	struct x86_insn insn, alone;

	if (!x86_decode(&insn, bytes, size))
		return;
	if (!insn.length || insn.length > size || insn.length > X86_LENGTH_MAX)
		abort();
	if (!x86_decode(&alone, bytes, insn.length) || alone.length != insn.length)
		abort();
	if (x86_decode(&alone, bytes, insn.length - 1))
		abort();
}

/* The first two bytes give the settings and the address. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static kmapx_extent_fn *const rules[] = { kmapx_extent_arm64, kmapx_extent_powerpc,
						  kmapx_extent_riscv, kmapx_extent_s390,
						  kmapx_extent_x86 };
	struct kmapx_codegen codegen;
	struct kmapx_code code;

	if (size <= 2)
		return 0;
	codegen = (struct kmapx_codegen){ .alignment = (u8)(1 << (data[1] & 7)),
					  .has_prefixes = data[0] & 1,
					  .type_hashes = data[0] & 2,
					  .llvm = data[0] & 4,
					  .return_thunks = data[0] & 8,
					  .retpolines = data[0] & 16,
					  .thunk_prefix = data[0] & 32,
					  .traps_after_jumps = data[0] & 64 };
	code = (struct kmapx_code){ .name = data[0] & 128 ? "_Rust" : "f",
				    .address = 0xffffffff81000000 + (data[1] >> 4),
				    .bytes = data + 2,
				    .size = (u32)(size - 2),
				    .codegen = &codegen,
				    .image_end = 0xffffffff84000000,
				    .name_at = name_at };
	for (u32 at = 0; at < code.size; at++)
		check_decoder(code.bytes + at, code.size - at);
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i](&code) > code.size)
			abort();
	return 0;
}
