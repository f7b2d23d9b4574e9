// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * "kmapx check" on this machine: what kmapx needs of it, what it gives, and whether the module's
 * tables agree with the kernel's own.
 */
#include <glob.h>
#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "check.h"
#include "kernel/host.h"
#include "model/machine.h"
#include "sizes/debug_files.h"
#include "source.h"
#include "target/target.h"
#include "util/lines.h"

/* The value of a shell variable in a configuration file. Empty if it is not set. */
struct setting {
	char text[PATH_MAX];
};

static void check_module_version(void)
{
	char version[32] = "";

	kmapx_read_word("/sys/module/kmapx/version", version, sizeof(version));
	if (strcmp(version, KMAPX_VERSION) == 0)
		check_ok("module", "version %s is loaded", version);
	else
		check_note(
			"module",
			"version %s is loaded, and this command is version %s: run 'rmmod kmapx && modprobe kmapx'",
			version, KMAPX_VERSION);
}

static void explain_not_loaded(void)
{
	/* A placeholder's modinfo has the reason why the real module didn't compile. */
	char *reason = kmapx_ko_read_info("kmapx", "unsupported");

	if (reason && *reason)
		check_problem(
			"module",
			"not loaded: it didn't compile for this kernel, so dkms installed a placeholder: %s",
			reason);
	else
		check_problem(
			"module",
			"not loaded: run 'modprobe kmapx'. If that finds no module, install kmapx-dkms: see docs/install.md");
	free(reason);
}

/* Takes the shell word, quoted or not, that starts @value. */
static void parse_value(const char *value, struct setting *setting)
{
	char quote = *value;
	size_t length;

	if (quote == '"' || quote == '\'') {
		value++;
		length = (size_t)(strchrnul(value, quote) - value);
	} else {
		length = strcspn(value, " \t;");
	}
	snprintf(setting->text, sizeof(setting->text), "%.*s", (int)length, value);
}

/* Takes the last NAME=VALUE for @name from a file of shell assignments, if it has one. */
static void read_setting(const char *path, const char *name, struct setting *setting)
{
	size_t name_length = strlen(name);
	struct kmapx_error ignored;
	struct kmapx_lines lines;

	if (kmapx_lines_open(&lines, path, &ignored))
		return;
	while (kmapx_lines_next(&lines, &ignored) > 0)
		if (kmapx_starts_with(lines.text, name) && lines.text[name_length] == '=')
			parse_value(lines.text + name_length + 1, setting);
	kmapx_lines_close(&lines);
}

/* dkms lets its settings name the kernel's release. */
static struct setting expand_release(const struct setting *setting)
{
	static const char *const forms[] = { "${kernelver}", "$kernelver" };
	struct setting expanded = *setting;
	struct utsname system;

	if (uname(&system))
		return expanded;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		const char *at = strstr(setting->text, forms[i]);

		if (!at)
			continue;
		snprintf(expanded.text, sizeof(expanded.text), "%.*s%s%s",
			 (int)(at - setting->text), setting->text, system.release,
			 at + strlen(forms[i]));
	}
	return expanded;
}

static struct setting dkms_setting(const char *name)
{
	struct setting setting = { 0 };
	glob_t drop_ins;

	read_setting("/etc/dkms/framework.conf", name, &setting);
	if (glob("/etc/dkms/framework.conf.d/*.conf", 0, NULL, &drop_ins) == 0) {
		for (size_t i = 0; i < drop_ins.gl_pathc; i++)
			read_setting(drop_ins.gl_pathv[i], name, &setting);
		globfree(&drop_ins);
	}
	return expand_release(&setting);
}

static bool is_ubuntu_or_derived(void)
{
	struct setting id = { 0 };
	struct setting like = { 0 };

	read_setting("/etc/os-release", "ID", &id);
	read_setting("/etc/os-release", "ID_LIKE", &like);
	return strcmp(id.text, "ubuntu") == 0 || kmapx_starts_with(like.text, "ubuntu");
}

/* Chooses the certificate as dkms does. On Ubuntu, dkms uses the system's key unless given one. */
static struct setting dkms_certificate(void)
{
	const struct setting certificate = dkms_setting("mok_certificate");
	const struct setting key = dkms_setting("mok_signing_key");

	if (!*key.text && is_ubuntu_or_derived())
		return (struct setting){ .text = "/var/lib/shim-signed/mok/MOK.der" };
	if (!*certificate.text)
		return (struct setting){ .text = "/var/lib/dkms/mok.pub" };
	return certificate;
}

static void advise_on_signing(void)
{
	const struct setting certificate = dkms_certificate();
	const struct setting tool = dkms_setting("sign_tool");
	bool may_exist = access(certificate.text, F_OK) == 0 || errno == EACCES;

	if (may_exist)
		check_note("signing",
			   "enforced: enrol dkms's key with 'mokutil --import %s', and reboot",
			   certificate.text);
	else if (*tool.text)
		check_note(
			"signing",
			"enforced: enrol the key that %s signs with, by 'mokutil --import', and reboot",
			tool.text);
	else
		check_note(
			"signing",
			"enforced, and there is no %s for 'mokutil --import': dkms 3 makes it when it first builds; dkms 2 needs a key of your own, and sign_tool in /etc/dkms/framework.conf",
			certificate.text);
}

static void check_signing(bool is_loaded)
{
	char enforced[8] = "N";

	kmapx_read_word("/sys/module/module/parameters/sig_enforce", enforced, sizeof(enforced));
	/* Any level of lockdown refuses unsigned modules too. */
	if (enforced[0] != 'Y' && strcmp(kmapx_host_lockdown().text, "none") == 0)
		check_ok("signing", "not enforced");
	else if (is_loaded)
		check_ok("signing", "enforced, and the module is loaded");
	else
		advise_on_signing();
}

static void check_debugfs(void)
{
	if (kmapx_host_find_mount("debugfs", NULL, NULL))
		check_ok("debugfs", "mounted");
	else if (access("/proc/kmapx", F_OK) == 0)
		check_ok("debugfs", "not mounted, but the tables are in /proc/kmapx");
	else
		check_problem(
			"debugfs",
			"not mounted: run 'mount -t debugfs none /sys/kernel/debug', or load kmapx with procfs=1");
}

static void check_kptr_restrict(void)
{
	int level = kmapx_host_kptr_restrict();

	if (level >= 2)
		check_problem(
			"kptr_restrict",
			"%d hides addresses from everyone: run 'sysctl kernel.kptr_restrict=1'",
			level);
	else
		check_ok("kptr_restrict", "%d", level);
}

static void check_lockdown(void)
{
	const struct kmapx_host_word mode = kmapx_host_lockdown();

	if (strcmp(mode.text, "none") == 0)
		check_ok("lockdown", "%s", mode.text);
	else if (strcmp(mode.text, "confidentiality") == 0)
		check_note("lockdown", "%s: the tables open, but code can't be read", mode.text);
	else
		check_note("lockdown", "%s", mode.text);
}

static void check_kcore(struct kmapx_target *kernel)
{
	struct kmapx_error error;

	if (kmapx_target_open_memory(kernel, &error))
		check_note("kcore", "%s, so the kernel's code can't be read", error.message);
	else
		check_ok("kcore", "readable, so 'kmapx-elf --code' gives code");
}

static void check_types(const struct kmapx_target *kernel)
{
	struct kmapx_error error;
	struct btf *btf;

	if (kmapx_target_btf(kernel, NULL, NULL, &btf, &error))
		check_note("btf", "no types: %s", error.message);
	else
		check_ok("btf", "present, so 'kmapx-elf --types' gives types");
	kmapx_btf_destroy(btf);
}

static void check_backtraces(const struct kmapx_debuginfo *debug)
{
	const struct kmapx_machine *machine = kmapx_machine_of(&debug->snap->kernel);
	const char *without_orc = machine->has_orc ? "frame pointers" : "the code";

	if (debug->no_unwind)
		check_note("backtraces", "no unwind tables: %s", debug->no_unwind->message);
	else if (debug->no_memory)
		check_note("backtraces",
			   "no unwind tables: they are made from /proc/kcore, which can't be read");
	else
		check_ok("backtraces", "'kmapx-elf --unwind' makes tables from %s",
			 debug->unwinds_by_orc ? "ORC" : without_orc);
}

/* Checks what this kernel gives: sizes, types, code and backtraces. Each is tried, not assumed. */
static void check_features(void)
{
	const struct kmapx_request request =
		source_request((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
	const struct kmapx_debug_request parts = { .unwind = true };
	/* The checks of kcore and BTF need no tables. */
	struct kmapx_target *kernel = xcheck_pointer(kmapx_live_target_create(KMAPX_KCORE, NULL));
	struct kmapx_debuginfo debug;
	struct kmapx_error error;

	check_kcore(kernel);
	/* If the tables can't be read, check_tables() says why. */
	if (kmapx_debuginfo_open(&debug, &request, &parts, &error) == 0) {
		check_sizes(debug.snap);
		check_backtraces(&debug);
		kmapx_debuginfo_close(&debug);
	}
	check_types(kernel);
	kmapx_target_close(kernel);
}

/* Whether the tables' @module, which may be NULL, lies where /proc/modules has @listed. */
static bool has_same_place(const struct kmapx_owner *module, const struct kmapx_owner *listed)
{
	if (!module || module->core_size != listed->core_size)
		return false;
	return !module->has_base || module->base == listed->base;
}

/* Returns false after a finding, if the @tables differ from /proc/modules or sysfs on @listed. */
static bool compare_module(const struct kmapx_snapshot *tables, const struct kmapx_owner *listed)
{
	const struct kmapx_owner *module = kmapx_module_find(tables, listed->name);
	bool is_in_place = has_same_place(module, listed);

	if (is_in_place && (!listed->has_text || module->text_start == listed->text_start))
		return true;
	/* The kmapx module leaves all sections out if it doesn't know their attributes' layout. */
	if (is_in_place && module->state == KMAPX_LIVE && !module->has_text)
		check_problem(
			"sysfs",
			"the tables lack the sections of %s, because this kernel keeps them in a way that the kmapx module doesn't know. Regions and symbols are still listed: upgrade kmapx to get sections",
			listed->name);
	else
		check_problem(
			"sysfs",
			"the tables differ from /proc/modules or sysfs for %s: if that module was just loaded, check again",
			listed->name);
	return false;
}

static void compare_modules(const struct kmapx_snapshot *tables,
			    const struct kmapx_snapshot *procfs)
{
	for (size_t i = 0; i < procfs->modules.count; i++) {
		const struct kmapx_owner *listed = procfs->modules.at[i];

		if (listed->state == KMAPX_LIVE && !compare_module(tables, listed))
			return;
	}
	check_ok("sysfs", "%zu modules have the same base, .text and size", procfs->modules.count);
}

/* Whether the module's @tables have the symbol that kallsyms has @listed, at the same address. */
static bool has_symbol(const struct kmapx_snapshot *tables, const struct kmapx_symbol *listed)
{
	const struct kmapx_owner *owner = kmapx_owner_find(tables, listed->owner->type,
							   listed->owner->name);
	struct kmapx_entry_run run;

	if (!owner)
		return false;
	run = kmapx_symtab_range(owner->symtab, listed->address, 1);
	/* kallsyms cuts a long name short. */
	for (size_t i = 0; i < run.count; i++)
		if (kmapx_starts_with(kmapx_entry_name(owner, &run.at[i]), listed->name))
			return true;
	return false;
}

/* kallsyms also lists what a module no longer has, or never had. */
static bool belongs_in_tables(const struct kmapx_symbol *listed)
{
	if (kmapx_owner_is_core(listed->owner))
		return true;
	return listed->owner->type != KMAPX_OWNER_GENERATED && kmapx_entry_is_placed(listed->entry);
}

static void compare_symbols(const struct kmapx_snapshot *tables,
			    const struct kmapx_snapshot *procfs)
{
	struct kmapx_symbol missing = { 0 };
	struct kmapx_symbol listed;
	size_t count = 0;

	for (size_t i = 0; kmapx_symbol_at(procfs, i, &listed); i++) {
		if (!belongs_in_tables(&listed))
			continue;
		if (!has_symbol(tables, &listed))
			missing = listed;
		count++;
	}
	if (missing.name)
		check_problem(
			"kallsyms",
			"the tables lack %s of %s: if that module was just loaded, check again",
			missing.name, missing.owner->name);
	else
		check_ok("kallsyms", "%zu symbols have the same address", count);
}

static void report_unreadable_tables(const struct kmapx_error *error)
{
	const char *advice = cli_advice(error);

	if (advice)
		check_problem("tables", "%s. %s", error->message, advice);
	else
		check_problem("tables", "%s", error->message);
}

/* Tells what serves in the module's place. */
static void check_stand_in(void)
{
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) };
	struct kmapx_snapshot *snap;
	struct kmapx_error error;

	if (kmapx_snapshot_open(&request, &snap, &error)) {
		report_unreadable_tables(&error);
		return;
	}
	if (!kmapx_snapshot_fallback(snap))
		check_note("tables",
			   "the kmapx module was loaded during this check: run the check again");
	else if (!snap->caps.has_exact_regions)
		check_note("tables", "%s", source_notice(snap));
	else
		check_note("tables",
			   "%s: %s gives exact regions and sizes, but loads and unloads go unseen",
			   kmapx_snapshot_fallback(snap)->message, snap->origin);
	kmapx_snapshot_unref(snap);
}

static void check_tables(void)
{
	/* The index is left aside, since it is the module that is being checked. */
	const struct kmapx_request request = {
		.options.flags = KMAPX_NO_REFINE | KMAPX_NO_INDEX,
		.needs = KMAPX_ALL_TABLES,
	};
	struct kmapx_snapshot *tables, *procfs;
	struct kmapx_error error;

	if (kmapx_snapshot_open(&request, &tables, &error)) {
		report_unreadable_tables(&error);
		return;
	}
	if (kmapx_snapshot_fallback(tables)) {
		check_stand_in();
	} else if (kmapx_snapshot_open_procfs(&request, &procfs, &error)) {
		report_unreadable_tables(&error);
	} else {
		check_ok("tables", "%s", tables->origin);
		compare_modules(tables, procfs);
		compare_symbols(tables, procfs);
		kmapx_snapshot_unref(procfs);
	}
	kmapx_snapshot_unref(tables);
}

void check_machine(void)
{
	bool is_loaded = access("/sys/module/kmapx", F_OK) == 0;

	if (is_loaded)
		check_module_version();
	else
		explain_not_loaded();
	check_debugfs();
	check_kptr_restrict();
	check_lockdown();
	check_signing(is_loaded);
	check_features();
	check_tables();
}
