// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>

#include "kaslr.h"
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

static void add(struct matches *matches, const struct kmapx_map *map, const char *owner,
		const struct kmapx_symbol *symbol)
{
	if ((!owner || query_fits_owner(owner, kmapx_symbol_owner(map, symbol)->name)) &&
	    kmapx_array_push(&matches->list, symbol))
		cli_die("out of memory");
}

static void find_name(const struct kmapx_names *names, const char *owner, const char *name,
		      struct matches *matches)
{
	const struct kmapx_symbol *symbol = NULL;

	for (int exact = 1; exact >= 0; exact--)
		while ((symbol = kmapx_names_next(names, name, symbol)))
			if ((strcmp(symbol->name, name) == 0) == exact)
				add(matches, names->map, owner, symbol);
	if (matches->list.count || !(strpbrk(name, "*?[") || (style_demangle && strchr(name, ':'))))
		return;
	kmapx_array_for_each(symbol, &names->map->symbols) {
		char *plain = style_demangled(symbol->name);

		if (query_fits(name, symbol->name) || (plain && query_fits(name, plain)))
			add(matches, names->map, owner, symbol);
		free(plain);
	}
}

void query_find(const struct kmapx_names *names, const char *query, struct matches *matches)
{
	char *copy = cli_need(strdup(query)), *colon;

	/* A name may be given as the tables escape it. */
	if (!kmapx_name_unescape(copy))
		memcpy(copy, query, strlen(query) + 1);
	matches->list.count = 0;
	colon = strchr(copy, ':');
	if (colon && colon[1] != ':') {
		*colon = '\0';
		find_name(names, copy, colon + 1, matches);
		*colon = ':';
	}
	if (!matches->list.count)
		find_name(names, NULL, copy, matches);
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
