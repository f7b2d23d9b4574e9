// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/follower.h"
#include "table/events.h"

static int read_log(struct kmapx_follower *follower, struct kmapx_error *error)
{
	struct kmapx_lines *lines = &follower->lines;
	struct kmapx_title title;
	int err = kmapx_lines_next(lines, error);

	if (err < 0)
		return err;
	if (!err || !kmapx_title_starts(lines->text))
		return kmapx_lines_fail(lines, error, "expected a title that starts '# kmapx'");
	err = kmapx_title_parse(lines->text, &title, error);
	return err ? err : kmapx_history_read(follower->map, &title, lines, error);
}

int kmapx_follower_open(struct kmapx_follower *follower, struct kmapx_error *error)
{
	int err = kmapx_live_find("events", &follower->file, error);

	if (err)
		return err;
	err = kmapx_lines_open(&follower->lines, follower->file.path, error);
	if (err) {
		kmapx_live_explain(err, &follower->file, error);
		return err;
	}
	follower->map = kmapx_map_create();
	err = follower->map ? read_log(follower, error) : kmapx_fail_memory(error);
	if (err)
		kmapx_follower_close(follower);
	return err;
}

void kmapx_follower_close(struct kmapx_follower *follower)
{
	kmapx_lines_close(&follower->lines);
	kmapx_map_destroy(follower->map);
	follower->map = NULL;
}

int kmapx_follower_read(struct kmapx_follower *follower, struct kmapx_error *error)
{
	kmapx_lines_resume(&follower->lines);
	return kmapx_history_read_events(follower->map, &follower->lines, SIZE_MAX, error);
}

void kmapx_follower_hand_over(struct kmapx_follower *follower, struct kmapx_map *map)
{
	/* Events are matched to modules by load_id, which only the module's tables have. */
	if (map->kernel.bounds_only)
		return;
	kmapx_history_destroy(map->history);
	map->history = follower->map->history;
	follower->map->history = NULL;
}
