// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives variables their declared sizes, and feeds copies of the core's data to common/objects.c. */
#include <linux/ctype.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#define KMAPX_WANTS_SHAPES
#include "../common/objects.h"
#include "compat.h"
#include "declared.h"
#include "markers.h"
#include "variables.h"

struct sweep {
	struct kmapx_symtab *symtab;
	const struct kmapx_part *parts;
	struct kmapx_holes holes;
};

static bool read_data(void *context, unsigned long address, void *to, size_t size)
{
	const struct sweep *sweep = context;

	return kmapx_data_is_readable(sweep->parts, &sweep->holes, address, size) &&
	       !copy_from_kernel_nofault(to, (void *)address, size);
}

/* A symbol's size is its gap only until a rule has sized it, and then the rest is padding. */
static struct kmapx_object object_of(const struct kmapx_symtab *symtab, struct kmapx_symbol *symbol)
{
	return (struct kmapx_object){ kmapx_symbol_name(symtab, symbol), symbol->address,
				      symbol->size, symbol };
}

static bool variable_at(void *context, unsigned long address, const char *prefix,
			struct kmapx_object *object)
{
	const struct kmapx_symtab *symtab = ((struct sweep *)context)->symtab;
	struct kmapx_symbol *at = symtab->symbols.at;
	size_t i = kmapx_symtab_first_from(symtab, symtab->symbols.count, address);

	for (; i < symtab->symbols.count && at[i].address == address; i++) {
		*object = object_of(symtab, &at[i]);
		if (at[i].kind == KMAPX_OBJECT && kmapx_starts_with(object->name, prefix))
			return true;
	}
	return false;
}

static const char *function_at(void *context, unsigned long address)
{
	const struct sweep *sweep = context;

	if (!kmapx_part_holds(&sweep->parts[KMAPX_PART_TEXT], address))
		return NULL;
	return kmapx_symtab_function_at(sweep->symtab, sweep->symtab->symbols.count, address);
}

static void found(void *context, const struct kmapx_object *object, unsigned long size)
{
	struct kmapx_symbol *symbol = object->symbol;

	if (symbol->basis == KMAPX_BASIS_GAP) {
		symbol->size = size;
		symbol->basis = KMAPX_BASIS_DATA;
	}
}

static bool is_variable(const struct kmapx_symbol *symbol)
{
	return symbol->kind == KMAPX_OBJECT || symbol->kind == KMAPX_PERCPU;
}

/* Some kernels give every per-CPU symbol the type A, static or not. Those come first. */
static bool has_absolute_namesake(const struct kmapx_symtab *symtab,
				  const struct kmapx_symbol *symbol)
{
	const struct kmapx_symbol *other;

	kmapx_vec_for_each(other, &symtab->symbols) {
		if (other->kind == KMAPX_FUNC)
			break;
		if (other != symbol &&
		    !strcmp(kmapx_symbol_name(symtab, other), kmapx_symbol_name(symtab, symbol)))
			return true;
	}
	return false;
}

/*
 * For a global @symbol only: a static of the same name as a declaration is another variable.
 * Headers declare the linker script's labels with any type at all: those start with "_", and share
 * their address.
 */
static void take_declared_size(const struct kmapx_symtab *symtab, struct kmapx_symbol *symbol)
{
	const char *name = kmapx_symbol_name(symtab, symbol);
	unsigned long size;

	if (name[0] == '_' && kmapx_symbol_has_alias(symtab, symbol))
		return;
	size = kmapx_declared_size(name, symbol->type == 'A');
	if (size && size <= symbol->size &&
	    !(symbol->type == 'A' && has_absolute_namesake(symtab, symbol))) {
		symbol->size = size;
		symbol->basis = KMAPX_BASIS_DECL;
	}
}

int kmapx_variables_refine(struct kmapx_symtab *symtab, const struct kmapx_part *parts)
{
	struct sweep sweep = { symtab, parts, kmapx_markers_holes(symtab) };
	const struct kmapx_object_finder finder = { &kmapx_shapes, &sweep,	read_data,
						    variable_at,   function_at, found };
	bool has_declarations = kmapx_declared_fits_kernel();
	struct kmapx_symbol *symbol;
	struct kmapx_object object, exported;
	unsigned long start;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		if (!is_variable(symbol))
			continue;
		if (has_declarations && isupper(symbol->type))
			take_declared_size(symtab, symbol);
		object = object_of(symtab, symbol);
		/* LTO marks globals as statics. Only an export tells them apart. */
		if (has_declarations && IS_ENABLED(CONFIG_LTO) &&
		    kmapx_objects_is_export(&finder, &object, &exported))
			take_declared_size(symtab, exported.symbol);
		if (symbol->kind == KMAPX_OBJECT)
			kmapx_objects_examine(&finder, &object);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	start = kmapx_symtab_marker(symtab, "__start___tracepoints_ptrs");
	if (start)
		kmapx_objects_of_tracepoints(
			&finder, start, kmapx_symtab_marker(symtab, "__stop___tracepoints_ptrs"));
	cond_resched();
	start = kmapx_symtab_marker(symtab, "__start___param");
	if (start)
		kmapx_objects_of_parameters(&finder, start,
					    kmapx_symtab_marker(symtab, "__stop___param"));
	return 0;
}
