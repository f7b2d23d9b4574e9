// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx-perf pack" puts an exact recording and its symbol files into a tarball. */
#include "commands.h"
#include "output.h"
#include "perf/cache.h"

#define DEFAULT_FOLDER "perf-pack"

static const char *input_path = "perf.data";
static const char *output_path = DEFAULT_FOLDER ".tar.gz";
static bool with_code, with_user;

/* "/tmp/web.tar.gz" unpacks to "web". Returns a name to free(). */
static char *folder_name(void)
{
	const char *slash = strrchr(output_path, '/');
	const char *name = slash ? slash + 1 : output_path;
	const size_t length = strcspn(name, ".");

	if (!length || strcmp(name, "-") == 0)
		return xstrdup(DEFAULT_FOLDER);
	return xcheck_pointer(strndup(name, length));
}

/* Returns a temporary copy that is exact. A file's attrs are trimmed, for an older perf. */
static int copy_recording(void)
{
	const int fd = output_scratch();
	struct exact exact = { 0 };
	struct kmapx_error error;
	struct input input;
	struct kmapx_rewrite job = { .recording = &input.recording, .trim_attrs = true };

	input_init(&input, input_path, input_open(input_path));
	if (!input.summary.is_exact) {
		exact_init(&exact, output_path);
		exact_prepare(&exact, &input);
		job.timeline = &exact.timeline;
	}
	progress_begin("Writing");
	if (kmapx_rewrite(&job, fd, &error))
		cli_fail(&error);
	input_deinit(&input);
	exact_deinit(&exact);
	return fd;
}

static void warn_of_missing_code(const struct kmapx_pack *pack)
{
	const struct kmapx_build_id *id;
	size_t count = 0;

	kmapx_array_for_each(id, &pack->summary->kernel_ids)
		if (kmapx_id_is_for_code(id) && !kmapx_cache_has_code(pack->cache, id))
			count++;
	if (count)
		cli_warn("the build-id cache has no code for %zu of the kernel's files", count);
}

static void write_tarball(const struct input *copy)
{
	char *folder = folder_name();
	const struct kmapx_pack pack = {
		.folder = folder,
		.cache = exact_cache_of(&copy->summary),
		.fd = copy->recording.fd,
		.summary = &copy->summary,
		.with_code = with_code,
		.with_user = with_user,
	};
	struct kmapx_error error;
	struct output output;

	if (with_code)
		warn_of_missing_code(&pack);
	output_open_large(&output);
	output_finish(&output, kmapx_pack_write(&pack, output.fd, &error), &error);
	free(folder);
}

static int run(int argc, char **argv)
{
	struct input copy;

	output_choose(output_path);
	output_refuse_terminal();
	output_refuse_input(input_path);
	/* The copy's own summary tells which files it needs. */
	input_init(&copy, input_path, copy_recording());
	write_tarball(&copy);
	input_deinit(&copy);
	return EXIT_SUCCESS;
}

static const struct cli_option options[] = {
	CLI_VALUE("input", 'i', "FILE", &input_path,
		  "the recording ('-' is stdin); perf.data by default"),
	CLI_VALUE("output", 'o', "FILE", &output_path,
		  "write to FILE ('-' is stdout), not to " DEFAULT_FOLDER ".tar.gz"),
	CLI_FLAG("code", 0, &with_code,
		 "add the kernel's code and source lines, for perf annotate"),
	CLI_FLAG("user", 0, &with_user, "add the programs and libraries that perf has cached"),
	{ 0 },
};

const struct cli_command command_pack = {
	.name = "pack",
	.purpose = "Pack a recording and its symbols for stock perf on another machine.",
	.options = options,
	.shared_options = exact_options,
	.run = run,
};
