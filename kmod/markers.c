// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells the linker script's markers from real symbols, which kallsyms lists
 * alike. A name is not enough: __start_tty() is a function, and
 * __tracepoint_rpc_task_begin an object. Where the name could be either, a
 * marker shows itself by sharing its address with what it marks the start of.
 */
#include <linux/sched.h>
#include <linux/string.h>

#include "markers.h"

enum edge {
	NO_EDGE,
	OPENS,
	CLOSES
};

/* A name that could mark an edge of the range called @stem. */
struct candidate {
	struct kmapx_symbol *symbol;
	const char *stem;
	size_t length;
	enum edge edge;
};

struct candidates {
	KMAPX_VEC(struct candidate) list;
};

struct affix {
	const char *text;
	enum edge edge;
};

static const struct affix prefixes[] = {
	{ "__start_", OPENS },
	{ "__begin_", OPENS },
	{ "__stop_", CLOSES },
	{ "__end_", CLOSES },
};

static const struct affix suffixes[] = {
	{ "_start", OPENS },
	{ "_begin", OPENS },
	{ "_stop", CLOSES },
	{ "_end", CLOSES },
};

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
	size_t size = strlen(suffix);

	return length > size && name[length - 1] == suffix[size - 1] &&
	       !memcmp(name + length - size, suffix, size);
}

static struct candidate examine(struct kmapx_symbol *symbol, const char *name)
{
	size_t length = strlen(name), size, i;

	for (i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size = name[2] == prefixes[i].text[2] ? str_has_prefix(name, prefixes[i].text) : 0;
		if (size)
			return (struct candidate){ symbol, name + size, length - size,
						   prefixes[i].edge };
	}
	for (i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (has_suffix(name, length, suffixes[i].text))
			return (struct candidate){ symbol, name, length - strlen(suffixes[i].text),
						   suffixes[i].edge };
	return (struct candidate){ .edge = NO_EDGE };
}

/* Forms that only linker scripts use. */
static bool is_plain_marker(const struct candidate *c, const char *name)
{
	if (c->stem != name)
		return c->symbol->kind != KMAPX_FUNC;
	return c->symbol->kind == KMAPX_FUNC && has_suffix(c->stem, c->length, "text");
}

static bool has_alias(const struct kmapx_symtab *symtab, const struct kmapx_symbol *symbol)
{
	const struct kmapx_symbol *first = symtab->symbols.at;

	return (symbol > first && symbol[-1].address == symbol->address) ||
	       (symbol + 1 < first + symtab->symbols.count && symbol[1].address == symbol->address);
}

static void mark_pair(const struct candidates *all, const struct candidate *open)
{
	const struct candidate *close;

	kmapx_vec_for_each(close, &all->list) {
		if (close->edge == CLOSES && close->length == open->length &&
		    close->symbol->address >= open->symbol->address &&
		    !memcmp(close->stem, open->stem, open->length)) {
			open->symbol->kind = KMAPX_MARKER;
			close->symbol->kind = KMAPX_MARKER;
			return;
		}
	}
}

/* Every symbol has the kind of its region on entry. */
int kmapx_markers_find(struct kmapx_symtab *symtab)
{
	struct candidates all = {};
	struct kmapx_symbol *symbol;
	struct candidate *c;
	int err = 0;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		const char *name = kmapx_symbol_name(symtab, symbol);
		struct candidate found;

		if (name[0] != '_' || name[1] != '_' || symbol->kind == KMAPX_PREFIX)
			continue;
		found = examine(symbol, name);
		if (found.edge == NO_EDGE)
			continue;
		if (is_plain_marker(&found, name))
			symbol->kind = KMAPX_MARKER;
		err = kmapx_vec_push(&all.list, found);
		if (err)
			goto out;
	}
	kmapx_vec_for_each(c, &all.list) {
		if (c->edge == OPENS && has_alias(symtab, c->symbol))
			mark_pair(&all, c);
		cond_resched();
	}
out:
	kmapx_vec_free(&all.list);
	return err;
}
