// SPDX-License-Identifier: GPL-2.0-or-later
/* Sizes the core's variables: by their declarations, and by the rules in common/objects.c. */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#define KMAPX_WANTS_STRUCT_LAYOUTS
#include "../common/objects.h"
#include "compat.h"
#include "internal.h"

/* The context of the kmapx_object_finder. */
struct core_data {
	struct kmapx_symtab *symtab;
	const struct kmapx_core_image *image;
	const struct kmapx_holes *holes;
};

static bool read_data(void *context, u64 address, void *to, size_t size)
{
	const struct core_data *core = context;

	if (!kmapx_data_is_readable(core->image->parts, core->holes, address, size))
		return false;
	return copy_from_kernel_nofault(to, (void *)(unsigned long)address, size) == 0;
}

static struct kmapx_object object_of(const struct kmapx_symtab *symtab, struct kmapx_entry *symbol)
{
	return (struct kmapx_object){
		.name = kmapx_symbol_name(symtab, symbol),
		.address = symbol->address,
		/* Once a rule has sized the symbol, the rest of its gap is known to be padding. */
		.gap = symbol->size,
		.symbol = symbol,
	};
}

static bool variable_at(void *context, u64 address, const char *prefix, struct kmapx_object *object)
{
	const struct core_data *core = context;
	struct kmapx_entry *symbols = core->symtab->symbols.at;
	size_t count = core->symtab->symbols.count;
	size_t i = kmapx_symtab_lower_bound(core->symtab, count, address);

	for (; i < count && symbols[i].address == address; i++) {
		*object = object_of(core->symtab, &symbols[i]);
		if (symbols[i].kind == KMAPX_OBJECT && kmapx_starts_with(object->name, prefix))
			return true;
	}
	return false;
}

static const char *function_at(void *context, u64 address)
{
	const struct core_data *core = context;

	if (!kmapx_part_holds(&core->image->parts[KMAPX_PART_TEXT], address))
		return NULL;
	return kmapx_symtab_function_at(core->symtab, core->symtab->symbols.count, address);
}

static void set_size(void *context, const struct kmapx_object *object, unsigned long size)
{
	struct kmapx_entry *symbol = object->symbol;

	if (symbol->basis != KMAPX_BASIS_GAP)
		return;
	symbol->size = size;
	symbol->basis = KMAPX_BASIS_DATA;
}

/* Whether a symbol before the first function, where the absolute ones lie, has the same name. */
static bool has_absolute_duplicate(const struct kmapx_symtab *symtab,
				   const struct kmapx_entry *symbol)
{
	const char *name = kmapx_symbol_name(symtab, symbol);
	const struct kmapx_entry *other;

	kmapx_vec_for_each(other, &symtab->symbols) {
		if (other->kind == KMAPX_FUNC)
			break;
		if (other != symbol && !strcmp(kmapx_symbol_name(symtab, other), name))
			return true;
	}
	return false;
}

/* @symbol must be global: a static of the same name as a declaration is another variable. */
static void apply_declared_size(const struct core_data *core, struct kmapx_entry *symbol)
{
	const char *name = kmapx_symbol_name(core->symtab, symbol);
	bool is_absolute = symbol->type == 'A';
	unsigned long size;

	/*
	 * Headers declare the linker script's labels with any type at all. Such a label starts with
	 * "_", and shares its address.
	 */
	if (name[0] == '_' && kmapx_core_image_has_alias(core->image, symbol))
		return;

	size = kmapx_declared_size(name, is_absolute);
	if (!size || size > symbol->size)
		return;
	/* Some kernels give every per-CPU symbol the type A, static or not. */
	if (is_absolute && has_absolute_duplicate(core->symtab, symbol))
		return;
	symbol->size = size;
	symbol->basis = KMAPX_BASIS_DECL;
}

static void apply_declarations(const struct kmapx_object_finder *finder, struct kmapx_entry *symbol)
{
	const struct core_data *core = finder->context;
	struct kmapx_object entry, exported;

	if (kmapx_entry_is_global(symbol))
		apply_declared_size(core, symbol);

	/* LTO marks globals as statics. Only an export tells them apart. */
	if (!IS_ENABLED(CONFIG_LTO))
		return;
	entry = object_of(core->symtab, symbol);
	if (kmapx_objects_is_export(finder, &entry, &exported))
		apply_declared_size(core, exported.symbol);
}

static void size_linker_tables(const struct kmapx_object_finder *finder,
			       const struct kmapx_symtab *symtab)
{
	unsigned long start, end;

	start = kmapx_symtab_marker(symtab, "__start___tracepoints_ptrs");
	if (start) {
		end = kmapx_symtab_marker(symtab, "__stop___tracepoints_ptrs");
		kmapx_objects_size_tracepoints(finder, start, end);
	}
	cond_resched();

	start = kmapx_symtab_marker(symtab, "__start___param");
	if (start) {
		end = kmapx_symtab_marker(symtab, "__stop___param");
		kmapx_objects_size_parameters(finder, start, end);
	}
}

int kmapx_variables_refine(struct kmapx_symtab *symtab, const struct kmapx_core_image *image,
			   const struct kmapx_holes *holes)
{
	struct core_data core = { .symtab = symtab, .image = image, .holes = holes };
	const struct kmapx_object_finder finder = {
		.layouts = &kmapx_struct_layouts,
		.pointer_size = sizeof(void *),
		.big_endian = KMAPX_BIG_ENDIAN,
		.context = &core,
		.read = read_data,
		.variable_at = variable_at,
		.function_at = function_at,
		.set_size = set_size,
	};
	bool has_declarations = kmapx_declared_fits_kernel();
	struct kmapx_entry *symbol;

	kmapx_vec_for_each(symbol, &symtab->symbols) {
		if (!kmapx_entry_is_variable(symbol))
			continue;
		if (has_declarations)
			apply_declarations(&finder, symbol);
		if (symbol->kind == KMAPX_OBJECT) {
			struct kmapx_object object = object_of(symtab, symbol);

			kmapx_objects_examine(&finder, &object);
			kmapx_gap_end_at_literals(&finder, image->parts, symbol);
		}

		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}

	size_linker_tables(&finder, symtab);
	return 0;
}
