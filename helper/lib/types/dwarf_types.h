/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns DWARF's types into BTF, each only once however many units describe it. */
#ifndef KMAPX_TYPES_DWARF_TYPES_H
#define KMAPX_TYPES_DWARF_TYPES_H

#include "model/snapshot.h"
#include "util/dlopen.h"

/* Points @child at each child of @die in turn. Damaged DWARF ends the loop early. */
#define for_each_child(child, die)                                \
	for (int status_ = dwarf_child(die, child); status_ == 0; \
	     status_ = dwarf_siblingof(child, child))

/* A struct or union whose members have yet to get their types. */
struct kmapx_unfinished_struct {
	Dwarf_Die die;
	uint32_t id;
};

/* Set @btf and @big_endian, and zero the rest. */
struct kmapx_dwarf_types {
	/* Where the converted types go. */
	struct btf *btf;
	bool big_endian;
	/* A tsearch() tree of the types that have been converted. */
	void *cache;
	KMAPX_ARRAY(struct kmapx_unfinished_struct) unfinished;
};

void kmapx_dwarf_types_deinit(struct kmapx_dwarf_types *converter);
/*
 * Converts the type that @die has, and returns its id: 0 for void, -ENOMEM, or another negative
 * errno if BTF can't hold the type.
 */
int kmapx_dwarf_type_of(struct kmapx_dwarf_types *converter, Dwarf_Die *die);

/* Fills in @type with the DIE that @die's DW_AT_type refers to. Returns false if it has none. */
bool kmapx_dwarf_get_type(Dwarf_Die *die, Dwarf_Die *type);

#endif
