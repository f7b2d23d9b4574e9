/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Build-ids as text, and comparing them. */
#ifndef KMAPX_UTIL_BUILD_ID_H
#define KMAPX_UTIL_BUILD_ID_H

#include "common/build_id.h"

struct kmapx_build_id_text {
	char text[2 * KMAPX_BUILD_ID_MAX + 1];
};

/* Parses the whole of @text: pairs of hex digits, or "-" for an unknown id. */
bool kmapx_build_id_parse(const char *text, struct kmapx_build_id *id);
/* Returns lower-case hex, or "-" for an unknown id. */
struct kmapx_build_id_text kmapx_build_id_format(const struct kmapx_build_id *id);

/* An unknown id equals nothing. */
static inline bool kmapx_build_id_equal(const struct kmapx_build_id *a,
					const struct kmapx_build_id *b)
{
	return a->size && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* An unknown id differs from nothing. The kernel and older perfs pad a short id with zeros. */
static inline bool kmapx_build_ids_differ(const struct kmapx_build_id *a,
					  const struct kmapx_build_id *b)
{
	return a->size && b->size && memcmp(a->bytes, b->bytes, sizeof(a->bytes)) != 0;
}

#endif
