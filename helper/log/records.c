// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows JSON records that have a line for each field. journalctl's json-pretty prints the fields
 * in any order, so a message's time may come only after it.
 */
#include "log/log.h"

static void keep_late_stamp(struct kmapx_records *records, const struct kmapx_stamp *stamp)
{
	const struct kmapx_late_stamp late = { .line = records->message_line, .stamp = *stamp };
	size_t count = records->late.count;

	if (count && records->late.at[count - 1].line == late.line)
		records->late.count--;
	xarray_push(&records->late, late);
}

void kmapx_records_learn(struct kmapx_records *records, const struct kmapx_log_line *line)
{
	const struct kmapx_stamp *stamp = &line->stamp;
	const char *text = line->text.at;
	size_t length = line->text.count;

	if (length && text[length - 1] == '{') {
		records->first_line = line->number;
		records->message_line = 0;
		return;
	}
	if (records->first_line && !strchr(text, '"'))
		records->first_line = 0;
	if (!records->first_line)
		return;

	if (line->mentions.count && !stamp->clock && strstr(text, "\"MESSAGE\"")) {
		records->message_line = line->number;
		return;
	}
	if (!records->message_line || !stamp->awaits_message)
		return;
	if (stamp->clock || kmapx_stamp_is_date(stamp))
		keep_late_stamp(records, stamp);
}

void kmapx_records_complete(struct kmapx_records *records, struct kmapx_log_line *line)
{
	const struct kmapx_late_stamp *late;

	if (records->nr_used == records->late.count)
		return;
	late = &records->late.at[records->nr_used];
	/* In a pipe, the time may have come only after its line was printed. */
	if (late->line <= line->number)
		records->nr_used++;
	if (late->line == line->number) {
		line->stamp.clock = late->stamp.clock;
		line->stamp.ns = late->stamp.ns;
		line->stamp.date = late->stamp.date;
	}
	if (records->nr_used == records->late.count) {
		records->late.count = 0;
		records->nr_used = 0;
	}
}
