/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns DWARF's types into BTF, each only once however many units describe it. */
#ifndef KMAPX_TYPES_DWARF_TYPES_H
#define KMAPX_TYPES_DWARF_TYPES_H

#include "model/snapshot.h"
#include "util/dlopen.h"

/* A struct or union whose members have yet to get their types. */
struct kmapx_unfinished {
	Dwarf_Die die;
	uint32_t id;
};

/* Set the first two, and zero the rest. */
struct kmapx_dwarf_types {
	struct btf *types;
	bool big_endian;
	void *known;
	KMAPX_ARRAY(struct kmapx_unfinished) unfinished;
};

/* The id of the type that @die has: 0 for void, -ENOMEM, or another error if BTF can't hold it. */
int kmapx_dwarf_type_of(struct kmapx_dwarf_types *converter, Dwarf_Die *die);
void kmapx_dwarf_types_deinit(struct kmapx_dwarf_types *converter);

#endif
