// SPDX-License-Identifier: GPL-2.0-or-later
#include "commands.h"
#include "output.h"
#include "table/events.h"
#include "table/table.h"

static const char *path;

static int run(int argc, char **argv)
{
	struct kmapx_map *map;
	struct output output;
	FILE *stream;

	if (argc > 1 || (argc && path))
		cli_die_usage("only one file can be written");
	output_choose(argc ? argv[0] : path);
	cli_source.with_history = true;
	map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	output_open(&output);
	stream = output_stream(&output);
	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (map->tables & KMAPX_TABLE_BIT(table))
			kmapx_table_write(stream, map, (enum kmapx_table)table);
	if (map->history)
		kmapx_history_write(stream, map);
	output_finish_stream(&output, stream);
	kmapx_map_destroy(map);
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
