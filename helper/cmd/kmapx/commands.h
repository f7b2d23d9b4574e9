/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of kmapx. */
#ifndef KMAPX_COMMANDS_H
#define KMAPX_COMMANDS_H

#include "cli.h"

extern const struct cli_command command_breakpoint;
extern const struct cli_command command_check;
extern const struct cli_command command_decode;
extern const struct cli_command command_gdb;
extern const struct cli_command command_gdbserver;
extern const struct cli_command command_keep;
extern const struct cli_command command_layout;
extern const struct cli_command command_lookup;
extern const struct cli_command command_modules;
extern const struct cli_command command_regions;
extern const struct cli_command command_save;
extern const struct cli_command command_sections;
extern const struct cli_command command_symbols;
extern const struct cli_command command_watch;

#endif
