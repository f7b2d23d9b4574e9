// SPDX-License-Identifier: GPL-2.0-or-later
#include "commands.h"
#include "output.h"
#include "source/live.h"
#include "source/system.h"
#include "table/events.h"
#include "table/table.h"

static const char *path;

/* The module may not have been able to learn these. */
static void fill_identity(struct kmapx_map *map)
{
	char boot_id[64];

	if (!map->kernel.boot_id &&
	    kmapx_read_word("/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id)) == 0)
		map->kernel.boot_id = cli_need((void *)kmapx_map_string(map, boot_id));
	if (!map->kernel.build_id.size)
		kmapx_system_read_build_id("/sys/kernel/notes", &map->kernel.build_id);
}

static int run(int argc, char **argv)
{
	struct kmapx_map *map;
	struct output output;
	FILE *stream;

	if (argc > 1 || (argc && path))
		cli_die_usage("only one file can be written");
	cli_source.with_history = true;
	map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	if (map->live)
		fill_identity(map);
	output_open(&output, argc ? argv[0] : path);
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
