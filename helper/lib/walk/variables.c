// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Sizes the core's variables, by the rules in common/objects.c and the layouts in the kernel's BTF.
 */
#include "common/holes.h"
#include "common/objects.h"
#include "walk/walk.h"

/* No table of tracepoints or of parameters is larger. */
#define TABLE_SIZE_MAX ((uint64_t)1 << 20)

static const struct kmapx_owner *core_of(const struct kmapx_walk *walk)
{
	return kmapx_core(kmapx_walk_draft(walk));
}

/*
 * The running kernel's target knows the hypervisor's holes itself, and in a file they are harmless.
 */
static bool read_data(void *context, u64 address, void *to, size_t size)
{
	static const struct kmapx_holes no_holes;
	struct kmapx_walk *walk = context;

	return kmapx_data_is_readable(walk->image.parts, &no_holes, address, size) &&
	       kmapx_walk_try(walk, address, to, size);
}

static struct kmapx_object object_of(const struct kmapx_owner *core, struct kmapx_entry *entry)
{
	return (struct kmapx_object){
		.name = kmapx_entry_name(core, entry),
		.address = entry->address,
		.gap = (unsigned long)entry->size,
		.symbol = entry,
	};
}

static bool variable_at(void *context, u64 address, const char *prefix, struct kmapx_object *object)
{
	const struct kmapx_owner *core = core_of(context);
	struct kmapx_entry_run aliases = kmapx_symtab_range(core->symtab, address, 1);
	struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &aliases) {
		*object = object_of(core, entry);
		if (entry->kind == KMAPX_OBJECT && kmapx_starts_with(object->name, prefix))
			return true;
	}
	return false;
}

static const char *function_at(void *context, u64 address)
{
	const struct kmapx_walk *walk = context;

	if (!kmapx_part_holds(&walk->image.parts[KMAPX_PART_TEXT], address))
		return NULL;
	return kmapx_function_at(core_of(walk), address);
}

static void set_size(void *context, const struct kmapx_object *object, unsigned long size)
{
	struct kmapx_entry *entry = object->symbol;

	if (entry->basis != KMAPX_BASIS_GAP)
		return;
	entry->size = size;
	entry->basis = KMAPX_BASIS_DATA;
}

/* The reading of the layouts from BTF. */
struct layout_reader {
	const struct btf *btf;
	bool lacks_any;
};

static struct kmapx_field find(struct layout_reader *reader, const char *path)
{
	struct kmapx_field field = kmapx_field_find(reader->btf, path);

	if (!field.size || field.size > UINT16_MAX || field.offset > UINT16_MAX)
		reader->lacks_any = true;
	return field;
}

static u16 size_of(struct layout_reader *reader, const char *tag)
{
	return (u16)find(reader, tag).size;
}

static u16 offset_of(struct layout_reader *reader, const char *path)
{
	return (u16)find(reader, path).offset;
}

/* A kernel without tracing has no types for it. Such a group of rules is off, and the rest stay. */
static void read_trace_layouts(const struct btf *btf, struct kmapx_struct_layouts *layouts)
{
	struct layout_reader reader = { .btf = btf };

	layouts->event.size = size_of(&reader, "trace_event_call");
	layouts->event.class = offset_of(&reader, "trace_event_call.class");
	layouts->event.format = offset_of(&reader, "trace_event_call.print_fmt");
	layouts->event.data = offset_of(&reader, "trace_event_call.data");
	layouts->class.size = size_of(&reader, "trace_event_class");
	layouts->class.system = offset_of(&reader, "trace_event_class.system");
	layouts->class.fields = offset_of(&reader, "trace_event_class.fields_array");
	layouts->class.field_size = size_of(&reader, "trace_event_fields");
	layouts->tracepoint.size = size_of(&reader, "tracepoint");
	layouts->tracepoint.name = offset_of(&reader, "tracepoint.name");
	if (reader.lacks_any)
		layouts->event.size = layouts->tracepoint.size = 0;

	layouts->syscall.size = size_of(&reader, "syscall_metadata");
	layouts->syscall.types = offset_of(&reader, "syscall_metadata.types");
	layouts->syscall.args = offset_of(&reader, "syscall_metadata.args");
	if (reader.lacks_any)
		layouts->syscall.size = 0;
}

static struct kmapx_struct_layouts read_layouts(const struct btf *btf)
{
	struct kmapx_struct_layouts layouts = { 0 };
	struct layout_reader reader = { .btf = btf };

	layouts.parameter.size = size_of(&reader, "kernel_param");
	layouts.parameter.name = offset_of(&reader, "kernel_param.name");
	layouts.attribute.size = size_of(&reader, "device_attribute");
	layouts.attribute.name = offset_of(&reader, "device_attribute.attr.name");
	layouts.sysctl.size = size_of(&reader, "ctl_table");
	layouts.sysctl.data = offset_of(&reader, "ctl_table.data");
	layouts.sysctl.length = offset_of(&reader, "ctl_table.maxlen");
	layouts.sysctl.handler = offset_of(&reader, "ctl_table.proc_handler");
	if (reader.lacks_any)
		layouts = (struct kmapx_struct_layouts){ 0 };

	layouts.are_tables_relative = kmapx_field_find(btf, "kernel_symbol.value_offset").size != 0;
	read_trace_layouts(btf, &layouts);
	return layouts;
}

/* Returns the span between two of the linker's markers, or an empty one. */
static struct kmapx_address_span find_table(const struct kmapx_snapshot *draft, const char *first,
					    const char *last)
{
	struct kmapx_address_span table = { .start = kmapx_core_address(draft, first),
					    .end = kmapx_core_address(draft, last) };

	if (!table.start || table.end - table.start > TABLE_SIZE_MAX)
		table.end = table.start;
	return table;
}

int kmapx_walk_variables(struct kmapx_walk *walk)
{
	const struct kmapx_snapshot *draft = kmapx_walk_draft(walk);
	const struct kmapx_struct_layouts layouts = read_layouts(walk->btf);
	const struct kmapx_object_finder finder = {
		.layouts = &layouts,
		.pointer_size = (u8)(draft->kernel.bits / 8),
		.big_endian = draft->kernel.big_endian,
		.context = walk,
		.read = read_data,
		.variable_at = variable_at,
		.function_at = function_at,
		.set_size = set_size,
	};
	struct kmapx_address_span table;
	struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &core_of(walk)->symtab->entries) {
		if (entry->kind == KMAPX_OBJECT) {
			const struct kmapx_object object = object_of(core_of(walk), entry);

			kmapx_objects_examine(&finder, &object);
			kmapx_gap_end_at_literals(&finder, walk->image.parts, entry);
		}
	}
	table = find_table(draft, "__start___tracepoints_ptrs", "__stop___tracepoints_ptrs");
	kmapx_objects_size_tracepoints(&finder, table.start, table.end);
	table = find_table(draft, "__start___param", "__stop___param");
	kmapx_objects_size_parameters(&finder, table.start, table.end);
	return walk->err;
}
