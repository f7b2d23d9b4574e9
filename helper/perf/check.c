// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checks that a snapshot can name a recording's samples: that it is of the same kernel and boot,
 * and knows of every load and unload during the recording.
 */
#include <inttypes.h>
#include <limits.h>

#include "perf/exact.h"

/* perf calls a module "[name]" or "/folder/name.ko.xz". Returns where the name starts. */
static const char *module_file_name(const struct kmapx_mapping *mapping)
{
	if (mapping->path[0] == '/')
		return strrchr(mapping->path, '/') + 1;
	return mapping->path + 1;
}

bool kmapx_mapping_is_of(const struct kmapx_mapping *mapping, const struct kmapx_owner *module)
{
	const char *rest = kmapx_skip_module_name(module_file_name(mapping), module->name);

	if (!rest || (*rest != ']' && !kmapx_starts_with(rest, ".ko")))
		return false;
	return !kmapx_build_ids_differ(&mapping->build_id, &module->build_id);
}

static const struct kmapx_owner *find_module_by_name(const struct kmapx_mapping *mapping,
						     const struct kmapx_snapshot *snap)
{
	const char *file = module_file_name(mapping);
	const char *end = strstr(file, ".ko");
	char name[NAME_MAX + 1];

	if (!end)
		end = strchrnul(file, ']');
	snprintf(name, sizeof(name), "%.*s", (int)(end - file), file);
	return kmapx_module_find(snap, name);
}

/* perf's record starts at the module's base or at its .text. */
static bool is_at_module(const struct kmapx_mapping *mapping, const struct kmapx_owner *module)
{
	const struct kmapx_snapshot *snap = module->snapshot;
	const struct kmapx_region *region = kmapx_region_find(snap, mapping->start);

	if (mapping->start == module->base || (region && region->owner == module))
		return true;
	if (snap->caps.has_exact_regions || module->has_base)
		return false;
	/* kallsyms alone gives neither address, only symbols that follow them. */
	return kmapx_symtab_range(module->symtab, mapping->start, mapping->size).count > 0;
}

const struct kmapx_owner *kmapx_mapping_find_module(const struct kmapx_mapping *mapping,
						    const struct kmapx_snapshot *snap)
{
	const struct kmapx_owner *module = find_module_by_name(mapping, snap);

	if (!module || !kmapx_mapping_is_of(mapping, module) || !is_at_module(mapping, module))
		return NULL;
	return module;
}

/*
 * The core's record has one symbol's name and address, which KASLR moves with each boot. Returns
 * that symbol in @snap, or NULL if either lacks it.
 */
static const struct kmapx_entry *find_reference(const struct kmapx_summary *summary,
						const struct kmapx_snapshot *snap)
{
	const struct kmapx_mapping *core = &summary->core;
	const struct kmapx_entry *reference;
	bool is_truly_at_zero;

	if (!core->path)
		return NULL;
	reference = kmapx_core_entry(snap, core->path + strlen(PERF_KERNEL_NAME));
	if (!reference || core->pgoff)
		return reference;
	/* kptr_restrict shows perf only zeros, and so no size. But s390's _text can be at 0 too. */
	is_truly_at_zero = !reference->address && core->size && core->size != UINT64_MAX;
	return is_truly_at_zero ? reference : NULL;
}

bool kmapx_summary_has_core_address(const struct kmapx_summary *summary,
				    const struct kmapx_snapshot *snap)
{
	return !summary->has_unchecked_boot && find_reference(summary, snap);
}

static int check_boot(const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
		      struct kmapx_error *error)
{
	const struct kmapx_entry *reference = find_reference(summary, snap);

	if (!reference || reference->address == summary->core.pgoff)
		return 0;
	return kmapx_fail(error, EINVAL,
			  "%s and %s are from different boots: %s is at 0x%" PRIx64
			  " and at 0x%" PRIx64,
			  summary->recording->path, snap->origin,
			  kmapx_entry_name(kmapx_core(snap), reference), summary->core.pgoff,
			  reference->address);
}

int kmapx_summary_check_kernel(const struct kmapx_summary *summary,
			       const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	const struct kmapx_build_id *id = &summary->core.build_id;
	const struct kmapx_kernel *kernel = &snap->kernel;
	const char *path = summary->recording->path;

	if (!kmapx_id_is_derived(id) && kmapx_build_ids_differ(id, &kernel->build_id))
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different kernels: build-ids %s and %s", path,
				  snap->origin, kmapx_build_id_format(id).text,
				  kmapx_build_id_format(&kernel->build_id).text);
	if (summary->release && kernel->release && strcmp(summary->release, kernel->release) != 0)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from different kernels: releases %s and %s", path,
				  snap->origin, summary->release, kernel->release);
	if (kernel->byte_order_basis == KMAPX_BYTE_ORDER_KNOWN &&
	    summary->recording->big_endian != kernel->big_endian)
		return kmapx_fail(error, EINVAL,
				  "%s and %s are from machines of different byte order", path,
				  snap->origin);
	return check_boot(summary, snap, error);
}

static double seconds(uint64_t ns)
{
	return (double)ns / (double)KMAPX_SECOND_NS;
}

static int check_period(const struct kmapx_summary *summary, const struct kmapx_loads *loads,
			struct kmapx_error *error)
{
	const uint64_t since = kmapx_summary_time(summary, loads->snap->history->since);
	const uint64_t until = kmapx_summary_time(summary, loads->snap->history->until);

	if (!summary->has_times)
		return kmapx_fail(error, ESTALE, "its samples have no times: record with -T");
	if (!kmapx_summary_is_on_our_clocks(summary))
		return kmapx_fail(
			error, ESTALE,
			"it is on clock %d: record on perf's default clock, or with -k mono",
			summary->clock);
	if (since > summary->first_time)
		return kmapx_fail(
			error, ESTALE,
			"the history starts too late: kmapx was loaded at %.3f s, and the first sample is at %.3f s",
			seconds(since), seconds(summary->first_time));
	/* A saved history need not say where it ends. */
	if (until && until < summary->last_time)
		return kmapx_fail(
			error, ESTALE,
			"the history ends too early: at %.3f s, and the last sample is at %.3f s",
			seconds(until), seconds(summary->last_time));
	return 0;
}

/*
 * A loss counts even after the last sample, because a lost unload had symbols that samples need. A
 * step's time may have been moved earlier, so the loss's own time is the one that bounds it.
 */
static int check_losses(const struct kmapx_summary *summary, const struct kmapx_loads *loads,
			struct kmapx_error *error)
{
	const struct kmapx_timed_event *step;

	kmapx_array_for_each(step, &loads->steps) {
		const struct kmapx_event *event = step->event;

		if (event->type != KMAPX_EVENT_LOST ||
		    kmapx_summary_time(summary, event->time) <= summary->first_time)
			continue;
		if (kmapx_event_is_gap(event))
			return kmapx_fail(error, ESTALE,
					  "kmapx has been reloaded since the first sample");
		return kmapx_fail(error, ESTALE,
				  "the history has lost %" PRIu64
				  " events, some of them since the first sample",
				  event->nr_lost);
	}
	return 0;
}

/* Without a history, a snapshot knows only when the modules last changed. */
static int check_last_change(const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
			     struct kmapx_error *error)
{
	const uint64_t changed = kmapx_summary_time(summary, snap->kernel.since);

	if (kmapx_summary_is_on_our_clocks(summary) && changed > summary->first_time &&
	    changed < summary->last_time)
		return kmapx_fail(error, ESTALE,
				  "a module came or went during it, and %s has no history",
				  snap->origin);
	return 0;
}

/* Whether the module that perf lists is, or ever was, at that address. */
static bool is_known(const struct kmapx_mapping *mapping, const struct kmapx_snapshot *snap)
{
	const struct kmapx_load_region *entry;
	size_t moment = 0;

	if (kmapx_mapping_find_module(mapping, snap))
		return true;
	if (!snap->loads)
		return false;
	while ((entry = kmapx_loads_find_next(snap->loads, moment, mapping->start))) {
		if (kmapx_mapping_find_module(mapping, entry->region->owner->snapshot))
			return true;
		moment = entry->to;
	}
	return false;
}

static int check_modules(const struct kmapx_summary *summary, const struct kmapx_snapshot *snap,
			 struct kmapx_error *error)
{
	const char *objection = snap->caps.lists_modules ? "does not" : "lists no modules";
	const struct kmapx_mapping *mapping;

	/* A start of 0 says that the addresses were hidden from perf. */
	kmapx_array_for_each(mapping, &summary->modules)
		if (mapping->start && !is_known(mapping, snap))
			return kmapx_fail(error, ESTALE, "it has %s at 0x%" PRIx64 ", and %s %s",
					  mapping->path, mapping->start, snap->origin, objection);
	return 0;
}

int kmapx_summary_check_history(const struct kmapx_summary *summary,
				const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	bool has_holes;

	if (!summary->nr_samples)
		return 0;
	if (snap->loads)
		has_holes = check_period(summary, snap->loads, error) ||
			    check_losses(summary, snap->loads, error);
	else
		has_holes = check_last_change(summary, snap, error);
	if (!has_holes && !check_modules(summary, snap, error))
		return 0;
	kmapx_error_prefix(error, "cannot make %s exact", summary->recording->path);
	return -ESTALE;
}

/* How many files of code or of data the timeline has, the recording names, and both do. */
struct file_counts {
	size_t in_timeline, in_recording, in_both;
};

/* Counts the derived ids that @is_counted picks, but for the core's. */
static struct file_counts count_files(const struct kmapx_timeline *timeline,
				      bool (*is_counted)(const struct kmapx_build_id *id))
{
	const struct kmapx_summary *summary = timeline->input.summary;
	struct file_counts counts = { 0 };
	const struct kmapx_build_id *id;
	const struct kmapx_span *span;

	kmapx_array_for_each(span, &timeline->spans) {
		id = &span->mapping.build_id;
		if (span->mapping.is_core || !span->is_first_use || !is_counted(id))
			continue;
		counts.in_timeline++;
		if (kmapx_summary_has_id(summary, id))
			counts.in_both++;
	}
	kmapx_array_for_each(id, &summary->kernel_ids)
		if (is_counted(id) && !kmapx_build_id_equal(id, &summary->core.build_id))
			counts.in_recording++;
	return counts;
}

bool kmapx_timeline_lacks_data(const struct kmapx_timeline *timeline)
{
	const struct file_counts counts = count_files(timeline, kmapx_id_is_for_data);

	return counts.in_both < counts.in_recording;
}

static int compare_places(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	if (a->start != b->start)
		return KMAPX_COMPARE(a->start, b->start);
	return kmapx_compare_ids(&a->build_id, &b->build_id);
}

/* Whether the timeline has each module's code where an earlier rewrite had it. */
static bool has_same_places(const struct kmapx_timeline *timeline)
{
	const struct kmapx_summary *summary = timeline->input.summary;
	KMAPX_ARRAY(struct kmapx_mapping) places = { 0 };
	const struct kmapx_mapping *mapping;
	const struct kmapx_span *span;
	bool is_same = true;

	kmapx_array_for_each(span, &timeline->spans)
		xarray_push(&places, span->mapping);
	kmapx_array_sort(&places, compare_places);
	kmapx_array_for_each(mapping, &summary->our_modules) {
		const struct kmapx_build_id *id = &mapping->build_id;
		size_t i;

		if (!kmapx_id_is_for_code(id) || kmapx_build_id_equal(id, &summary->core.build_id))
			continue;
		kmapx_array_bisect(i, &places, compare_places(&places.at[i], mapping) < 0);
		if (i == places.count || compare_places(&places.at[i], mapping) != 0)
			is_same = false;
	}
	free(places.at);
	return is_same;
}

/*
 * An exact recording has lost perf's list of modules, and may lack the kernel's real id. So the
 * derived ids, which are hashes of the symbols, are what is left to check it by. A module's id is
 * the same wherever it is loaded, so the addresses are compared too.
 */
bool kmapx_timeline_has_same_symbols(const struct kmapx_timeline *timeline,
				     const struct kmapx_build_id *core_id)
{
	const struct kmapx_build_id *id = &timeline->input.summary->core.build_id;
	const struct file_counts counts = count_files(timeline, kmapx_id_is_for_code);

	/* A real id has been through kmapx_summary_check_kernel(). */
	if (kmapx_id_is_derived(id) && !kmapx_build_id_equal(id, core_id))
		return false;
	if (counts.in_both != counts.in_timeline || counts.in_both != counts.in_recording)
		return false;
	return has_same_places(timeline);
}
