/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an architecture's module loader adds. generic.c has the defaults. */
#ifndef KMAPX_ARCH_H
#define KMAPX_ARCH_H

#include "../owner.h"

/* Adds the regions and sections that the generic loader knows nothing of. */
int kmapx_arch_layout(struct kmapx_owner *owner, const struct module *mod);

/* Adds the PLT slots in use to @symtab->stubs. */
int kmapx_arch_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
		     const struct module *mod);
/* Adds those in init memory. */
int kmapx_arch_init_stubs(struct kmapx_symtab *symtab, const struct kmapx_owner *owner);

#define KMAPX_SLOT_MAX 40

struct kmapx_slot_format {
	size_t size;
	/*
	 * Where the slot at @address leads, given a copy of it. A slot's layout is private to the
	 * loader, so this returns 0 unless the bytes are the instructions that it expects.
	 */
	unsigned long (*target)(const struct kmapx_owner *owner, const void *copy,
				unsigned long address);
	/* See struct kmapx_stub. */
	bool for_ftrace;
};

int kmapx_slots_scan(struct kmapx_symtab *symtab, const struct kmapx_owner *owner, const char *name,
		     const struct kmapx_slot_format *format);
int kmapx_slots_scan_range(struct kmapx_symtab *symtab, const struct kmapx_owner *owner,
			   unsigned long start, unsigned long size,
			   const struct kmapx_slot_format *format);

#endif
