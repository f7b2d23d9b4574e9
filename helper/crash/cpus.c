// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches a dump's sets of registers to the kernel's CPUs, and those to the tasks that they ran. */
#include "crash/cpus.h"
#include "types/types.h"

#define CPUS_MAX 65536

/* An @address of 0 is that of a symbol that the kernel doesn't list. */
static bool read_number(const struct kmapx_target *dump, const struct kmapx_kernel *kernel,
			uint64_t address, size_t size, uint64_t *value)
{
	struct kmapx_error ignored;

	return address &&
	       kmapx_target_read_number(dump, kernel, address, size, value, &ignored) == 0;
}

/* The number of the mask's CPU at @index; or -1 unless the mask has as many as the dump. */
static int cpu_in_mask(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		       const char *name, unsigned int index)
{
	const struct kmapx_entry *mask = kmapx_core_entry(snap, name);
	unsigned int bits = snap->kernel.bits, count = 0;
	uint64_t word = 0;
	int cpu = -1;

	for (uint64_t i = 0; mask && i / 8 < mask->size && i < CPUS_MAX; i++) {
		if (i % bits == 0 &&
		    !read_number(dump, &snap->kernel, mask->address + i / 8, bits / 8, &word))
			return -1;
		if (!(word >> i % bits & 1))
			continue;
		if (count == index)
			cpu = (int)i;
		count++;
	}
	return count == kmapx_dump_nr_cpus(dump) ? cpu : -1;
}

/*
 * A dump doesn't number its sets of registers. kdump saves those of the CPUs that were online, and
 * a hypervisor those of all that are present.
 */
static int cpu_number(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		      unsigned int index)
{
	int cpu = cpu_in_mask(dump, snap, "__cpu_online_mask", index);

	return cpu >= 0 ? cpu : cpu_in_mask(dump, snap, "__cpu_present_mask", index);
}

int kmapx_vmcore_crashed_cpu(const struct kmapx_target *dump, const struct kmapx_snapshot *snap)
{
	uint64_t cpu;

	if (!read_number(dump, &snap->kernel, kmapx_core_address(snap, "panic_cpu"),
			 sizeof(int32_t), &cpu) ||
	    cpu >= CPUS_MAX)
		return -1;
	/* No CPU's index is above its number, and each try reads the masks again. */
	for (int index = cpu < kmapx_dump_nr_cpus(dump) ? (int)cpu :
							  (int)kmapx_dump_nr_cpus(dump) - 1;
	     index >= 0; index--)
		if (cpu_number(dump, snap, (unsigned int)index) == (int)cpu)
			return index;
	return -1;
}

/* QEMU counts its CPUs from 1 in the field for the pid. Only kdump notes the time of the crash. */
bool kmapx_vmcore_has_pids(const struct kmapx_target *dump)
{
	struct kmapx_error ignored;
	char *crash_time;
	bool has_pids = kmapx_target_info(dump, "CRASHTIME", &crash_time, &ignored) == 0 &&
			crash_time;
	uint64_t pid;

	free(crash_time);
	for (unsigned int index = 0; !has_pids && index < kmapx_dump_nr_cpus(dump); index++)
		has_pids = kmapx_dump_cpu_value(dump, index, "pid", &pid) && pid != index + 1;
	return has_pids;
}

/* Sets the address of one of the core's variables, and the place of its member at @path. */
static bool find_member(const struct kmapx_types *types, const char *name, const char *path,
			uint64_t *address, struct kmapx_member *member)
{
	const struct kmapx_snapshot *snap = types->snap;
	const struct kmapx_entry *entry = kmapx_only_variable(kmapx_core(snap), name, false);
	struct kmapx_symbol variable;
	struct kmapx_error ignored;

	if (!entry)
		return false;
	variable = kmapx_symbol_of(kmapx_core(snap), entry);
	*address = variable.address;
	return kmapx_member_find(types, &variable, path, member, &ignored) == 0;
}

/* The kernel's cpu_curr(cpu)->pid. */
static bool read_pid(const struct kmapx_target *dump, const struct kmapx_types *types,
		     unsigned int cpu, uint64_t *pid)
{
	const struct kmapx_snapshot *snap = types->snap;
	uint64_t offsets = kmapx_core_address(snap, "__per_cpu_offset");
	uint64_t runqueues, init_task, cpu_offset, task;
	const struct kmapx_kernel *kernel = &snap->kernel;
	struct kmapx_member curr, pid_member;
	size_t word = kernel->bits / 8;

	if (!offsets || !find_member(types, "runqueues", ".curr", &runqueues, &curr) ||
	    !find_member(types, "init_task", ".pid", &init_task, &pid_member))
		return false;
	return read_number(dump, kernel, offsets + cpu * word, word, &cpu_offset) &&
	       read_number(dump, kernel, runqueues + cpu_offset + curr.offset, word, &task) &&
	       read_number(dump, kernel, task + pid_member.offset, sizeof(int32_t), pid);
}

bool kmapx_vmcore_pid(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		      const struct kmapx_types *types, unsigned int index, uint64_t *pid)
{
	int cpu;

	if (kmapx_vmcore_has_pids(dump))
		return kmapx_dump_cpu_value(dump, index, "pid", pid);
	cpu = cpu_number(dump, snap, index);
	return cpu >= 0 && types && read_pid(dump, types, (unsigned int)cpu, pid);
}
