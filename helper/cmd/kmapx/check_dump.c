// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx check" on a dump: what it gives by itself, and whether a saved file fits it. */
#include <inttypes.h>

#include "check.h"
#include "crash/dump.h"
#include "source.h"

static size_t count_generated(const struct kmapx_snapshot *snap)
{
	size_t count = 0;

	for (size_t i = 0; i < snap->owners.count; i++)
		if (snap->owners.at[i]->type == KMAPX_OWNER_GENERATED)
			count += snap->owners.at[i]->symtab->entries.count;
	return count;
}

static void check_own_modules(const struct kmapx_snapshot *snap)
{
	if (snap->caps.lists_modules)
		check_ok("modules", "%zu are loaded, and there are %zu pieces of generated code",
			 snap->modules.count, count_generated(snap));
	for (size_t i = 0; i < snap->modules.count; i++)
		if (snap->modules.at[i]->state != KMAPX_LIVE)
			check_note("modules", "%s was %s", snap->modules.at[i]->name,
				   kmapx_module_state(snap->modules.at[i]));
}

static void check_own_tables(const struct kmapx_snapshot *snap)
{
	const struct kmapx_kernel *kernel = &snap->kernel;

	check_ok("dump", "%s is of Linux %s on %s, and has the registers of %u CPUs", snap->origin,
		 kernel->release ? kernel->release : "of an unknown release", kernel->arch,
		 kmapx_dump_nr_cpus(snap->memory));
	check_ok("symbols", "%zu, of which %zu are the core's", snap->nr_symbols,
		 kmapx_core(snap)->symtab->entries.count);
	check_sizes(snap);
	check_own_modules(snap);
	if (kmapx_core(snap)->btf_size)
		check_ok("btf", "present, so 'kmapx-elf --from' gives types");
	for (size_t i = 0; i < snap->omissions.count; i++)
		check_note("missing", "%s", snap->omissions.at[i]);
}

static void check_log(const struct kmapx_target *dump)
{
	uint64_t end_ns = kmapx_dump_log_end(dump);

	if (end_ns)
		check_ok("log", "ends at %" PRIu64 " s, and 'kmapx decode' prints it",
			 end_ns / KMAPX_SECOND_NS);
	else
		check_note("log", "the kernel's log can't be read from the dump");
}

static void compare_dump_modules(const struct kmapx_snapshot *snap,
				 const struct kmapx_dump_modules *modules)
{
	bool *is_in_dump = xcalloc(snap->owners.count, sizeof(*is_in_dump));
	const struct kmapx_dump_module *dumped;
	bool are_same = true;

	kmapx_array_for_each(dumped, &modules->list) {
		if (dumped->owner) {
			is_in_dump[dumped->owner->index] = true;
			continue;
		}
		check_problem("modules", "%s was loaded at the crash, and %s lacks it",
			      dumped->name, snap->origin);
		are_same = false;
	}
	for (size_t i = 0; i < snap->modules.count; i++) {
		if (is_in_dump[snap->modules.at[i]->index])
			continue;
		check_problem("stale", "%s has %s, which was not there at the crash", snap->origin,
			      snap->modules.at[i]->name);
		are_same = false;
	}
	if (are_same)
		check_ok("modules",
			 "the dump and the saved file have the same %zu, in the same places",
			 snap->modules.count);
	free(is_in_dump);
}

static void check_fitting_dump(const struct crashed_boot *boot)
{
	const struct kmapx_snapshot *snap = boot->saved;
	struct kmapx_dump_modules modules = { 0 };
	struct kmapx_error error;

	if (boot->has_same_boot_id)
		check_ok("fits", "%s is of the boot that left %s", snap->origin, boot->dump->name);
	else
		check_ok(
			"fits",
			"%s has the kernel of %s at the same address, but no boot id confirms that they are of one boot",
			snap->origin, boot->dump->name);

	if (kmapx_dump_read_modules(boot->dump, snap, &modules, &error))
		check_note("modules", "not compared: %s", error.message);
	else if (!snap->caps.lists_modules)
		check_note("modules", "not compared: %s lists no modules", snap->origin);
	else
		compare_dump_modules(snap, &modules);
	free(modules.list.at);
}

void check_dump(const char *path)
{
	struct crashed_boot boot;

	crashed_boot_open(&boot, path, CRASHED_ALL_TABLES);
	crashed_boot_find_saved(&boot);
	if (boot.own)
		check_own_tables(boot.own);
	else
		check_report(boot.saved ? CHECK_NOTE : CHECK_PROBLEM, "dump", "%s",
			     boot.no_own.message);
	check_log(boot.dump);

	if (boot.saved)
		check_fitting_dump(&boot);
	else if (cli_source.from || !boot.own)
		check_problem("misfit", "%s", boot.mismatch.message);
	else
		check_note("history", "%s, so modules that had gone are not known",
			   boot.mismatch.message);
	crashed_boot_close(&boot);
}
