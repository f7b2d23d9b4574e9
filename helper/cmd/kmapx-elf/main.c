// SPDX-License-Identifier: GPL-2.0-or-later
/* kmapx-elf loads the features that its options ask for, and writes one ELF file. */
#include "cli.h"
#include "elf/kernel.h"
#include "elf/reduced.h"
#include "output.h"
#include "source.h"

static const char *path, *modules, *reduce;
static bool code, unwind, types, full, drgn, no_modules, symbols_only;

#define ONLY_TABLES \
	"with --from, nothing of the running kernel is read: only a file from 'kmapx save --full' has them"
#define FEW_VARIABLES \
	"few variables have types: load a kmapx module that was built for this kernel, or give --vmlinux"

/* Without any such option, the file gets the unwind tables and types that the source has. */
static bool has_feature_option(void)
{
	return code || unwind || types || full || drgn;
}

/* One line for all that the file without options does without. */
static void report_default_lacks(const struct kmapx_debuginfo *debug)
{
	const struct kmapx_snapshot *snap = debug->snap;
	const struct kmapx_error *no_types = debug->no_types;
	const struct kmapx_error *no_unwind = debug->no_unwind;
	char unwind_text[sizeof(no_unwind->message) + 32] = "";
	char types_text[sizeof(unwind_text)] = "";

	if (!snap->caps.has_target) {
		cli_warn("no unwind tables%s: " ONLY_TABLES, no_types ? " or types" : "");
		return;
	}
	if (!no_unwind)
		no_unwind = debug->no_memory;
	if (no_unwind)
		snprintf(unwind_text, sizeof(unwind_text), "no unwind tables: %s",
			 no_unwind->message);
	if (no_types)
		snprintf(types_text, sizeof(types_text), "no types: %s", no_types->message);
	else if (debug->types && debug->types->lacks_declarations)
		snprintf(types_text, sizeof(types_text), FEW_VARIABLES);
	if (*unwind_text || *types_text)
		cli_warn("%s%s%s", unwind_text, *unwind_text && *types_text ? "; " : "",
			 types_text);
}

static void report_lacks(const struct kmapx_debuginfo *debug)
{
	const struct kmapx_snapshot *snap = debug->snap;
	const char *from_memory = code || full ? "code or unwind tables" : "unwind tables";

	if ((code || unwind || full || drgn) && !snap->caps.has_target)
		cli_report_missing(&(struct kmapx_error){ .message = ONLY_TABLES },
				   "code or unwind tables", code || drgn);
	/* drgn has ways of its own to do without them. */
	if (unwind || full)
		cli_report_missing(debug->no_unwind, "unwind tables", false);
	cli_report_missing(debug->no_memory, drgn && !modules ? "link-time addresses" : from_memory,
			   code || (drgn && !modules));
	cli_report_missing(debug->no_slide, "link-time addresses", true);
	cli_report_missing(debug->no_code, "code", code);
	if (debug->hides_hypervisor)
		cli_warn(
			"KVM's hypervisor code is left as zeros: reading it stops a machine with kvm-arm.mode=protected");
	if ((code || full) && !debug->no_memory && snap->caps.is_running &&
	    !snap->caps.has_exact_regions && snap->modules.count)
		cli_warn("no code for modules: only the kmapx module knows where it ends");
	cli_report_missing(debug->no_types, "types", drgn);
	if (debug->types && debug->types->lacks_declarations)
		cli_warn(FEW_VARIABLES);
}

static int run_reduce(void)
{
	struct kmapx_elf_file vmlinux;
	struct kmapx_error error;
	struct output output;
	int err;

	if (has_feature_option() || symbols_only || modules || no_modules || cli_source.from ||
	    cli_source.vmlinux)
		cli_die_usage("--reduce takes no other option but --output");
	output_refuse_input(reduce);
	if (kmapx_elf_file_open(&vmlinux, reduce, &error))
		cli_fail(&error);
	output_open(&output);
	err = kmapx_reduced_write(&vmlinux, output.fd, &error);
	if (err)
		kmapx_error_prefix(&error, "cannot reduce %s", reduce);
	output_finish(&output, err, &error);
	kmapx_elf_file_close(&vmlinux);
	return EXIT_SUCCESS;
}

static const struct kmapx_owner *module_for_drgn(const struct kmapx_snapshot *snap,
						 const char *name)
{
	const struct kmapx_owner *module = kmapx_module_find(snap, name);

	if (!module || !module->build_id.size)
		cli_die("no build-id is known for %s, and drgn tells modules by theirs", name);
	return module;
}

static struct kmapx_debug_request choose_parts(void)
{
	if (symbols_only)
		return (struct kmapx_debug_request){ 0 };
	/* --no-refine promises to look for no BTF. */
	if (!has_feature_option())
		return (struct kmapx_debug_request){ .unwind = true,
						     .types = !cli_source.no_refine,
						     .ignore_unloaded_modules = true };
	return (struct kmapx_debug_request){
		.code = code || full,
		.unwind = unwind || full || drgn,
		.types = types || full || drgn,
		.slide = drgn && !modules,
	};
}

static int run_snapshot(void)
{
	char **names = cli_split_list(modules), *const none[] = { NULL };
	/* drgn takes a file for each module, and moves only the core. */
	bool is_drgn_module = drgn && modules, is_drgn_core = drgn && !modules;
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) };
	struct kmapx_debug_request parts = choose_parts();
	struct kmapx_debuginfo debug;
	struct kmapx_error error;
	const struct kmapx_owner *for_drgn = NULL;
	struct kmapx_snapshot *snap;
	struct output output;

	if (modules && no_modules)
		cli_die_usage("--module excludes --no-modules");
	if (symbols_only && has_feature_option())
		cli_die_usage(
			"--symbols-only excludes --code, --unwind, --types, --full and --drgn");
	if (is_drgn_module && (!names[0] || names[1]))
		cli_die_usage("--drgn takes one --module at a time");
	parts.modules = no_modules || is_drgn_core ? none : names;
	source_load_debuginfo(&debug, request, &parts);
	snap = debug.snap;
	if (has_feature_option())
		report_lacks(&debug);
	else if (!symbols_only)
		report_default_lacks(&debug);
	if (drgn)
		for_drgn = modules ? module_for_drgn(snap, names[0]) : kmapx_core(snap);
	output_open(&output);
	output_finish(&output, kmapx_kernel_elf_write(&debug, for_drgn, output.fd, &error), &error);
	kmapx_debuginfo_close(&debug);
	free((void *)names);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	output_choose(path);
	output_refuse_terminal();
	return reduce ? run_reduce() : run_snapshot();
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
	{ "symbols-only", 0, NULL, "leave out the unwind tables and the types", &symbols_only,
	  NULL },
	{ "code", 0, NULL, "write the symbols and the live code, from /proc/kcore", &code, NULL },
	{ "unwind", 0, NULL, "write the symbols and unwind tables", &unwind, NULL },
	{ "types", 0, NULL, "write the symbols and types", &types, NULL },
	{ "full", 0, NULL, "write all three, as far as the kernel has them", &full, NULL },
	{ "drgn", 0, NULL, "write the core, or one --module, as drgn wants it", &drgn, NULL },
	{ "module", 'm', "LIST", "include only these modules beside the core", NULL, &modules },
	{ "no-modules", 0, NULL, "include only the core", &no_modules, NULL },
	{ "reduce", 0, "VMLINUX", "write only what kmapx needs of this debug vmlinux", NULL,
	  &reduce },
	{ 0 },
};

static const struct cli_command command = {
	.purpose = "Write one ELF file with the kernel's sized symbols, unwind tables and types.",
	.options = options,
	.run = run,
};

int main(int argc, char **argv)
{
	return cli_main("kmapx-elf", &command, argc, argv);
}
