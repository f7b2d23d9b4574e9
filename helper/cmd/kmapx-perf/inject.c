// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf inject" makes an exact copy of a recording. */
#include "commands.h"
#include "output.h"

static const char *input_path = "perf.data";
static const char *output_path;

static int run(int argc, char **argv)
{
	struct exact exact;
	struct input input;

	output_choose(output_path);
	output_refuse_terminal();
	output_refuse_input(input_path);

	/* The log is opened first, because perf may still be recording into a pipe. */
	exact_init(&exact, output_path);
	input_init(&input, input_path, input_open(input_path));
	exact_prepare(&exact, &input);
	exact_write(&exact, &input);
	input_deinit(&input);
	exact_deinit(&exact);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_VALUE("input", 'i', "FILE", &input_path,
		  "the recording ('-' is stdin); perf.data by default"),
	CLI_VALUE("output", 'o', "FILE", &output_path, "write to FILE, not to standard output"),
	{ 0 },
};

const struct cli_command command_inject = {
	.name = "inject",
	.purpose = "Copy a recording, and make its kernel names exact.",
	.options = options,
	.shared_options = exact_options,
	.run = run,
};
