// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx gdbserver" shows a dump to the gdb at the other end of its standard streams. */
#include <unistd.h>

#include "commands.h"
#include "crash/dump.h"
#include "source.h"

static int run(int argc, char **argv)
{
	const struct kmapx_snapshot *snap;
	struct crashed_boot boot;
	struct kmapx_error error;
	struct btf *btf = NULL;

	if (argc != 1)
		cli_die_usage("one dump is needed");
	if (isatty(STDIN_FILENO))
		cli_die_usage("this is for gdb to run: target remote | kmapx gdbserver %s",
			      argv[0]);
	if (cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage("standard input is gdb's, and can't hold the snapshot too");

	crashed_boot_open(&boot, argv[0], !cli_source.from);
	if (!boot.own)
		crashed_boot_find_saved(&boot);
	snap = boot.own ? boot.own : boot.saved;
	if (!snap)
		cli_fail(cli_source.from ? &boot.mismatch : &boot.no_own);
	/* BTF only leads to the pids here, so the rest goes on without it. */
	if (!kmapx_dump_has_pids(boot.dump))
		kmapx_base_btf_read(snap, &btf, &error);
	if (kmapx_dump_serve_gdb(boot.dump, snap, btf, stdin, stdout, &error))
		cli_fail(&error);
	kmapx_btf_destroy(btf);
	crashed_boot_close(&boot);
	return EXIT_SUCCESS;
}

const struct cli_command command_gdbserver = {
	.name = "gdbserver",
	.operands = "VMCORE",
	.purpose = "Show a crash dump to gdb, after its 'target remote |'.",
	.run = run,
};
