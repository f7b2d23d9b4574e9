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

static bool wants_owner(const struct query *query, const struct kmapx_owner *owner)
{
	return !query->owner || query_fits_owner(query->owner, owner->name);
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

/* Offsets into a symtab's names, in ascending order. */
struct name_list {
	KMAPX_ARRAY(uint32_t) offsets;
};

/* fnmatch() is slow, and few names have @plain_part in them. One search goes through them all. */
static void list_fitting_names(const struct kmapx_symtab *symtab, const char *glob,
			       const char *plain_part, struct name_list *list)
{
	const char *names = symtab->names.at;
	size_t next = 0;

	list->offsets.count = 0;
	while (next < symtab->names.count) {
		const char *name = memmem(names + next, symtab->names.count - next, plain_part,
					  strlen(plain_part));

		if (!name)
			return;
		while (name > names + next && name[-1])
			name--;
		if (query_fits(glob, name))
			xarray_push(&list->offsets, (uint32_t)(name - names));
		next = (size_t)(name - names) + strlen(name) + 1;
	}
}

static bool is_listed(const struct name_list *list, uint32_t name)
{
	size_t i;

	kmapx_array_bisect(i, &list->offsets, list->offsets.at[i] < name);
	return i < list->offsets.count && list->offsets.at[i] == name;
}

static void add_fitting_symbols(const struct query *query, const struct kmapx_owner *owner,
				const struct name_list *fitting)
{
	size_t nr_left = fitting->offsets.count;
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		/* Each symbol has its own copy of its name. */
		if (!nr_left && !style_demangle)
			return;
		if (is_listed(fitting, entry->name))
			nr_left--;
		else if (!style_demangle ||
			 !fits_demangled(query->name, kmapx_entry_name(owner, entry)))
			continue;
		xarray_push(&query->matches->list, kmapx_symbol_of(owner, entry));
	}
}

static void find_glob(const struct query *query)
{
	const struct kmapx_snapshot *snap = query->view->snap;
	char *plain_part = longest_plain_part(query->name);
	struct name_list fitting = { 0 };

	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (!wants_owner(query, owner))
			continue;
		list_fitting_names(owner->symtab, query->name, plain_part, &fitting);
		add_fitting_symbols(query, owner, &fitting);
	}
	free(fitting.offsets.at);
	free(plain_part);
}

/* Adds the symbols that have the name and a suffix if @wants_suffix, or else the name alone. */
static void find_name(const struct query *query, bool wants_suffix)
{
	struct kmapx_search search = kmapx_search_start(query->view, query->name,
							strlen(query->name));
	size_t length = strlen(query->name);
	struct kmapx_symbol symbol;

	if (query->owner && !strpbrk(query->owner, GLOB_BYTES))
		search.owner = query->owner;
	while (kmapx_search_next(&search, &symbol)) {
		bool has_suffix = symbol.name[length];

		if (has_suffix == wants_suffix && wants_owner(query, symbol.owner))
			xarray_push(&query->matches->list, symbol);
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
