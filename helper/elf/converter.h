/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that turn BTF into DWARF share. They all need libbpf. */
#ifndef KMAPX_ELF_CONVERTER_H
#define KMAPX_ELF_CONVERTER_H

#include <bpf/btf.h>

#include "elf/conventions.h"
#include "elf/debug_info.h"
#include "elf/kernel.h"

/* What the converter knows of one function symbol. */
struct function {
	/* How many BTF_KIND_FUNCs have the symbol's name. */
	uint32_t nr_prototypes;
	/* A number that BTF_KIND_FUNCs share if no type of data lies between them; or 0. */
	uint32_t run;
	/* Only a call leads to the first instruction. */
	bool is_entry;
	bool has_die;
};

/*
 * Where the base BTF has its types and names. Converting takes millions of lookups, which this
 * saves a call into libbpf. libbpf moves the base when a BTF that builds on it gets a new name, so
 * the table holds only while no types are added.
 */
struct base_table {
	/* By id. */
	const struct btf_type **types;
	const char *names;
	uint32_t nr_types, names_size;
};

struct converter {
	struct kmapx_dwarf_writer *dwarf;
	const struct kmapx_types *types;
	const struct kmapx_owner *only;
	/* By the index of an owner. If this is NULL, no argument gets a location. */
	const struct kmapx_unwind *unwind;
	/* The first id after the base BTF's. */
	uint32_t first_own_id;
	/* Empty for the file of one module, which has few of the base's types. */
	struct base_table base;
	/* One for each of the snapshot's symbols: see function_of(). */
	struct function *functions;
	/* By the label of a BTF_KIND_FUNC: 1 + the index of its symbol among its owner's, or 0. */
	uint32_t *function_symbols;
	struct call_cache calls;
	/* The location of the current argument. */
	struct kmapx_bytes expression;

	/* The owner being converted, and what turns one of its own ids into a label. */
	const struct kmapx_owner *owner;
	const struct btf *btf;
	uint32_t label_shift;
	/* Whether clang has compiled that owner, or the core. */
	bool is_by_clang;
};

struct type_ids {
	uint32_t *at;
	size_t count, room;
};

static inline const char *name_at(const struct converter *c, uint32_t name_off)
{
	if (name_off < c->base.names_size)
		return c->base.names + name_off;
	return btf__name_by_offset(c->btf, name_off);
}

static inline const struct btf_type *type_by_id(const struct converter *c, uint32_t id)
{
	if (id < c->base.nr_types)
		return c->base.types[id];
	return btf__type_by_id(c->btf, id);
}

static inline uint32_t label_of(const struct converter *c, uint32_t id)
{
	return id < c->first_own_id ? id : id + c->label_shift;
}

static inline struct function *function_of(const struct converter *c,
					   const struct kmapx_owner *owner,
					   const struct kmapx_entry *symbol)
{
	return &c->functions[owner->nr_symbols_before + (symbol - owner->symtab->entries.at)];
}

static inline void begin_named(struct converter *c, uint8_t tag, uint32_t name_off,
			       bool has_children)
{
	kmapx_die_begin_named(c->dwarf, tag, has_children, name_at(c, name_off));
}

/* Adds DW_AT_type, which DWARF leaves out for void. */
static __always_inline void refer_to_type(struct converter *c, uint32_t id)
{
	const struct btf_type *type = type_by_id(c, id);

	/* Tags such as __user mean nothing to a debugger. */
	while (type && btf_is_type_tag(type)) {
		id = type->type;
		type = type_by_id(c, id);
	}
	if (id && type)
		kmapx_die_reference(c->dwarf, DW_AT_type, label_of(c, id));
}

/* In module_types.c. */

/*
 * Returns the base types that the current owner's types and variables refer to, directly or not.
 * The search stops at a type that has a unique tag. The caller frees the array.
 */
struct type_ids find_needed_base_types(const struct converter *c, const bool *has_unique_tag);

/* In functions.c. */

/* Starts a unit's top DIE, whose children are the rest of the unit. */
void begin_compile_unit(struct converter *c, bool has_line_table);
/* Comes before any put_function() of the current owner, whose types have these ids. */
void count_prototypes(struct converter *c, uint32_t first_id, uint32_t end_id);
void put_prototype(struct converter *c, const struct btf_type *prototype);
void put_function(struct converter *c, uint32_t id);
void put_probe_points(struct converter *c, const struct kmapx_owner *core);
void add_line_table(struct kmapx_image *image);

/* In arguments.c. */

/* Comes first for each owner, whose types end at @end_id. */
void prepare_arguments(struct converter *c, uint32_t end_id);
/* Whether the function @name has its arguments where its prototype says, at its entry. */
bool follows_convention(const struct converter *c, const struct kmapx_entry *symbol,
			const char *name);
/* Adds the location of @call's next argument, whose type has that @id, if it is certain. */
void locate_argument(struct converter *c, struct call *call, uint32_t id, uint64_t entry);

#endif
