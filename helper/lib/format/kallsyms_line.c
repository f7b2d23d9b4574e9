// SPDX-License-Identifier: LGPL-2.1-or-later
/* Splits a line of a list of symbols into its fields. */
#include <fnmatch.h>

#include "format/kallsyms_line.h"
#include "util/lines.h"

#define MALFORMED "expected an address, a type letter and a name"
/* Old kernels print address 0 like this. */
#define NULL_ADDRESS "(null)"

/* syslog writes a tab as "#011", and the CR of a CRLF as "#015". */
static void restore_blanks(char *text)
{
	char *to = strchr(text, '#');
	const char *from = to;

	if (!to)
		return;
	while (*from) {
		if (kmapx_starts_with(from, "#011") || kmapx_starts_with(from, "#015")) {
			*to++ = '\t';
			from += strlen("#011");
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
}

/* Returns the field after the address, or NULL if @text doesn't start with an address. */
static char *take_address(char *text, struct kmapx_kallsyms_line *line)
{
	if (kmapx_starts_with(text, NULL_ADDRESS)) {
		text += strlen(NULL_ADDRESS);
	} else {
		if (kmapx_has_hex_prefix(text))
			text += strlen("0x");
		line->width = kmapx_scan_hex(text, &line->address);
		if (!line->width)
			return NULL;
		text += line->width;
	}
	return kmapx_is_blank(*text) ? kmapx_skip_blanks(text) : NULL;
}

static bool is_one_letter_field(const char *text)
{
	return text[0] && kmapx_is_blank(text[1]);
}

/*
 * Returns the field after the size, or @text if there is no size. A size such as "b" is told from
 * a type letter by the letter and the name that follow it.
 */
static char *take_size(char *text, struct kmapx_kallsyms_line *line)
{
	uint64_t size;
	size_t width = kmapx_scan_hex(text, &size);
	const char *name;
	char *type;

	if (!width || !kmapx_is_blank(text[width]))
		return text;
	type = kmapx_skip_blanks(text + width);
	if (!is_one_letter_field(type))
		return text;
	name = kmapx_skip_blanks(type + 1);
	if (!*name || *name == '[' || *name == '{')
		return text;
	line->size = size;
	line->size_width = width;
	return type;
}

/*
 * Cuts "[module]" off the name. kallmodsyms may give several, and then "{file.o}". Returns NULL,
 * or what is wrong.
 */
static const char *take_tags(char *name, struct kmapx_kallsyms_line *line)
{
	char *end = kmapx_trim_end(name, name + strlen(name));

	while (end > name && (end[-1] == ']' || end[-1] == '}')) {
		bool is_module = end[-1] == ']';
		char *tag = memrchr(name, is_module ? '[' : '{', (size_t)(end - name));

		if (!tag || (size_t)(end - tag) <= strlen("[]"))
			return MALFORMED;
		if (tag > name && !kmapx_is_blank(tag[-1]))
			return "the tab between the name and its module is lost, or spelt out";
		end[-1] = '\0';
		if (is_module)
			line->module = tag + 1;
		end = kmapx_trim_end(name, tag);
	}
	return NULL;
}

/* Returns NULL, or what is wrong with a @name whose tags are cut off. */
static const char *check_name(const char *name)
{
	/* Each of the faults below has one of these bytes, and nearly no name does. */
	if (!strpbrk(name, "\t[#^"))
		return NULL;
	if (strchr(name, '\t') || strstr(name, " ["))
		return MALFORMED ", and then only a module";
	/* syslog spells a control character as "#033", and "cat -v" as "^[". */
	if (fnmatch("*#0[0-3][0-7]*", name, 0) == 0 || fnmatch("*^[[IM]*", name, 0) == 0)
		return "the name has a control character spelt out, such as a colour code's";
	return NULL;
}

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
	if (!is_one_letter_field(text))
		return MALFORMED;

	line->type = text[0];
	/* Some kernels print any byte at all for a module's symbol. */
	if (line->type <= ' ' || line->type > '~')
		line->type = '?';
	name = kmapx_skip_blanks(text + 1);
	line->name = name;
	fault = take_tags(name, line);
	return fault ? fault : check_name(name);
}

bool kmapx_kallsyms_is_generated(const struct kmapx_kallsyms_line *line)
{
	if (!line->module)
		return false;
	return strcmp(line->module, "bpf") == 0 || kmapx_starts_with(line->module, "__builtin__");
}
