// SPDX-License-Identifier: GPL-2.0-or-later
/* Each machine's registers: where a dump has them, and the order in which gdb wants them. */
#include "crash/dump.h"
#include "model/machine.h"

#define WORD(index) (8 * (index))

/* @count registers that follow each other in both, of which gdb takes the low @size bytes. */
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

static const struct gdb_machine {
	const char *arch, *gdb_name;
	const struct register_run *runs;
} gdb_machines[] = {
	{ "x86_64", "i386:x86-64", x86_runs },
	{ "aarch64", "aarch64", arm64_runs },
	{ "s390x", "s390:64-bit", s390_runs },
};

static const struct gdb_machine *find_machine(const struct kmapx_target *dump)
{
	for (size_t i = 0; i < ARRAY_SIZE(gdb_machines); i++)
		if (strcmp(gdb_machines[i].arch, kmapx_dump_arch(dump)) == 0)
			return &gdb_machines[i];
	return NULL;
}

const char *kmapx_dump_gdb_architecture(const struct kmapx_target *dump)
{
	const struct gdb_machine *machine = find_machine(dump);

	return machine ? machine->gdb_name : NULL;
}

size_t kmapx_dump_gdb_registers(const struct kmapx_target *dump, unsigned int index,
				uint8_t to[KMAPX_GDB_REGISTERS_SIZE_MAX])
{
	const uint8_t *registers = kmapx_dump_cpu(dump, index)->registers;
	size_t size = 0;

	for (const struct register_run *run = find_machine(dump)->runs; run->count; run++) {
		memcpy(to + size, registers + run->offset, (size_t)run->count * run->size);
		size += (size_t)run->count * run->size;
	}
	return size;
}
