// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx save" writes every table and the history as one file, and can add what debuggers need. */
#include "commands.h"
#include "crash/full_file.h"
#include "format/table.h"
#include "output.h"
#include "source.h"

static const char *path;
static bool full, code;

static void write_full(const struct kmapx_snapshot *snap, const struct kmapx_debuginfo *debug,
		       struct output *output)
{
	struct kmapx_error error;

	if (!snap->caps.has_target)
		cli_die("%s has only tables: a full file is saved from the running kernel",
			snap->origin);
	cli_report_missing(debug->no_memory,
			   code ? "code or unwind tables" : "unwind tables or link-time addresses",
			   code);
	cli_report_missing(debug->no_code, "code", true);
	cli_report_missing(debug->no_slide, "link-time addresses", false);
	cli_report_missing(debug->no_unwind, "unwind tables", false);
	cli_report_missing(debug->no_types, "types", false);
	output_open(output);
	output_finish(output, kmapx_full_file_write(snap, debug, output->fd, &error), &error);
}

static void write_text(const struct kmapx_snapshot *snap, struct output *output)
{
	FILE *stream;

	output_open(output);
	stream = output_stream(output);
	kmapx_snapshot_write(stream, snap);
	output_finish_stream(output, stream);
}

static int run(int argc, char **argv)
{
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
					       .options.flags = KMAPX_WITH_HISTORY };
	struct kmapx_debug_request parts = { 0 };
	struct kmapx_debuginfo debug;
	struct kmapx_snapshot *snap;
	struct output output;

	if (argc > 1 || (argc && path))
		cli_die_usage("only one file can be written");
	full |= code;
	output_choose(argc ? argv[0] : path);
	if (full)
		output_refuse_terminal();
	if (full)
		parts = KMAPX_FULL_FILE_PARTS;
	parts.code = code;
	source_load_debuginfo(&debug, request, &parts);
	snap = kmapx_snapshot_ref(debug.snap);
	boot_continue_history(&snap, NULL, &(struct kmapx_interlude){ 0 });
	if (full)
		write_full(snap, &debug, &output);
	else
		write_text(snap, &output);
	kmapx_snapshot_unref(snap);
	kmapx_debuginfo_close(&debug);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
	{ "full", 0, NULL, "write an archive that has types and unwind tables too", &full, NULL },
	{ "code", 0, NULL, "the same, and with the kernel's code", &code, NULL },
	{ 0 },
};

const struct cli_command command_save = {
	.name = "save",
	.operands = "[FILE]",
	.purpose = "Write all that is known of this boot as one file, for --from.",
	.options = options,
	.run = run,
};
