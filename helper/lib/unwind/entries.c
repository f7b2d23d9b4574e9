// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds the functions whose first instruction only a call leads to, so that the registers there
 * hold the arguments. In a function that starts with a loop, they may hold anything by then.
 */
#include "common/extent/branches.h"
#include "common/extent/x86_insn.h"
#include "model/machine.h"
#include "unwind/frame.h"

/* No kernel has a longer name. */
#define NAME_SIZE_MAX 512

/* A function, or its cold part. */
struct code {
	const uint8_t *bytes;
	size_t size;
	/* The distance from these bytes to the function's entry. */
	int64_t entry;
};

/* Jcc, LOOP, JRCXZ and JMP, with a distance of one byte. */
static bool x86_is_short_jump(uint8_t opcode)
{
	return x86_form(x86_plain_forms, opcode) == 'j';
}

/*
 * A jump ends with the distance from its end to its target. Few functions have any bytes that would
 * be the distance to their entry, and looking for those costs a fraction of decoding.
 */
static bool x86_has_distance_to_entry(const struct code *code)
{
	const uint8_t *bytes = code->bytes;
	/* A short jump that ends later than this can't reach back. */
	int64_t short_end_max = kmapx_min((int64_t)code->size, code->entry - INT8_MIN);
	uint32_t distance = (uint32_t)code->entry - sizeof(distance);

	for (int64_t end = 2; end <= short_end_max; end++)
		if (bytes[end - 1] == (uint8_t)(code->entry - end) &&
		    x86_is_short_jump(bytes[end - 2]))
			return true;
	if (code->size < sizeof(distance))
		return false;
	for (const uint8_t *last = bytes + code->size - sizeof(distance); bytes <= last; bytes++)
		if (kmapx_load(bytes, sizeof(distance), false) == distance--)
			return true;
	return false;
}

static bool x86_jumps_to_entry(const struct code *code)
{
	struct x86_insn insn;

	if (!x86_has_distance_to_entry(code))
		return false;
	for (size_t at = 0; at < code->size; at += insn.length) {
		const uint8_t *bytes = code->bytes + at;

		if (!x86_decode(&insn, bytes, (uint32_t)(code->size - at))) {
			insn.length = 1;
			continue;
		}
		if (insn.is_relative && x86_flow_of(&insn) != X86_CALL &&
		    (int64_t)(at + insn.length) + x86_immediate(&insn, bytes) == code->entry)
			return true;
	}
	return false;
}

static bool arm64_jumps_to_entry(const struct code *code)
{
	for (size_t at = 0; at + A64_INSN_SIZE <= code->size; at += A64_INSN_SIZE) {
		uint32_t insn = (uint32_t)kmapx_load(code->bytes + at, A64_INSN_SIZE, false);

		if ((a64_is_b(insn) || a64_is_conditional_branch(insn)) &&
		    (int64_t)at + a64_branch_offset(insn) == code->entry)
			return true;
	}
	return false;
}

static bool s390_jumps_to_entry(const struct code *code)
{
	struct kmapx_frame ignored = { 0 };

	for (size_t at = 0; at < code->size; at += s390_length(code->bytes + at)) {
		const uint8_t *insn = code->bytes + at;
		enum kmapx_flow flow;

		/* Only an instruction that would lead there, if it were a branch, is decoded. */
		if (s390_length(insn) == S390_HALFWORD || s390_length(insn) > code->size - at ||
		    (int64_t)at + s390_relative_offset(insn) != code->entry)
			continue;
		flow = kmapx_decoder_s390.step(code->bytes, code->size, at, &ignored).flow;
		if (flow == KMAPX_FLOW_BRANCH || flow == KMAPX_FLOW_JUMP)
			return true;
	}
	return false;
}

/* A region of code, with its bytes. */
struct text {
	const struct kmapx_region *region;
	const uint8_t *bytes;
	enum kmapx_isa isa;
};

/* Whether @part, in @text, may jump to the address @entry. */
static bool may_jump_to(const struct text *text, const struct kmapx_entry *part, uint64_t entry)
{
	uint64_t offset = part->address - text->region->start;
	struct code code = { .size = part->size, .entry = (int64_t)(entry - part->address) };

	if (offset >= text->region->size || part->size > text->region->size - offset)
		return true;
	code.bytes = text->bytes + offset;

	switch (text->isa) {
	case KMAPX_ISA_X86_64:
		return x86_jumps_to_entry(&code);
	case KMAPX_ISA_ARM64:
		return arm64_jumps_to_entry(&code);
	case KMAPX_ISA_S390:
		return s390_jumps_to_entry(&code);
	default:
		return true;
	}
}

/* Returns the function of which @symbol is the cold part, or NULL. */
static const struct kmapx_entry *find_hot_part(const struct kmapx_owner *owner,
					       const struct kmapx_entry *symbol)
{
	const char *name = kmapx_entry_name(owner, symbol);
	const char *suffix = kmapx_cold_suffix(name);
	char stem[NAME_SIZE_MAX];

	if (!suffix)
		return NULL;
	snprintf(stem, sizeof(stem), "%.*s", (int)(suffix - name), name);
	return kmapx_only_entry(owner, stem);
}

/* Returns the index of @address among the entries, or their count if it is none of them. */
static size_t find_entry(const struct kmapx_unwind *unwind, uint64_t address)
{
	size_t i;

	kmapx_array_bisect(i, &unwind->entries, unwind->entries.at[i] < address);
	if (i < unwind->entries.count && unwind->entries.at[i] == address)
		return i;
	return unwind->entries.count;
}

/* Removes the entries that a cold part jumps to. Returns 0 or -ENOMEM. */
static int check_cold_parts(struct kmapx_unwind *unwind, const struct text *text)
{
	struct kmapx_entry_run symbols = kmapx_region_entries(text->region);
	/* By the result of find_entry(), so one more than there are entries. */
	bool *loops = calloc(unwind->entries.count + 1, sizeof(*loops));
	const struct kmapx_entry *symbol;
	uint64_t decoded_end = 0;
	size_t nr_kept = 0;

	if (!loops)
		return -ENOMEM;
	kmapx_array_for_each(symbol, &symbols) {
		const struct kmapx_entry *hot_part;

		/* Half of x86's symbols name the padding before a function. */
		if (symbol->kind == KMAPX_PREFIX)
			continue;
		hot_part = find_hot_part(text->region->owner, symbol);
		if (!hot_part)
			continue;
		if (symbol->address < decoded_end || may_jump_to(text, symbol, hot_part->address))
			loops[find_entry(unwind, hot_part->address)] = true;
		decoded_end = kmapx_max(decoded_end, symbol->address + symbol->size);
	}
	for (size_t i = 0; i < unwind->entries.count; i++)
		if (!loops[i])
			unwind->entries.at[nr_kept++] = unwind->entries.at[i];
	unwind->entries.count = nr_kept;
	free(loops);
	return 0;
}

int kmapx_entries_add(struct kmapx_unwind *unwind, const struct kmapx_region *region,
		      const uint8_t *bytes)
{
	const struct text text = {
		.region = region,
		.bytes = bytes,
		.isa = kmapx_machine_of(&region->owner->snapshot->kernel)->isa,
	};
	struct kmapx_entry_run symbols = kmapx_region_entries(region);
	const struct kmapx_entry *symbol;
	uint64_t decoded_end = 0;

	kmapx_array_for_each(symbol, &symbols) {
		/* No byte is decoded twice, however many aliases a function has. */
		if (!kmapx_entry_is_sized_function(symbol) || symbol->address < decoded_end)
			continue;
		decoded_end = symbol->address + symbol->size;
		if (may_jump_to(&text, symbol, symbol->address))
			continue;
		if (kmapx_array_push(&unwind->entries, symbol->address))
			return -ENOMEM;
	}
	return check_cold_parts(unwind, &text);
}

/* Each entry is saved as its distance from the last, which compresses to a fraction. */
int kmapx_entries_save(const struct kmapx_unwind *unwind, struct kmapx_bytes *bytes)
{
	uint64_t last = 0;

	for (size_t i = 0; i < unwind->entries.count; i++) {
		kmapx_bytes_number(bytes, unwind->entries.at[i] - last, sizeof(uint64_t));
		last = unwind->entries.at[i];
	}
	return bytes->failed ? -ENOMEM : 0;
}

int kmapx_entries_restore(struct kmapx_unwind *unwind, const struct kmapx_bytes *bytes)
{
	uint64_t address = 0;

	if (bytes->data.count % sizeof(uint64_t))
		return -EBADMSG;
	for (size_t at = 0; at < bytes->data.count; at += sizeof(uint64_t)) {
		address += kmapx_load(bytes->data.at + at, sizeof(uint64_t), false);
		if (kmapx_array_push(&unwind->entries, address))
			return -ENOMEM;
	}
	return 0;
}
