// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each machine's registers: where a dump has a CPU's, where the kernel keeps a sleeping task's, and
 * the order in which gdb wants them.
 */
#include "crash/gdb.h"
#include "model/machine.h"

#define WORD(index) (8 * (index))
/* No machine's elf_gregset_t has more. */
#define NR_WORDS_MAX 48
/* In place of a register's offset: the dump doesn't have it. */
#define ABSENT UINT16_MAX

/*
 * @count registers of @size bytes, which follow each other for gdb and from @offset on in the
 * machine's elf_gregset_t.
 */
struct register_run {
	uint16_t offset;
	uint8_t count, size;
};

/* gdb's rax to rsp, r8 to r15, rip, eflags, cs and ss, in struct user_regs_struct. */
static const struct register_run x86_runs[] = {
	{ WORD(10), 1, 8 }, { WORD(5), 1, 8 },	{ WORD(11), 4, 8 },
	{ WORD(4), 1, 8 },  { WORD(19), 1, 8 }, { WORD(9), 1, 8 },
	{ WORD(8), 1, 8 },  { WORD(7), 1, 8 },	{ WORD(6), 1, 8 },
	{ WORD(3), 1, 8 },  { WORD(2), 1, 8 },	{ WORD(1), 1, 8 },
	{ WORD(0), 1, 8 },  { WORD(16), 1, 8 }, { WORD(18), 1, 4 },
	{ WORD(17), 1, 4 }, { WORD(20), 1, 4 }, { 0 },
};

/* x0 to x30, sp and pc; and cpsr. */
static const struct register_run arm64_runs[] = { { 0, 33, 8 }, { WORD(33), 1, 4 }, { 0 } };

/* The PSW's mask and address, and r0 to r15; and the access registers. */
static const struct register_run s390_runs[] = { { 0, 18, 8 }, { WORD(18), 16, 4 }, { 0 } };

/* x0, which is always zero; x1 to x31; and pc. */
static const struct register_run riscv_runs[] = {
	{ ABSENT, 1, 8 },
	{ WORD(1), 31, 8 },
	{ 0, 1, 8 },
	{ 0 },
};

/* r0 to r31; f0 to f31; and pc, msr, cr, lr, ctr and xer, on a little-endian machine. */
static const struct register_run ppc64le_runs[] = {
	{ 0, 32, 8 },	    { ABSENT, 32, 8 },	{ WORD(32), 2, 8 }, { WORD(38), 1, 4 },
	{ WORD(36), 1, 8 }, { WORD(35), 1, 8 }, { WORD(37), 1, 4 }, { 0 },
};

/* A register that a switch of tasks saves. */
struct saved_register {
	/* A member of the switch's frame, and which of that member's words. */
	const char *member;
	uint8_t element;
	/* Which word of an elf_gregset_t it is. */
	uint8_t word;
};

/* How a machine's switch of tasks saves the registers of the task that stops. */
struct task_switch {
	/* The frame's struct, and the member of task_struct that is the frame or points to it. */
	const char *frame_tag, *frame_path;
	/* The frame lies on the task's stack, so that member is a pointer. */
	bool is_on_stack;
	/* The switch pops the frame, so the task's stack pointer is the frame's end. */
	bool is_popped;
	struct saved_register registers[KMAPX_SAVED_REGISTERS_MAX];
};

/* clang-format off */
static const struct task_switch x86_switch = {
	"inactive_task_frame", "task_struct.thread.sp", .is_on_stack = true, .is_popped = true,
	.registers = {
		{ "r15", 0, 0 }, { "r14", 0, 1 }, { "r13", 0, 2 }, { "r12", 0, 3 },
		{ "bp", 0, 4 }, { "bx", 0, 5 }, { "ret_addr", 0, 16 },
	},
};

static const struct task_switch arm64_switch = {
	"cpu_context", "task_struct.thread.cpu_context",
	.registers = {
		{ "x19", 0, 19 }, { "x20", 0, 20 }, { "x21", 0, 21 }, { "x22", 0, 22 },
		{ "x23", 0, 23 }, { "x24", 0, 24 }, { "x25", 0, 25 }, { "x26", 0, 26 },
		{ "x27", 0, 27 }, { "x28", 0, 28 }, { "fp", 0, 29 }, { "sp", 0, 31 },
		{ "pc", 0, 32 },
	},
};

/* r6 to r15. The task goes on at r14, so that is the PSW's address too. */
static const struct task_switch s390_switch = {
	"stack_frame", "task_struct.thread.ksp", .is_on_stack = true,
	.registers = {
		{ "gprs", 0, 8 }, { "gprs", 1, 9 }, { "gprs", 2, 10 }, { "gprs", 3, 11 },
		{ "gprs", 4, 12 }, { "gprs", 5, 13 }, { "gprs", 6, 14 }, { "gprs", 7, 15 },
		{ "gprs", 8, 16 }, { "gprs", 9, 17 }, { "gprs", 8, 1 },
	},
};
/* clang-format on */

static const struct gdb_machine {
	const char *arch, *gdb_name;
	const struct register_run *runs;
	/* NULL where kmapx makes no unwind tables, without which a task shows no stack. */
	const struct task_switch *task_switch;
} gdb_machines[] = {
	{ "x86_64", "i386:x86-64", x86_runs, &x86_switch },
	{ "aarch64", "aarch64", arm64_runs, &arm64_switch },
	{ "s390x", "s390:64-bit", s390_runs, &s390_switch },
	{ "riscv64", "riscv:rv64", riscv_runs, NULL },
	{ "ppc64le", "powerpc:common64", ppc64le_runs, NULL },
};

/* An elf_gregset_t, in the machine's byte order, of which only some words may be known. */
struct gregset {
	uint8_t bytes[WORD(NR_WORDS_MAX)];
	bool is_known[NR_WORDS_MAX];
};

static const struct gdb_machine *find_machine(const struct kmapx_target *dump)
{
	for (size_t i = 0; i < ARRAY_SIZE(gdb_machines); i++)
		if (strcmp(gdb_machines[i].arch, kmapx_dump_arch(dump)) == 0)
			return &gdb_machines[i];
	return NULL;
}

const char *kmapx_gdb_architecture(const struct kmapx_target *dump)
{
	const struct gdb_machine *machine = find_machine(dump);

	return machine ? machine->gdb_name : NULL;
}

/* @is_known has a flag for each word of @gregset, or is NULL if all are known. */
static void lay_out(struct kmapx_gdb_registers *to, const struct kmapx_target *dump,
		    const uint8_t *gregset, const bool *is_known)
{
	*to = (struct kmapx_gdb_registers){ 0 };
	for (const struct register_run *run = find_machine(dump)->runs; run->count; run++) {
		size_t size = (size_t)run->count * run->size;

		for (size_t i = 0; i < size && run->offset != ABSENT; i++) {
			size_t from = run->offset + i;

			to->bytes[to->size + i] = gregset[from];
			to->is_known[to->size + i] = !is_known || is_known[from / KMAPX_WORD_SIZE];
		}
		to->size += size;
	}
}

void kmapx_gdb_cpu_registers(struct kmapx_gdb_registers *to, const struct kmapx_target *dump,
			     unsigned int index)
{
	lay_out(to, dump, kmapx_dump_cpu(dump, index)->registers, NULL);
}

int kmapx_switch_layout_find(struct kmapx_switch_layout *layout, const struct kmapx_target *dump,
			     const struct btf *btf, struct kmapx_error *error)
{
	const struct task_switch *task_switch = find_machine(dump)->task_switch;

	if (!task_switch)
		return kmapx_fail(error, ENOTSUP,
				  "a sleeping task can be shown only on x86-64, arm64 and s390x");
	layout->frame = kmapx_field_find(btf, task_switch->frame_path);
	if (!layout->frame.size)
		return kmapx_fail(error, ENODATA, "the kernel's BTF has no %s",
				  task_switch->frame_path);
	layout->frame_size = kmapx_field_find(btf, task_switch->frame_tag).size;

	for (size_t i = 0; task_switch->registers[i].member; i++) {
		const struct saved_register *saved = &task_switch->registers[i];
		struct kmapx_field field;
		char path[64];

		snprintf(path, sizeof(path), "%s.%s", task_switch->frame_tag, saved->member);
		field = kmapx_field_find(btf, path);
		if (field.size < WORD(saved->element + 1U))
			return kmapx_fail(error, ENODATA, "the kernel's BTF has no %s", path);
		layout->offsets[i] = field.offset + WORD(saved->element);
	}
	return 0;
}

/* Returns false if the dump lacks any part of the frame. */
static bool read_saved_registers(struct gregset *to, const struct kmapx_target *dump,
				 const struct kmapx_switch_layout *layout, uint64_t task)
{
	const struct kmapx_machine *machine = kmapx_machine_find(kmapx_dump_arch(dump));
	const struct task_switch *task_switch = find_machine(dump)->task_switch;
	uint64_t frame = task + layout->frame.offset;
	uint8_t pointer[KMAPX_WORD_SIZE];
	struct kmapx_error ignored;

	if (task_switch->is_on_stack) {
		if (kmapx_target_read(dump, frame, pointer, sizeof(pointer), &ignored))
			return false;
		frame = kmapx_load(pointer, sizeof(pointer), machine->big_endian);
	}
	for (size_t i = 0; task_switch->registers[i].member; i++) {
		size_t word = task_switch->registers[i].word;

		if (kmapx_target_read(dump, frame + layout->offsets[i], to->bytes + WORD(word),
				      KMAPX_WORD_SIZE, &ignored))
			return false;
		to->is_known[word] = true;
	}
	if (task_switch->is_popped) {
		kmapx_store(to->bytes + machine->sp_offset, frame + layout->frame_size,
			    KMAPX_WORD_SIZE, machine->big_endian);
		to->is_known[machine->sp_offset / KMAPX_WORD_SIZE] = true;
	}
	return true;
}

void kmapx_gdb_task_registers(struct kmapx_gdb_registers *to, const struct kmapx_target *dump,
			      const struct kmapx_switch_layout *layout,
			      const struct kmapx_task *task)
{
	struct gregset saved = { 0 };

	if (task->is_on_cpu || !task->has_stack ||
	    !read_saved_registers(&saved, dump, layout, task->address))
		saved = (struct gregset){ 0 };
	lay_out(to, dump, saved.bytes, saved.is_known);
}
