// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tries each place in the code as an instruction with a relative address. Most that aren't one lead
 * to no symbol, and the rest only add a true name that nothing uses.
 */
#include "perf/callees.h"
#include "model/machine.h"

struct finder {
	struct kmapx_callees *callees;
	const struct kmapx_span *span;
	struct kmapx_span_index *index;
	const struct kmapx_snapshot *snap;
	int err;
};

/* By what was there just before the caller was freed. */
static bool look_up(struct finder *f, uint64_t address, struct kmapx_symbol *symbol)
{
	const struct kmapx_span *there = kmapx_span_index_find(f->index, address, f->span->to - 1);

	if (there && kmapx_lookup(there->named.owner->snapshot,
				  address - there->region.start + there->named.start, symbol)) {
		symbol->address += there->region.start - there->named.start;
		return true;
	}
	/*
	 * The timeline may lack regions of data. The snapshot is later, but the core and the
	 * modules loaded before the caller have not moved.
	 */
	return !there && kmapx_lookup(f->snap, address, symbol) &&
	       (kmapx_owner_is_core(symbol->owner) ||
		(symbol->owner->has_load_id &&
		 symbol->owner->load_id <= f->span->region.owner->load_id));
}

static void try_offset(struct finder *f, uint64_t offset)
{
	uint64_t start = f->span->region.start;
	struct kmapx_symbol symbol;

	if (!f->err && offset >= f->span->region.size && look_up(f, start + offset, &symbol))
		f->err = kmapx_array_push(
			&f->callees->list,
			((struct kmapx_callee){ symbol.name, symbol.address - start,
						symbol.size }));
}

static uint64_t signed_32(const uint8_t *at, bool big_endian)
{
	return (uint64_t)(int32_t)kmapx_load(at, 4, big_endian);
}

/* Distances count from the instruction's end, and an operand in memory may precede an immediate. */
static void scan_x86(struct finder *f, const uint8_t *code, uint64_t size)
{
	for (uint64_t at = 1; at + 4 <= size; at++) {
		uint64_t target = at + 4 + signed_32(code + at, false);
		uint8_t before = code[at - 1];
		bool is_branch = before == 0xe8 || before == 0xe9 ||
				 (at > 1 && code[at - 2] == 0x0f && (before & 0xf0) == 0x80);
		bool is_operand = (before & 0xc7) == 0x05;

		if (is_branch || is_operand)
			try_offset(f, target);
		if (is_operand) {
			try_offset(f, target + 1);
			try_offset(f, target + 4);
		}
	}
}

/* b and bl have a signed count of words in their low 26 bits. */
static void scan_arm64(struct finder *f, const uint8_t *code, uint64_t size)
{
	for (uint64_t at = 0; at + 4 <= size; at += 4) {
		uint64_t word = kmapx_load(code + at, 4, false);

		if ((word & 0x7c000000) == 0x14000000)
			try_offset(f, at + 4 * ((word & 0x1ffffff) - (word & 0x2000000)));
	}
}

/* brasl, larl and the other relative long instructions end in a count of halfwords. */
static void scan_s390(struct finder *f, const uint8_t *code, uint64_t size)
{
	for (uint64_t at = 0; at + 6 <= size; at += 2)
		if (code[at] == 0xc0 || code[at] == 0xc4 || code[at] == 0xc6)
			try_offset(f, at + 2 * signed_32(code + at + 2, true));
}

static int compare_callees(const void *left, const void *right)
{
	const struct kmapx_callee *a = left, *b = right;

	return KMAPX_COMPARE(a->offset, b->offset);
}

int kmapx_callees_find(struct kmapx_callees *callees, const uint8_t *code,
		       const struct kmapx_span *span, struct kmapx_span_index *index,
		       const struct kmapx_snapshot *snap)
{
	struct finder f = { callees, span, index, snap, 0 };
	size_t kept = 0;

	if (kmapx_machine_is(&snap->kernel, EM_X86_64))
		scan_x86(&f, code, span->region.size);
	else if (kmapx_machine_is(&snap->kernel, EM_AARCH64))
		scan_arm64(&f, code, span->region.size);
	else if (kmapx_machine_is(&snap->kernel, EM_S390))
		scan_s390(&f, code, span->region.size);
	kmapx_array_sort(&callees->list, compare_callees);
	for (size_t i = 0; i < callees->list.count; i++)
		if (!kept || compare_callees(&callees->list.at[kept - 1], &callees->list.at[i]))
			callees->list.at[kept++] = callees->list.at[i];
	callees->list.count = kept;
	return f.err;
}
