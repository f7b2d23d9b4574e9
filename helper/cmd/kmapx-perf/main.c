// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the subcommand of kmapx-perf that the command line names. */
#include "commands.h"

static const struct cli_command *const commands[] = {
	&command_record, &command_inject, &command_pack, &command_mmap, NULL,
};

int main(int argc, char **argv)
{
	return cli_dispatch("kmapx-perf", "Tell perf exactly where the kernel and its modules lie.",
			    commands, argc, argv);
}
