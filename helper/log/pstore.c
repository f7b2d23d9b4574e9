// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells which of pstore's parts belong to one dump, and so to one boot. Part 1 has a dump's newest
 * lines. A folder lists the parts in that order, and those of an oops and its panic in turns, while
 * systemd's archive has them oldest first. Two dumps are never joined: ramoops leaves the records
 * of earlier boots among the new ones.
 */
#include "log/log.h"

static bool is_next_part(const struct kmapx_pstore_dump *dump,
			 const struct kmapx_pstore_header *header)
{
	if (header->part == dump->last.part + 1)
		return dump->order != KMAPX_OLDEST_FIRST;
	return header->part == dump->last.part - 1 && dump->order != KMAPX_NEWEST_FIRST;
}

/* The times of the part that has just ended bound those of the next. */
static void continue_dump(struct kmapx_pstore_dump *dump, const struct kmapx_pstore_header *header)
{
	dump->order = header->part > dump->last.part ? KMAPX_NEWEST_FIRST : KMAPX_OLDEST_FIRST;
	dump->last = *header;
	if (dump->seen.first_ns > dump->seen.last_ns)
		return;
	if (dump->order == KMAPX_NEWEST_FIRST)
		dump->allowed.last_ns = dump->seen.first_ns;
	else
		dump->allowed.first_ns = dump->seen.last_ns;
	dump->seen = KMAPX_EMPTY_PERIOD;
}

bool kmapx_pstore_start_part(struct kmapx_pstore *pstore, const struct kmapx_pstore_header *header)
{
	struct kmapx_pstore_dump *dump = &pstore->dumps[header->count % ARRAY_SIZE(pstore->dumps)];
	bool has_same_name = dump->last.part && dump->last.count == header->count &&
			     dump->last.is_oops == header->is_oops;

	pstore->current = dump;
	if (has_same_name && is_next_part(dump, header)) {
		continue_dump(dump, header);
		return true;
	}
	*dump = (struct kmapx_pstore_dump){ .last = *header };
	dump->seen = KMAPX_EMPTY_PERIOD;
	dump->allowed = KMAPX_WHOLE_BOOT;
	return false;
}

bool kmapx_pstore_add_time(struct kmapx_pstore *pstore, uint64_t ns)
{
	const uint64_t disorder_ns = KMAPX_DISORDER_SECONDS * KMAPX_SECOND_NS;
	struct kmapx_pstore_dump *dump = pstore->current;

	if (ns + disorder_ns < dump->allowed.first_ns ||
	    ns - kmapx_min(ns, disorder_ns) > dump->allowed.last_ns)
		return false;
	dump->seen.first_ns = kmapx_min(dump->seen.first_ns, ns);
	dump->seen.last_ns = kmapx_max(dump->seen.last_ns, ns);
	return true;
}

void kmapx_pstore_leave(struct kmapx_pstore *pstore)
{
	if (pstore->current)
		*pstore->current = (struct kmapx_pstore_dump){ 0 };
	pstore->current = NULL;
}
