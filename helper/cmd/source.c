// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the common options into calls of the library. */
#include "source.h"
#include "cli.h"
#include "lacking.h"
#include "output.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/libbpf.h>
#endif

struct kmapx_request source_request(struct kmapx_request request)
{
#ifndef KMAPX_LACKS_LIBBPF
	/* It is a setting of the whole process, which the library may not touch. */
	libbpf_set_print(NULL);
#endif
	request.path = cli_source.from;
	request.options = (struct kmapx_options){
		.size = sizeof(request.options),
		.flags = request.options.flags | (cli_source.no_refine ? KMAPX_NO_REFINE : 0) |
			 (cli_source.debuginfod ? KMAPX_DEBUGINFOD : 0),
		.arch = cli_source.arch,
		.vmlinux = cli_source.vmlinux,
	};
	return request;
}

const char *source_notice(const struct kmapx_snapshot *snap)
{
	const struct kmapx_error *why = kmapx_snapshot_fallback(snap);
	static char text[2 * sizeof(why->message)];

	snprintf(
		text, sizeof(text),
		"%s: without its tables, the ends of modules are bounds, sizes are gaps unless a matching file has them, and loads and unloads go unseen.%s%s",
		why->message, cli_advice(why) ? " " : "", cli_advice(why) ? cli_advice(why) : "");
	return text;
}

static void warn_if_degraded(const struct kmapx_snapshot *snap)
{
	static bool has_told;

	output_refuse_sources(snap);
	if (has_told || (!kmapx_snapshot_fallback(snap) && !snap->no_history))
		return;
	has_told = true;
	if (kmapx_snapshot_fallback(snap))
		cli_warn("%s", source_notice(snap));
	else
		cli_warn("no history of loads and unloads: %s", snap->no_history->message);
}

struct kmapx_snapshot *source_load(struct kmapx_request request)
{
	struct kmapx_snapshot *snap;
	struct kmapx_error error;

	/* The shell's ">" has emptied the file by now, and that is not the cause to name. */
	output_refuse_sources(NULL);
	request = source_request(request);
	if (kmapx_snapshot_open(&request, &snap, &error))
		cli_fail(&error);
	warn_if_degraded(snap);
	return snap;
}

void source_load_debuginfo(struct kmapx_debuginfo *debug, struct kmapx_request request,
			   const struct kmapx_debug_request *parts)
{
	struct kmapx_error error;

	output_refuse_sources(NULL);
	request = source_request(request);
	if (kmapx_debuginfo_open(debug, &request, parts, &error))
		cli_fail(&error);
	if (debug->types)
		output_refuse_inputs(&debug->types->inputs);
	warn_if_degraded(debug->snap);
}

struct kmapx_source *source_open(uint64_t flags, struct kmapx_snapshot **snap)
{
	struct kmapx_request request =
		source_request((struct kmapx_request){ .options.flags = flags });
	struct kmapx_source *source;
	struct kmapx_error error;

	output_refuse_sources(NULL);
	if (kmapx_open(request.path, &request.options, &source, &error))
		cli_fail(&error);
	*snap = kmapx_latest(source);
	warn_if_degraded(*snap);
	return source;
}

bool source_refresh(struct kmapx_source *source, struct kmapx_snapshot **snap)
{
	struct kmapx_error error;
	int got;

	/* Without the module, a read may lose to loads and unloads. A late answer beats none. */
	while ((got = kmapx_refresh(source, snap, &error)) == -EAGAIN)
		cli_warn("%s: trying again", error.message);
	if (got < 0)
		cli_fail(&error);
	if (got)
		warn_if_degraded(*snap);
	return got;
}

struct kmapx_snapshot *source_with_history(struct kmapx_snapshot *snap)
{
	const struct kmapx_request request = source_request((struct kmapx_request){
		.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS), .options.flags = KMAPX_WITH_HISTORY });
	struct kmapx_snapshot *fresh;
	struct kmapx_error ignored;

	if (!snap->caps.is_running || !snap->caps.has_load_ids ||
	    kmapx_snapshot_open(&request, &fresh, &ignored))
		return kmapx_snapshot_ref(snap);
	boot_continue_history(&fresh, NULL, &(struct kmapx_interlude){ 0 });
	return fresh;
}

struct kmapx_types *source_read_types(struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	const struct kmapx_request request = source_request((struct kmapx_request){ 0 });
	struct kmapx_types *types;

	if (kmapx_types_read(snap, &request.options, &types, error))
		return NULL;
	return types;
}
