// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the subcommand of kmapx that the command line names. */
#include "commands.h"

int main(int argc, char **argv)
{
	/* In the order of --help. */
	static const struct cli_command *const commands[] = {
		&command_lookup,  &command_decode,     &command_modules,
		&command_regions, &command_sections,   &command_symbols,
		&command_layout,  &command_breakpoint, &command_save,
		&command_keep,	  &command_watch,      &command_check,
		&command_gdb,	  &command_gdbserver,  NULL,
	};

	return cli_dispatch("kmapx", "Show what lies at a kernel address, and where it ends.",
			    commands, argc, argv);
}
