/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The module's "events" file, and the "history" table that is saved from it. */
#ifndef KMAPX_FORMAT_EVENTS_H
#define KMAPX_FORMAT_EVENTS_H

#include <stdio.h>

#include "format/title.h"
#include "model/history.h"
#include "util/lines.h"

bool kmapx_history_is_named(const char *table);
/* Reads what follows @title into a new draft->history. */
int kmapx_history_read(struct kmapx_snapshot *draft, const struct kmapx_title *title,
		       struct kmapx_lines *lines, struct kmapx_error *error);
/* Appends up to @most events, and stops at a title or at the end of the file. */
int kmapx_history_read_events(struct kmapx_snapshot *draft, struct kmapx_lines *lines, size_t most,
			      struct kmapx_error *error);
void kmapx_history_write(FILE *to, const struct kmapx_snapshot *snap);

#endif
