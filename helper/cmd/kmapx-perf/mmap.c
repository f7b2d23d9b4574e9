// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf mmap" writes a record for the text of the core and of each module. */
#include <stdlib.h>

#include "commands.h"
#include "output.h"
#include "perf/mmap_file.h"
#include "source.h"
#include "util/dlopen.h"

static const char *path;
static bool mmap2, text;

static int run(int argc, char **argv)
{
	const struct kmapx_mapping *mapping;
	struct kmapx_mappings mappings;
	struct kmapx_error error;
	struct output output;
	struct kmapx_snapshot *snap;

	output_choose(path);
	if (!text)
		output_refuse_terminal();
	snap = source_load((struct kmapx_request){ .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) |
							    KMAPX_TABLE_BIT(KMAPX_SYMBOLS) });
	if (snap->caps.may_use_host_files && kmapx_dlopen(KMAPX_LIBKMOD, &error))
		cli_warn("%s", error.message);
	if (kmapx_mappings_init(&mappings, snap, &error))
		cli_fail(&error);
	output_refuse_inputs(&mappings.inputs);
	if (mappings.nr_unsure)
		cli_warn(
			"%s gives no .text for %zu modules: their records start at the base, or are left out where that is unknown too",
			snap->origin, mappings.nr_unsure);
	output_open(&output);
	if (text) {
		FILE *stream = output_stream(&output);

		kmapx_array_for_each(mapping, &mappings.list)
			kmapx_record_print(stream, mapping, mmap2);
		output_finish_stream(&output, stream);
	} else {
		output_finish(
			&output,
			kmapx_mmap_file_write(&snap->kernel, &mappings, mmap2, output.fd, &error),
			&error);
	}
	kmapx_mappings_deinit(&mappings);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "mmap2", 0, NULL, "write MMAP2 records, with build-ids", &mmap2, NULL },
	{ "text", 0, NULL, "print a line a record, as 'perf report -D' does", &text, NULL },
	{ "output", 'o', "FILE", "write to FILE, not to standard output", NULL, &path },
	{ 0 },
};

const struct cli_command command_mmap = {
	.name = "mmap",
	.purpose = "Write the kernel's and the modules' MMAP records as a perf.data.",
	.options = options,
	.run = run,
};
