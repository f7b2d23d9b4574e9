// SPDX-License-Identifier: GPL-2.0-or-later
/* kmapx-elf loads the features that its options ask for, and writes one ELF file. */
#include "cli.h"
#include "elf/kernel.h"
#include "output.h"
#include "source.h"

static const char *path, *modules;
static bool code, unwind, types, full, drgn, no_modules;

/* What a kernel lacks is left out, with a warning, unless it is essential. */
static void report_lack(const struct kmapx_error *lack, const char *what, bool is_essential)
{
	struct kmapx_error error;

	if (!lack)
		return;
	error = *lack;
	kmapx_error_prefix(&error, "no %s", what);
	(is_essential ? cli_fail : cli_report)(&error);
}

static void report_lacks(const struct kmapx_snapshot *snap)
{
	const char *from_memory = code || full ? "code or unwind tables" : "unwind tables";

	report_lack(snap->lacks[KMAPX_UNWIND], "unwind tables", false);
	report_lack(snap->lacks[KMAPX_MEMORY], drgn ? "link-time addresses" : from_memory,
		    code || drgn);
	report_lack(snap->lacks[KMAPX_SLIDE], "link-time addresses", true);
	report_lack(snap->lacks[KMAPX_CODE], "code", code);
	if (snap->hides_hypervisor)
		cli_warn(
			"KVM's hypervisor code is left as zeros: reading it stops a machine with kvm-arm.mode=protected");
	if ((code || full) && !snap->lacks[KMAPX_MEMORY] && snap->live &&
	    snap->kernel.bounds_only && snap->modules.count)
		cli_warn("no code for modules: only the kmapx module knows where it ends");
	report_lack(snap->lacks[KMAPX_TYPES], "types", drgn);
}

static int run(int argc, char **argv)
{
	char **names = cli_split_list(modules), *const none[] = { NULL };
	struct kmapx_request request = {
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
		.features = (code || full) << KMAPX_CODE | (unwind || full) << KMAPX_UNWIND |
			    (types || full || drgn) << KMAPX_TYPES | drgn << KMAPX_SLIDE,
		.modules = no_modules || drgn ? none : names,
	};
	struct kmapx_error error = { .message =
					     "with --from, nothing of the running kernel is read" };
	struct kmapx_snapshot *snap;
	struct output output;

	if (modules && (no_modules || drgn))
		cli_die_usage("--module excludes --no-modules and --drgn");
	if (request.features && cli_source.from)
		report_lack(&error, "code, unwind tables or types", code || drgn);
	output_choose(path);
	output_refuse_terminal();
	snap = source_load(request);
	report_lacks(snap);
	output_open(&output);
	output_finish(&output, kmapx_kernel_elf_write(snap, output.fd, &error), &error);
	kmapx_snapshot_unref(snap);
	free((void *)names);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
	{ "code", 0, NULL, "add the live code, from /proc/kcore", &code, NULL },
	{ "unwind", 0, NULL, "add unwind tables, from ORC or frame pointers (x86-64)", &unwind,
	  NULL },
	{ "types", 0, NULL, "add types and prototypes, made from BTF", &types, NULL },
	{ "full", 0, NULL, "add all three, as far as the kernel has them", &full, NULL },
	{ "drgn", 0, NULL, "write the core with types, at link-time addresses", &drgn, NULL },
	{ "module", 'm', "LIST", "include only these modules beside the core", NULL, &modules },
	{ "no-modules", 0, NULL, "include only the core", &no_modules, NULL },
	{ 0 },
};

static const struct cli_command command = {
	.purpose = "Write one ELF file with the sized symbols of the kernel and its modules.",
	.options = options,
	.run = run,
};

int main(int argc, char **argv)
{
	return cli_main("kmapx-elf", &command, argc, argv);
}
