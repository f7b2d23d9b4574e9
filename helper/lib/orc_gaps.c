// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Adds unwind rows for the core's functions that objtool was told to pass over. One of them,
 * __crash_kexec(), is the innermost frame in the dump of every panic(), where a backtrace would
 * end.
 */
#include "debuginfo.h"
#include "target/target.h"

/* The largest function that is followed. */
#define FUNCTION_SIZE_MAX 4096

/* Appends @function's rows, if its code can be read and followed. Returns 0 or -ENOMEM. */
static int add_function(struct kmapx_unwind *unwind, const struct kmapx_target *target,
			const struct kmapx_entry *function)
{
	const struct kmapx_region range = {
		.start = function->address,
		.size = function->size,
		.owner = kmapx_core(target->snap),
	};
	uint8_t code[FUNCTION_SIZE_MAX];
	struct kmapx_error ignored;

	if (range.size > sizeof(code) || kmapx_target_read_code(target, &range, code, &ignored))
		return 0;
	return kmapx_prologues_add_frameless(unwind, &range, code);
}

/* A function jumps to its cold part, which therefore doesn't start with an empty frame. */
static bool is_called(const struct kmapx_owner *core, const struct kmapx_entry *symbol)
{
	return kmapx_entry_is_sized_function(symbol) &&
	       !kmapx_cold_suffix(kmapx_entry_name(core, symbol));
}

/* Copies @orc's rows to @filled, with the new ones in their places. Returns 0 or -ENOMEM. */
static int merge(struct kmapx_unwind *filled, const struct kmapx_unwind *orc,
		 const struct kmapx_target *target)
{
	const struct kmapx_owner *core = kmapx_core(target->snap);
	const struct kmapx_entry *symbol = core->symtab->entries.at;
	const struct kmapx_entry *last_symbol = symbol + core->symtab->entries.count;

	for (size_t i = 0; i < orc->rows.count; i++) {
		const struct kmapx_unwind_row *row = &orc->rows.at[i];
		uint64_t start = row->address;

		if (kmapx_array_push(&filled->rows, *row))
			return -ENOMEM;
		if (row->type != KMAPX_ORC_UNDEFINED || i + 1 == orc->rows.count)
			continue;
		for (; symbol < last_symbol && symbol->address < row[1].address; symbol++) {
			if (symbol->address < start ||
			    symbol->size > row[1].address - symbol->address)
				continue;
			if (!is_called(core, symbol))
				continue;
			if (add_function(filled, target, symbol))
				return -ENOMEM;
			/* Pass over its aliases. */
			start = symbol->address + symbol->size;
		}
	}
	return 0;
}

int kmapx_fill_orc_gaps(struct kmapx_unwind *unwind, const struct kmapx_target *target)
{
	struct kmapx_unwind filled = { 0 };

	if (merge(&filled, unwind, target)) {
		free(filled.rows.at);
		return -ENOMEM;
	}
	free(unwind->rows.at);
	*unwind = filled;
	return 0;
}
