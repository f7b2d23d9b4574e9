// SPDX-License-Identifier: LGPL-2.1-or-later
/* Keeps the module's events file open, and reads on from where it stopped. */
#include "kernel/follower.h"
#include "format/events.h"
#include "kernel/watch.h"
#include "model/builder.h"

/*
 * @wall_ns is the time of day when the log was opened. A suspend stops the log's clocks, so after
 * one that says nothing of earlier events.
 */
static int add_wall(struct kmapx_history *history, uint64_t wall_ns)
{
	int64_t slept_ns = kmapx_clock_ns(CLOCK_BOOTTIME);
	struct kmapx_wall_step step = { .ahead_ns = wall_ns - history->until.mono_ns };

	slept_ns -= kmapx_clock_ns(CLOCK_MONOTONIC);
	if (slept_ns > (int64_t)KMAPX_SECOND_NS)
		step.from_ns = history->until.mono_ns;
	return wall_ns < history->until.mono_ns ? 0 : kmapx_array_push(&history->wall, step);
}

int kmapx_follower_open(struct kmapx_follower *follower, struct kmapx_error *error)
{
	struct kmapx_title title;
	int err = kmapx_module_file_open(kmapx_events_schema.name, &follower->lines, error);
	uint64_t wall_ns = (uint64_t)kmapx_clock_ns(CLOCK_REALTIME);

	if (err)
		return err;
	follower->log = kmapx_draft_create();
	err = follower->log ? kmapx_title_read(&follower->lines, &title, error) :
			      kmapx_fail_memory(error);
	if (!err)
		err = kmapx_history_read(follower->log, &title, &follower->lines, error);
	if (!err && add_wall(follower->log->history, wall_ns))
		err = kmapx_fail_memory(error);
	if (err)
		kmapx_follower_close(follower);
	return err;
}

void kmapx_follower_close(struct kmapx_follower *follower)
{
	kmapx_lines_close(&follower->lines);
	kmapx_snapshot_unref(follower->log);
	follower->log = NULL;
}

int kmapx_follower_read(struct kmapx_follower *follower, struct kmapx_error *error)
{
	kmapx_lines_resume(&follower->lines);
	return kmapx_history_read_events(follower->log, &follower->lines, SIZE_MAX, error);
}
