// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the symbols that fit a name or a glob. */
#include <fnmatch.h>

#include "cli.h"
#include "query.h"
#include "style.h"

#define GLOB_BYTES "*?["

/* A query, split at its colon. */
struct query {
	const struct kmapx_view *view;
	/* NULL for any owner. */
	const char *owner;
	const char *name;
	struct matches *matches;
};

bool query_fits(const char *pattern, const char *text)
{
	return strcmp(pattern, text) == 0 || fnmatch(pattern, text, FNM_NOESCAPE) == 0;
}

bool query_fits_owner(const char *pattern, const char *name)
{
	const char *rest = kmapx_skip_module_name(pattern, name);

	return (rest && !*rest) || query_fits(pattern, name);
}

static void add_if_owner_fits(const struct query *query, const struct kmapx_symbol *symbol)
{
	if (!query->owner || query_fits_owner(query->owner, symbol->owner->name))
		xarray_push(&query->matches->list, *symbol);
}

/* The longest run of plain bytes before any "[" in @glob, to free(). */
static char *longest_plain_part(const char *glob)
{
	const char *longest = glob;
	size_t longest_length = 0;

	while (*glob && *glob != '[') {
		size_t length = strcspn(glob, GLOB_BYTES);

		if (length > longest_length) {
			longest = glob;
			longest_length = length;
		}
		glob += length + strspn(glob + length, "*?");
	}
	return xcheck_pointer(strndup(longest, longest_length));
}

static bool fits_demangled(const char *glob, const char *name)
{
	char *demangled = style_demangled(name);
	bool fits = demangled && query_fits(glob, demangled);

	free(demangled);
	return fits;
}

static void find_glob(const struct query *query)
{
	char *plain_part = longest_plain_part(query->name);
	struct kmapx_symbol symbol;

	for (size_t i = 0; kmapx_symbol_at(query->view->snap, i, &symbol); i++) {
		/* fnmatch() is slow, and few names have the plain part in them. */
		bool fits = strstr(symbol.name, plain_part) && query_fits(query->name, symbol.name);

		if (fits || (style_demangle && fits_demangled(query->name, symbol.name)))
			add_if_owner_fits(query, &symbol);
	}
	free(plain_part);
}

/* Adds the symbols that have the name and a suffix if @wants_suffix, or else the name alone. */
static void find_name(const struct query *query, bool wants_suffix)
{
	struct kmapx_search search = { .view = query->view, .name = query->name };
	size_t length = strlen(query->name);
	struct kmapx_symbol symbol;

	if (query->owner && !strpbrk(query->owner, GLOB_BYTES))
		search.owner = query->owner;
	while (kmapx_search_next(&search, &symbol)) {
		bool has_suffix = symbol.name[length];

		if (has_suffix == wants_suffix)
			add_if_owner_fits(query, &symbol);
	}
}

static void find_name_or_glob(const struct query *query)
{
	bool is_rust_path = style_demangle && strchr(query->name, ':');

	find_name(query, false);
	find_name(query, true);
	if (!query->matches->list.count && (is_rust_path || strpbrk(query->name, GLOB_BYTES)))
		find_glob(query);
}

void query_find_in(const struct kmapx_view *view, const char *query, struct matches *matches)
{
	char *text = xstrdup(query);
	const struct query whole = { .view = view, .name = text, .matches = matches };
	char *colon;

	/* A name may be given as the tables escape it. */
	if (!kmapx_name_unescape(text))
		memcpy(text, query, strlen(query) + 1);
	matches->list.count = 0;

	/* "::" is part of a Rust path. */
	colon = strchr(text, ':');
	if (colon && colon[1] != ':') {
		struct query in_owner = whole;

		in_owner.owner = text;
		in_owner.name = colon + 1;
		*colon = '\0';
		find_name_or_glob(&in_owner);
		*colon = ':';
	}
	if (!matches->list.count)
		find_name_or_glob(&whole);
	free(text);
}

void query_find(const struct kmapx_snapshot *snap, const char *query, struct matches *matches)
{
	struct kmapx_view view;

	kmapx_view_init(&view, KMAPX_VIEW_SNAPSHOT, snap);
	query_find_in(&view, query, matches);
	kmapx_view_deinit(&view);
}
