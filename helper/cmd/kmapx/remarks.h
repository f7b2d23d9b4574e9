/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user of decode, once each, what its notes rest on and why some are left out. */
#ifndef KMAPX_KMAPX_REMARKS_H
#define KMAPX_KMAPX_REMARKS_H

#include "log/notes.h"

/* For one file. The rest starts as zeros. */
struct remarks {
	const char *path;
	const struct kmapx_snapshot *snap;

	bool told_contradiction, told_other_build, told_unplaced, told_doubt, told_assumed_load,
		told_untimely, told_date;
	uint64_t told_offset;
	/* The last line whose notes were assumed, or 0. */
	size_t assumed_line;
};

void remarks_make(struct remarks *remarks, const struct kmapx_log_line *line,
		  const struct kmapx_verdict *verdict, const struct kmapx_notes *notes);

#endif
