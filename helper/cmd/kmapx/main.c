// SPDX-License-Identifier: GPL-2.0-or-later
#include "commands.h"

int main(int argc, char **argv)
{
	static const struct cli_command *const commands[] = {
		&command_modules, &command_regions, &command_sections, &command_symbols, NULL,
	};

	return cli_dispatch("kmapx", "Show what lies at a kernel address, and where it ends.",
			    commands, argc, argv);
}
