// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies modules' code from /proc/kcore, and keeps it if they were loaded all the while. */
#include "perf/capture.h"

/* Past this, modules get names but no code. */
#define TOTAL_MAX ((uint64_t)48 << 20)

static struct kmapx_capture *find(const struct kmapx_captures *captures,
				  const struct kmapx_region *region)
{
	struct kmapx_capture *capture;

	kmapx_array_for_each(capture, &captures->list)
		if (capture->kind == region->kind && capture->size == region->size &&
		    (capture->load_id == region->owner->load_id ||
		     kmapx_build_id_equal(&capture->build_id, &region->owner->build_id)))
			return capture;
	return NULL;
}

static void drop(struct kmapx_captures *captures, size_t index)
{
	struct kmapx_capture *capture = &captures->list.at[index];

	captures->total -= capture->size;
	free(capture->bytes);
	captures->list.count--;
	memmove(capture, capture + 1, (captures->list.count - index) * sizeof(*capture));
}

/*
 * Init code is taken before its module's build-id is known, and may turn out to
 * be a second copy.
 */
static void identify(struct kmapx_captures *captures, struct kmapx_capture *kept,
		     const struct kmapx_region *region)
{
	kept->build_id = region->owner->build_id;
	for (size_t i = captures->list.count - 1; &captures->list.at[i] > kept; i--)
		if (captures->list.at[i].load_id == region->owner->load_id &&
		    captures->list.at[i].kind == region->kind)
			drop(captures, i);
}

static void take(struct kmapx_captures *captures, const struct kmapx_region *region)
{
	struct kmapx_capture capture = {
		.build_id = region->owner->build_id,
		.load_id = region->owner->load_id,
		.size = region->size,
		.kind = region->kind,
		.bytes = region->size <= TOTAL_MAX - captures->total ? malloc(region->size) : NULL,
	};
	struct kmapx_error ignored;

	if (capture.bytes &&
	    kmapx_target_read_code(captures->target, region, capture.bytes, &ignored) == 0 &&
	    kmapx_array_push(&captures->list, capture) == 0)
		captures->total += capture.size;
	else
		free(capture.bytes);
}

void kmapx_captures_take(struct kmapx_captures *captures, const struct kmapx_snapshot *snap)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &snap->regions) {
		bool loading = region->owner->state == KMAPX_LOADING;
		struct kmapx_capture *found = find(captures, region);

		if (found)
			identify(captures, found, region);
		else if (captures->target && region->owner->has_load_id && region->size &&
			 region->kind == (loading ? KMAPX_INIT_TEXT : KMAPX_TEXT))
			take(captures, region);
	}
}

static bool may_be_freed(const struct kmapx_capture *capture, const struct kmapx_history *history,
			 size_t first)
{
	for (size_t i = first; history && i < history->events.count; i++) {
		const struct kmapx_event *event = &history->events.at[i];

		if (!event->snap || (kmapx_event_module(event)->load_id == capture->load_id &&
				     kmapx_event_frees(event, capture->kind)))
			return true;
	}
	return false;
}

void kmapx_captures_confirm(struct kmapx_captures *captures, const struct kmapx_history *history,
			    size_t first)
{
	for (size_t i = captures->list.count; i-- > 0;) {
		struct kmapx_capture *capture = &captures->list.at[i];

		if (!capture->confirmed && may_be_freed(capture, history, first))
			drop(captures, i);
		else
			capture->confirmed = true;
	}
}

const struct kmapx_capture *kmapx_captures_find(const struct kmapx_captures *captures,
						const struct kmapx_region *region)
{
	const struct kmapx_capture *capture = find(captures, region);

	return capture && capture->confirmed ? capture : NULL;
}

void kmapx_captures_deinit(struct kmapx_captures *captures)
{
	for (size_t i = 0; i < captures->list.count; i++)
		free(captures->list.at[i].bytes);
	free(captures->list.at);
}
