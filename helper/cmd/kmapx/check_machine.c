// SPDX-License-Identifier: GPL-2.0-or-later
/* What kmapx needs of this machine, and whether its tables agree with the kernel's own. */
#include <unistd.h>

#include "check.h"
#include "kernel/host.h"
#include "source.h"

static void check_debugfs(void)
{
	if (kmapx_host_find_debugfs(NULL, NULL))
		check_say(FINDING_OK, "debugfs", "mounted");
	else if (access("/proc/kmapx", F_OK) == 0)
		check_say(FINDING_OK, "debugfs", "not mounted, but /proc/kmapx serves");
	else
		check_say(
			FINDING_PROBLEM, "debugfs",
			"not mounted: run 'mount -t debugfs none /sys/kernel/debug', or load kmapx with procfs=1");
}

static void check_policy(void)
{
	const struct kmapx_host_word lockdown = kmapx_host_lockdown();
	const char *mode = lockdown.text;
	int level = kmapx_host_kptr_restrict();

	if (level >= 2)
		check_say(FINDING_PROBLEM, "kptr_restrict",
			  "%d hides addresses from everyone: run 'sysctl kernel.kptr_restrict=1'",
			  level);
	else
		check_say(FINDING_OK, "kptr_restrict", "%d", level);

	check_say(strcmp(mode, "none") == 0 ? FINDING_OK : FINDING_NOTE, "lockdown", "%s%s", mode,
		  strcmp(mode, "confidentiality") == 0 ?
			  ": the tables open, but code can't be read" :
			  "");
}

static void compare_modules(const struct kmapx_snapshot *ours, const struct kmapx_snapshot *theirs)
{
	for (size_t i = 0; i < theirs->modules.count; i++) {
		const struct kmapx_owner *their = theirs->modules.at[i],
					 *our = kmapx_module_find(ours, their->name);

		if (their->state == KMAPX_LIVE &&
		    (!our || (our->has_base && our->base != their->base) ||
		     our->core_size != their->core_size ||
		     (their->has_text && our->text_start != their->text_start))) {
			check_say(
				FINDING_PROBLEM, "sysfs",
				"the tables differ from /proc/modules or sysfs for %s: if it was just loaded, check again",
				their->name);
			return;
		}
	}
	check_say(FINDING_OK, "sysfs", "%zu modules have the same base, .text and size",
		  theirs->modules.count);
}

/* kallsyms cuts a long name short. */
static bool has_symbol(const struct kmapx_snapshot *ours, const struct kmapx_symbol *their)
{
	const struct kmapx_owner *owner = kmapx_owner_find(ours, their->owner->type,
							   their->owner->name);
	struct kmapx_entry_run run = { 0 };

	if (owner)
		run = kmapx_symtab_range(owner->symtab, their->address, 1);
	for (size_t i = 0; i < run.count; i++)
		if (kmapx_starts_with(kmapx_entry_name(owner, &run.at[i]), their->name))
			return true;
	return false;
}

static void compare_symbols(const struct kmapx_snapshot *ours, const struct kmapx_snapshot *theirs)
{
	struct kmapx_symbol their, missing = { 0 };
	size_t count = 0;

	for (size_t i = 0; kmapx_symbol_at(theirs, i, &their); i++) {
		/* kallsyms also lists what a module no longer has, or never had. */
		if (!kmapx_owner_is_core(their.owner) &&
		    (!kmapx_entry_is_placed(their.entry) ||
		     their.owner->type == KMAPX_OWNER_GENERATED))
			continue;
		if (!has_symbol(ours, &their))
			missing = their;
		count++;
	}
	if (missing.name)
		check_say(FINDING_PROBLEM, "kallsyms",
			  "the tables lack %s of %s: if it was just loaded, check again",
			  missing.name, missing.owner->name);
	else
		check_say(FINDING_OK, "kallsyms", "%zu symbols have the same address", count);
}

/* The index is left aside, since it is the module that is being checked. */
static void check_tables(void)
{
	struct kmapx_request request = { .options.flags = KMAPX_NO_REFINE | KMAPX_NO_INDEX,
					 .needs = KMAPX_ALL_TABLES };
	struct kmapx_snapshot *ours = NULL, *theirs = NULL;
	struct kmapx_error error;
	int err = kmapx_snapshot_open(&request, &ours, &error);

	if (!err && kmapx_snapshot_fallback(ours)) {
		check_say(FINDING_NOTE, "tables", "%s", source_notice(ours));
	} else if (err || kmapx_snapshot_open_procfs(&request, &theirs, &error)) {
		check_say(FINDING_PROBLEM, "tables", "%s%s%s", error.message,
			  cli_advice(&error) ? ". " : "",
			  cli_advice(&error) ? cli_advice(&error) : "");
	} else {
		check_say(FINDING_OK, "tables", "%s", ours->origin);
		compare_modules(ours, theirs);
		compare_symbols(ours, theirs);
	}
	kmapx_snapshot_unref(theirs);
	kmapx_snapshot_unref(ours);
}

void check_machine(void)
{
	bool loaded = access("/sys/module/kmapx", F_OK) == 0;

	check_module(loaded);
	check_debugfs();
	check_policy();
	check_signing(loaded);
	check_features();
	check_tables();
}
