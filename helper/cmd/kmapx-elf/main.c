// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "cli.h"
#include "elf/kernel.h"
#include "output.h"

static const char *path;

static int run(int argc, char **argv)
{
	struct kmapx_error error;
	struct output output;
	struct kmapx_map *map;

	output_refuse_terminal(path);
	map = cli_load(KMAPX_TABLE_BIT(KMAPX_SYMBOLS));
	output_open(&output, path);
	output_finish(&output, kmapx_kernel_elf_write(map, output.fd, &error), &error);
	kmapx_map_destroy(map);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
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
