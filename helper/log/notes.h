/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be said of a line's addresses and frames, given all that the text has shown. */
#ifndef KMAPX_LOG_NOTES_H
#define KMAPX_LOG_NOTES_H

#include "log/log.h"

/* A mention that can mean several symbols has a note for each, one after another. */
struct kmapx_note {
	const struct kmapx_mention *mention;
	struct kmapx_symbol symbol;
	/* In the text's boot. */
	uint64_t address;
	/* From the symbol's start. A frame's may be past its end, in padding. */
	uint64_t offset;
	/* If set, nothing was there since this event, and @symbol is a hint that may have no name.
	 */
	const struct kmapx_event *freed;
};

struct kmapx_notes {
	KMAPX_ARRAY(struct kmapx_note) list;
	/* One of them holds only if the text is of the snapshot's boot, which nothing shows. */
	bool are_assumed;
	/* One in a module was left out, though the text may be of the snapshot's boot. */
	bool doubt_modules;
	/* One was left out, because the text's module is another build. */
	const struct kmapx_owner *other_build;
	/* One names a bare address after a module that is only assumed to have been there yet. */
	const struct kmapx_owner *assumed_module;
	/* One is for an address that several modules have had, and the line's date is in doubt. */
	bool may_be_other_load;
	/* One is for a frame in a module that, by the history, was not there at the line's time. */
	const struct kmapx_owner *untimely_module;

	/* Private to notes.c: the addresses that the line's frames stand for. */
	KMAPX_ARRAY(uint64_t) framed;
};

/* What the kernel is like now, and was like when the line was written. */
struct kmapx_scenes {
	const struct kmapx_snapshot *snap;
	const struct kmapx_moments *moments;
	/* Needed only for a verdict that the kernel was booting. */
	const struct kmapx_snapshot *booting;
};

/* Replaces @notes, which may be all zeros. Returns 0 or -ENOMEM. */
int kmapx_notes_choose(struct kmapx_notes *notes, const struct kmapx_scenes *scenes,
		       const struct kmapx_verdict *verdict, const struct kmapx_log_line *line);
void kmapx_notes_deinit(struct kmapx_notes *notes);

#endif
