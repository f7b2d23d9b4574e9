// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Tells how the core was compiled, which the module knows from the kernel's configuration. Here the
 * symbols and the code have to show it, whether or not the kernel has patched that.
 */
#include "common/extent/x86_insn.h"
#include "model/machine.h"
#include "walk/walk.h"

/* This many votes settle a question, and no more of the functions' bytes are read than this. */
#define VOTES_ENOUGH 64
#define SAMPLE_SIZE_MAX 1024

/* A call or a jump with a 32-bit distance, and the prefix that makes room for patching it. */
#define REL32_SIZE 5
#define CS_PREFIX 0x2e
#define BYTES_LFENCE "\x0f\xae\xe8"
#define LFENCE_SIZE 3
#define BYTES_PATCHED_RETURN "\xc3\xcc\xcc\xcc\xcc"
#define BYTES_NOP2 "\x66\x90"
#define BYTES_NOP3 "\x0f\x1f\x00"

/* What the core's symbols show. */
struct census {
	size_t nr_functions, nr_prefixes;
	/* By n: how many functions start at a multiple of 1 << n. */
	size_t nr_aligned[7];
	/* A name for kCFI's hash, or NULL. */
	const struct kmapx_entry *type_hash;
};

static struct census take_census(const struct kmapx_owner *core)
{
	const struct kmapx_entry *entry;
	struct census census = { 0 };

	kmapx_array_for_each(entry, &core->symtab->entries) {
		const char *name = kmapx_entry_name(core, entry);

		if (entry->kind == KMAPX_PREFIX && kmapx_starts_with(name, "__cfi_"))
			census.type_hash = entry;
		else if (entry->kind == KMAPX_PREFIX)
			census.nr_prefixes++;
		/* The cold part of a function isn't aligned. */
		if (entry->kind != KMAPX_FUNC || strchr(name, '.'))
			continue;
		census.nr_functions++;
		for (size_t n = 0; n < ARRAY_SIZE(census.nr_aligned); n++)
			census.nr_aligned[n] += entry->address % (1U << n) == 0;
	}
	return census;
}

/* Assembly and gcc's cold functions may be less aligned than the rest. */
static uint8_t usual_alignment(const struct census *census)
{
	size_t n = ARRAY_SIZE(census->nr_aligned) - 1;

	while (n && 5 * census->nr_aligned[n] <= 4 * census->nr_functions)
		n--;
	return (uint8_t)(1U << n);
}

struct vote {
	unsigned int yes, no;
};

static void cast(struct vote *vote, bool is_yes)
{
	if (is_yes)
		vote->yes++;
	else
		vote->no++;
}

static bool is_settled(const struct vote *vote)
{
	return vote->yes + vote->no >= VOTES_ENOUGH;
}

static bool is_carried(const struct vote *vote)
{
	return vote->yes > 7 * vote->no;
}

/* The search of x86's code for the options that no symbol proves. */
struct x86_poll {
	const struct kmapx_owner *core;
	const struct kmapx_codegen *codegen;
	/* The core's highest symbol. Thunks that the kernel has made at its boot lie beyond. */
	uint64_t image_end;
	struct vote return_thunks, thunk_prefix, traps;

	/* The start of one function, and zeros after that. */
	uint64_t address;
	uint8_t bytes[SAMPLE_SIZE_MAX + 2 * REL32_SIZE];
};

static bool follows_lfence(const struct x86_poll *poll, size_t at)
{
	return at >= LFENCE_SIZE &&
	       memcmp(poll->bytes + at - LFENCE_SIZE, BYTES_LFENCE, LFENCE_SIZE) == 0;
}

/* Takes the vote of a call or a jump that goes to a thunk, as it was compiled. */
static void poll_direct(struct x86_poll *poll, size_t at, const struct x86_insn *insn,
			enum x86_flow flow)
{
	size_t end = at + insn->length;
	uint64_t target = poll->address + end + (uint64_t)x86_immediate(insn, poll->bytes + at);
	const char *name = kmapx_function_at(poll->core, target);
	bool is_named = name && strstr(name, "__x86_indirect_");
	bool has_prefix = poll->bytes[at] == CS_PREFIX;

	if (name && strstr(name, "_return_thunk"))
		cast(&poll->return_thunks, true);
	if (!is_named && target <= poll->image_end)
		return;
	/* Only the thunks of %r8 to %r15 get the prefix, and their names end in a digit. */
	if (has_prefix || (is_named && name[strlen(name) - 1] <= '9'))
		cast(&poll->thunk_prefix, has_prefix);
	if (flow == X86_JUMP)
		cast(&poll->traps, poll->bytes[end] == X86_OP_INT3);
}

/* The kernel fills the rest of the room with an lfence, with NOPs, or with prefixes. */
static size_t patched_call_size(const struct x86_poll *poll, size_t at, const struct x86_insn *insn)
{
	const uint8_t *after = poll->bytes + at + insn->length;

	if (follows_lfence(poll, at))
		return LFENCE_SIZE + insn->length;
	if (poll->bytes[at] == CS_PREFIX)
		return insn->length;
	if (memcmp(after, BYTES_NOP3, sizeof(BYTES_NOP3) - 1) == 0)
		return insn->length + sizeof(BYTES_NOP3) - 1;
	if (memcmp(after, BYTES_NOP2, sizeof(BYTES_NOP2) - 1) == 0)
		return insn->length + sizeof(BYTES_NOP2) - 1;
	return insn->length;
}

/* Takes the vote of an indirect call or jump, which the kernel may have made of one to a thunk. */
static void poll_indirect(struct x86_poll *poll, size_t at, const struct x86_insn *insn,
			  enum x86_flow flow)
{
	if (!poll->codegen->retpolines) {
		if (flow == X86_INDIRECT_JUMP)
			cast(&poll->traps, poll->bytes[at + insn->length] == X86_OP_INT3);
		return;
	}
	if (x86_modrm_mod(insn->modrm) != X86_MOD_REGISTER)
		return;

	if (flow == X86_INDIRECT_JUMP && !insn->rex) {
		size_t start = follows_lfence(poll, at) ? at - LFENCE_SIZE : at;

		cast(&poll->traps, poll->bytes[start + REL32_SIZE] == X86_OP_INT3);
	} else if (flow == X86_CALL && (insn->rex & X86_REX_B)) {
		size_t size = patched_call_size(poll, at, insn);

		if (size >= REL32_SIZE)
			cast(&poll->thunk_prefix, size > REL32_SIZE);
	}
}

static void poll_function(struct x86_poll *poll, size_t size)
{
	struct x86_insn insn;

	for (size_t at = 0; at < size && x86_decode(&insn, poll->bytes + at, (u32)(size - at));
	     at += insn.length) {
		enum x86_flow flow = x86_flow_of(&insn);

		/* A jump to the return thunk that is not needed becomes a return and traps. */
		if (flow == X86_RETURN)
			cast(&poll->return_thunks,
			     memcmp(poll->bytes + at, BYTES_PATCHED_RETURN, REL32_SIZE) == 0);
		if (flow != X86_CALL && flow != X86_JUMP && flow != X86_INDIRECT_JUMP)
			continue;
		if (!insn.is_relative)
			poll_indirect(poll, at, &insn, flow);
		else if (insn.length >= REL32_SIZE)
			poll_direct(poll, at, &insn, flow);
	}
}

static bool is_poll_over(const struct x86_poll *poll)
{
	return is_settled(&poll->return_thunks) && is_settled(&poll->traps) &&
	       (is_settled(&poll->thunk_prefix) || !poll->codegen->retpolines);
}

/* Assembly comes at both ends of the text, so this starts a quarter of the way in. */
static void poll_x86(struct kmapx_walk *walk, const struct kmapx_owner *core,
		     struct kmapx_codegen *codegen)
{
	const struct kmapx_region *text = kmapx_owner_region(core, KMAPX_TEXT);
	struct kmapx_entry_run entries = { 0 };
	struct x86_poll poll = {
		.core = core,
		.codegen = codegen,
		.image_end = core->symtab->entries.at[core->symtab->entries.count - 1].address,
	};

	if (text)
		entries = kmapx_region_entries(text);
	for (size_t i = entries.count / 4; i < entries.count && !is_poll_over(&poll); i++) {
		const struct kmapx_entry *entry = &entries.at[i];
		size_t size = (size_t)kmapx_min(entry->size, (uint64_t)SAMPLE_SIZE_MAX);

		if (entry->kind != KMAPX_FUNC ||
		    !kmapx_walk_try(walk, entry->address, poll.bytes, size))
			continue;
		memset(poll.bytes + size, 0, sizeof(poll.bytes) - SAMPLE_SIZE_MAX);
		poll.address = entry->address;
		poll_function(&poll, size);
	}
	codegen->return_thunks = codegen->return_thunks && is_carried(&poll.return_thunks);
	codegen->thunk_prefix = is_carried(&poll.thunk_prefix);
	codegen->traps_after_jumps = is_carried(&poll.traps);
}

struct kmapx_codegen kmapx_walk_codegen(struct kmapx_walk *walk)
{
	const struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	const struct census census = take_census(kmapx_core(draft));
	struct kmapx_codegen codegen = {
		.alignment = usual_alignment(&census),
		.type_hashes = kmapx_core_entry(draft, "report_cfi_failure"),
		.llvm = strstr(walk->banner, "clang"),
		.return_thunks = kmapx_core_entry(draft, "__x86_return_thunk"),
		.retpolines = kmapx_core_entry(draft, "__x86_indirect_thunk_rax"),
	};

	/*
	 * Elsewhere a prefix is a pointer for ftrace, which has no name but needs that alignment.
	 */
	if (kmapx_machine_of(&draft->kernel)->isa != KMAPX_ISA_X86_64) {
		codegen.has_prefixes = codegen.alignment >= KMAPX_WORD_SIZE;
		return codegen;
	}
	/* With room for patching, kCFI's hash comes first. Without, NOPs only align it. */
	if (census.type_hash && codegen.type_hashes)
		codegen.has_prefixes = kmapx_walk_try_number(walk, census.type_hash->address, 1) !=
				       X86_OP_NOP;
	else
		codegen.has_prefixes = 2 * census.nr_prefixes > census.nr_functions;
	poll_x86(walk, kmapx_core(draft), &codegen);
	return codegen;
}
