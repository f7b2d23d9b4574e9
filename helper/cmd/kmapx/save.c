// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx save" writes every table and the history as one file, and can add what debuggers need. */
#include "boot.h"
#include "commands.h"
#include "crash/full_file.h"
#include "format/table.h"
#include "output.h"
#include "source.h"

static const char *path;
static bool full, code;

static void write_full(const struct kmapx_snapshot *snap, struct output *output)
{
	struct kmapx_error error;

	if (source_is_only_tables(snap))
		cli_die("%s has only tables: a full file is saved from the running kernel",
			snap->origin);
	cli_report_lack(snap->lacks[KMAPX_MEMORY],
			code ? "code or unwind tables" : "unwind tables or link-time addresses",
			code);
	cli_report_lack(snap->lacks[KMAPX_CODE], "code", true);
	cli_report_lack(snap->lacks[KMAPX_SLIDE], "link-time addresses", false);
	cli_report_lack(snap->lacks[KMAPX_UNWIND], "unwind tables", false);
	cli_report_lack(snap->lacks[KMAPX_TYPES], "types", false);
	output_open(output);
	output_finish(output, kmapx_full_file_write(snap, output->fd, &error), &error);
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
	struct kmapx_snapshot *snap;
	struct output output;

	if (argc > 1 || (argc && path))
		cli_die_usage("only one file can be written");
	full |= code;
	output_choose(argc ? argv[0] : path);
	if (full)
		output_refuse_terminal();
	snap = source_load((struct kmapx_request){
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
		.features = (full ? KMAPX_FULL_FEATURES : KMAPX_FEATURE_BIT(KMAPX_HISTORY)) |
			    (code ? KMAPX_FEATURE_BIT(KMAPX_CODE) : 0),
		.spares_departed = true,
	});
	boot_continue_history(snap, NULL, &(struct kmapx_interlude){ 0 });
	(full ? write_full : write_text)(snap, &output);
	kmapx_snapshot_unref(snap);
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
