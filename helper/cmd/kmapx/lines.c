// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints source lines, as text or as JSON, and says once what is needed for those that are missing.
 */
#include "lines.h"
#include "perf/cache.h"
#include "srcline/srcline.h"
#include "style.h"

bool lines_wanted;

/* NULL without --lines. */
static struct kmapx_srcline_finder *finder;

void lines_open(struct kmapx_snapshot *snap)
{
	const struct kmapx_size_options options = {
		.vmlinux = cli_source.vmlinux,
		.search = !cli_source.no_refine,
		.debuginfod = cli_source.debuginfod,
	};
	struct kmapx_error error;

	if (!lines_wanted)
		return;
	finder = kmapx_srcline_finder_create(snap, &options, kmapx_cache_find().text, &error);
	if (!finder) {
		kmapx_error_prefix(&error, "no source lines");
		cli_fail(&error);
	}
}

void lines_close(void)
{
	kmapx_srcline_finder_destroy(finder);
	finder = NULL;
}

/* Returns what to do about kmapx_srcline_find()'s error @err, to free(). */
static char *advise(const struct kmapx_snapshot *snap, const struct kmapx_owner *owner, int err)
{
	const char *release = snap->kernel.release ? snap->kernel.release : "RELEASE";
	const char *other_way = "or give --debuginfod or a debug --vmlinux";
	const bool is_core = kmapx_owner_is_core(owner);
	const bool is_named = is_core && cli_source.vmlinux;

	if (err == -ENODATA && !is_core)
		return xstrdup("Use a file from 'kmapx save', or a folder that has /sys/module");
	if (err == -ENOENT && cli_source.no_refine && !is_named)
		return xstrdup("With --no-refine, none is looked for");

	if (!is_core)
		other_way = "or give --debuginfod, or a --vmlinux that has the modules beside it";
	else if (!snap->kernel.build_id.size)
		other_way = "and name its vmlinux with --vmlinux";
	return xasprintf(
		"Install the kernel's debug package (linux-image-%s-dbg, -dbgsym or kernel-debuginfo), %s",
		release, other_way);
}

/* One debug package has the files of all the kernel's own modules, so one message is enough. */
static void warn_once(const struct kmapx_snapshot *snap, const struct kmapx_owner *owner, int err,
		      const struct kmapx_error *error)
{
	static bool has_warned;
	char *advice;

	if (has_warned)
		return;
	has_warned = true;
	advice = advise(snap, owner, err);
	cli_warn("no source lines for %s: %s. %s", owner->name, error->message, advice);
	free(advice);
}

static struct kmapx_srclines find(const struct kmapx_snapshot *snap,
				  const struct kmapx_symbol *symbol, uint64_t offset,
				  bool is_return)
{
	struct kmapx_srclines lines = { 0 };
	struct kmapx_error error;
	int err;

	/* The call ends just before its return address. No call returns to a function's start. */
	if (offset && (is_return || offset == symbol->size))
		offset--;
	err = kmapx_srcline_find(finder, symbol, offset, &lines, &error);
	if (err)
		warn_once(snap, symbol->owner, err, &error);
	return lines;
}

void lines_print(const struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
		 uint64_t offset, bool is_return)
{
	struct kmapx_srclines lines;

	if (!finder)
		return;
	lines = find(snap, symbol, offset, is_return);
	for (size_t i = 0; i < lines.list.count; i++) {
		const struct kmapx_srcline *line = &lines.list.at[i];
		/* The last function is the symbol, which has been printed. */
		const bool is_inlined = i + 1 < lines.list.count;

		fputs_unlocked(i ? ", inlined at " : " at ", stdout);
		kmapx_name_print(stdout, line->file, KMAPX_ESCAPE_TERMINAL);
		if (line->line)
			printf(":%u", line->line);
		if (is_inlined && line->function) {
			fputs_unlocked(" in ", stdout);
			style_print_name(line->function);
		}
	}
	kmapx_srclines_deinit(&lines);
}

void lines_print_json(const struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
		      uint64_t offset)
{
	struct kmapx_srclines lines;

	if (!finder)
		return;
	lines = find(snap, symbol, offset, false);
	fputs(",\"lines\":[", stdout);
	for (size_t i = 0; i < lines.list.count; i++) {
		const struct kmapx_srcline *line = &lines.list.at[i];

		fputs(i ? ",{\"file\":" : "{\"file\":", stdout);
		json_print_name(line->file, 0);
		if (line->line)
			printf(",\"line\":%u", line->line);
		else
			fputs(",\"line\":null", stdout);
		json_print_symbol_name(",\"function\":", line->function);
		putchar('}');
	}
	putchar(']');
	kmapx_srclines_deinit(&lines);
}
