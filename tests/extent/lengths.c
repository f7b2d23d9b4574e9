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

#define DIFFERENCES_SHOWN 40

static bool starts_with_prefix(const char *text)
{
	static const char *const prefixes[] = {
		"cs", "ds", "ss", "data16", "addr32", "notrack", "bnd", "repz", "rex",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (kmapx_starts_with(text, prefixes[i]) &&
		    strchr(" .\n", text[strlen(prefixes[i])]))
			return true;
	return false;
}

/* objdump prints a prefix as a word of its own where it has no effect. */
static const char *skip_prefixes(const char *text)
{
	while (starts_with_prefix(text)) {
		text += strcspn(text, " \n");
		text += strspn(text, " \n");
	}
	return text;
}

/* Returns the flow of the instruction that objdump prints as @text. A trap's is X86_ONWARD. */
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

/* Whether the decoder reads the bytes in @hex as objdump does, which prints them as @text. */
static bool agrees(uint64_t address, const char *hex, const char *text)
{
	struct x86_insn insn;
	enum x86_flow flow;
	u8 bytes[2 * X86_LENGTH_MAX];
	uint64_t value, target;
	u32 count = 0;

	/* With more bytes at hand than it needs, the decoder can err both ways. */
	memset(bytes, X86_OP_NOP, sizeof(bytes));
	for (; count < X86_LENGTH_MAX && kmapx_scan_hex(hex, &value); hex += 3)
		bytes[count++] = (u8)value;
	if (!x86_decode(&insn, bytes, sizeof(bytes)) || insn.length != count)
		return false;
	/* To objdump, an ENDBR whose prefix it has skipped is a NOP. */
	if (insn.opcode == X86_OP_ENDBR)
		return true;

	flow = x86_flow_of(&insn);
	if (flow == X86_TRAP)
		flow = X86_ONWARD;
	if (flow != flow_named(text))
		return false;
	if (!insn.is_relative)
		return true;
	target = address + count + (uint64_t)x86_immediate(&insn, bytes);
	return target == strtoull(strchr(text, ' '), NULL, 16);
}

/* Splits "ADDRESS:\tHEX\tTEXT". Returns false if @line has no instruction that objdump knows. */
static bool split_line(const char *line, const char **hex, const char **text)
{
	const char *colon = strstr(line, ":\t");
	const char *tab;

	if (!colon)
		return false;
	*hex = colon + strlen(":\t");
	tab = strchr(*hex, '\t');
	if (!tab || strstr(tab, "(bad)") || strstr(tab, ".byte"))
		return false;

	/* objdump joins an fwait to the instruction after it. */
	if (kmapx_starts_with(*hex, "9b d"))
		*hex += strlen("9b ");
	*text = skip_prefixes(tab + 1);
	return **text != '\0';
}

int main(void)
{
	uint64_t checked = 0;
	uint64_t different = 0;
	size_t room = 0;
	char *line = NULL;

	while (getline(&line, &room, stdin) > 0) {
		const char *hex, *text;

		if (!split_line(line, &hex, &text))
			continue;
		checked++;
		if (agrees(strtoull(line, NULL, 16), hex, text))
			continue;
		if (different < DIFFERENCES_SHOWN)
			fputs(line, stdout);
		different++;
	}
	free(line);
	printf("%" PRIu64 " %" PRIu64 "\n", checked, different);
	return 0;
}
