// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells a return address from a program counter or a pointer. A return address stands for the call
 * before it, which may be on another source line, or be the last instruction of another function.
 */
#include <ctype.h>

#include "log/line.h"

/* How many words a label may lie before its frame, as in "Krnl PSW : MASK ADDRESS (f+0x4/0x8)". */
#define LABEL_DISTANCE_MAX 4
/* "RIP", "NIP", "epc" and "sepc" are program counters, and "caller_ip" is not. */
#define REGISTER_LENGTH_MAX 4

struct word {
	const char *start;
	size_t length;
};

/* The word that comes before @at. Its length is 0 at the start of the line. */
static struct word word_before(const char *text, const char *at)
{
	const char *end;

	while (at > text && !kmapx_is_name_byte(at[-1]))
		at--;
	end = at;
	while (at > text && kmapx_is_name_byte(at[-1]))
		at--;
	return (struct word){ .start = at, .length = (size_t)(end - at) };
}

static bool word_is(struct word word, const char *text)
{
	return word.length == strlen(text) && strncasecmp(word.start, text, word.length) == 0;
}

/* Whether @word may stand between a register's name and its frame: "PC is at", or a number. */
static bool is_filler(struct word word)
{
	return word_is(word, "is") || word_is(word, "at") || kmapx_has_hex_prefix(word.start) ||
	       kmapx_span(word.start, KMAPX_HEX_DIGIT) == word.length;
}

static bool names_program_counter(struct word word)
{
	struct word ending;

	if (word_is(word, "psw") || word_is(word, "era"))
		return true;
	if (word.length < 2 || word.length > REGISTER_LENGTH_MAX)
		return false;
	ending = (struct word){ .start = word.start + word.length - 2, .length = 2 };
	return word_is(ending, "ip") || word_is(ending, "pc");
}

static bool has_pc_label(const char *text, const struct kmapx_mention *mention)
{
	struct word word = word_before(text, text + mention->start);

	/* ARM's "Function entered at [<address>]". */
	if (!mention->frame && word_is(word, "at"))
		return true;
	for (int i = 1; i < LABEL_DISTANCE_MAX && word.length && is_filler(word); i++)
		word = word_before(text, word.start);
	return names_program_counter(word);
}

/* Whether a tracer has put the frame alone in parentheses, as it does the place of a probe. */
static bool is_probe_site(const char *text, const struct kmapx_mention *mention)
{
	return !mention->address && mention->start && text[mention->start - 1] == '(' &&
	       text[mention->end] == ')';
}

/* The kernel prints a frame with its size for a caller, unless something says that it is none. */
static bool is_kernel_caller(struct kmapx_log_line *line, const struct kmapx_mention *mention,
			     bool is_warning)
{
	const char *text = line->text.at;
	uint64_t hash = 0;

	if (mention->frame)
		hash = kmapx_hash(0, mention->frame,
				  (size_t)(strchrnul(mention->frame, '/') - mention->frame));
	if (is_warning || has_pc_label(text, mention)) {
		line->last_pc = hash;
		return false;
	}
	if (!mention->frame)
		return true;
	/* A call trace may start with the program counter again. */
	return hash != line->last_pc && !is_probe_site(text, mention);
}

/* ftrace puts "=>" before each caller, and debuggers number the frames from 0. */
static bool is_marked_as_caller(const char *text, const struct kmapx_mention *mention)
{
	const char *before = text + mention->start;

	if (before - text >= 2 && kmapx_starts_with(before - 2, "<-"))
		return true;
	text = kmapx_skip_spaces(text);
	/* In gdb's listings, "=>" is the program counter. */
	if (kmapx_starts_with(text, "=> "))
		return !mention->is_from_debugger;
	return text[0] == '#' && kmapx_is_digit(text[1]) && strtoul(text + 1, NULL, 10);
}

/* perf starts each entry of a call chain with a tab, and bpftrace has decimal offsets. */
static bool is_stack_entry(const struct kmapx_log_line *line)
{
	if (line->mentions.count != 1)
		return false;
	if (line->starts_with_tab)
		return line->mentions.at->start == line->nr_spaces;
	return line->mentions.at->frame && kmapx_log_line_is_one_mention(line) &&
	       line->mentions.at->parsed.is_bare;
}

/* Whether @frame has a size, which only the kernel prints. */
static bool has_size(const struct kmapx_oops_frame *frame)
{
	const char *offset = frame->name + frame->name_length + 1;

	while (*offset == 'x' || kmapx_is_in_class(*offset, KMAPX_HEX_DIGIT))
		offset++;
	return *offset == '/';
}

void kmapx_log_line_mark_callers(struct kmapx_log_line *line)
{
	bool follows_entry = line->is_stack_entry;
	struct kmapx_mention *mention;
	bool is_warning;

	line->is_stack_entry = is_stack_entry(line);
	if (!line->mentions.count)
		return;
	is_warning = kmapx_label_find(&line->labels, KMAPX_LABEL_WARNING);
	kmapx_array_for_each(mention, &line->mentions) {
		if (mention->frame ? has_size(&mention->parsed) : mention->is_bracketed)
			mention->is_return = is_kernel_caller(line, mention, is_warning);
		else if (line->is_stack_entry)
			mention->is_return = follows_entry;
		else
			mention->is_return = is_marked_as_caller(line->text.at, mention);
	}
}
