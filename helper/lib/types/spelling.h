/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Types as text, in which the module's declarations and the shipped table both give them. */
#ifndef KMAPX_TYPES_SPELLING_H
#define KMAPX_TYPES_SPELLING_H

#include "types/types.h"

/* A hash table of the named types of the kernel's own BTF. Each chain is in order of id. */
struct kmapx_type_index {
	const struct btf *base;
	/* The id of each chain's first type; and by id, that of the next. 0 ends a chain. */
	uint32_t *heads, *next;
};

/* Returns 0 or -ENOMEM. Either way, kmapx_type_index_deinit() must follow. */
int kmapx_type_index_init(struct kmapx_type_index *index, const struct btf *base);
void kmapx_type_index_deinit(struct kmapx_type_index *index);

/* What a spelling may name. */
enum kmapx_spelling_scope {
	/* The base's types and the owner's own, and behind a pointer any struct at all. */
	KMAPX_SPELLING_ANY,
	/* The same, for an owner that has no named types of its own. */
	KMAPX_SPELLING_BASE_OR_POINTER,
	KMAPX_SPELLING_BASE_ONLY,
};

/*
 * Returns the id of the type with @spelling, which is 0 for void. @btf builds on @index's base, and
 * gets the types that have to be made. Returns -ENOMEM, or another errno if there is no such type.
 */
int kmapx_spelling_parse(const struct kmapx_type_index *index, struct btf *btf,
			 enum kmapx_spelling_scope scope, const char *spelling);
/* Whether the type with that @id is no larger than @variable, and with @must_fill no smaller. */
bool kmapx_type_fits(const struct btf *btf, int id, const struct kmapx_entry *variable,
		     bool must_fill);

#endif
