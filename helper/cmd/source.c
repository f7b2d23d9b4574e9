// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the tables that the common options name, and warns of what they lack. */
#include "source.h"
#include "cli.h"
#include "crash/dump.h"
#include "lacking.h"
#include "log/log.h"
#include "model/copy.h"
#include "output.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/libbpf.h>
#endif

/* A dump that lacks many pages gets only this many lines about them. */
#define OMISSIONS_SHOWN_MAX 5

struct kmapx_request source_request(struct kmapx_request request)
{
	uint64_t flags = request.options.flags;

#ifndef KMAPX_LACKS_LIBBPF
	/* libbpf's logging is a setting of the whole process, which the library may not touch. */
	libbpf_set_print(NULL);
#endif
	if (cli_source.no_refine)
		flags |= KMAPX_NO_REFINE;
	if (cli_source.debuginfod)
		flags |= KMAPX_DEBUGINFOD;
	request.path = cli_source.from;
	request.options = (struct kmapx_options){
		.size = sizeof(request.options),
		.flags = flags,
		.arch = cli_source.arch,
		.vmlinux = cli_source.vmlinux,
	};
	return request;
}

uint64_t source_parse_offset(const char *text)
{
	uint64_t offset = 0;

	if (text && !kmapx_kaslr_parse(text, &offset))
		cli_die_usage(
			"--offset takes a hex number, such as 0x1e00000 or -0x200000, not '%s'",
			text);
	return offset;
}

const char *source_notice(const struct kmapx_snapshot *snap)
{
	const struct kmapx_error *why = kmapx_snapshot_fallback(snap);
	const char *advice = cli_advice(why);
	static char text[3 * sizeof(why->message)];
	char reasons[2 * sizeof(why->message) + sizeof(", and ")];

	if (snap->no_kcore_tables)
		snprintf(reasons, sizeof(reasons), "%s, and %s", why->message,
			 snap->no_kcore_tables->message);
	else
		snprintf(reasons, sizeof(reasons), "%s", why->message);
	snprintf(
		text, sizeof(text),
		"%s. So the ends of modules are upper bounds, a size may be only the gap to the next symbol, and loads and unloads go unseen.%s%s",
		reasons, advice ? " " : "", advice ? advice : "");
	return text;
}

/* Comes before a load: if the shell's ">" has emptied an input, that is the cause to name. */
static struct kmapx_request begin_load(struct kmapx_request request)
{
	output_refuse_sources(NULL);
	return source_request(request);
}

static void move_by_offset(struct kmapx_snapshot **snap)
{
	uint64_t offset = source_parse_offset(cli_source.offset);
	struct kmapx_snapshot *moved;
	struct kmapx_error error;

	if (!offset)
		return;
	/* The result would pass for the boot that it names. */
	if ((*snap)->caps.lists_modules || (*snap)->caps.is_dumped || (*snap)->kernel.boot_id)
		cli_die("--offset is for a kernel image or a System.map, but %s already has a boot's addresses",
			(*snap)->origin);
	if (kmapx_snapshot_move(*snap, offset, &moved, &error))
		cli_fail(&error);
	kmapx_snapshot_unref(*snap);
	*snap = moved;
}

/* Does to a snapshot that has just been loaded what only a command can. */
static void amend(struct kmapx_snapshot **snap)
{
	boot_add_kept_to_dump(snap);
	move_by_offset(snap);
}

static void warn_of_omissions(const struct kmapx_snapshot *snap)
{
	size_t count = kmapx_min(snap->omissions.count, (size_t)OMISSIONS_SHOWN_MAX);

	for (size_t i = 0; i < count; i++)
		cli_warn("%s", snap->omissions.at[i]);
	if (count < snap->omissions.count)
		cli_warn("%zu more parts are missing: 'kmapx check' lists them",
			 snap->omissions.count - count);
}

/* Whether the kmapx module is loaded, though @why it gave no tables. */
static bool is_loaded_in_vain(const struct kmapx_error *why)
{
	return why->cause != KMAPX_CAUSE_NO_MODULE && why->cause != KMAPX_CAUSE_OTHER;
}

static void warn_of_unused_module(const struct kmapx_error *why)
{
	const char *advice = cli_advice(why);

	cli_warn("%s, so /proc/kcore is read instead.%s%s", why->message, advice ? " " : "",
		 advice ? advice : "");
}

/* Comes after a load, which alone can tell all the files that were read. Warns only once. */
static void end_load(const struct kmapx_snapshot *snap)
{
	const struct kmapx_error *no_module = kmapx_snapshot_fallback(snap);
	static bool has_warned;

	output_refuse_sources(snap);
	if (has_warned)
		return;
	if (no_module && !snap->caps.has_exact_regions)
		cli_warn("%s", source_notice(snap));
	else if (no_module && is_loaded_in_vain(no_module))
		warn_of_unused_module(no_module);
	else if (snap->no_history)
		cli_warn("no history of loads and unloads: %s", snap->no_history->message);
	else if (snap->omissions.count)
		warn_of_omissions(snap);
	else
		return;
	has_warned = true;
}

struct kmapx_snapshot *source_load(struct kmapx_request request)
{
	struct kmapx_snapshot *snap;
	struct kmapx_error error;

	request = begin_load(request);
	if (kmapx_snapshot_open(&request, &snap, &error))
		cli_fail(&error);
	amend(&snap);
	end_load(snap);
	return snap;
}

void source_load_debuginfo(struct kmapx_debuginfo *debug, struct kmapx_request request,
			   const struct kmapx_debug_request *parts)
{
	struct kmapx_debug_request amended = *parts;
	struct kmapx_error error;

	amended.amend = amend;
	request = begin_load(request);
	if (kmapx_debuginfo_open(debug, &request, &amended, &error))
		cli_fail(&error);
	if (debug->types)
		output_refuse_inputs(&debug->types->inputs);
	end_load(debug->snap);
	cli_report_missing(debug->incomplete, "code or unwind tables for part of the kernel",
			   false);
}

struct kmapx_source *source_open(uint64_t flags, struct kmapx_snapshot **snap)
{
	struct kmapx_request request = begin_load((struct kmapx_request){ .options.flags = flags });
	struct kmapx_source *source;
	struct kmapx_error error;

	if (kmapx_open(request.path, &request.options, &source, &error))
		cli_fail(&error);
	*snap = kmapx_latest(source);
	amend(snap);
	end_load(*snap);
	return source;
}

bool source_refresh(struct kmapx_source *source, struct kmapx_snapshot **snap)
{
	struct kmapx_error error;
	int got;

	if (!(*snap)->caps.is_running)
		return false;
	/* Without the module, a read may lose to loads and unloads. A late answer beats none. */
	while ((got = kmapx_refresh(source, snap, &error)) == -EAGAIN)
		cli_warn("%s: trying again", error.message);
	if (got < 0)
		cli_fail(&error);
	if (got)
		end_load(*snap);
	return got > 0;
}

struct kmapx_snapshot *source_with_history(struct kmapx_snapshot *snap)
{
	const struct kmapx_request request = source_request((struct kmapx_request){
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS), .options.flags = KMAPX_WITH_HISTORY });
	struct kmapx_snapshot *fresh;
	struct kmapx_error error;

	if (snap->caps.is_dumped && !snap->history) {
		if (kmapx_dump_add_history(snap, NULL, &fresh, &error))
			cli_fail(&error);
		return fresh;
	}
	if (!snap->caps.is_running || !snap->caps.has_load_ids)
		return kmapx_snapshot_ref(snap);
	if (kmapx_snapshot_open(&request, &fresh, &error))
		return kmapx_snapshot_ref(snap);
	boot_continue_history(&fresh, NULL, &(struct kmapx_observations){ 0 });
	return fresh;
}

struct kmapx_types *source_read_types(struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	const struct kmapx_request request = source_request((struct kmapx_request){ 0 });
	struct kmapx_types *types;

	return kmapx_types_read(snap, &request.options, true, &types, error) ? NULL : types;
}
