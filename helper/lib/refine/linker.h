/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The linker's own sizes, from the symbol table of a vmlinux or a .ko. */
#ifndef KMAPX_REFINE_LINKER_H
#define KMAPX_REFINE_LINKER_H

#include <gelf.h>

#include "map.h"

struct kmapx_linker_symbol {
	const char *name;
	uint64_t value, size;
	uint32_t section;
	uint8_t type;
};

/* Sorted by value. The names point into the ELF file. */
struct kmapx_linker_table {
	KMAPX_ARRAY(struct kmapx_linker_symbol) symbols;
};

int kmapx_linker_table_read(struct kmapx_linker_table *table, Elf *elf, struct kmapx_error *error);
void kmapx_linker_table_sort(struct kmapx_linker_table *table);
const struct kmapx_linker_symbol *kmapx_linker_find(const struct kmapx_linker_table *table,
						    uint64_t value, const char *name);
void kmapx_linker_apply(struct kmapx_map *map, const struct kmapx_owner *owner,
			const struct kmapx_linker_table *table, uint64_t slide);
void kmapx_linker_demote_labels(struct kmapx_symbol_run run);

#endif
