// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * rules FILE VMLINUX: works out the core's unwind rows from the code in a full file of arm64 or
 * s390x, and holds them to the compiler's .debug_frame at every instruction that has such a rule.
 * It prints where they differ, and then how many are the same, different, missing, and on another
 * register, which can't be compared.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <inttypes.h>

#include "debuginfo.h"
#include "model/machine.h"
#include "sizes/sizes.h"
#include "unwind/frame.h"

enum verdict {
	SAME,
	DIFFERENT,
	MISSING,
	OTHER_BASE,
	NO_RULE,
	NR_VERDICTS,
};

/* DWARF's numbers, and how far the ABI puts the CFA above the caller's stack pointer. */
struct abi {
	unsigned int sp, bp, link;
	int bias;
};

static const struct abi arm64_abi = { .sp = 31, .bp = 29, .link = 30 };
static const struct abi s390_abi = { .sp = 15, .bp = 11, .link = 14, .bias = 160 };
static const struct abi *abi;

/* Returns where a register is saved, from the caller's stack pointer; or 0. */
static int64_t slot_of(Dwarf_Frame *frame, unsigned int number)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, (int)number, room, &ops, &count) || !count ||
	    ops[0].atom != DW_OP_call_frame_cfa)
		return 0;
	if (count == 1)
		return abi->bias;
	return (int64_t)ops[1].number + abi->bias;
}

/*
 * A compiler may go on using a slot after it has been read back, or name it a little late. So
 * either side may say "in the register", but not at a call, and two slots must be the same.
 */
static bool slots_differ(int64_t theirs, int64_t ours, bool is_call)
{
	return theirs != ours && (is_call || (theirs && ours));
}

/* Holds our @row to the compiler's @frame. */
static enum verdict compare(Dwarf_Frame *frame, const struct kmapx_unwind_row *row, bool is_call)
{
	unsigned int base = row->sp_register == KMAPX_ORC_SP ? abi->sp : abi->bp;
	Dwarf_Op *cfa;
	size_t count;

	if (dwarf_frame_cfa(frame, &cfa, &count) || count != 1)
		return NO_RULE;
	if (row->type != KMAPX_ORC_CALL)
		return MISSING;
	if (row->sp_register == KMAPX_ORC_SP_INDIRECT || cfa->number != base)
		return OTHER_BASE;
	if ((int64_t)cfa->number2 != row->sp_offset + abi->bias ||
	    slots_differ(slot_of(frame, abi->link), row->return_offset, is_call) ||
	    slots_differ(slot_of(frame, abi->bp), row->bp_offset, is_call))
		return DIFFERENT;
	return SAME;
}

static enum verdict judge(Dwarf_CFI *cfi, uint64_t address, const struct kmapx_unwind_row *row,
			  bool is_call)
{
	enum verdict verdict;
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(cfi, address, &frame))
		return NO_RULE;
	verdict = compare(frame, row, is_call);
	free(frame);
	return verdict;
}

/* Prints the first place in each function that differs, or with $MISSING set, that has no row. */
static void report(enum verdict verdict, const struct kmapx_symbol *symbol, uint64_t address)
{
	static struct kmapx_symbol reported;
	bool is_wanted = verdict == DIFFERENT || (verdict == MISSING && getenv("MISSING"));

	if (!is_wanted || symbol->entry == reported.entry)
		return;
	printf("%s %s+%" PRIu64 "\n", verdict == MISSING ? "missing" : "different", symbol->name,
	       address - symbol->address);
	reported = *symbol;
}

static void judge_region(const struct kmapx_region *text, const uint8_t *code, Dwarf_CFI *cfi,
			 uint64_t slide, size_t *counts)
{
	const struct kmapx_decoder *decoder = kmapx_decoder_for(&text->owner->snapshot->kernel);
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_unwind_row row = { .type = KMAPX_ORC_UNDEFINED };
	struct kmapx_frame ignored = { 0 };
	size_t next = 0;

	if (kmapx_follow_functions(&unwind, decoder, text, code) || !unwind.rows.count)
		abort();
	for (size_t offset = 0; offset < text->size;) {
		uint64_t address = text->start + offset;
		struct kmapx_symbol symbol;
		struct kmapx_step step;
		enum verdict verdict;

		if (!kmapx_lookup(text->owner->snapshot, address, &symbol)) {
			offset += decoder->unit;
			continue;
		}
		while (next < unwind.rows.count && unwind.rows.at[next].address <= address)
			row = unwind.rows.at[next++];
		step = decoder->step(code, text->size, offset, &ignored);
		verdict = judge(cfi, address - slide, &row, step.flow == KMAPX_FLOW_CALL);
		counts[verdict]++;
		report(verdict, &symbol, address);
		offset += step.length;
	}
	free(unwind.rows.at);
}

int main(int argc, char **argv)
{
	struct kmapx_request request = { .options.flags = KMAPX_NO_REFINE };
	size_t counts[NR_VERDICTS] = { 0 };
	const struct kmapx_region *region;
	struct kmapx_sizes sizes = { 0 };
	struct kmapx_elf_file vmlinux;
	struct kmapx_debuginfo debug;
	struct kmapx_error error;
	Dwarf_CFI *cfi;

	if (argc != 3)
		return 2;
	request.path = argv[1];
	if (kmapx_debuginfo_open(&debug, &request, &(struct kmapx_debug_request){ .code = true },
				 &error) ||
	    kmapx_elf_file_open(&vmlinux, argv[2], &error) ||
	    kmapx_sizes_read_vmlinux(&sizes, debug.snap, &vmlinux, &error)) {
		fprintf(stderr, "%s\n", error.message);
		return 1;
	}
	abi = kmapx_machine_of(&debug.snap->kernel)->isa == KMAPX_ISA_S390 ? &s390_abi : &arm64_abi;
	cfi = dwarf_getcfi(dwarf_begin_elf(vmlinux.elf, DWARF_C_READ, NULL));
	kmapx_array_for_each(region, &debug.snap->regions)
		if (kmapx_debuginfo_code(&debug, region) && kmapx_owner_is_core(region->owner))
			judge_region(region, kmapx_debuginfo_code(&debug, region), cfi, sizes.slide,
				     counts);
	printf("%zu %zu %zu %zu\n", counts[SAME], counts[DIFFERENT], counts[MISSING],
	       counts[OTHER_BASE]);
	free(sizes.list.at);
	return 0;
}
