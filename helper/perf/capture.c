// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies modules' code from /proc/kcore while they are loaded. Nothing keeps a module there during
 * the copy, so a copy counts only once the live log has shown that its module stayed.
 */
#include "perf/exact.h"

/* Past this, modules get names but no code. */
#define TOTAL_SIZE_MAX ((uint64_t)48 << 20)

static bool is_copy_of(const struct kmapx_capture *capture, const struct kmapx_region *region)
{
	if (capture->kind != region->kind || capture->size != region->size)
		return false;
	return capture->load_id == region->owner->load_id ||
	       kmapx_build_id_equal(&capture->build_id, &region->owner->build_id);
}

/* Returns the oldest copy of @region, confirmed or not; or NULL. */
static struct kmapx_capture *find_copy(const struct kmapx_captures *captures,
				       const struct kmapx_region *region)
{
	struct kmapx_capture *capture;

	kmapx_array_for_each(capture, &captures->list)
		if (is_copy_of(capture, region))
			return capture;
	return NULL;
}

static void drop_copy(struct kmapx_captures *captures, size_t index)
{
	struct kmapx_capture *capture = &captures->list.at[index];

	captures->total_size -= capture->size;
	free(capture->bytes);
	captures->list.count--;
	memmove(capture, capture + 1, (captures->list.count - index) * sizeof(*capture));
}

/*
 * Init code is copied before its module's build-id is known. Once that is, the copy may turn out to
 * repeat the older one, @kept.
 */
static void learn_build_id(struct kmapx_captures *captures, struct kmapx_capture *kept,
			   const struct kmapx_region *region)
{
	const size_t kept_index = (size_t)(kept - captures->list.at);

	kept->build_id = region->owner->build_id;
	for (size_t i = captures->list.count - 1; i > kept_index; i--) {
		const struct kmapx_capture *later = &captures->list.at[i];

		if (later->load_id == region->owner->load_id && later->kind == region->kind)
			drop_copy(captures, i);
	}
}

/* A module's init code is wanted while it loads, and its other code from then on. */
static bool is_wanted(const struct kmapx_region *region)
{
	if (!region->owner->has_load_id || !region->size)
		return false;
	if (region->owner->state == KMAPX_LOADING)
		return region->kind == KMAPX_INIT_TEXT;
	return region->kind == KMAPX_TEXT;
}

/* The names are of use without the code, so a copy that can't be had is no error. */
static void add_copy(struct kmapx_captures *captures, const struct kmapx_region *region)
{
	struct kmapx_capture capture = {
		.build_id = region->owner->build_id,
		.load_id = region->owner->load_id,
		.kind = region->kind,
		.size = region->size,
	};
	struct kmapx_error ignored;

	if (region->size > TOTAL_SIZE_MAX - captures->total_size)
		return;
	capture.bytes = malloc(region->size);
	if (!capture.bytes ||
	    kmapx_target_read_code(captures->target, region, capture.bytes, &ignored)) {
		free(capture.bytes);
		return;
	}
	xarray_push(&captures->list, capture);
	captures->total_size += capture.size;
}

void kmapx_captures_take(struct kmapx_captures *captures, const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *region;

	if (!captures->target)
		return;
	kmapx_array_for_each(region, &snap->regions) {
		struct kmapx_capture *found;

		if (!kmapx_region_is_code(region))
			continue;
		found = find_copy(captures, region);
		if (found)
			learn_build_id(captures, found, region);
		else if (is_wanted(region))
			add_copy(captures, region);
	}
}

static bool may_have_been_freed(const struct kmapx_capture *capture,
				const struct kmapx_history *log, size_t first_event)
{
	for (size_t i = first_event; i < log->events.count; i++) {
		const struct kmapx_event *event = &log->events.at[i];

		if (event->type == KMAPX_EVENT_LOST)
			return true;
		if (kmapx_event_module(event)->load_id == capture->load_id &&
		    kmapx_event_frees(event, capture->kind))
			return true;
	}
	return false;
}

void kmapx_captures_confirm(struct kmapx_captures *captures, const struct kmapx_history *log,
			    size_t first_event)
{
	/* The new copies are the last. */
	for (size_t i = captures->list.count; i-- > 0;) {
		struct kmapx_capture *capture = &captures->list.at[i];

		if (capture->is_confirmed)
			break;
		if (may_have_been_freed(capture, log, first_event))
			drop_copy(captures, i);
		else
			capture->is_confirmed = true;
	}
}

const struct kmapx_capture *kmapx_captures_find(const struct kmapx_captures *captures,
						const struct kmapx_region *region)
{
	const struct kmapx_capture *capture = find_copy(captures, region);

	return capture && capture->is_confirmed ? capture : NULL;
}

void kmapx_captures_deinit(struct kmapx_captures *captures)
{
	struct kmapx_capture *capture;

	kmapx_array_for_each(capture, &captures->list)
		free(capture->bytes);
	free(captures->list.at);
}
