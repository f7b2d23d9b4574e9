/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Types as docs/formats.md spells them, such as "[4] * const struct:file:232". */
#ifndef KMAPX_TYPES_SPELLING_H
#define KMAPX_TYPES_SPELLING_H

#include "model/snapshot.h"

struct btf;

struct kmapx_type_name {
	uint64_t hash;
	uint32_t id;
};

/* The base's types, by name. Free ->list.at when done. */
struct kmapx_type_names {
	KMAPX_ARRAY(struct kmapx_type_name) list;
};

int kmapx_type_names_init(struct kmapx_type_names *names, const struct btf *base);

/*
 * Returns the type's id in @types, which builds on that base. Pointers, arrays and the like are
 * added to it. Returns -ENOENT if a name fits no type there, or fits types that differ.
 */
int kmapx_type_parse(struct btf *types, const struct kmapx_type_names *names, const char *spelling);

#endif
