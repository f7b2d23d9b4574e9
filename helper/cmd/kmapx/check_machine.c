// SPDX-License-Identifier: GPL-2.0-or-later
/* What kmapx needs of this machine, and whether its tables agree with the kernel's own. */
#include <unistd.h>

#include "check.h"
#include "source/host.h"
#include "source/system.h"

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

static void compare_modules(const struct kmapx_map *ours, const struct kmapx_map *theirs)
{
	for (size_t i = 0; i < theirs->modules.count; i++) {
		const struct kmapx_owner *their = theirs->modules.at[i],
					 *our = kmapx_map_module(ours, their->name);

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
static bool has_symbol(const struct kmapx_map *ours, const struct kmapx_owner *their_owner,
		       const struct kmapx_symbol *their)
{
	const struct kmapx_owner *owner = their->owner ? kmapx_map_module(ours, their_owner->name) :
							 ours->owners.at[0];
	struct kmapx_symbol_run run = { 0 };

	if (owner)
		run = kmapx_map_symbols_in(ours, owner, their->address, 1);
	for (size_t i = 0; i < run.count; i++)
		if (kmapx_starts_with(run.at[i].name, their->name))
			return true;
	return false;
}

static void compare_symbols(const struct kmapx_map *ours, const struct kmapx_map *theirs)
{
	const struct kmapx_symbol *their, *missing = NULL;
	size_t count = 0;

	kmapx_array_for_each(their, &theirs->symbols) {
		const struct kmapx_owner *owner = kmapx_symbol_owner(theirs, their);

		/* kallsyms also lists what a module no longer has, or never had. */
		if (their->owner &&
		    (!kmapx_symbol_is_placed(their) || owner->class == KMAPX_OWNER_PSEUDO))
			continue;
		if (!has_symbol(ours, owner, their))
			missing = their;
		count++;
	}
	if (missing)
		check_say(FINDING_PROBLEM, "kallsyms",
			  "the tables lack %s of %s: if it was just loaded, check again",
			  missing->name, kmapx_symbol_owner(theirs, missing)->name);
	else
		check_say(FINDING_OK, "kallsyms", "%zu symbols have the same address", count);
}

static void check_tables(void)
{
	const struct kmapx_source source = { .no_refine = true, .needs = KMAPX_ALL_TABLES };
	struct kmapx_map *ours = NULL, *theirs = cli_need(kmapx_map_create());
	struct kmapx_error error;

	if (kmapx_source_load(&source, &ours, &error) ||
	    kmapx_system_read(theirs, &source, &error)) {
		check_say(FINDING_PROBLEM, "tables", "%s%s%s", error.message,
			  error.hint ? ". " : "", error.hint ? error.hint : "");
	} else if (ours->notice) {
		check_say(FINDING_NOTE, "tables", "%s", ours->notice);
	} else {
		check_say(FINDING_OK, "tables", "%s", ours->origin);
		compare_modules(ours, theirs);
		compare_symbols(ours, theirs);
	}
	kmapx_map_destroy(theirs);
	kmapx_map_destroy(ours);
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
