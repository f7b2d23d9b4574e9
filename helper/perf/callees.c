// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds what a module's code refers to, so that "perf annotate" can name it. Each place in the code
 * is tried as an instruction with a relative address. Most places that aren't one lead to no
 * symbol, and the rest only add a true name that nothing uses.
 */
#include "common/extent/branches.h"
#include "common/extent/x86_insn.h"
#include "model/machine.h"
#include "perf/exact.h"

#define X86_DISP32_SIZE 4

struct finder {
	struct kmapx_callees *callees;
	/* The caller's span. */
	const struct kmapx_span *span;
	struct kmapx_span_index *index;
	const struct kmapx_snapshot *snap;
};

/* A span's symbols may come from a load at another address. */
static bool look_up_in_span(const struct kmapx_span *span, uint64_t address,
			    struct kmapx_symbol *symbol)
{
	uint64_t shift = span->region.start - span->symbols.start;

	if (!kmapx_lookup(span->symbols.owner->snapshot, address - shift, symbol))
		return false;
	symbol->address += shift;
	return true;
}

/* Finds the symbol that was at @address just before the caller was freed. */
static bool look_up(struct finder *f, uint64_t address, struct kmapx_symbol *symbol)
{
	const struct kmapx_span *span = kmapx_span_index_find(f->index, address, f->span->to - 1);
	const struct kmapx_owner *caller = f->span->region.owner;

	if (span)
		return look_up_in_span(span, address, symbol);

	/*
	 * The timeline may lack regions of data. The snapshot is later, but the core and the
	 * modules loaded before the caller have not moved.
	 */
	if (!kmapx_lookup(f->snap, address, symbol))
		return false;
	if (kmapx_owner_is_core(symbol->owner))
		return true;
	return symbol->owner->has_load_id && symbol->owner->load_id <= caller->load_id;
}

/* Adds the symbol at @offset from the caller's region, if that lies outside the region. */
static void try_offset(struct finder *f, uint64_t offset)
{
	const struct kmapx_region *region = &f->span->region;
	struct kmapx_callee callee;
	struct kmapx_symbol symbol;

	if (offset < region->size || !look_up(f, region->start + offset, &symbol))
		return;

	callee = (struct kmapx_callee){
		.name = symbol.name,
		.offset = symbol.address - region->start,
		.size = symbol.size,
	};
	xarray_push(&f->callees->list, callee);
}

/* Whether the opcode of a call or a jump with a 32-bit distance ends at @at. */
static bool x86_follows_branch(const uint8_t *code, uint64_t at)
{
	uint8_t opcode = code[at - 1];

	if (opcode == X86_OP_CALL_REL32 || opcode == X86_OP_JMP_REL32)
		return true;
	return at > 1 && code[at - 2] == X86_OP_ESCAPE &&
	       (X86_MAP_0F | (opcode & 0xf0)) == X86_OP_JCC_REL32;
}

static bool x86_is_rip_relative(uint8_t modrm)
{
	return x86_modrm_mod(modrm) == X86_MOD_INDIRECT && x86_modrm_rm(modrm) == X86_RM_DISP32;
}

static void scan_x86(struct finder *f, const uint8_t *code, uint64_t size)
{
	for (uint64_t at = 1; at + X86_DISP32_SIZE <= size; at++) {
		int64_t distance = (int32_t)kmapx_load(code + at, X86_DISP32_SIZE, false);
		uint64_t target = at + X86_DISP32_SIZE + (uint64_t)distance;

		if (x86_follows_branch(code, at)) {
			try_offset(f, target);
		} else if (x86_is_rip_relative(code[at - 1])) {
			/* The distance counts from the instruction's end, past any immediate. */
			try_offset(f, target);
			try_offset(f, target + sizeof(uint8_t));
			try_offset(f, target + sizeof(uint32_t));
		}
	}
}

static void scan_arm64(struct finder *f, const uint8_t *code, uint64_t size)
{
	for (uint64_t at = 0; at + A64_INSN_SIZE <= size; at += A64_INSN_SIZE) {
		uint32_t insn = (uint32_t)kmapx_load(code + at, A64_INSN_SIZE, false);

		if (a64_is_branch_immediate(insn))
			try_offset(f, at + (uint64_t)a64_branch_offset(insn));
	}
}

static void scan_s390(struct finder *f, const uint8_t *code, uint64_t size)
{
	for (uint64_t at = 0; at + S390_RIL_SIZE <= size; at += S390_HALFWORD)
		if (s390_may_be_relative_long(code + at))
			try_offset(f, at + (uint64_t)s390_relative_offset(code + at));
}

static int compare_callees(const void *left, const void *right)
{
	const struct kmapx_callee *a = left, *b = right;

	return KMAPX_COMPARE(a->offset, b->offset);
}

/* Keeps the first callee at each offset. */
static void sort_unique(struct kmapx_callees *callees)
{
	struct kmapx_callee *list = callees->list.at;
	size_t kept = 0;

	kmapx_array_sort(&callees->list, compare_callees);
	for (size_t i = 0; i < callees->list.count; i++)
		if (!kept || list[kept - 1].offset != list[i].offset)
			list[kept++] = list[i];
	callees->list.count = kept;
}

void kmapx_callees_find(struct kmapx_callees *callees, const uint8_t *code,
			const struct kmapx_span *span, struct kmapx_span_index *index,
			const struct kmapx_snapshot *snap)
{
	struct finder f = { .callees = callees, .span = span, .index = index, .snap = snap };

	if (kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_X86_64)
		scan_x86(&f, code, span->region.size);
	else if (kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_ARM64)
		scan_arm64(&f, code, span->region.size);
	else if (kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_S390)
		scan_s390(&f, code, span->region.size);
	sort_unique(callees);
}
