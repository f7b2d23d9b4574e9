// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives a function's arguments their locations in DWARF. The calling convention tells those only
 * before the first instruction has run, so each location holds for that one address, and anywhere
 * else a debugger says "optimized out". It looks up an outer frame by the last byte of its call,
 * which is never a function's first.
 */
#include "lacking.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <dwarf.h>

#include "elf/converter.h"

/* How far from a function to look for another of its source file. */
#define NEIGHBOURS_MAX 32

/*
 * GCC renames a function whose arguments it changes, as to "f.isra.0". clang keeps the name, and
 * even to a global function it passes garbage for an argument that goes unused.
 */
static void identify_compiler(struct converter *c, uint32_t end_id)
{
	c->is_by_clang = c->types->is_by_clang;
	/* The core's own types come from a vmlinux, which may have Rust's too. */
	if (!c->is_by_clang && !kmapx_owner_is_core(c->owner))
		c->is_by_clang = kmapx_btf_has_llvm_type(c->btf, c->first_own_id, end_id);
}

/* The owner's symbols and its entries are both in order of address. */
static void mark_entries(struct converter *c)
{
	const struct kmapx_unwind *unwind = &c->unwind[c->owner->index];
	const struct kmapx_entry *symbol;
	size_t next = 0;

	kmapx_array_for_each(symbol, &c->owner->symtab->entries) {
		while (next < unwind->entries.count && unwind->entries.at[next] < symbol->address)
			next++;
		if (next == unwind->entries.count)
			return;
		if (unwind->entries.at[next] == symbol->address)
			function_of(c, c->owner, symbol)->is_entry = true;
	}
}

void prepare_arguments(struct converter *c, uint32_t end_id)
{
	identify_compiler(c, end_id);
	if (c->unwind && !c->is_by_clang)
		mark_entries(c);
}

/*
 * Whether a function of @symbol's run lies shortly before it, for a @direction of -1, or after it,
 * for 1; or no function with a prototype lies on that side at all.
 */
static bool is_flanked_by_own_run(const struct converter *c, const struct kmapx_entry *symbol,
				  int direction)
{
	const struct kmapx_entry *symbols = c->owner->symtab->entries.at;
	uint32_t own_run = function_of(c, c->owner, symbol)->run;
	unsigned int nr_others = 0;

	for (size_t i = (size_t)(symbol - symbols);
	     i < c->owner->symtab->entries.count && nr_others < NEIGHBOURS_MAX; i += direction) {
		uint32_t run = function_of(c, c->owner, &symbols[i])->run;

		if (!run || symbols[i].address == symbol->address)
			continue;
		if (run == own_run)
			return true;
		nr_others++;
	}
	return !nr_others;
}

/*
 * An older pahole gives a name the prototype from the first source file that defines it, even if
 * that function was inlined away, and the symbol is another file's. But it writes each file's
 * functions in one run, after that file's types. So a prototype is the symbol's own if the symbol
 * lies among the functions of its run. A pahole that leaves such names out writes one run in all.
 */
static bool has_own_prototype(const struct converter *c, const struct kmapx_entry *symbol)
{
	return is_flanked_by_own_run(c, symbol, -1) && is_flanked_by_own_run(c, symbol, 1);
}

bool follows_convention(const struct converter *c, const struct kmapx_entry *symbol,
			const char *name)
{
	bool is_clone = strchr(name, '.');

	return function_of(c, c->owner, symbol)->is_entry && !is_clone &&
	       has_own_prototype(c, symbol);
}

/* Appends the operation that gives the address @offset above where @reg points. */
static void put_breg(struct kmapx_bytes *expression, unsigned int reg, uint32_t offset)
{
	kmapx_bytes_number(expression, DW_OP_breg0 + reg, 1);
	kmapx_bytes_sleb(expression, offset);
}

static void put_piece(struct kmapx_bytes *expression, unsigned int reg, uint32_t size)
{
	kmapx_bytes_number(expression, DW_OP_reg0 + reg, 1);
	kmapx_bytes_number(expression, DW_OP_piece, 1);
	kmapx_bytes_uleb(expression, size);
}

static void put_expression(struct kmapx_bytes *expression, const struct argument_place *place)
{
	if (!place->nr_registers) {
		put_breg(expression, place->stack_pointer, place->offset);
		if (place->is_by_reference)
			kmapx_bytes_number(expression, DW_OP_deref, 1);
	} else if (place->is_by_reference) {
		put_breg(expression, place->registers[0], 0);
	} else if (place->nr_registers == 1) {
		kmapx_bytes_number(expression, DW_OP_reg0 + place->registers[0], 1);
	} else {
		put_piece(expression, place->registers[0], ARGUMENT_WORD_SIZE);
		put_piece(expression, place->registers[1], place->size - ARGUMENT_WORD_SIZE);
	}
}

void locate_argument(struct converter *c, struct call *call, uint32_t id, uint64_t entry)
{
	struct argument_place place;

	if (!call_place_argument(call, id, &place))
		return;
	c->expression.data.count = 0;
	put_expression(&c->expression, &place);
	kmapx_die_location_at(c->dwarf, entry, &c->expression);
}
#endif
