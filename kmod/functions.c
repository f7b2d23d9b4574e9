// SPDX-License-Identifier: GPL-2.0-or-later
/* Sizes the core's functions, by feeding copies of their code to the rule in common/extent/. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "../common/extent/extent.h"
#include "compat.h"
#include "internal.h"

/* Not static: the tests read it from the module's file, to run the same rules in user space. */
const struct kmapx_codegen kmapx_codegen __used = {
	.alignment = KMAPX_FUNCTION_ALIGNMENT,
	.has_prefixes = IS_ENABLED(CONFIG_CALL_PADDING) ||
			IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS),
	.type_hashes = KMAPX_KCFI,
	.llvm = IS_ENABLED(CONFIG_CC_IS_CLANG),
	.return_thunks = KMAPX_MITIGATION(RETHUNK),
	.retpolines = KMAPX_MITIGATION(RETPOLINE),
	.thunk_prefix = __is_defined(KMAPX_THUNK_PREFIX),
	.traps_after_jumps = KMAPX_MITIGATION(SLS),
};

static const char *name_at(const void *symbols, u64 address)
{
	const struct kmapx_symtab *symtab = symbols;

	return kmapx_symtab_function_at(symtab, symtab->symbols.count, address);
}

/* Returns the function's size, or KMAPX_EXTENT_UNKNOWN. @buffer has KMAPX_EXTENT_MAX bytes. */
static u32 measure(const struct kmapx_symtab *symtab, const struct kmapx_entry *symbol,
		   const struct kmapx_holes *holes, u8 *buffer)
{
	unsigned long address = symbol->address;
	const struct kmapx_code code = {
		.name = kmapx_symbol_name(symtab, symbol),
		.address = address,
		.bytes = buffer,
		.size = symbol->size,
		.codegen = &kmapx_codegen,
		.image_end = symtab->symbols.at[symtab->symbols.count - 1].address,
		.name_at = name_at,
		.symbols = symtab,
	};

	if (!symbol->size || symbol->size > KMAPX_EXTENT_MAX)
		return KMAPX_EXTENT_UNKNOWN;
	if (kmapx_holes_overlap(holes, address, symbol->size))
		return KMAPX_EXTENT_UNKNOWN;
	if (copy_from_kernel_nofault(buffer, (void *)address, symbol->size))
		return KMAPX_EXTENT_UNKNOWN;
	return KMAPX_EXTENT_RULE(&code);
}

int kmapx_functions_refine(struct kmapx_symtab *symtab, const struct kmapx_holes *holes)
{
	const struct kmapx_entry *previous = NULL;
	u32 size = KMAPX_EXTENT_UNKNOWN;
	struct kmapx_entry *symbol;
	int err = 0;
	u8 *buffer;

	buffer = kmapx_alloc(KMAPX_EXTENT_MAX);
	if (!buffer)
		return -ENOMEM;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		if (symbol->kind != KMAPX_FUNC)
			continue;
		/* Aliases share one measurement. */
		if (!previous || previous->address != symbol->address)
			size = measure(symtab, symbol, holes, buffer);
		previous = symbol;
		if (size != KMAPX_EXTENT_UNKNOWN) {
			symbol->size = size;
			symbol->basis = KMAPX_BASIS_CODE;
		}

		if (fatal_signal_pending(current)) {
			err = -EINTR;
			break;
		}
		cond_resched();
	}

	kvfree(buffer);
	return err;
}
