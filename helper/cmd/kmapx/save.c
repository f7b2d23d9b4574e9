// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx save" writes every table and the history as one file. */
#include "commands.h"
#include "format/events.h"
#include "format/table.h"
#include "output.h"
#include "source.h"

static const char *path;

static int run(int argc, char **argv)
{
	struct kmapx_snapshot *snap;
	struct output output;
	FILE *stream;

	if (argc > 1 || (argc && path))
		cli_die_usage("only one file can be written");
	output_choose(argc ? argv[0] : path);
	snap = source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
						   .features = KMAPX_FEATURE_BIT(KMAPX_HISTORY) });
	output_open(&output);
	stream = output_stream(&output);
	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (snap->tables & KMAPX_TABLE_BIT(table))
			kmapx_table_write(stream, snap, (enum kmapx_table)table);
	if (snap->history)
		kmapx_history_write(stream, snap);
	output_finish_stream(&output, stream);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
	{ 0 },
};

const struct cli_command command_save = {
	.name = "save",
	.operands = "[FILE]",
	.purpose = "Write all that is known of this boot as one file, for --from.",
	.options = options,
	.run = run,
};
