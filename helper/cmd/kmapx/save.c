// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx save" writes every table and the history as one file, and can add what debuggers need. */
#include "commands.h"
#include "crash/full_file.h"
#include "format/table.h"
#include "output.h"
#include "source.h"

static const char *output_path;
static bool full, with_code;

static void write_full(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug)
{
	struct kmapx_error error;
	struct output output;
	int err;

	if (!snap->caps.has_target)
		cli_die("%s has only tables: a full file is saved from the running kernel, a dump or an image",
			snap->origin);
	/* Without the code that --code has asked for, the command fails. The rest is optional. */
	if (with_code)
		cli_report_missing(debug->no_memory, "code or unwind tables", true);
	else
		cli_report_missing(debug->no_memory, "unwind tables or link-time addresses", false);
	cli_report_missing(debug->no_code, "code", true);
	cli_report_missing(debug->no_slide, "link-time addresses", false);
	cli_report_missing(debug->no_unwind, "unwind tables", false);
	cli_report_missing(debug->no_types, "types", false);
	output_open(&output);
	err = kmapx_full_file_write(snap, debug, false, output.fd, &error);
	output_finish(&output, err, &error);
}

static void write_text(const struct kmapx_snapshot *snap)
{
	struct output output;
	FILE *stream;

	output_open(&output);
	stream = output_stream(&output);
	kmapx_snapshot_write(stream, snap);
	output_finish_stream(&output, stream);
}

static int run(int argc, char **argv)
{
	const struct kmapx_request request = {
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
		.options.flags = KMAPX_WITH_HISTORY,
	};
	struct kmapx_debug_request parts = { 0 };
	struct kmapx_debuginfo debug;
	struct kmapx_snapshot *snap;

	if (argc > 1 || (argc && output_path))
		cli_die_usage("only one file can be written");
	if (argc)
		output_path = argv[0];
	if (with_code)
		full = true;
	output_choose(output_path);
	if (full) {
		output_refuse_terminal();
		parts = KMAPX_FULL_FILE_PARTS;
		parts.code = with_code;
	}

	source_load_debuginfo(&debug, request, &parts);
	snap = kmapx_snapshot_ref(debug.snap);
	boot_continue_history(&snap, NULL, &(struct kmapx_observations){ 0 });
	if (full)
		write_full(snap, &debug);
	else
		write_text(snap);
	kmapx_snapshot_unref(snap);
	kmapx_debuginfo_close(&debug);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_VALUE("output", 'o', "FILE", &output_path, "write to FILE, not to standard output"),
	CLI_FLAG("full", 0, &full, "write an archive that has types and unwind tables too"),
	CLI_FLAG("code", 0, &with_code, "like --full, and with the kernel's code"),
	CLI_OFFSET,
	{ 0 },
};

const struct cli_command command_save = {
	.name = "save",
	.operands = "[FILE]",
	.purpose = "Write all that is known of this boot as one file, for --from.",
	.options = options,
	.run = run,
};
