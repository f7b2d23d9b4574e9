/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code symbols of a vmlinux or a .ko, and where an owner has them. The history has no table of
 * sections, so each section is placed by the address of a function in it.
 */
#ifndef KMAPX_SRCLINE_FUNCTIONS_H
#define KMAPX_SRCLINE_FUNCTIONS_H

#include "sizes/sizes.h"

struct kmapx_code_section {
	const char *name;
	uint64_t size;
	/* The value of a symbol at the section's start: its address in a vmlinux, 0 in a .ko. */
	uint64_t origin;
	/* The section's symbols, which are not copies. */
	KMAPX_ARRAY(const struct kmapx_size *) symbols;
};

/* The names point into the file. */
struct kmapx_functions {
	/* Sorted by name. Each value is an offset in the symbol's section. */
	struct kmapx_sizes symbols;
	/* By index. One that has no code is all zeros. */
	struct kmapx_code_section *sections;
	size_t nr_sections;
};

/* On failure there is nothing to free. */
int kmapx_functions_init(struct kmapx_functions *functions, Elf *elf, struct kmapx_error *error);
void kmapx_functions_deinit(struct kmapx_functions *functions);

/* Finds the @address at which @owner has the section of that @index. Returns false if unknown. */
bool kmapx_functions_place_section(const struct kmapx_functions *functions, size_t index,
				   const struct kmapx_owner *owner, uint64_t *address);
/* Returns the file's symbol for the table's @symbol, or NULL if none is or several may be. */
const struct kmapx_size *kmapx_functions_find(const struct kmapx_functions *functions,
					      const struct kmapx_symbol *symbol);

#endif
