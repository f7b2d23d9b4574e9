// SPDX-License-Identifier: LGPL-2.1-or-later
/* Splits a line of a list of symbols into its fields. */
#include <fnmatch.h>

#include "format/kallsyms_line.h"
#include "util/lines.h"

#define MALFORMED "expected an address, a type letter and a name"

/* syslog writes a tab as "#011", and the CR of a CRLF as "#015". */
static void restore_blanks(char *text)
{
	char *to = strchr(text, '#');

	if (!to)
		return;
	for (const char *from = to; *from; to++) {
		bool is_blank = kmapx_starts_with(from, "#011") || kmapx_starts_with(from, "#015");

		*to = (char)(is_blank ? '\t' : *from);
		from += is_blank ? 4 : 1;
	}
	*to = '\0';
}

/* Old kernels print address 0 as "(null)". Returns what follows it, or NULL. */
static char *take_address(char *text, struct kmapx_kallsyms_line *line)
{
	size_t length = strlen("(null)");

	if (!kmapx_starts_with(text, "(null)")) {
		text += kmapx_has_hex_prefix(text) ? 2 : 0;
		length = line->width = kmapx_scan_hex(text, &line->address);
	}
	return length && kmapx_is_blank(text[length]) ? kmapx_skip_blanks(text + length) : NULL;
}

/* A size such as "b" is told from a type letter by the letter and the name that follow it. */
static char *take_size(char *text, struct kmapx_kallsyms_line *line)
{
	uint64_t size;
	size_t length = kmapx_scan_hex(text, &size);
	char *type = kmapx_skip_blanks(text + length);

	if (!length || type == text + length || !type[0] || !kmapx_is_blank(type[1]) ||
	    strchr("[{", *kmapx_skip_blanks(type + 1)))
		return text;
	line->size = size;
	line->size_width = length;
	return type;
}

/* Cuts "[module]" off the name. kallmodsyms may give several, and then "{file.o}". */
static const char *take_tags(char *name, struct kmapx_kallsyms_line *line)
{
	char *end = kmapx_trim_end(name, name + strlen(name));

	while (end > name && (end[-1] == ']' || end[-1] == '}')) {
		char *tag = memrchr(name, end[-1] == ']' ? '[' : '{', (size_t)(end - name));

		if (!tag || end - tag < 3)
			return MALFORMED;
		if (tag > name && !kmapx_is_blank(tag[-1]))
			return "the tab between the name and its module is lost, or spelt out";
		end[-1] = '\0';
		if (*tag == '[')
			line->module = tag + 1;
		end = kmapx_trim_end(name, tag);
	}
	return NULL;
}

/* "ADDRESS [SIZE] TYPE NAME [TAGS]". A name may have spaces in it. */
const char *kmapx_kallsyms_parse(char *text, struct kmapx_kallsyms_line *line)
{
	const char *fault;
	char *name;

	*line = (struct kmapx_kallsyms_line){ 0 };
	restore_blanks(text);
	text = take_address(text, line);
	if (!text)
		return MALFORMED;
	if (line->width)
		text = take_size(text, line);
	if (!text[0] || !kmapx_is_blank(text[1]))
		return MALFORMED;
	/* Some kernels print any byte at all for a module's symbol. */
	line->type = (char)(text[0] > ' ' && text[0] < 0x7f ? text[0] : '?');
	line->name = name = kmapx_skip_blanks(text + 1);
	fault = take_tags(name, line);
	if (fault || !strpbrk(name, "\t[#^"))
		return fault;
	if (strchr(name, '\t') || strstr(name, " ["))
		return MALFORMED ", and then only a module";
	if (fnmatch("*#0[0-3][0-7]*", name, 0) == 0 || fnmatch("*^[[IM]*", name, 0) == 0)
		return "the name has a control character spelt out, such as a colour code's";
	return NULL;
}

/* It is listed as if it were a module's. */
bool kmapx_kallsyms_is_generated(const struct kmapx_kallsyms_line *line)
{
	return line->module &&
	       (strcmp(line->module, "bpf") == 0 || kmapx_starts_with(line->module, "__builtin__"));
}
