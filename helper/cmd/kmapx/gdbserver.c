// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx gdbserver" shows a dump to the gdb at the other end of its standard streams. */
#include <unistd.h>

#include "commands.h"
#include "crash/gdb.h"
#include "source.h"

static void serve(struct kmapx_target *dump, const struct kmapx_snapshot *snap)
{
	struct kmapx_gdb_threads threads;
	struct kmapx_error error;
	struct btf *btf;

	if (kmapx_gdb_prepare_dump(dump, &error))
		cli_fail(&error);
	/* BTF only leads to the tasks here, so the rest goes on without it. */
	if (kmapx_base_btf_read(snap, &btf, &error))
		cli_warn("only the CPUs are threads: %s", error.message);
	if (kmapx_gdb_threads_init(&threads, dump, snap, btf, &error))
		cli_warn("not every task is a thread: %s", error.message);
	kmapx_btf_destroy(btf);

	if (kmapx_gdb_serve(&threads, stdin, stdout, &error))
		cli_fail(&error);
	kmapx_gdb_threads_deinit(&threads);
}

static int run(int argc, char **argv)
{
	const struct kmapx_snapshot *snap;
	struct crashed_boot boot;

	if (argc != 1)
		cli_die_usage("exactly one dump is needed");
	if (isatty(STDIN_FILENO))
		cli_die_usage(
			"gdbserver is not for a terminal: use 'kmapx gdb', or in gdb run: target remote | kmapx gdbserver %s",
			argv[0]);
	if (cli_source.from && strcmp(cli_source.from, "-") == 0)
		cli_die_usage("gdb needs standard input, so the input of --from must be a file");

	/* gdb drops the message of a server that has ended before gdb could write to it. */
	kmapx_gdb_await_packet(stdin);
	crashed_boot_open(&boot, argv[0], cli_source.from ? CRASHED_NO_TABLES : CRASHED_CORE_NAMES);
	if (!boot.own)
		crashed_boot_find_saved(&boot);
	snap = boot.own ? boot.own : boot.saved;
	if (!snap)
		cli_fail(cli_source.from ? &boot.mismatch : &boot.no_own);
	serve(boot.dump, snap);
	crashed_boot_close(&boot);
	return EXIT_SUCCESS;
}

const struct cli_command command_gdbserver = {
	.name = "gdbserver",
	.operands = "VMCORE",
	.purpose = "Show a crash dump to gdb, after its 'target remote |'.",
	.run = run,
};
