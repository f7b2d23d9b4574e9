// SPDX-License-Identifier: GPL-2.0-or-later
/* kmapx-elf --crash loads the core with what the crash utility needs, for elf/for_crash.c. */
#include "elf/for_crash.h"
#include "cli.h"
#include "for_crash.h"
#include "output.h"
#include "source.h"

void write_for_crash(void)
{
	static char *const no_modules[] = { NULL };
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
					       .modules = no_modules };
	const struct kmapx_debug_request parts = {
		.types = true,
		.slide = true,
		.unwind = true,
		.no_entries = true,
	};
	struct kmapx_debuginfo debug;
	struct kmapx_error error;
	struct output output;
	int err;

	source_load_debuginfo(&debug, request, &parts);
	if (!debug.snap->caps.has_target)
		cli_die("--crash needs the kernel's memory: give --from the dump itself");
	cli_report_missing(debug.no_memory, "link-time addresses", true);
	cli_report_missing(debug.no_slide, "link-time addresses", true);
	cli_report_missing(debug.no_types, "types", true);

	output_open(&output);
	err = kmapx_crash_elf_write(&debug, output.fd, &error);
	output_finish(&output, err, &error);

	kmapx_debuginfo_close(&debug);
}
