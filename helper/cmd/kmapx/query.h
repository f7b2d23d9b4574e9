/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that a user means by "name", "module:name" or a glob. */
#ifndef KMAPX_KMAPX_QUERY_H
#define KMAPX_KMAPX_QUERY_H

#include "model/snapshot.h"

struct matches {
	KMAPX_ARRAY(struct kmapx_symbol) list;
};

/* Replaces @matches: exact names first, then those with a suffix. */
void query_find(const struct kmapx_snapshot *snap, const char *query, struct matches *matches);
/* Whether @text is @pattern, or fits it as a glob. */
bool query_fits(const char *pattern, const char *text);
/* The same, and '-' may stand for '_'. */
bool query_fits_owner(const char *pattern, const char *name);
/* The value of --offset, or 0 for NULL. It exits if that is no offset. */
uint64_t query_offset(const char *text);

#endif
