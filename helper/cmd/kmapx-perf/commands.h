/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The subcommands of kmapx-perf. */
#ifndef KMAPX_PERF_COMMANDS_H
#define KMAPX_PERF_COMMANDS_H

#include "cli.h"

extern const struct cli_command command_mmap, command_record, command_inject, command_pack;

#endif
