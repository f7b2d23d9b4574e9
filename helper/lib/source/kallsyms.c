// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "source/generated.h"
#include "source/kallsyms.h"
#include "table/title.h"

#define BLANKS " \t"

/* "ADDRESS TYPE NAME [MODULE]", in place. A name may have spaces in it. */
bool kmapx_kallsyms_parse(char *text, struct kmapx_kallsyms_line *line)
{
	char *at = text + strcspn(text, BLANKS), *end, *bracket;

	if (!*at)
		return false;
	line->width = (size_t)(at - text) - (kmapx_has_hex_prefix(text) ? 2 : 0);
	*at++ = '\0';
	at += strspn(at, BLANKS);
	if (!kmapx_parse_hex(text, &line->address) || at[0] <= ' ' || !at[1] ||
	    !strchr(BLANKS, at[1]))
		return false;
	line->type = *at++;
	at += strspn(at, BLANKS);
	line->name = at;
	line->module = NULL;

	end = at + strlen(at);
	bracket = strrchr(at, '[');
	if (!bracket || bracket == at || !strchr(BLANKS, bracket[-1]))
		return *at;
	if (end[-1] != ']' || end - bracket < 3)
		return false;
	end[-1] = '\0';
	line->module = bracket + 1;
	while (strchr(BLANKS, bracket[-1]))
		bracket--;
	*bracket = '\0';
	return true;
}

/* Code that the kernel generates is listed as if it were a module's. */
bool kmapx_kallsyms_is_pseudo(const struct kmapx_kallsyms_line *line)
{
	return line->module &&
	       (strcmp(line->module, "bpf") == 0 || strncmp(line->module, "__builtin__", 11) == 0);
}

/* Returns NULL without memory. */
struct kmapx_owner *kmapx_kallsyms_owner(struct kmapx_map *map,
					 const struct kmapx_kallsyms_line *line)
{
	char name[64];

	if (!line->module)
		return map->owners.at[0];
	if (!kmapx_kallsyms_is_pseudo(line))
		return kmapx_map_owner(map, KMAPX_OWNER_MODULE, line->module);
	snprintf(name, sizeof(name), "[%.60s]", line->module);
	return kmapx_map_owner(map, KMAPX_OWNER_PSEUDO, name);
}

/* A prompt doesn't start with an address, nor with what is left of one. */
static bool starts_like_row(const char *text)
{
	size_t digits = strspn(text + (kmapx_has_hex_prefix(text) ? 2 : 0),
			       "0123456789abcdefABCDEF");

	return digits >= 8 || !text[digits] || kmapx_has_hex_prefix(text) ||
	       kmapx_starts_with(text, "(null)");
}

int kmapx_kallsyms_detect(struct kmapx_lines *lines, struct kmapx_error *error)
{
	for (size_t strays = 0;; strays++) {
		int got = kmapx_lines_next(lines, error);
		struct kmapx_kallsyms_line line;
		char start[64];

		if (got <= 0)
			return got;
		if (strays < KMAPX_STRAY_LINES_MAX && !kmapx_title_starts(lines->text) &&
		    !starts_like_row(lines->text) && !strcasestr(lines->text, " 0x"))
			continue;
		kmapx_lines_unread(lines);
		snprintf(start, sizeof(start), "%.*s", (int)strcspn(lines->text, "["), lines->text);
		return kmapx_kallsyms_parse(start, &line) && line.width >= 8;
	}
}

static int add_line(struct kmapx_map *map, const struct kmapx_kallsyms_line *line,
		    struct kmapx_generated *generated)
{
	const struct kmapx_owner *owner;
	struct kmapx_symbol symbol = { .address = line->address,
				       .type = line->type,
				       .kind = KMAPX_MARKER,
				       .basis = KMAPX_BASIS_NONE };

	if (kmapx_kallsyms_is_pseudo(line))
		return line->address ? kmapx_generated_add(generated, line, 0) : 0;
	owner = kmapx_kallsyms_owner(map, line);
	symbol.name = kmapx_map_string(map, line->name);
	if (!owner || !symbol.name)
		return -ENOMEM;
	symbol.owner = owner->index;
	return kmapx_array_push(&map->symbols, symbol);
}

static int check_whole(const struct kmapx_map *map, const struct kmapx_lines *lines,
		       bool any_address, struct kmapx_error *error)
{
	if (!map->symbols.count)
		return kmapx_lines_fail(lines, error, "no symbols found");
	if (!any_address) {
		kmapx_error_set(error, "%s:%zu: " KMAPX_HIDDEN, lines->path, lines->number);
		error->hint = KMAPX_HIDDEN_HINT;
		return -EPERM;
	}
	if (map->symbols.count == 1 && strchr(map->symbols.at[0].name, ' '))
		return kmapx_lines_fail(lines, error, "a stub with no symbols: %.100s",
					map->symbols.at[0].name);
	if (kmapx_map_core_symbol(map, "_stext") && !kmapx_map_core_symbol(map, "_etext"))
		return kmapx_lines_fail(lines, error,
					"the file is cut short: it has _stext but no _etext");
	return 0;
}

int kmapx_kallsyms_read(struct kmapx_map *map, struct kmapx_lines *lines,
			struct kmapx_generated *generated, struct kmapx_error *error)
{
	size_t width = 0, strays = 0, stray_number = 0;
	struct kmapx_kallsyms_line line;
	bool any_address = false, in_modules = false;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		/* Prompts may come before the rows and after them, but not among them. */
		if (!starts_like_row(lines->text) && ++strays <= KMAPX_STRAY_LINES_MAX) {
			stray_number = width ? lines->number : 0;
			continue;
		}
		if (stray_number)
			lines->number = stray_number;
		if (stray_number || !kmapx_kallsyms_parse(lines->text, &line))
			return kmapx_lines_fail(
				lines, error, "%s",
				lines->had_newline ?
					"expected an address, a type letter and a name" :
					"the line is cut short");
		if (!lines->had_newline && in_modules && !line.module)
			return kmapx_lines_fail(lines, error, "the line is cut short");
		in_modules = line.module;
		if (width && line.width != width)
			return kmapx_lines_fail(
				lines, error, "an address of %zu digits, where the others have %zu",
				line.width, width);
		if (map->symbols.count + generated->symbols.count >= KMAPX_ROWS_MAX)
			return kmapx_lines_fail(lines, error, "over the limit of %zu rows",
						KMAPX_ROWS_MAX);
		if (add_line(map, &line, generated))
			return kmapx_fail_memory(error);
		width = line.width;
		any_address |= line.address != 0;
	}
	map->kernel.bits = width == 8 ? 32 : 64;
	return got ? got : check_whole(map, lines, any_address, error);
}
