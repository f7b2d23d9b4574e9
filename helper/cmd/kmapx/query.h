/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that a user means by "name", "module:name" or a glob. */
#ifndef KMAPX_KMAPX_QUERY_H
#define KMAPX_KMAPX_QUERY_H

#include "log/view.h"

struct matches {
	KMAPX_ARRAY(struct kmapx_symbol) list;
};

/* Replaces @matches: exact names first, then those with a suffix. */
void query_find(const struct kmapx_snapshot *snap, const char *query, struct matches *matches);
/* Like query_find(), for many queries: they share the index in @view, which shows a snapshot. */
void query_find_in(const struct kmapx_view *view, const char *query, struct matches *matches);
/* Whether @text is @pattern, or fits it as a glob. */
bool query_fits(const char *pattern, const char *text);
/* Like query_fits(), for an owner's @name. '-' may stand for '_'. */
bool query_fits_owner(const char *pattern, const char *name);

#endif
