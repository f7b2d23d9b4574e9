// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a saved file fits a crash dump. */
#include "check.h"
#include "dump.h"

static bool was_dumped(const struct kmapx_dumped_modules *modules, const struct kmapx_owner *module)
{
	for (size_t i = 0; i < modules->list.count; i++)
		if (modules->list.at[i].known == module)
			return true;
	return false;
}

static void compare_modules(const struct dump *dump, const struct kmapx_dumped_modules *modules)
{
	const struct kmapx_snapshot *snap = dump->snap;
	const struct kmapx_dumped_module *dumped;
	size_t nr_problems = 0;

	kmapx_array_for_each(dumped, &modules->list) {
		if (dumped->known)
			continue;
		check_say(FINDING_PROBLEM, "modules", "%s was loaded at the crash, and %s lacks it",
			  dumped->name, snap->origin);
		nr_problems++;
	}
	for (size_t i = 0; i < snap->modules.count; i++) {
		if (was_dumped(modules, snap->modules.at[i]))
			continue;
		check_say(FINDING_PROBLEM, "stale", "%s has %s, which was not there at the crash",
			  snap->origin, snap->modules.at[i]->name);
		nr_problems++;
	}
	if (!nr_problems)
		check_say(FINDING_OK, "modules", "both have the same %zu, in the same places",
			  snap->modules.count);
}

static void describe_fit(const struct dump *dump)
{
	struct kmapx_dumped_modules modules = { 0 };
	struct kmapx_error error;

	check_say(FINDING_OK, "fits",
		  dump->is_boot_sure ?
			  "%s is of the boot that left %s" :
			  "%s has the kernel of %s in its place, though nothing tells the boot",
		  dump->snap->origin, dump->vmcore->name);
	if (kmapx_vmcore_modules(dump->vmcore, dump->snap, &modules, &error))
		check_say(FINDING_NOTE, "modules", "not compared: %s", error.message);
	else if (!dump->snap->caps.lists_modules)
		check_say(FINDING_NOTE, "modules", "%s lists none", dump->snap->origin);
	else
		compare_modules(dump, &modules);
	free(modules.list.at);
}

void check_dump(const char *path)
{
	struct dump dump;

	dump_open(&dump, path);
	if (dump.snap)
		describe_fit(&dump);
	else
		check_say(FINDING_PROBLEM, "misfit", "%s", dump.misfit.message);
	dump_close(&dump);
}
