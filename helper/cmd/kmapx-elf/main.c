// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * kmapx-elf loads a snapshot with the debug info that its options ask for, says what is missing,
 * and has elf/kernel.c write one ELF file, or drgn_files.c one for each owner. With --reduce it
 * runs elf/reduced.c on a vmlinux.
 */
#include <malloc.h>

#include "cli.h"
#include "drgn_files.h"
#include "elf/kernel.h"
#include "for_crash.h"
#include "output.h"
#include "source.h"

#define ONLY_TABLES \
	"the input of --from has only tables. Give a dump, a kernel image or a file from 'kmapx save --full'"
#define HYPERVISOR_HIDDEN \
	"KVM's hypervisor code is left as zeros: reading it stops a machine with kvm-arm.mode=protected"

/* The most that glibc takes for M_MMAP_THRESHOLD. */
#define HEAP_BLOCK_SIZE_MAX (32 << 20)

/* The command line. See options[]. */
static struct {
	const char *output, *modules, *reduce;
	bool symbols_only, code, unwind, types, full, drgn, tar, crash, no_modules;
} args;

/* Without any such option, the file gets the unwind tables and types that the source has. */
static bool has_feature_option(void)
{
	return args.code || args.unwind || args.types || args.full || args.drgn;
}

static bool wants_drgn_folder(void)
{
	return args.drgn && !args.tar && output_is_folder();
}

/* drgn takes a file for each owner. A folder or an archive gets them all. */
static bool wants_one_drgn_file(void)
{
	return args.drgn && !args.tar && !output_is_folder();
}

/* Returns the parts of the debug info that the options ask for. */
static struct kmapx_debug_request choose_parts(void)
{
	bool wants_all_drgn_files = args.drgn && !wants_one_drgn_file();
	struct kmapx_debug_request parts = { 0 };

	if (has_feature_option()) {
		parts.code = args.code || args.full;
		parts.unwind = args.unwind || args.full || args.drgn;
		parts.types = args.types || args.full || args.drgn;
		/* drgn moves only the core, which therefore needs link-time addresses. */
		parts.slide = wants_all_drgn_files || (args.drgn && !args.modules);
		parts.ignore_unloaded_modules = wants_all_drgn_files;
	} else if (!args.symbols_only) {
		parts.unwind = true;
		/* --no-refine promises to look for no BTF. */
		parts.types = !cli_source.no_refine;
		parts.ignore_unloaded_modules = true;
	}
	return parts;
}

/* For a file that no option has asked anything of: says in one line all that it is missing. */
static void report_missing_defaults(const struct kmapx_debuginfo *debug)
{
	const struct kmapx_error *no_unwind = debug->no_unwind;
	const struct kmapx_error *no_types = debug->no_types;

	if (!debug->snap->caps.has_target) {
		cli_warn("no unwind tables%s: " ONLY_TABLES, no_types ? " or types" : "");
		return;
	}
	if (!no_unwind)
		no_unwind = debug->no_memory;

	if (no_unwind && no_types)
		cli_warn("no unwind tables: %s; no types: %s", no_unwind->message,
			 no_types->message);
	else if (no_unwind)
		cli_warn("no unwind tables: %s", no_unwind->message);
	else if (no_types)
		cli_warn("no types: %s", no_types->message);
}

/* Says which of @parts are missing. Exits if --code or --drgn can't do without one of them. */
static void report_missing_parts(const struct kmapx_debuginfo *debug,
				 const struct kmapx_debug_request *parts)
{
	const struct kmapx_error only_tables = { .message = ONLY_TABLES };
	const struct kmapx_snapshot *snap = debug->snap;
	bool omits_module_code = snap->caps.is_running && !snap->caps.has_exact_regions &&
				 snap->modules.count;

	if ((parts->code || parts->unwind) && !snap->caps.has_target)
		cli_report_missing(&only_tables, "code or unwind tables", args.code || args.drgn);
	/* --drgn alone gets no warning: drgn has ways of its own to unwind. */
	if (args.unwind || args.full)
		cli_report_missing(debug->no_unwind, "unwind tables", false);
	if (parts->slide)
		cli_report_missing(debug->no_memory, "link-time addresses", true);
	else if (parts->code)
		cli_report_missing(debug->no_memory, "code or unwind tables", args.code);
	else
		cli_report_missing(debug->no_memory, "unwind tables", false);
	cli_report_missing(debug->no_slide, "link-time addresses", true);

	cli_report_missing(debug->no_code, "code", args.code);
	if (debug->hides_hypervisor)
		cli_warn(HYPERVISOR_HIDDEN);
	if (parts->code && !debug->no_memory && omits_module_code)
		cli_warn(
			"no code for modules: where their code ends is not known without the kmapx module");

	cli_report_missing(debug->no_types, "types", args.drgn);
	if (args.drgn && snap->kernel.kallsyms_all == 0)
		cli_warn(
			"drgn will find no variables or modules: the kernel lacks CONFIG_KALLSYMS_ALL");
}

/* Writes the file for drgn of the core, or else of the first of @modules. */
static void write_one_drgn_file(const struct kmapx_debuginfo *debug, char *const *modules)
{
	const struct kmapx_owner *owner = kmapx_core(debug->snap);
	struct kmapx_drgn_writer writer;
	struct kmapx_error error;
	struct output output;
	int err;

	if (modules) {
		owner = kmapx_module_find(debug->snap, modules[0]);
		if (!owner || !owner->build_id.size)
			cli_die(DRGN_NO_BUILD_ID, modules[0]);
	}
	kmapx_drgn_writer_init(&writer, debug);
	output_open(&output);
	err = kmapx_drgn_writer_write(&writer, owner, output.fd, &error);
	output_finish(&output, err, &error);
	kmapx_drgn_writer_deinit(&writer);
}

static void write_kernel_file(const struct kmapx_debuginfo *debug)
{
	struct kmapx_error error;
	struct output output;
	int err;

	output_open(&output);
	err = kmapx_kernel_elf_write(debug, output.fd, &error);
	output_finish(&output, err, &error);
}

static void check_options(char *const *modules)
{
	if (modules && args.no_modules)
		cli_die_usage("--module excludes --no-modules");
	if (args.symbols_only && has_feature_option())
		cli_die_usage(
			"--symbols-only excludes --code, --unwind, --types, --full and --drgn");
	if (args.tar && !args.drgn)
		cli_die_usage("--tar needs --drgn");
	if (wants_one_drgn_file() && modules && (!modules[0] || modules[1]))
		cli_die_usage("--drgn takes one --module at a time, unless -o names a folder");
	if (wants_drgn_folder())
		output_refuse_used_folder();
}

static void write_snapshot(void)
{
	static char *const empty_list[] = { NULL };
	struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) };
	const struct kmapx_debug_request parts = choose_parts();
	char **modules = cli_split_list(args.modules);
	struct kmapx_debuginfo debug;

	check_options(modules);
	request.modules = modules;
	if (args.no_modules || (wants_one_drgn_file() && !modules))
		request.modules = empty_list;
	source_load_debuginfo(&debug, request, &parts);
	if (has_feature_option())
		report_missing_parts(&debug, &parts);
	else if (!args.symbols_only)
		report_missing_defaults(&debug);

	if (!args.drgn)
		write_kernel_file(&debug);
	else if (args.tar)
		drgn_files_write_tar(&debug);
	else if (wants_drgn_folder())
		drgn_files_write_folder(&debug);
	else
		write_one_drgn_file(&debug, modules);

	kmapx_debuginfo_close(&debug);
	free((void *)modules);
}

static bool chooses_contents(void)
{
	return has_feature_option() || args.symbols_only || args.modules || args.no_modules ||
	       args.tar;
}

static void reduce_vmlinux(void)
{
	bool chooses_source = cli_source.from || cli_source.vmlinux;
	struct kmapx_elf_file vmlinux;
	struct kmapx_error error;
	struct output output;
	int err;

	if (chooses_source || chooses_contents() || args.crash)
		cli_die_usage("--reduce takes no other option but --output");
	output_refuse_input(args.reduce);
	if (kmapx_elf_file_open(&vmlinux, args.reduce, &error))
		cli_fail(&error);

	output_open(&output);
	err = kmapx_reduced_write(&vmlinux, output.fd, &error);
	if (err)
		kmapx_error_prefix(&error, "cannot reduce %s", args.reduce);
	output_finish(&output, err, &error);

	kmapx_elf_file_close(&vmlinux);
}

/*
 * The output fits in the memory that reading the code has freed. By itself glibc would give that
 * back to the kernel, and then take a fault for each new page.
 */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, HEAP_BLOCK_SIZE_MAX);
	mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BLOCK_SIZE_MAX);
#endif
}

static int run(int argc, char **argv)
{
	if (args.crash && chooses_contents())
		cli_die_usage("--crash takes no other option that chooses the contents");
	output_choose(args.output);
	output_refuse_terminal();
	keep_freed_memory();
	if (args.reduce)
		reduce_vmlinux();
	else if (args.crash)
		write_for_crash();
	else
		write_snapshot();
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_VALUE("output", 'o', "FILE", &args.output, "write to FILE, not to standard output"),
	CLI_FLAG("symbols-only", 0, &args.symbols_only,
		 "leave out the unwind tables and the types"),
	CLI_FLAG("code", 0, &args.code, "write the symbols and the kernel's code"),
	CLI_FLAG("unwind", 0, &args.unwind, "write the symbols and unwind tables"),
	CLI_FLAG("types", 0, &args.types, "write the symbols and types"),
	CLI_FLAG("full", 0, &args.full, "write whichever of code, unwind tables and types exist"),
	CLI_FLAG("drgn", 0, &args.drgn,
		 "write the core or one --module for drgn, or all with -o FOLDER/"),
	CLI_FLAG("tar", 0, &args.tar, "with --drgn, write all the files as a tar archive"),
	CLI_FLAG("crash", 0, &args.crash, "write a stand-in vmlinux for the crash utility"),
	CLI_VALUE("module", 'm', "LIST", &args.modules,
		  "include only these modules beside the core"),
	CLI_FLAG("no-modules", 0, &args.no_modules, "include only the core"),
	CLI_VALUE("reduce", 0, "VMLINUX", &args.reduce,
		  "write only what kmapx needs of this debug vmlinux"),
	CLI_OFFSET,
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
