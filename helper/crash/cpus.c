// SPDX-License-Identifier: GPL-2.0-or-later
/* Matches a dump's sets of registers to the kernel's CPUs, and those to the tasks that they ran. */
#include "crash/cpus.h"
#include "types/member.h"

#define CPUS_MAX 65536

/* The number of the mask's CPU at @index; or -1 unless the mask has as many as the dump. */
static int cpu_in_mask(const struct kmapx_vmcore *dump, const struct kmapx_snapshot *snap,
		       const char *name, unsigned int index)
{
	const struct kmapx_entry *mask = kmapx_core_entry(snap, name);
	unsigned int bits = snap->kernel.bits, count = 0;
	uint64_t word = 0;
	int cpu = -1;

	for (uint64_t i = 0; mask && i / 8 < mask->size && i < CPUS_MAX; i++) {
		if (i % bits == 0 && !kmapx_vmcore_number(dump, &snap->kernel,
							  mask->address + i / 8, bits / 8, &word))
			return -1;
		if (!(word >> i % bits & 1))
			continue;
		if (count == index)
			cpu = (int)i;
		count++;
	}
	return count == dump->nr_cpus ? cpu : -1;
}

/*
 * A dump doesn't number its sets of registers. kdump saves those of the CPUs that were online, and
 * a hypervisor those of all that are present.
 */
static int cpu_number(const struct kmapx_vmcore *dump, const struct kmapx_snapshot *snap,
		      unsigned int index)
{
	int cpu = cpu_in_mask(dump, snap, "__cpu_online_mask", index);

	return cpu >= 0 ? cpu : cpu_in_mask(dump, snap, "__cpu_present_mask", index);
}

int kmapx_vmcore_crashed_cpu(const struct kmapx_vmcore *dump, const struct kmapx_snapshot *snap)
{
	uint64_t cpu;

	if (!kmapx_vmcore_number(dump, &snap->kernel, kmapx_core_address(snap, "panic_cpu"),
				 sizeof(int32_t), &cpu) ||
	    cpu >= CPUS_MAX)
		return -1;
	/* No CPU's index is above its number, and each try reads the masks again. */
	for (int index = cpu < dump->nr_cpus ? (int)cpu : (int)dump->nr_cpus - 1; index >= 0;
	     index--)
		if (cpu_number(dump, snap, (unsigned int)index) == (int)cpu)
			return index;
	return -1;
}

/* QEMU counts its CPUs from 1 in the field for the pid. Only kdump notes the time of the crash. */
bool kmapx_vmcore_has_pids(const struct kmapx_vmcore *dump)
{
	char *crash_time = kmapx_vmcore_info(dump, "CRASHTIME");
	bool has_pids = crash_time;
	uint64_t pid;

	free(crash_time);
	for (unsigned int index = 0; !has_pids && index < dump->nr_cpus; index++)
		has_pids = kmapx_vmcore_cpu_value(dump, index, "pid", &pid) && pid != index + 1;
	return has_pids;
}

/* Sets the address of one of the core's variables, and the place of its member at @path. */
static bool find_member(const struct kmapx_snapshot *snap, const char *name, const char *path,
			uint64_t *address, struct kmapx_member *member)
{
	const struct kmapx_entry *entry = kmapx_only_variable(kmapx_core(snap), name, false);
	struct kmapx_symbol variable;
	struct kmapx_error ignored;

	if (!entry)
		return false;
	variable = kmapx_symbol_of(kmapx_core(snap), entry);
	*address = variable.address;
	return kmapx_member_find(&variable, path, member, &ignored) == 0;
}

/* The kernel's cpu_curr(cpu)->pid. */
static bool read_pid(const struct kmapx_vmcore *dump, const struct kmapx_snapshot *snap,
		     unsigned int cpu, uint64_t *pid)
{
	uint64_t offsets = kmapx_core_address(snap, "__per_cpu_offset");
	uint64_t runqueues, init_task, cpu_offset, task;
	const struct kmapx_kernel *kernel = &snap->kernel;
	struct kmapx_member curr, pid_member;
	size_t word = kernel->bits / 8;

	if (!offsets || !find_member(snap, "runqueues", ".curr", &runqueues, &curr) ||
	    !find_member(snap, "init_task", ".pid", &init_task, &pid_member))
		return false;
	return kmapx_vmcore_number(dump, kernel, offsets + cpu * word, word, &cpu_offset) &&
	       kmapx_vmcore_number(dump, kernel, runqueues + cpu_offset + curr.offset, word,
				   &task) &&
	       kmapx_vmcore_number(dump, kernel, task + pid_member.offset, sizeof(int32_t), pid);
}

bool kmapx_vmcore_pid(const struct kmapx_vmcore *dump, const struct kmapx_snapshot *snap,
		      unsigned int index, uint64_t *pid)
{
	int cpu;

	if (kmapx_vmcore_has_pids(dump))
		return kmapx_vmcore_cpu_value(dump, index, "pid", pid);
	cpu = cpu_number(dump, snap, index);
	return cpu >= 0 && read_pid(dump, snap, (unsigned int)cpu, pid);
}
