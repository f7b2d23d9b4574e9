/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of kmapx. */
#ifndef KMAPX_COMMANDS_H
#define KMAPX_COMMANDS_H

#include "cli.h"

extern const struct cli_command command_modules, command_regions, command_sections, command_symbols;
extern const struct cli_command command_lookup, command_decode, command_layout, command_breakpoint;
extern const struct cli_command command_save, command_keep, command_gdbserver, command_watch,
	command_check;

#endif
