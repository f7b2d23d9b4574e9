/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parts of a variable, such as ".comm[2]": from a path to a place, and back. */
#ifndef KMAPX_TYPES_MEMBER_H
#define KMAPX_TYPES_MEMBER_H

#include "types/types.h"

/* Bytes within a variable. A bit-field has every byte that it touches. */
struct kmapx_member {
	uint64_t offset, size;
};

/* An empty @path is the whole variable. Its size is 0 if it is an array with no length. */
int kmapx_member_find(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      const char *path, struct kmapx_member *member, struct kmapx_error *error);
/*
 * The path of the innermost part that holds the byte at @offset, to free(). It stops short where
 * several do, as in a union. Returns NULL if the variable has no type, or no such part.
 */
char *kmapx_member_at(const struct kmapx_types *types, const struct kmapx_symbol *variable,
		      uint64_t offset);

#endif
