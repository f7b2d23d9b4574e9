// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies a dump's log into a file in memory, which can be read twice like any other. */
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli.h"
#include "crash/dump.h"
#include "dump_log.h"

static void copy_log(const struct kmapx_target *dump, int fd)
{
	int copy = dup(fd);
	FILE *to = copy < 0 ? NULL : fdopen(copy, "w");
	struct kmapx_error error;
	uint64_t nr_missing;

	if (!to)
		cli_die("cannot copy the log in %s: %s", dump->name, strerror(errno));
	if (kmapx_dump_print_log(dump, to, &nr_missing, &error))
		cli_fail(&error);
	if (fclose(to))
		cli_die("cannot copy the log in %s: %s", dump->name, strerror(errno));
	if (nr_missing)
		cli_warn("%s lacks %" PRIu64 " of its log's records", dump->name, nr_missing);
}

char *dump_log_open(const char *path, const struct kmapx_snapshot *snap)
{
	int fd = memfd_create("log", MFD_CLOEXEC);
	struct kmapx_target *dump = NULL;
	struct kmapx_error error;

	if (!snap && kmapx_dump_open(path, &dump, &error))
		cli_fail(&error);
	copy_log(snap ? snap->memory : dump, fd);
	kmapx_target_close(dump);
	return xasprintf("/proc/self/fd/%d", fd);
}
