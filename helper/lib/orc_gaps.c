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

/* Appends to @gaps the rows of the functions that @orc has none for. Returns 0 or -ENOMEM. */
static int follow_gaps(struct kmapx_unwind *gaps, const struct kmapx_unwind *orc,
		       const struct kmapx_target *target)
{
	const struct kmapx_owner *core = kmapx_core(target->snap);
	const struct kmapx_entry *symbol = core->symtab->entries.at;
	const struct kmapx_entry *last_symbol = symbol + core->symtab->entries.count;

	for (size_t i = 0; i < orc->rows.count; i++) {
		const struct kmapx_unwind_row *row = &orc->rows.at[i];
		uint64_t start = row->address;

		if (row->type != KMAPX_ORC_UNDEFINED || i + 1 == orc->rows.count)
			continue;
		for (; symbol < last_symbol && symbol->address < row[1].address; symbol++) {
			if (symbol->address < start ||
			    symbol->size > row[1].address - symbol->address)
				continue;
			if (!is_called(core, symbol))
				continue;
			if (add_function(gaps, target, symbol))
				return -ENOMEM;
			/* Pass over its aliases. */
			start = symbol->address + symbol->size;
		}
	}
	return 0;
}

/* At one address, an ORC row that ends a gap comes after the gap's last row. */
static bool comes_after(const struct kmapx_unwind_row *orc, const struct kmapx_unwind_row *gap)
{
	if (orc->address == gap->address)
		return orc->type != KMAPX_ORC_UNDEFINED;
	return orc->address > gap->address;
}

/* Puts the rows of @gaps in their places among those of @orc. Returns 0 or -ENOMEM. */
static int insert_rows(struct kmapx_unwind *orc, const struct kmapx_unwind *gaps)
{
	size_t nr_left = gaps->rows.count;
	size_t end = orc->rows.count;

	if (kmapx_array_reserve(&orc->rows, nr_left))
		return -ENOMEM;
	orc->rows.count += nr_left;
	/* Going backwards moves each row once. */
	while (nr_left) {
		const struct kmapx_unwind_row *row = &gaps->rows.at[nr_left - 1];
		struct kmapx_unwind_row *rows = orc->rows.at;
		size_t at = end;

		while (at && comes_after(&rows[at - 1], row))
			at--;
		memmove(&rows[at + nr_left], &rows[at], (end - at) * sizeof(*rows));
		rows[at + --nr_left] = *row;
		end = at;
	}
	return 0;
}

int kmapx_fill_orc_gaps(struct kmapx_unwind *unwind, const struct kmapx_target *target)
{
	struct kmapx_unwind gaps = { 0 };
	int err = follow_gaps(&gaps, unwind, target);

	if (!err)
		err = insert_rows(unwind, &gaps);
	free(gaps.rows.at);
	return err;
}
