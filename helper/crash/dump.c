// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a crashed kernel's state from its dump: which boot it was, its modules, and its CPUs. */
#include <inttypes.h>

#include "alloc/alloc.h"
#include "crash/dump.h"
#include "crash/kept.h"
#include "walk/walk.h"

/* A list of modules that goes on for longer than this has a loop. */
#define MODULES_MAX 10000
#define CPUS_MAX 65536
/* In a build-id note, three words and "GNU" come before the id. */
#define BUILD_ID_OFFSET 16
#define UUID_SIZE 16

static int fail_mismatch(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 const char *name, const char *dumped, const char *saved,
			 struct kmapx_error *error)
{
	return kmapx_fail(error, ESTALE, "%s is %s in %s, and %s in %s", name, dumped, dump->name,
			  saved, snap->origin);
}

/*
 * Compares VMCOREINFO's @key with the snapshot's value @saved, which may be NULL. Messages call it
 * @name. Returns 1 if the two agree, 0 if either doesn't say, or an error.
 */
static int compare_fact(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			const char *key, const char *name, const char *saved,
			struct kmapx_error *error)
{
	/* The kernel pads a short build-id with zeros. */
	bool is_padded = strcmp(key, "BUILD-ID") == 0;
	char *dumped;
	int result;

	if (!saved)
		return 0;
	result = kmapx_target_info(dump, key, &dumped, error);
	if (result || !dumped)
		return result;
	if (strcmp(dumped, saved) == 0 || (is_padded && kmapx_starts_with(dumped, saved)))
		result = 1;
	else
		result = fail_mismatch(dump, snap, name, dumped, saved, error);
	free(dumped);
	return result;
}

static int check_kernel(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			struct kmapx_error *error)
{
	const struct kmapx_build_id_text id = kmapx_build_id_format(&snap->kernel.build_id);
	const struct kmapx_entry *stext = kmapx_core_entry(snap, "_stext");
	char address[32];
	int result;

	result = compare_fact(dump, snap, "OSRELEASE", "the release", snap->kernel.release, error);
	if (result < 0)
		return result;
	result = compare_fact(dump, snap, "BUILD-ID", "the build-id",
			      snap->kernel.build_id.size ? id.text : NULL, error);
	if (result < 0)
		return result;

	/* KASLR moves the kernel at each boot, so both sides must say where it lies. */
	if (!stext)
		return kmapx_fail(error, ENODATA, "%s doesn't say where its kernel lies",
				  snap->origin);
	snprintf(address, sizeof(address), "%" PRIx64, stext->address);
	result = compare_fact(dump, snap, "SYMBOL(_stext)", "the kernel's address", address, error);
	if (result == 0)
		return kmapx_fail(error, ENODATA, "%s doesn't say where its kernel lies",
				  dump->name);
	return result < 0 ? result : 0;
}

static bool read_boot_id(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			 struct kmapx_boot_id *id)
{
	const struct kmapx_entry *variable = kmapx_only_variable(kmapx_core(snap), "sysctl_bootid",
								 false);
	uint8_t uuid[UUID_SIZE];

	if (!variable)
		return false;
	if (kmapx_target_read_some(dump, variable->address, uuid, sizeof(uuid)) != sizeof(uuid))
		return false;
	for (size_t i = 0; i < sizeof(uuid); i++)
		snprintf(id->text + 2 * i, sizeof("ff"), "%02x", uuid[i]);
	return true;
}

int kmapx_dump_check_snapshot(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			      bool *has_same_boot_id, struct kmapx_error *error)
{
	struct kmapx_boot_id saved, dumped;
	int err;

	*has_same_boot_id = false;
	err = check_kernel(dump, snap, error);
	if (err)
		return err;

	if (!snap->kernel.boot_id || !kmapx_boot_id_parse(snap->kernel.boot_id, &saved))
		return 0;
	if (!read_boot_id(dump, snap, &dumped))
		return 0;
	if (strcmp(dumped.text, saved.text) != 0)
		return fail_mismatch(dump, snap, "the boot", dumped.text, saved.text, error);
	*has_same_boot_id = true;
	return 0;
}

/* Compares @module's build-id with the dump's, or failing that its name with @dumped_name. */
static bool is_same_module(const struct kmapx_target *dump, const struct kmapx_owner *module,
			   const char *dumped_name)
{
	const struct kmapx_section *note = kmapx_owner_section(module, ".note.gnu.build-id");
	const struct kmapx_build_id *id = &module->build_id;
	uint8_t dumped[KMAPX_BUILD_ID_MAX];
	size_t nr_read = 0;

	if (note)
		nr_read = kmapx_target_read_some(dump, note->start + BUILD_ID_OFFSET, dumped,
						 id->size);
	if (nr_read && nr_read == id->size)
		return memcmp(dumped, id->bytes, id->size) == 0;
	return strcmp(dumped_name, module->name) == 0;
}

/* @node is the address of a struct module's list_head. */
static struct kmapx_dump_module read_module(const struct kmapx_target *dump,
					    const struct kmapx_snapshot *snap, uint64_t node)
{
	const struct kmapx_region *region = kmapx_region_find(snap, node);
	size_t pointer_size = snap->kernel.bits / 8;
	struct kmapx_dump_module module = { 0 };

	/* The name follows the list_head's two pointers. */
	kmapx_target_read_some(dump, node + 2 * pointer_size, module.name, sizeof(module.name) - 1);
	/* A struct module lies in its module's memory, but another build may have that place. */
	if (region && region->owner->type == KMAPX_OWNER_MODULE &&
	    is_same_module(dump, region->owner, module.name))
		module.owner = region->owner;
	return module;
}

int kmapx_dump_read_modules(struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			    struct kmapx_dump_modules *modules, struct kmapx_error *error)
{
	const struct kmapx_entry *head = kmapx_only_variable(kmapx_core(snap), "modules", false);
	size_t pointer_size = snap->kernel.bits / 8;
	uint64_t node;
	int err;

	err = kmapx_target_open_memory(dump, error);
	if (err)
		return err;
	if (!head)
		return kmapx_fail(error, ENODATA, "%s lists no variables", snap->origin);
	node = head->address;
	while (modules->list.count < MODULES_MAX) {
		if (kmapx_target_read_number(dump, &snap->kernel, node, pointer_size, &node, error))
			break;
		if (node == head->address)
			return 0;
		xarray_push(&modules->list, read_module(dump, snap, node));
	}
	return kmapx_fail(error, EINVAL,
			  "the list of modules in %s can't be read to its end: is the dump whole?",
			  dump->name);
}

/* Returns false on failure, and for an @address of 0: a symbol that the kernel doesn't list. */
static bool read_number(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			uint64_t address, size_t size, uint64_t *value)
{
	struct kmapx_error ignored;

	if (!address)
		return false;
	return kmapx_target_read_number(dump, &snap->kernel, address, size, value, &ignored) == 0;
}

/* Returns the @index'th CPU of the cpumask @name, or -1 unless that has as many as the dump. */
static int nth_cpu_in_mask(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			   const char *name, unsigned int index)
{
	const struct kmapx_entry *mask = kmapx_core_entry(snap, name);
	unsigned int bits_per_long = snap->kernel.bits;
	unsigned int nr_set = 0;
	uint64_t word = 0;
	int found = -1;

	if (!mask)
		return -1;
	for (unsigned int cpu = 0; cpu / 8 < mask->size && cpu < CPUS_MAX; cpu++) {
		unsigned int bit = cpu % bits_per_long;

		if (bit == 0 &&
		    !read_number(dump, snap, mask->address + cpu / 8, bits_per_long / 8, &word))
			return -1;
		if (!(word & (1ULL << bit)))
			continue;
		if (nr_set == index)
			found = (int)cpu;
		nr_set++;
	}
	return nr_set == kmapx_dump_nr_cpus(dump) ? found : -1;
}

/*
 * Returns the kernel's number for the CPU at @index, or -1. A dump doesn't number its sets of
 * registers: kdump saves those of the online CPUs, and a hypervisor those of all that are present.
 */
static int cpu_number(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
		      unsigned int index)
{
	int cpu = nth_cpu_in_mask(dump, snap, "__cpu_online_mask", index);

	if (cpu >= 0)
		return cpu;
	return nth_cpu_in_mask(dump, snap, "__cpu_present_mask", index);
}

/*
 * Returns the pid in the "CPU: 1 PID: 140 Comm:" that the crash has logged, or -1. That is the
 * first such line after a panic's message, or else the last of all.
 */
static long crashed_pid_in(char *log)
{
	bool is_after_panic = false;
	long pid = -1;

	for (const char *line; (line = strsep(&log, "\n"));) {
		const char *field = strstr(line, " PID: ");

		if (strstr(line, "] Kernel panic - not syncing"))
			is_after_panic = true;
		if (!field || !strstr(line, "] CPU: "))
			continue;
		pid = strtol(field + strlen(" PID: "), NULL, 10);
		if (is_after_panic)
			break;
	}
	return pid;
}

/* For a kernel that lists no variables: returns the one CPU that runs the log's crashed task. */
static int crashed_cpu_by_log(const struct kmapx_target *dump)
{
	struct kmapx_error ignored;
	uint64_t nr_missing;
	char *log = NULL;
	int found = -1;
	size_t size;
	FILE *to = xcheck_pointer(open_memstream(&log, &size));
	int err = kmapx_dump_print_log(dump, to, &nr_missing, &ignored);
	long pid;

	fclose(to);
	pid = err || nr_missing ? -1 : crashed_pid_in(log);
	free(log);
	for (unsigned int index = 0; index < kmapx_dump_nr_cpus(dump); index++) {
		if ((int64_t)kmapx_dump_cpu(dump, index)->pid != pid)
			continue;
		if (found >= 0)
			return -1;
		found = (int)index;
	}
	return found;
}

/* Only kdump notes the time of the crash. */
static bool is_from_kdump(const struct kmapx_target *dump)
{
	struct kmapx_error ignored;
	char *crash_time;

	if (kmapx_target_info(dump, "CRASHTIME", &crash_time, &ignored) || !crash_time)
		return false;
	free(crash_time);
	return true;
}

int kmapx_dump_crashed_cpu(const struct kmapx_target *dump, const struct kmapx_snapshot *snap)
{
	uint64_t address = kmapx_core_address(snap, "panic_cpu");
	int last_index = (int)kmapx_dump_nr_cpus(dump) - 1;
	uint64_t cpu;

	if (!address && is_from_kdump(dump))
		return crashed_cpu_by_log(dump);
	if (!read_number(dump, snap, address, sizeof(int32_t), &cpu) || cpu >= CPUS_MAX)
		return -1;
	/* No CPU's index is above its number. Start there, since each try reads the masks. */
	for (int index = kmapx_min((int)cpu, last_index); index >= 0; index--)
		if (cpu_number(dump, snap, (unsigned int)index) == (int)cpu)
			return index;
	return -1;
}

bool kmapx_dump_has_pids(const struct kmapx_target *dump)
{
	if (is_from_kdump(dump) && strcmp(kmapx_dump_arch(dump), "s390x") != 0)
		return true;
	/* QEMU and s390's kdump count the CPUs from 1 in the field for the pid, or leave it 0. */
	for (unsigned int index = 0; index < kmapx_dump_nr_cpus(dump); index++) {
		uint32_t pid = kmapx_dump_cpu(dump, index)->pid;

		if (pid && pid != index + 1)
			return true;
	}
	return false;
}

/* Reads the kernel's cpu_curr(cpu)->pid. */
static bool read_current_pid(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			     const struct btf *btf, unsigned int cpu, uint64_t *pid)
{
	const struct kmapx_field curr = kmapx_field_find(btf, "rq.curr");
	const struct kmapx_field task_pid = kmapx_field_find(btf, "task_struct.pid");
	const struct kmapx_entry *runqueues = kmapx_core_entry(snap, "runqueues");
	uint64_t cpu_offsets = kmapx_core_address(snap, "__per_cpu_offset");
	size_t pointer_size = snap->kernel.bits / 8;
	uint64_t cpu_offset, task;

	if (!cpu_offsets || !runqueues || !curr.size || !task_pid.size)
		return false;
	if (!read_number(dump, snap, cpu_offsets + cpu * pointer_size, pointer_size, &cpu_offset))
		return false;
	if (!read_number(dump, snap, runqueues->address + cpu_offset + curr.offset, pointer_size,
			 &task))
		return false;
	return read_number(dump, snap, task + task_pid.offset, sizeof(int32_t), pid);
}

bool kmapx_dump_cpu_pid(const struct kmapx_target *dump, const struct kmapx_snapshot *snap,
			const struct btf *btf, unsigned int index, uint64_t *pid)
{
	int cpu;

	if (index >= kmapx_dump_nr_cpus(dump))
		return false;
	if (kmapx_dump_has_pids(dump)) {
		*pid = kmapx_dump_cpu(dump, index)->pid;
		return true;
	}
	cpu = cpu_number(dump, snap, index);
	return cpu >= 0 && read_current_pid(dump, snap, btf, (unsigned int)cpu, pid);
}
