// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols that fit a name or a glob. */
#include <fnmatch.h>

#include "log/kaslr.h"
#include "query.h"
#include "style.h"

bool query_fits(const char *pattern, const char *text)
{
	return strcmp(pattern, text) == 0 || fnmatch(pattern, text, FNM_NOESCAPE) == 0;
}

bool query_fits_owner(const char *pattern, const char *name)
{
	const char *rest = kmapx_skip_module_name(pattern, name);

	return (rest && !*rest) || query_fits(pattern, name);
}

static void add(struct matches *matches, const char *owner, const struct kmapx_symbol *symbol)
{
	if ((!owner || query_fits_owner(owner, kmapx_owner_name(symbol->owner))) &&
	    kmapx_array_push(&matches->list, *symbol))
		cli_die("out of memory");
}

/* fnmatch() is slow, and few names have the pattern's longest plain part in them. */
static char *longest_plain_part(const char *pattern)
{
	const char *longest = pattern;
	size_t most = 0;

	for (size_t length; *pattern && *pattern != '['; pattern += length ? length : 1) {
		length = strcspn(pattern, "*?[");
		if (length > most) {
			longest = pattern;
			most = length;
		}
	}
	return cli_need(strndup(longest, most));
}

static bool fits_demangled(const char *glob, const char *name)
{
	char *plain = style_demangled(name);
	bool fits = plain && query_fits(glob, plain);

	free(plain);
	return fits;
}

static void find_glob(const struct kmapx_snapshot *snap, const char *owner, const char *glob,
		      struct matches *matches)
{
	char *part = longest_plain_part(glob);
	struct kmapx_symbol symbol;

	for (size_t i = 0; kmapx_symbol_at(snap, i, &symbol); i++)
		if ((strstr(symbol.name, part) && query_fits(glob, symbol.name)) ||
		    (style_demangle && fits_demangled(glob, symbol.name)))
			add(matches, owner, &symbol);
	free(part);
}

static void find_name(const struct kmapx_snapshot *snap, const char *owner, const char *name,
		      struct matches *matches)
{
	struct kmapx_symbol symbol = { 0 };

	for (int exact = 1; exact >= 0; exact--)
		while (kmapx_find_next(snap, name, &symbol))
			if ((strcmp(symbol.name, name) == 0) == exact)
				add(matches, owner, &symbol);
	if (!matches->list.count && (strpbrk(name, "*?[") || (style_demangle && strchr(name, ':'))))
		find_glob(snap, owner, name, matches);
}

void query_find(const struct kmapx_snapshot *snap, const char *query, struct matches *matches)
{
	char *copy = cli_need(strdup(query)), *colon;

	/* A name may be given as the tables escape it. */
	if (!kmapx_name_unescape(copy))
		memcpy(copy, query, strlen(query) + 1);
	matches->list.count = 0;
	colon = strchr(copy, ':');
	if (colon && colon[1] != ':') {
		*colon = '\0';
		find_name(snap, copy, colon + 1, matches);
		*colon = ':';
	}
	if (!matches->list.count)
		find_name(snap, NULL, copy, matches);
	free(copy);
}

uint64_t query_offset(const char *text)
{
	uint64_t offset = 0;

	if (text && !kmapx_kaslr_parse(text, &offset))
		cli_die_usage(
			"--offset takes a hex number, such as 0x1e00000 or -0x200000, not '%s'",
			text);
	return offset;
}
