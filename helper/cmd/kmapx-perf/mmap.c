// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf mmap" writes the core's and the modules' MMAP records, which perf/mmap.c makes. */
#include "perf/mmap.h"
#include "commands.h"
#include "output.h"
#include "source.h"
#include "util/dlopen.h"

static const char *output_path;
static bool mmap2, as_text;

static int run(int argc, char **argv)
{
	const struct kmapx_request request = {
		.needs = KMAPX_TABLE_BIT(KMAPX_MODULES) | KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
	};
	struct kmapx_mappings mappings;
	struct kmapx_snapshot *snap;
	struct kmapx_error error;
	struct output output;

	output_choose(output_path);
	if (!as_text)
		output_refuse_terminal();
	snap = source_load(request);
	/* Without libkmod the records are still written, but their .ko files may not be found. */
	if (snap->caps.may_use_host_files && kmapx_dlopen(KMAPX_LIBKMOD, &error))
		cli_warn("%s", error.message);

	if (kmapx_mappings_init(&mappings, snap, &error))
		cli_fail(&error);
	output_refuse_inputs(&mappings.inputs);
	if (mappings.nr_without_text)
		cli_warn(
			"%s gives no .text for %zu modules: their records start at the base, or are left out where that is unknown too",
			snap->origin, mappings.nr_without_text);
	if (!as_text && snap->kernel.arch &&
	    snap->kernel.byte_order_basis == KMAPX_BYTE_ORDER_UNKNOWN)
		cli_warn(
			"%s doesn't tell its byte order, so the output has this machine's, which any perf reads",
			snap->origin);

	output_open(&output);
	if (as_text) {
		FILE *stream = output_stream(&output);

		kmapx_mappings_print(&mappings, mmap2, stream);
		output_finish_stream(&output, stream);
	} else {
		int err = kmapx_mappings_write(&mappings, &snap->kernel, mmap2, output.fd, &error);

		output_finish(&output, err, &error);
	}
	kmapx_mappings_deinit(&mappings);
	kmapx_snapshot_unref(snap);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_FLAG("mmap2", 0, &mmap2, "write MMAP2 records, with build-ids"),
	CLI_FLAG("text", 0, &as_text, "print a line a record, as 'perf report -D' does"),
	CLI_VALUE("output", 'o', "FILE", &output_path, "write to FILE, not to standard output"),
	{ 0 },
};

const struct cli_command command_mmap = {
	.name = "mmap",
	.purpose = "Write the kernel's and the modules' MMAP records as a perf.data.",
	.options = options,
	.run = run,
};
