// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds perf's build-id cache, and stands in for it where the home folder is read-only. */
#include <sys/stat.h>

#include "cache_choice.h"
#include "cli.h"
#include "perf/cache.h"
#include "perf/data/format.h"

/* For "/kmapx/", an id, and a file with the longest name that a module can have. */
#define ROOM_WITHIN 128

const char *cache_option;

const char *cache_of_perf(void)
{
	static struct kmapx_path found;

	if (cache_option)
		return cache_option;
	if (!found.text[0])
		found = kmapx_cache_find();
	if (!found.text[0])
		cli_die("HOME names no folder for perf's build-id cache: give one with --buildid-dir");
	return found.text;
}

static struct kmapx_path own;

/* A command that fails early leaves no folder beside the output that it did not write. */
static void remove_own_if_empty(void)
{
	kmapx_cache_remove_if_empty(own.text);
}

const char *cache_choose_own(const char *output)
{
	static struct kmapx_path whole;
	struct kmapx_error why, error;
	struct stat status;

	if (kmapx_cache_prepare(cache_of_perf(), &why) == 0)
		return NULL;
	if (cache_option)
		cli_fail(&why);
	if (!output || strcmp(output, "-") == 0 ||
	    (stat(output, &status) == 0 && !S_ISREG(status.st_mode)))
		output = "perf.data";
	own = kmapx_path_of("%s.debug", output);
	atexit(remove_own_if_empty);
	if (kmapx_cache_prepare(own.text, &error) || !realpath(own.text, whole.text))
		cli_die("%s, nor %s: give a folder for perf's build-id cache with --buildid-dir",
			why.message, own.text);
	if (strlen(whole.text) > KMAPX_PERF_PATH_MAX - ROOM_WITHIN)
		cli_die("%s, and %s is too long a path for perf: give a folder with --buildid-dir",
			why.message, whole.text);
	cli_warn(
		"%s, so the symbols go into %s. For annotate, lock and kmem, give perf that as its --buildid-dir",
		why.message, whole.text);
	return whole.text;
}
