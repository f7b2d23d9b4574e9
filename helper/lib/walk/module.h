/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The walker's reading of one struct module, which follows layout.c, modsyms.c and stubs.c of
 * kmod/.
 */
#ifndef KMAPX_WALK_MODULE_H
#define KMAPX_WALK_MODULE_H

#include "walk/walk.h"

/* Where this kernel has what is read of a module. Those that only some kernels have say so. */
struct kmapx_module_fields {
	/* In struct module. */
	struct kmapx_field state, list, name, self, exports, nr_exports, is_livepatch;
	struct kmapx_field symbols, core_symbols, sections, percpu, percpu_size;
	/* The values of enum module_state, by enum kmapx_state. */
	int states[KMAPX_UNLOADING + 1];

	/*
	 * From Linux 6.4: an array, a struct module_memory, and its index for each kind of region.
	 */
	struct kmapx_field memories, memory, memory_base, memory_size;
	int memory_types[KMAPX_INIT_TEXT + 1];
	/* Until then: two struct module_layouts, and where each kind of region ends in one. */
	struct kmapx_field core_layout, init_layout, layout_base, layout_ends[KMAPX_DATA + 1];

	/* x86 */
	struct kmapx_field its_pages, nr_its_pages;
	/* s390 */
	struct kmapx_field got_offset, got_size, plt_offset, plt_size, trampolines, trampolines_end;
	/* ppc64 */
	struct kmapx_field ftrace_stubs, nr_ftrace_stubs, ftrace_stub;

	/* In struct mod_kallsyms, and the whole of struct kernel_symbol. */
	struct kmapx_field symtab, nr_symbols, strtab, typetab, export;
	/* From struct module_sect_attrs to its attributes, and in each of those. */
	struct kmapx_field attributes, section_name, section_address;
};

/* Fails with -ENODATA if BTF lacks one that every kernel has. */
int kmapx_module_fields_find(struct kmapx_walk *walk, struct kmapx_module_fields *fields);

/* One module that is being read. Set the first five, and leave the rest all zeros. */
struct kmapx_module_walk {
	struct kmapx_walk *walk;
	const struct kmapx_module_fields *fields;
	/* That of its struct module. */
	uint64_t address;
	/* If not NULL, the module as sysfs has it. Its sections are then not read from memory. */
	const struct kmapx_owner *listed;
	bool wants_symbols;

	struct kmapx_owner *owner;
	/* The module still has its init memory, and the table of symbols that lies there. */
	bool has_init;
	KMAPX_ARRAY(struct kmapx_region) regions;
	KMAPX_ARRAY(struct kmapx_section) sections;
};

/* Adds the module to the draft, as far as the target has it. */
int kmapx_walk_module(struct kmapx_module_walk *module);

/* The rest is for the steps of kmapx_walk_module(). */

static inline uint64_t kmapx_module_field(struct kmapx_module_walk *module,
					  struct kmapx_field field)
{
	return kmapx_walk_field(module->walk, module->address, field);
}

/* Returns the region that holds @address, or NULL. The per-CPU area counts only if @or_percpu. */
const struct kmapx_region *kmapx_module_region_at(const struct kmapx_module_walk *module,
						  uint64_t address, bool or_percpu);
/* Returns the distance from @address to the end of its region, or 0 if it is in none. */
uint64_t kmapx_module_bytes_from(const struct kmapx_module_walk *module, uint64_t address);
const struct kmapx_section *kmapx_module_section(const struct kmapx_module_walk *module,
						 const char *name);

/* In module_symbols.c and stubs.c. */
void kmapx_module_read_symbols(struct kmapx_module_walk *module);
void kmapx_module_find_stubs(struct kmapx_module_walk *module);

#endif
