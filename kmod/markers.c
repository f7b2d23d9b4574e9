// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells the linker script's markers from real symbols, which kallsyms lists
 * alike. A name is not enough: __start_tty() is a function, and
 * __tracepoint_rpc_task_begin an object. Where the name could be either, a
 * marker shows itself by sharing its address with what it marks the start of.
 */
#include <linux/sched.h>
#include <linux/string.h>

#include "compat.h"
#include "markers.h"

struct candidate {
	struct kmapx_symbol *symbol;
	struct kmapx_mark mark;
};

struct candidates {
	KMAPX_VEC(struct candidate) list;
};

bool kmapx_symbol_has_alias(const struct kmapx_symtab *symtab, const struct kmapx_symbol *symbol)
{
	const struct kmapx_symbol *first = symtab->symbols.at;

	return (symbol > first && symbol[-1].address == symbol->address) ||
	       (symbol + 1 < first + symtab->symbols.count && symbol[1].address == symbol->address);
}

static void mark_pair(const struct candidates *all, const struct candidate *open)
{
	const struct candidate *close;

	kmapx_vec_for_each(close, &all->list) {
		if (close->mark.closes && close->mark.length == open->mark.length &&
		    close->symbol->address >= open->symbol->address &&
		    !memcmp(close->mark.stem, open->mark.stem, open->mark.length)) {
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
		struct candidate found = { .symbol = symbol };

		if (symbol->kind == KMAPX_PREFIX ||
		    !kmapx_mark_parse(&found.mark, kmapx_symbol_name(symtab, symbol),
				      symbol->kind == KMAPX_FUNC))
			continue;
		if (found.mark.is_certain)
			symbol->kind = KMAPX_MARKER;
		err = kmapx_vec_push(&all.list, found);
		if (err)
			goto out;
	}
	kmapx_vec_for_each(c, &all.list) {
		if (!c->mark.closes && kmapx_symbol_has_alias(symtab, c->symbol))
			mark_pair(&all, c);
		cond_resched();
	}
out:
	kmapx_vec_free(&all.list);
	return err;
}

/* A hole's edge counts whatever its kind is: to miss one would be to read the hole. */
static u64 marker(const void *symbols, const char *name)
{
	const struct kmapx_symtab *symtab = symbols;
	const struct kmapx_symbol *symbol;

	kmapx_vec_for_each(symbol, &symtab->symbols)
		if (!strcmp(kmapx_symbol_name(symtab, symbol), name))
			return symbol->address;
	return 0;
}

struct kmapx_holes kmapx_markers_holes(const struct kmapx_symtab *symtab)
{
	if (IS_ENABLED(CONFIG_ARM64))
		return kmapx_holes_arm64(kmapx_protected_kvm(), marker, symtab);
	return (struct kmapx_holes){};
}
