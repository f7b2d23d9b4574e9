// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf pack" puts an exact recording and its symbol files into a tarball. */
#include <unistd.h>

#include "cli.h"
#include "commands.h"
#include "exact.h"
#include "output.h"
#include "perf/cache.h"
#include "perf/pack.h"
#include "perf/symfile.h"

#define DEFAULT_FOLDER "perf-pack"

static const char *input_path = "perf.data", *output_path = DEFAULT_FOLDER ".tar.gz";
static bool with_code, with_user;

/* "/tmp/web.tar.gz" unpacks to "web". */
static char *folder_name(void)
{
	const char *slash = strrchr(output_path, '/'), *name = slash ? slash + 1 : output_path;
	size_t length = strcspn(name, ".");

	return cli_need(length && strcmp(name, "-") != 0 ? strndup(name, length) :
							   strdup(DEFAULT_FOLDER));
}

/* Returns a temporary copy that is exact. A file's attrs are trimmed, for an older perf. */
static int copy_recording(void)
{
	struct exact exact = { 0 };
	struct kmapx_error error;
	struct input input;
	struct kmapx_rewrite job = { .recording = &input.recording, .trim_attrs = true };
	int fd = output_scratch();

	input_init(&input, input_path, input_open(input_path));
	if (!input.summary.is_exact) {
		exact_init(&exact, output_path);
		exact_prepare(&exact, &input, false);
		job.timeline = &exact.timeline;
	}
	progress_begin("Writing");
	if (kmapx_rewrite(&job, fd, &error))
		cli_fail(&error);
	input_deinit(&input);
	exact_deinit(&exact);
	return fd;
}

static void warn_of_missing_code(const struct kmapx_summary *summary, const char *cache)
{
	const struct kmapx_build_id *id;
	size_t count = 0;

	kmapx_array_for_each(id, &summary->kernel_ids)
		count += kmapx_symfile_is_for_code(id) && !kmapx_cache_has_code(cache, id);
	if (count)
		cli_warn("the build-id cache has no code for %zu of the kernel's files", count);
}

static int run(int argc, char **argv)
{
	char *folder = folder_name();
	struct kmapx_error error;
	struct output output;
	struct input copy;
	struct kmapx_pack pack = { .folder = folder,
				   .summary = &copy.summary,
				   .with_code = with_code,
				   .with_user = with_user };

	output_choose(output_path);
	output_refuse_terminal();
	output_refuse_input(input_path);
	pack.fd = copy_recording();
	input_init(&copy, input_path, pack.fd);
	pack.cache = copy.summary.own_cache && !cache_option &&
				     access(copy.summary.own_cache, F_OK) == 0 ?
			     copy.summary.own_cache :
			     cache_of_perf();
	if (with_code)
		warn_of_missing_code(&copy.summary, pack.cache);
	output_open_large(&output);
	output_finish(&output, kmapx_pack_write(&pack, output.fd, &error), &error);
	input_deinit(&copy);
	free(folder);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	{ "input", 'i', "FILE", "the recording ('-' is stdin); perf.data by default", NULL,
	  &input_path },
	{ "output", 'o', "FILE", "write to FILE ('-' is stdout), not to " DEFAULT_FOLDER ".tar.gz",
	  NULL, &output_path },
	{ "code", 0, NULL, "add the kernel's code and source lines, for perf annotate", &with_code,
	  NULL },
	{ "user", 0, NULL, "add the programs and libraries that perf has cached", &with_user,
	  NULL },
	{ 0 },
};

const struct cli_command command_pack = {
	.name = "pack",
	.purpose = "Pack a recording and its symbols for stock perf on another machine.",
	.options = options,
	.shared_options = exact_options,
	.run = run,
};
