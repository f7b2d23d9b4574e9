// SPDX-License-Identifier: GPL-2.0-or-later
/* Feeds copies of the core's text to the architecture's rule in extent/. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "../common/extent/extent.h"
#include "compat.h"
#include "markers.h"
#include "sizes.h"

struct sweep {
	const struct kmapx_symtab *symtab;
	struct kmapx_holes holes;
	u8 bytes[KMAPX_EXTENT_MAX];
};

static const char *name_at(const void *symbols, u64 address)
{
	const struct kmapx_symtab *symtab = symbols;

	return kmapx_symtab_function_at(symtab, symtab->symbols.count, address);
}

static u32 measure(struct sweep *sweep, const struct kmapx_symbol *symbol)
{
	const struct kmapx_symtab *symtab = sweep->symtab;
	struct kmapx_code code = {
		.name = kmapx_symbol_name(symtab, symbol),
		.address = symbol->address,
		.bytes = sweep->bytes,
		.size = symbol->size,
		.codegen = &kmapx_codegen,
		.image_end = symtab->symbols.at[symtab->symbols.count - 1].address,
		.name_at = name_at,
		.symbols = symtab,
	};

	if (!symbol->size || symbol->size > KMAPX_EXTENT_MAX ||
	    kmapx_holes_overlap(&sweep->holes, symbol->address, symbol->size) ||
	    copy_from_kernel_nofault(sweep->bytes, (void *)symbol->address, symbol->size))
		return KMAPX_EXTENT_UNKNOWN;
	return KMAPX_EXTENT_RULE(&code);
}

static int refine_all(struct sweep *sweep, struct kmapx_symtab *symtab)
{
	const struct kmapx_symbol *measured = NULL;
	struct kmapx_symbol *symbol;
	u32 size = 0;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		if (symbol->kind != KMAPX_FUNC)
			continue;
		if (!measured || measured->address != symbol->address)
			size = measure(sweep, symbol);
		measured = symbol;
		if (size != KMAPX_EXTENT_UNKNOWN) {
			symbol->size = size;
			symbol->basis = KMAPX_BASIS_CODE;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

int kmapx_sizes_refine(struct kmapx_symtab *symtab)
{
	struct sweep *sweep = kmapx_alloc(sizeof(*sweep));
	int err;

	if (!sweep)
		return -ENOMEM;
	sweep->symtab = symtab;
	sweep->holes = kmapx_markers_holes(symtab);
	err = refine_all(sweep, symtab);
	kvfree(sweep);
	return err;
}
