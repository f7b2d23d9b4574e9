// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The extent rule for x86-64: a function ends with its last instruction that is no padding, which
 * only decoding forwards can find. Two things complicate that. The kernel has patched returns and
 * indirect jumps into shorter instructions, whose filler looks like padding. And the body of an
 * overridden weak function stays in the image with no name, so it seems to be the tail of the
 * function before it.
 */
#include "extent.h"
#include "x86_insn.h"

#define BYTES_INT3 "\xcc"
#define BYTES_LFENCE "\x0f\xae\xe8"
#define BYTES_ENDBR64 "\xf3\x0f\x1e\xfa"
/* The two NOPs with which kernels have sealed an ENDBR64. */
#define BYTES_SEALED_OSP_NOP "\x66\x0f\x1f\x00"
#define BYTES_SEALED_UDB_NOP "\x0f\x1f\x40\xd6"
/* The one-byte NOPs before a function. The kernel may have patched all but the first six. */
#define BYTES_PREFIX_NOPS "\x90\x90\x90\x90\x90\x90"
/* FineIBT turns kCFI's hash into a check: ENDBR64, and a subtraction from %r10d or %eax. */
#define BYTES_FINEIBT_R10D BYTES_ENDBR64 "\x41\x81\xea"
#define BYTES_FINEIBT_EAX BYTES_ENDBR64 "\x2d"

#define LFENCE_SIZE 3
#define ENDBR64_SIZE 4
/* A call or a jump with a 32-bit distance. */
#define REL32_SIZE 5
/* "jmp *%reg", for %r8 to %r15. */
#define REX_JMP_SIZE 3
/* kCFI keeps a hash as "mov $HASH, %eax". */
#define HASH_SIZE 5
/* The room for each entry in a hypervisor's table of hypercalls. */
#define HYPERCALL_SLOT_SIZE 32
/* Decoding that starts within an instruction is back in step long before this many bytes. */
#define RESYNC_SIZE 64
/* Hardly any call or jump goes further than this. */
#define NEAR_DISTANCE (64ULL << 20)

/* An instruction, and where in the function it lies. */
struct step {
	u32 at, end, opcode;
	enum x86_flow flow;
	/* The target of a relative jump or call, as an offset in the function. */
	u64 target;
};

/* What may be a nameless function that follows ours. */
struct nameless {
	/* Where it starts, or 0 if there is none. */
	u32 start;
	/* Where our function ends in that case. */
	u32 our_end;
	/* A function saves registers before it calls another. */
	bool has_pushed, has_called;
};

/* What is known of the code so far. */
struct scan {
	/* The last instruction that is no padding. */
	struct step last;
	/* The highest offset that a jump goes to. */
	u32 farthest_target;
	/* Our function has saved a register. */
	bool has_pushed;
	struct nameless nameless;
};

static bool is_aligned(const struct kmapx_code *code, u32 at)
{
	return kmapx_code_is_aligned(code, at, code->codegen->alignment);
}

static __always_inline bool matches(const struct kmapx_code *code, u32 at, const char *bytes,
				    u32 count)
{
	return at + count <= code->size && code->bytes[at] == (u8)bytes[0] &&
	       !memcmp(code->bytes + at, bytes, count);
}

/* Whether the string literal @bytes, which may hold zeros, lies at @at. */
#define has_bytes(code, at, bytes) matches(code, at, bytes, sizeof(bytes) - 1)

/* Older kernels have lld fill with a mix of zeros and int3s. Returns that fill's end, or 0. */
static u32 end_of_mixed_fill(const struct kmapx_code *code, u32 at)
{
	do {
		if (code->bytes[at] && code->bytes[at] != X86_OP_INT3)
			return 0;
		at++;
	} while (at < code->size && !is_aligned(code, at));
	return at;
}

static __always_inline struct step step_at(const struct kmapx_code *code, u32 at)
{
	struct step step = { .at = at, .end = at + 1, .flow = X86_ONWARD };
	struct x86_insn insn;

	if (code->codegen->llvm && !code->bytes[at]) {
		u32 fill_end = end_of_mixed_fill(code, at);

		if (fill_end)
			return (struct step){ .at = at, .end = fill_end, .flow = X86_NOP };
	}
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

static bool is_padding(const struct step *step)
{
	return step->flow == X86_NOP || step->flow == X86_INT3;
}

static bool may_end_function(const struct step *step)
{
	return step->flow == X86_CALL || step->flow >= X86_JUMP;
}

/* Rust, whose names start with "_R", goes through LLVM whatever compiles the rest. */
static bool is_llvm(const struct kmapx_code *code)
{
	return code->codegen->llvm || kmapx_starts_with(code->name, "_R");
}

static bool is_static_call_trampoline(const struct kmapx_code *code)
{
	return kmapx_starts_with(code->name, "__SCT__");
}

/* Whether whole NOPs and int3s fill the space from @at to @end. */
static bool is_filled(const struct kmapx_code *code, u32 at, u32 end)
{
	while (at < end && at < code->size) {
		struct step step;

		/* Half of all padding is int3s, which need no decoding. */
		if (code->bytes[at] == X86_OP_INT3) {
			at++;
			continue;
		}
		step = step_at(code, at);
		if (!is_padding(&step))
			return false;
		at = step.end;
	}
	return at == end;
}

/* Returns the bytes that the compiler emits for a return. */
static u32 compiled_return_size(const struct kmapx_code *code)
{
	const struct kmapx_codegen *codegen = code->codegen;

	if (codegen->return_thunks) {
		if (codegen->thunk_prefix && is_llvm(code))
			return 1 + REL32_SIZE;
		return REL32_SIZE;
	}
	if (codegen->traps_after_jumps)
		return 2;
	return 1;
}

/* Returns the end of a return as it was compiled. The kernel fills what it frees with int3. */
static u32 end_of_return(const struct kmapx_code *code, const struct step *step, u32 limit)
{
	u32 compiled_end = step->at + compiled_return_size(code);
	u32 traps_end = step->end;

	while (traps_end < limit && code->bytes[traps_end] == X86_OP_INT3)
		traps_end++;

	/* A static call's trampoline keeps room for a jump. */
	if (!step->at && is_static_call_trampoline(code) && traps_end < REL32_SIZE) {
		if (limit < REL32_SIZE)
			return KMAPX_EXTENT_UNKNOWN;
		return REL32_SIZE;
	}
	/* The linker fills with int3 too, but it would go on to an aligned address. */
	if (traps_end < compiled_end || !is_aligned(code, traps_end))
		return traps_end;
	return compiled_end;
}

/*
 * "jmp *%reg", perhaps after an lfence, may be what is left of a jump to a retpoline. Returns the
 * end of that jump if padding fills it out, and else the end of @step.
 */
static u32 end_of_patched_retpoline(const struct kmapx_code *code, const struct step *step)
{
	u32 end = step->at + REL32_SIZE;

	if (step->at >= LFENCE_SIZE && has_bytes(code, step->at - LFENCE_SIZE, BYTES_LFENCE))
		end -= LFENCE_SIZE;
	if (code->codegen->thunk_prefix && step->end - step->at == REX_JMP_SIZE)
		end++;
	if (!is_filled(code, step->end, end))
		return step->end;
	return end;
}

/* Returns the end of an indirect jump, or of one to a retpoline, as it was compiled. */
static u32 end_of_indirect_jump(const struct kmapx_code *code, const struct step *step)
{
	const struct kmapx_codegen *codegen = code->codegen;
	u32 end = step->end;

	if (codegen->retpolines && step->flow == X86_INDIRECT_JUMP)
		end = end_of_patched_retpoline(code, step);
	/* To LLVM, a jump to a retpoline is a direct one, and needs no trap. */
	if (codegen->retpolines && is_llvm(code))
		return end;
	if (codegen->traps_after_jumps && has_bytes(code, end, BYTES_INT3))
		return end + 1;
	return end;
}

/* Returns what a direct jump stands for: a return or an indirect jump, if it goes to a thunk. */
static enum x86_flow flow_through_thunk(const struct kmapx_code *code, const struct step *jump)
{
	const char *name = NULL;
	bool is_x86_name;

	if (jump->target >= code->size)
		name = kmapx_code_name_at(code, jump->target);
	/* A thunk's name may have a prefix, such as "__pi_". */
	is_x86_name = name && name[0] == '_' && strstr(name, "__x86_");
	if ((name && strstr(name, "_return_thunk")) ||
	    (is_x86_name && strstr(name, "__x86_return_")))
		return X86_RETURN;
	if (is_x86_name && strstr(name, "__x86_indirect_"))
		return X86_INDIRECT_JUMP;
	/* Against Indirect Target Selection, the kernel makes thunks beyond its image. */
	if (code->address + jump->target > code->image_end)
		return X86_INDIRECT_JUMP;
	return X86_JUMP;
}

/* Returns the function's end, if its last instruction is @last and padding follows to @limit. */
static u32 end_after(const struct kmapx_code *code, const struct step *last, u32 limit)
{
	enum x86_flow flow = last->flow;

	if (flow == X86_JUMP)
		flow = flow_through_thunk(code, last);
	if (flow == X86_RETURN)
		return end_of_return(code, last, limit);
	if (flow == X86_INDIRECT_JUMP)
		return end_of_indirect_jump(code, last);
	return last->end;
}

/* ENDBR64, the NOPs that seal it, or the call to ftrace in either state. */
static bool looks_like_entry(const struct kmapx_code *code, const struct step *step)
{
	if (has_bytes(code, step->at, BYTES_ENDBR64) ||
	    has_bytes(code, step->at, BYTES_SEALED_OSP_NOP) ||
	    has_bytes(code, step->at, BYTES_SEALED_UDB_NOP))
		return true;
	if (step->end - step->at != REL32_SIZE)
		return false;
	if (step->flow == X86_NOP)
		return true;
	/* While ftrace is on, our function starts with a call to the same place. */
	return step->flow == X86_CALL && code->bytes[0] == X86_OP_CALL_REL32 &&
	       step->target == step_at(code, 0).target;
}

static bool uses_prefixes(const struct kmapx_code *code)
{
	return code->codegen->has_prefixes || code->codegen->type_hashes;
}

/* Whether the NOPs or the type hash that come before a function start at @at. */
static __always_inline bool has_prefix(const struct kmapx_code *code, u32 at)
{
	if (has_bytes(code, at, BYTES_PREFIX_NOPS))
		return true;
	if (!code->codegen->type_hashes)
		return false;
	return has_bytes(code, at + HASH_SIZE, BYTES_PREFIX_NOPS) ||
	       has_bytes(code, at, BYTES_FINEIBT_R10D) || has_bytes(code, at, BYTES_FINEIBT_EAX);
}

static bool may_hold_nameless_function(const struct kmapx_code *code)
{
	u32 alignment = code->codegen->alignment;
	u32 first_aligned = (u32)-code->address & (alignment - 1);
	u32 at;

	if (!uses_prefixes(code))
		return true;
	for (at = first_aligned; at < code->size; at += alignment)
		if (has_prefix(code, at))
			return true;
	return false;
}

/* Whether a nameless function could start at @step. */
static bool may_start_function(const struct kmapx_code *code, const struct scan *scan,
			       const struct step *step)
{
	const struct step *last = &scan->last;
	bool is_padded;

	if (!may_end_function(last) || !is_aligned(code, step->at))
		return false;
	if (scan->nameless.start || scan->farthest_target >= last->end)
		return false;
	if (uses_prefixes(code))
		return has_prefix(code, step->at);

	is_padded = end_after(code, last, step->at) < step->at;
	/*
	 * Most calls return, and the NOP of a static key may follow. In a function that has saved
	 * registers, scan_step() will find that out when they are restored.
	 */
	if ((last->flow == X86_CALL || last->flow == X86_TRAP) && !scan->has_pushed)
		return is_padded && looks_like_entry(code, step);
	return is_padded || looks_like_entry(code, step);
}

/*
 * Static keys and fault handlers lead to code that no jump seems to reach. Such code shows that
 * it is no function of its own by jumping back, or by restoring our registers.
 */
static void scan_step(const struct kmapx_code *code, struct scan *scan, const struct step *step)
{
	bool is_jump = step->flow == X86_JUMP || step->flow == X86_BRANCH;
	struct nameless *nameless = &scan->nameless;

	if (is_jump && step->target < code->size) {
		if (step->target > scan->farthest_target)
			scan->farthest_target = (u32)step->target;
		if (step->target && step->target < nameless->start)
			nameless->start = 0;
	} else if (x86_is_push_register(step->opcode)) {
		scan->has_pushed = true;
		if (!nameless->has_called)
			nameless->has_pushed = true;
	} else if (step->flow == X86_CALL) {
		/* The call to ftrace comes first of all, or after an ENDBR64, and doesn't count. */
		if (step->at > nameless->start + ENDBR64_SIZE)
			nameless->has_called = true;
	} else if (x86_is_pop_register(step->opcode) || step->opcode == X86_OP_LEAVE) {
		if (!nameless->has_pushed)
			nameless->start = 0;
	}
	scan->last = *step;
}

static struct scan scan_from(const struct kmapx_code *code, u32 at)
{
	struct scan scan = { 0 };

	while (at < code->size) {
		struct step step = step_at(code, at);

		if (may_start_function(code, &scan, &step)) {
			scan.nameless = (struct nameless){
				.start = at,
				.our_end = end_after(code, &scan.last, at),
				/* A prefix is proof enough, so no pop may refute it. */
				.has_pushed = code->codegen->has_prefixes,
			};
		}
		if (!is_padding(&step))
			scan_step(code, &scan, &step);
		at = step.end;
	}
	return scan;
}

/* Whether the bytes from @at on can be a return, or a near call or jump, and then padding. */
static bool reads_as_last_step(const struct kmapx_code *code, u32 at, struct step *step)
{
	bool is_near;

	*step = step_at(code, at);
	is_near = step->target + NEAR_DISTANCE <= 2 * NEAR_DISTANCE;
	return is_near && may_end_function(step) && is_filled(code, step->end, code->size);
}

/* Whether such a reading is too weak to go by, even as the only one. */
static bool is_doubtful_step(const struct kmapx_code *code, const struct step *step)
{
	bool leaves_function = step->target >= code->size;

	/* A CS before it may be the prefix of a jump to a thunk, or may not. */
	if (step->at && code->bytes[step->at - 1] == X86_OP_CS)
		return true;
	/*
	 * An int3 after it may be a kprobe on the true last instruction. Misread operands seldom
	 * lead to the start of a function.
	 */
	return leaves_function && has_bytes(code, step->end, BYTES_INT3) &&
	       !kmapx_code_name_at(code, step->target);
}

/*
 * Nearly every function ends with a return, a call or a jump. If its last bytes can be read in
 * just one such way, that needs no decoding from further back. Returns false if there is a doubt.
 */
static bool find_evident_last_step(const struct kmapx_code *code, struct step *last)
{
	u32 at = code->size - min_t(u32, code->size, REL32_SIZE + code->codegen->alignment - 1);
	unsigned int nr_readings = 0;

	for (; at < code->size; at++) {
		u8 opcode = code->bytes[at];
		struct step step;

		if (opcode != X86_OP_RET && opcode != X86_OP_CALL_REL32 &&
		    opcode != X86_OP_JMP_REL32 && opcode != X86_OP_JMP_REL8)
			continue;
		if (!reads_as_last_step(code, at, &step))
			continue;
		*last = step;
		nr_readings++;
	}
	return nr_readings == 1 && !is_doubtful_step(code, last);
}

/* To save time, this decodes only as much as the function's end is in doubt. */
static struct scan scan_function(const struct kmapx_code *code)
{
	struct scan tail = { 0 };

	if (may_hold_nameless_function(code))
		return scan_from(code, 0);
	if (find_evident_last_step(code, &tail.last))
		return tail;
	if (code->size > 2 * RESYNC_SIZE) {
		tail = scan_from(code, code->size - 2 * RESYNC_SIZE);
		if (tail.last.at >= code->size - RESYNC_SIZE && may_end_function(&tail.last))
			return tail;
	}
	return scan_from(code, 0);
}

/* A bare return in a wide slot is part of a table that a hypervisor fills in. */
static bool is_hypercall_slot(const struct kmapx_code *code)
{
	return code->size >= HYPERCALL_SLOT_SIZE && step_at(code, 0).flow == X86_RETURN &&
	       code->bytes[HYPERCALL_SLOT_SIZE - 1] == X86_OP_INT3 &&
	       is_filled(code, 1, HYPERCALL_SLOT_SIZE);
}

u32 kmapx_extent_x86(const struct kmapx_code *code)
{
	struct scan scan;

	if (is_hypercall_slot(code))
		return KMAPX_EXTENT_UNKNOWN;

	scan = scan_function(code);
	if (scan.nameless.start)
		return scan.nameless.our_end;
	if (!may_end_function(&scan.last))
		return KMAPX_EXTENT_UNKNOWN;
	return end_after(code, &scan.last, code->size);
}
