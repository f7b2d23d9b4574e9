// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "source/kallsyms.h"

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
