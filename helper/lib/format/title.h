/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The line that starts a table: "# kmapx NAME VERSION key=value ...". */
#ifndef KMAPX_FORMAT_TITLE_H
#define KMAPX_FORMAT_TITLE_H

#include "model/snapshot.h"
#include "util/lines.h"

struct kmapx_title {
	const char *table;
	uint64_t version, rows;
	/* Its strings point into the line. */
	struct kmapx_kernel kernel;
	/* Regions and text sizes are upper bounds, worked out without the module. */
	bool bounds_only;
	/* Only a history has these: when it was read, and the steps of the time of day. */
	struct kmapx_time until;
	const char *wall;
};

bool kmapx_title_starts(const char *line);
int kmapx_title_parse(char *line, struct kmapx_title *title, struct kmapx_error *error);
/* The same for the next line, which must be a title. */
int kmapx_title_read(struct kmapx_lines *lines, struct kmapx_title *title,
		     struct kmapx_error *error);
int kmapx_title_adopt(struct kmapx_snapshot *draft, const struct kmapx_kernel *kernel, bool first,
		      struct kmapx_error *error);

/* The title that one of @snap's tables gets. It points into @snap. */
struct kmapx_title kmapx_title_of(const struct kmapx_snapshot *snap, const char *table,
				  size_t rows);
void kmapx_title_print(FILE *to, const struct kmapx_title *title);

#endif
