// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * objdump -d --insn-width=15 FILE | lengths
 * Holds the x86 decoder to objdump: each instruction's length, whether it jumps, calls or
 * returns, and where to. Prints the first differences, then "CHECKED DIFFERENT".
 */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/extent/x86_insn.h"
#include "util/text.h"

/* objdump prints a prefix as a word of its own where it has no effect. */
static const char *skip_prefixes(const char *text)
{
	static const char *const prefixes[] = { "cs",	   "ds",  "ss",	  "data16", "addr32",
						"notrack", "bnd", "repz", "rex" };

	size_t i = 0;

	while (i < ARRAY_SIZE(prefixes)) {
		if (!kmapx_starts_with(text, prefixes[i]) ||
		    !strchr(" .\n", text[strlen(prefixes[i])])) {
			i++;
			continue;
		}
		text += strcspn(text, " \n");
		text += strspn(text, " \n");
		i = 0;
	}
	return text;
}

/* Traps count as X86_ONWARD here. */
static enum x86_flow flow_named(const char *text)
{
	static const struct {
		const char *pattern;
		enum x86_flow flow;
	} names[] = {
		{ "call*", X86_CALL },	{ "lcall*", X86_CALL }, { "jmp* \\**", X86_INDIRECT_JUMP },
		{ "jmp*", X86_JUMP },	{ "j*", X86_BRANCH },	{ "loop*", X86_BRANCH },
		{ "ret*", X86_RETURN }, { "nop*", X86_NOP },	{ "xchg   %ax,%ax*", X86_NOP },
		{ "pause*", X86_NOP },	{ "int3*", X86_INT3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].pattern[0] == text[0] && fnmatch(names[i].pattern, text, 0) == 0)
			return names[i].flow;
	return X86_ONWARD;
}

static bool agrees(uint64_t address, const char *hex, const char *text)
{
	struct x86_insn insn;
	enum x86_flow flow;
	u8 bytes[2 * X86_LENGTH_MAX];
	uint64_t value;
	u32 count = 0;

	/* With more bytes at hand than it needs, the decoder can err both ways. */
	memset(bytes, 0x90, sizeof(bytes));
	for (; count < X86_LENGTH_MAX && kmapx_scan_hex(hex, &value); hex += 3)
		bytes[count++] = (u8)value;
	if (!x86_decode(&insn, bytes, sizeof(bytes)) || insn.length != count)
		return false;
	flow = x86_flow_of(&insn);
	/* To objdump, an ENDBR whose prefix it has skipped is a NOP. */
	if (insn.opcode == (X86_MAP_0F | 0x1e))
		return true;
	if ((flow == X86_TRAP ? X86_ONWARD : flow) != flow_named(text))
		return false;
	return !insn.is_relative || strtoull(strchr(text, ' '), NULL, 16) ==
					    address + count + (uint64_t)x86_immediate(&insn, bytes);
}

int main(void)
{
	uint64_t checked = 0, different = 0;
	size_t room = 0;
	char *line = NULL;

	while (getline(&line, &room, stdin) > 0) {
		char *hex = strstr(line, ":\t"), *text = hex ? strchr(hex + 2, '\t') : NULL;

		/* Data among the code, or an instruction that objdump doesn't know. */
		if (!text || strstr(text, "(bad)") || strstr(text, ".byte") ||
		    !*skip_prefixes(text + 1))
			continue;
		/* objdump joins an fwait to the instruction after it. */
		if (kmapx_starts_with(hex + 2, "9b d"))
			hex += 3;
		checked++;
		if (!agrees(strtoull(line, NULL, 16), hex + 2, skip_prefixes(text + 1)) &&
		    different++ < 40)
			fputs(line, stdout);
	}
	free(line);
	printf("%" PRIu64 " %" PRIu64 "\n", checked, different);
	return 0;
}
