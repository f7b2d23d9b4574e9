// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * x86-64: a function ends with its last instruction that is no padding, which
 * only decoding forwards can find. Two things complicate that. The kernel has
 * patched returns and indirect jumps into shorter instructions, whose filler
 * looks like padding. And the body of an overridden weak function stays in the
 * image with no name, so it seems to be the tail of the function before it.
 */
#include "extent.h"
#include "x86_insn.h"

#define INT3 0xcc
#define ENDBR "\xf3\x0f\x1e\xfa"
#define CALL_REL32 0xe8
#define REL32_SIZE 5
/* kCFI keeps a hash as "mov $HASH, %eax". */
#define HASH_SIZE 5
/* Decoding that starts within an instruction is back in step long before this many bytes. */
#define RUN_UP 64

/* An instruction, and where in the function it lies. */
struct step {
	u32 at, end, opcode;
	enum x86_flow flow;
	/* Of a relative jump or call, as an offset in the function. */
	u64 target;
};

static bool is_aligned(const struct kmapx_code *code, u32 at)
{
	return !((code->address + at) & (code->codegen->alignment - 1U));
}

/* Older kernels have lld fill with a mix of zeros and int3s. Returns its end, or 0 if it isn't. */
static u32 end_of_mixed_fill(const struct kmapx_code *code, u32 at)
{
	do {
		if (code->bytes[at] && code->bytes[at] != INT3)
			return 0;
		at++;
	} while (at < code->size && !is_aligned(code, at));
	return at;
}

static __always_inline struct step step_at(const struct kmapx_code *code, u32 at)
{
	struct step step = { .at = at, .end = at + 1, .flow = X86_ONWARD };
	u32 filled = code->codegen->llvm && !code->bytes[at] ? end_of_mixed_fill(code, at) : 0;
	struct x86_insn insn;

	if (filled)
		return (struct step){ .at = at, .end = filled, .flow = X86_NOP };
	/* A kprobe has left part of an instruction. Decoding falls back into step by itself. */
	if (!x86_decode(&insn, code->bytes + at, code->size - at))
		return step;
	step.end = at + insn.length;
	step.opcode = insn.opcode;
	step.flow = x86_flow_of(&insn);
	if (insn.is_relative)
		step.target = step.end + (u64)x86_immediate(&insn, code->bytes + at);
	return step;
}

static bool has_bytes(const struct kmapx_code *code, u32 at, const char *bytes, u32 count)
{
	return at + count <= code->size && code->bytes[at] == (u8)bytes[0] &&
	       !memcmp(code->bytes + at, bytes, count);
}

/* Rust goes through LLVM, whatever compiles the rest. */
static bool is_llvm(const struct kmapx_code *code)
{
	return code->codegen->llvm || !strncmp(code->name, "_R", 2);
}

/* Whether whole NOPs and int3s fill the space from @at to @end. */
static bool is_filled(const struct kmapx_code *code, u32 at, u32 end)
{
	while (at < end && at < code->size) {
		struct step step = step_at(code, at);

		if (step.flow != X86_NOP && step.flow != X86_INT3)
			return false;
		at = step.end;
	}
	return at == end;
}

/* The end of a return, as it was compiled. The kernel fills what it no longer needs with int3. */
static u32 end_of_return(const struct kmapx_code *code, const struct step *step, u32 limit)
{
	const struct kmapx_codegen *codegen = code->codegen;
	u32 size = codegen->return_thunks ? REL32_SIZE + (is_llvm(code) && codegen->thunk_prefix) :
					    1 + codegen->traps_after_jumps;
	u32 traps = step->end;

	while (traps < limit && code->bytes[traps] == INT3)
		traps++;
	/* A static call's trampoline keeps room for a jump. */
	if (!step->at && !strncmp(code->name, "__SCT__", 7) && traps < REL32_SIZE)
		return limit >= REL32_SIZE ? REL32_SIZE : KMAPX_EXTENT_UNKNOWN;
	/* The linker fills with int3 too, but it would go on to an aligned address. */
	if (traps < step->at + size || !is_aligned(code, traps))
		return traps;
	return step->at + size;
}

/* The end of an indirect jump, or of one to a retpoline, as it was compiled. */
static u32 end_of_indirect_jump(const struct kmapx_code *code, const struct step *step)
{
	const struct kmapx_codegen *codegen = code->codegen;
	u32 start = step->at, end = step->end;

	/* "jmp *%reg", perhaps after an lfence, may be what is left of a jump to a retpoline. */
	if (codegen->retpolines && step->flow == X86_INDIRECT_JUMP) {
		if (start >= 3 && has_bytes(code, start - 3, "\x0f\xae\xe8", 3))
			start -= 3;
		end = start + REL32_SIZE + (codegen->thunk_prefix && step->end - step->at == 3);
		if (!is_filled(code, step->end, end))
			end = step->end;
	}
	/* To LLVM, a jump to a retpoline is a direct one, and needs no trap. */
	if (codegen->retpolines && is_llvm(code))
		return end;
	return end + (codegen->traps_after_jumps && has_bytes(code, end, "\xcc", 1));
}

/* Where the function ends, if @last is its last instruction and only padding follows to @limit. */
static u32 end_after(const struct kmapx_code *code, const struct step *last, u32 limit)
{
	u64 target = code->address + last->target;
	const char *name = NULL;

	if (last->flow == X86_JUMP && last->target >= code->size)
		name = code->name_at(code->symbols, target);
	if (last->flow == X86_RETURN ||
	    (name && (strstr(name, "_return_thunk") || strstr(name, "__x86_return_"))))
		return end_of_return(code, last, limit);
	/* Against Indirect Target Selection, the kernel makes thunks beyond its image. */
	if (last->flow == X86_INDIRECT_JUMP || (name && strstr(name, "__x86_indirect_")) ||
	    (last->flow == X86_JUMP && target > code->image_end))
		return end_of_indirect_jump(code, last);
	return last->end;
}

/* ENDBR, the NOPs that seal it, or the call to ftrace in either state. */
static bool looks_like_entry(const struct kmapx_code *code, const struct step *step)
{
	if (has_bytes(code, step->at, ENDBR, 4) ||
	    has_bytes(code, step->at, "\x66\x0f\x1f\x00", 4) ||
	    has_bytes(code, step->at, "\x0f\x1f\x40\xd6", 4))
		return true;
	if (step->end - step->at != REL32_SIZE)
		return false;
	return step->flow == X86_NOP || (step->flow == X86_CALL && code->bytes[0] == CALL_REL32 &&
					 step->target == step_at(code, 0).target);
}

/* The one-byte NOPs before a function. The kernel may have patched all but the first six. */
static bool has_nops(const struct kmapx_code *code, u32 at)
{
	return has_bytes(code, at, "\x90\x90\x90\x90\x90\x90", 6);
}

static bool uses_prefixes(const struct kmapx_code *code)
{
	return code->codegen->has_prefixes || code->codegen->type_hashes;
}

static bool has_prefix(const struct kmapx_code *code, u32 at)
{
	if (has_nops(code, at))
		return true;
	/* FineIBT turns the hash into a check that starts with ENDBR and a subtraction. */
	return code->codegen->type_hashes &&
	       (has_nops(code, at + HASH_SIZE) || has_bytes(code, at, ENDBR "\x41\x81\xea", 7) ||
		has_bytes(code, at, ENDBR "\x2d", 5));
}

static bool may_hide_function(const struct kmapx_code *code)
{
	u32 alignment = code->codegen->alignment, at;

	if (!uses_prefixes(code))
		return true;
	for (at = (u32)-code->address & (alignment - 1); at < code->size; at += alignment)
		if (has_prefix(code, at))
			return true;
	return false;
}

static bool may_end_function(enum x86_flow flow)
{
	return flow == X86_CALL || flow >= X86_JUMP;
}

/* What is known of the code so far. */
struct scan {
	/* The last instruction that is no padding. */
	struct step last;
	/* The farthest that a jump goes. */
	u32 reach;
	/* Where a nameless function seems to start, or 0; and where ours ends if so. */
	u32 hidden, end;
	/* Whether our function has saved a register. */
	bool pushed;
	/* Whether the nameless one has, which a function does before it calls another. */
	bool hidden_pushed, hidden_called;
};

/* Whether a function could start at @step, which is aligned, and which no jump so far reaches. */
static bool may_start_function(const struct kmapx_code *code, const struct scan *scan,
			       const struct step *step)
{
	bool padded;

	if (uses_prefixes(code))
		return has_prefix(code, step->at);
	padded = end_after(code, &scan->last, step->at) < step->at;
	/*
	 * Most calls return, and the NOP of a static key may follow. In a function that has
	 * saved registers, follow() will find that out when they are restored.
	 */
	if ((scan->last.flow == X86_CALL || scan->last.flow == X86_TRAP) && !scan->pushed)
		return padded && looks_like_entry(code, step);
	return padded || looks_like_entry(code, step);
}

/*
 * Static keys and fault handlers lead to code that no jump seems to reach. It shows
 * that it is no function of its own by jumping back, or by restoring our registers.
 */
static void follow(const struct kmapx_code *code, struct scan *scan, const struct step *step)
{
	if ((step->flow == X86_JUMP || step->flow == X86_BRANCH) && step->target < code->size) {
		if (step->target > scan->reach)
			scan->reach = (u32)step->target;
		if (step->target && step->target < scan->hidden)
			scan->hidden = 0;
	} else if ((step->opcode & ~7U) == X86_PUSH) {
		scan->pushed = true;
		scan->hidden_pushed |= !scan->hidden_called;
	} else if (step->flow == X86_CALL) {
		/* The call to ftrace comes first of all, or after an ENDBR. */
		scan->hidden_called |= step->at > scan->hidden + 4;
	} else if (((step->opcode & ~7U) == X86_POP || step->opcode == X86_LEAVE) &&
		   !scan->hidden_pushed) {
		scan->hidden = 0;
	}
	scan->last = *step;
}

static struct scan scan_from(const struct kmapx_code *code, u32 at)
{
	struct scan scan = { 0 };
	struct step step;

	for (; at < code->size; at = step.end) {
		step = step_at(code, at);
		if (may_end_function(scan.last.flow) && is_aligned(code, at) && !scan.hidden &&
		    scan.reach < scan.last.end && may_start_function(code, &scan, &step)) {
			scan.hidden = at;
			/* A prefix is proof enough. */
			scan.hidden_pushed = code->codegen->has_prefixes;
			scan.hidden_called = false;
			scan.end = end_after(code, &scan.last, at);
		}
		if (step.flow != X86_NOP && step.flow != X86_INT3)
			follow(code, &scan, &step);
	}
	return scan;
}

u32 kmapx_extent_x86(const struct kmapx_code *code)
{
	struct scan scan;
	u32 start = 0;

	/* A bare return in a wide slot is part of a table that a hypervisor fills in. */
	if (code->size >= 32 && step_at(code, 0).flow == X86_RETURN && code->bytes[31] == INT3 &&
	    is_filled(code, 1, 32))
		return KMAPX_EXTENT_UNKNOWN;
	/* To save time, read only the end, where that can hold all the evidence. */
	if (code->size > 2 * RUN_UP && !may_hide_function(code))
		start = code->size - 2 * RUN_UP;
	scan = scan_from(code, start);
	if (start && (scan.last.at < start + RUN_UP || !may_end_function(scan.last.flow)))
		scan = scan_from(code, 0);
	if (scan.hidden)
		return scan.end;
	return may_end_function(scan.last.flow) ? end_after(code, &scan.last, code->size) :
						  KMAPX_EXTENT_UNKNOWN;
}
