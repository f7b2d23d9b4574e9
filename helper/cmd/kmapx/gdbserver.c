// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx gdbserver" shows a dump to the gdb at the other end of its standard streams. */
#include <unistd.h>

#include "commands.h"
#include "crash/cpus.h"
#include "crash/gdb_server.h"
#include "dump.h"
#include "source.h"

static int run(int argc, char **argv)
{
	struct kmapx_types *types = NULL;
	struct kmapx_error error;
	struct dump dump;

	if (argc != 1)
		cli_die_usage("one dump is needed");
	if (isatty(STDIN_FILENO))
		cli_die_usage("this is for gdb to run: target remote | kmapx gdbserver %s",
			      argv[0]);
	if (cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage("standard input is gdb's, and can't hold the snapshot too");
	dump_open(&dump, argv[0]);
	if (!dump.snap)
		cli_fail(&dump.misfit);
	/* Types only lead to the pids here, so the rest goes on without them. */
	if (!kmapx_vmcore_has_pids(dump.vmcore))
		types = source_read_types(dump.snap, &error);
	if (kmapx_gdb_serve(dump.vmcore, dump.snap, types, stdin, stdout, &error))
		cli_fail(&error);
	kmapx_types_destroy(types);
	dump_close(&dump);
	return EXIT_SUCCESS;
}

const struct cli_command command_gdbserver = {
	.name = "gdbserver",
	.operands = "VMCORE",
	.purpose = "Show a crash dump to gdb, after its 'target remote |'.",
	.run = run,
};
