// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Sizes variables from their bytes. Each rule wants two things to agree: a table, a pointer or a
 * name says what a variable is, and its bytes must look like one.
 */
#include "objects.h"

/* The most bytes that one read copies to the stack. */
#define CHUNK_SIZE 64
/* No string or list of the kinds below is longer, and the gap after one can be megabytes. */
#define SCAN_MAX 65536UL
#define SYSCALL_ARGS_MAX 7
#define KALLSYMS_TABLES_MAX 8
#define KALLSYMS_SEQ_SIZE 3
/* What the compiler adds without a name, such as UBSAN's records, may be aligned no further. */
#define UNNAMED_ALIGN 16

static bool read_bytes(const struct kmapx_object_finder *finder, u64 address, void *to, size_t size)
{
	return finder->read(finder->context, address, to, size);
}

/* Returns 0 if the number can't be read. */
static u64 read_number(const struct kmapx_object_finder *finder, u64 address, size_t size)
{
	u8 bytes[sizeof(u64)];

	if (!read_bytes(finder, address, bytes, size))
		return 0;
	return kmapx_number_at(bytes, size, finder->big_endian);
}

static u64 read_pointer(const struct kmapx_object_finder *finder, u64 address)
{
	return read_number(finder, address, finder->pointer_size);
}

/* Returns where an entry in the table of tracepoints or of exports leads, or 0. */
static u64 read_table_entry(const struct kmapx_object_finder *finder, u64 entry)
{
	int offset;

	if (!finder->layouts->are_tables_relative)
		return read_pointer(finder, entry);
	offset = (int)read_number(finder, entry, sizeof(offset));
	return offset ? entry + offset : 0;
}

static bool find_variable(const struct kmapx_object_finder *finder, u64 address, const char *prefix,
			  struct kmapx_object *variable)
{
	return finder->variable_at(finder->context, address, prefix, variable);
}

/* Finds the variable that the pointer at @offset in @from leads to, if its name has @prefix. */
static bool follow_pointer(const struct kmapx_object_finder *finder,
			   const struct kmapx_object *from, unsigned long offset,
			   const char *prefix, struct kmapx_object *to)
{
	if (offset + finder->pointer_size > from->gap)
		return false;
	return find_variable(finder, read_pointer(finder, from->address + offset), prefix, to);
}

/* Returns false, and sets nothing, if @size is 0 or does not fit the gap. */
static bool set_size(const struct kmapx_object_finder *finder, const struct kmapx_object *object,
		     unsigned long size)
{
	if (!size || size > object->gap)
		return false;
	finder->set_size(finder->context, object, size);
	return true;
}

/* The linker pads with zeros, so anything else just after @size may be more of the variable. */
static bool set_size_if_padded(const struct kmapx_object_finder *finder,
			       const struct kmapx_object *object, unsigned long size)
{
	static const u8 zeros[CHUNK_SIZE];

	if (size < object->gap) {
		size_t count = min_t(unsigned long, object->gap - size, CHUNK_SIZE);
		u8 padding[CHUNK_SIZE];

		if (!read_bytes(finder, object->address + size, padding, count))
			return false;
		if (memcmp(padding, zeros, count) != 0)
			return false;
	}
	return set_size(finder, object, size);
}

static bool is_text_byte(u8 byte)
{
	return byte >= ' ' || byte == '\t' || byte == '\n';
}

/*
 * Returns the size of a string with its NUL, or 0 if @object is no string.
 *
 * At boot the kernel shortens the formats of trace events in place. The old end is still there, as
 * the last byte before the padding, and @was_shortened looks for that.
 */
static unsigned long string_size(const struct kmapx_object_finder *finder,
				 const struct kmapx_object *object, bool was_shortened)
{
	unsigned long limit = min_t(unsigned long, object->gap, SCAN_MAX);
	unsigned long length = 0;
	unsigned long offset;
	bool has_ended = false;
	u8 chunk[CHUNK_SIZE];

	for (offset = 0; offset < limit; offset++) {
		u8 byte;

		if (offset % CHUNK_SIZE == 0) {
			size_t count = min_t(unsigned long, limit - offset, CHUNK_SIZE);

			if (!read_bytes(finder, object->address + offset, chunk, count))
				return 0;
		}

		byte = chunk[offset % CHUNK_SIZE];
		if (!byte && !was_shortened)
			break;
		if (!byte) {
			has_ended = true;
			continue;
		}
		/* UBSAN's records may follow, and start with a tab or a newline. */
		if (!is_text_byte(byte) || (has_ended && byte < ' '))
			return 0;
		length = offset + 1;
	}

	if (!length || length == limit)
		return 0;
	return length + 1;
}

/* Sizes the string that the pointer at @offset in @from leads to. */
static void size_string_at(const struct kmapx_object_finder *finder,
			   const struct kmapx_object *from, unsigned long offset,
			   const char *prefix)
{
	struct kmapx_object string;

	if (follow_pointer(finder, from, offset, prefix, &string))
		set_size(finder, &string, string_size(finder, &string, false));
}

/* Counts the elements at the start of an array that begin with a pointer that isn't NULL. */
static unsigned long count_elements(const struct kmapx_object_finder *finder,
				    const struct kmapx_object *array, unsigned long element_size)
{
	unsigned long limit = min_t(unsigned long, array->gap, SCAN_MAX) / element_size;
	unsigned long count = 0;

	while (count < limit && read_pointer(finder, array->address + count * element_size))
		count++;
	return count;
}

bool kmapx_objects_is_export(const struct kmapx_object_finder *finder,
			     const struct kmapx_object *entry, struct kmapx_object *variable)
{
	const char *name;

	if (!kmapx_starts_with(entry->name, "__ksymtab_"))
		return false;
	name = entry->name + strlen("__ksymtab_");
	if (!find_variable(finder, read_table_entry(finder, entry->address), name, variable))
		return false;
	return strcmp(variable->name, name) == 0;
}

void kmapx_objects_size_tracepoints(const struct kmapx_object_finder *finder, u64 start, u64 end)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	size_t entry_size = layouts->are_tables_relative ? sizeof(int) : finder->pointer_size;
	u64 entry;

	for (entry = start; entry < end; entry += entry_size) {
		u64 address = read_table_entry(finder, entry);
		struct kmapx_object tracepoint;

		if (!find_variable(finder, address, "__tracepoint_", &tracepoint))
			continue;
		if (set_size_if_padded(finder, &tracepoint, layouts->tracepoint.size))
			size_string_at(finder, &tracepoint, layouts->tracepoint.name,
				       "__tpstrtab_");
	}
}

void kmapx_objects_size_parameters(const struct kmapx_object_finder *finder, u64 start, u64 end)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	u64 entry;

	if (!layouts->parameter.size)
		return;

	for (entry = start; entry < end; entry += layouts->parameter.size) {
		struct kmapx_object parameter;

		if (!find_variable(finder, entry, "__param_", &parameter))
			continue;
		if (set_size(finder, &parameter, layouts->parameter.size))
			size_string_at(finder, &parameter, layouts->parameter.name, "__param_str_");
	}
}

/*
 * A system call has two arrays of strings, with an element for each argument. Unnamed data may
 * follow either, and start with a pointer too, so the shorter count holds for both.
 */
static void size_syscall_arrays(const struct kmapx_object_finder *finder,
				const struct kmapx_object *metadata)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	unsigned long nr_types, nr_args, count;
	struct kmapx_object types, args;

	if (!follow_pointer(finder, metadata, layouts->syscall.types, "types_", &types))
		return;
	if (!follow_pointer(finder, metadata, layouts->syscall.args, "args_", &args))
		return;
	nr_types = count_elements(finder, &types, finder->pointer_size);
	nr_args = count_elements(finder, &args, finder->pointer_size);
	count = min_t(unsigned long, nr_types, nr_args);
	if (count > SYSCALL_ARGS_MAX)
		return;
	set_size_if_padded(finder, &types, count * finder->pointer_size);
	set_size_if_padded(finder, &args, count * finder->pointer_size);
}

static void size_syscall_metadata(const struct kmapx_object_finder *finder,
				  const struct kmapx_object *event)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	struct kmapx_object metadata;

	if (!follow_pointer(finder, event, layouts->event.data, "__syscall_meta_", &metadata))
		return;
	if (!set_size_if_padded(finder, &metadata, layouts->syscall.size))
		return;
	size_syscall_arrays(finder, &metadata);
}

static void size_event_fields(const struct kmapx_object_finder *finder,
			      const struct kmapx_object *class)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	struct kmapx_object fields;
	unsigned long count;

	if (!follow_pointer(finder, class, layouts->class.fields, "trace_event_fields_", &fields))
		return;
	/* An empty field ends the array. */
	count = count_elements(finder, &fields, layouts->class.field_size) + 1;
	set_size_if_padded(finder, &fields, count * layouts->class.field_size);
}

/* A trace_event_call leads to its class, its format and, for a system call, its metadata. */
static void examine_event(const struct kmapx_object_finder *finder,
			  const struct kmapx_object *event)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	struct kmapx_object class, format;

	if (!follow_pointer(finder, event, layouts->event.class, "event_class_", &class))
		return;
	if (!set_size_if_padded(finder, event, layouts->event.size))
		return;
	if (!set_size_if_padded(finder, &class, layouts->class.size))
		return;

	size_string_at(finder, &class, layouts->class.system, "str__");
	size_event_fields(finder, &class);
	if (follow_pointer(finder, event, layouts->event.format, "print_fmt_", &format))
		set_size(finder, &format, string_size(finder, &format, true));
	size_syscall_metadata(finder, event);
}

/* DEVICE_ATTR(name, ...) makes dev_attr_name, which begins with a pointer to "name". */
static void examine_attribute(const struct kmapx_object_finder *finder,
			      const struct kmapx_object *attribute)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	const char *name = attribute->name + strlen("dev_attr_");
	size_t name_size = strlen(name) + 1;
	u64 pointer;
	char text[CHUNK_SIZE];

	if (name_size > sizeof(text) || layouts->attribute.size > attribute->gap)
		return;
	pointer = read_pointer(finder, attribute->address + layouts->attribute.name);
	if (read_bytes(finder, pointer, text, name_size) && memcmp(text, name, name_size) == 0)
		set_size_if_padded(finder, attribute, layouts->attribute.size);
}

/* A number is small enough to lie in the padding before unnamed data, which its gap takes in. */
static void set_number_size(const struct kmapx_object_finder *finder, struct kmapx_object number,
			    unsigned long size)
{
	unsigned long misalignment = (unsigned long)(number.address + size) % UNNAMED_ALIGN;
	unsigned long padding = (UNNAMED_ALIGN - misalignment) % UNNAMED_ALIGN;

	number.gap = min_t(unsigned long, number.gap, size + padding);
	set_size_if_padded(finder, &number, size);
}

/* proc_dointvec() and its like are general, but proc_do_uuid() and its like are not. */
static bool is_general_handler(const char *handler)
{
	return kmapx_starts_with(handler, "proc_do") && !kmapx_starts_with(handler, "proc_do_");
}

/* A ctl_table entry with a general handler has its variable's address and length. */
static void size_sysctl_variable(const struct kmapx_object_finder *finder,
				 const struct kmapx_object *table, unsigned long offset,
				 const char *handler)
{
	const struct kmapx_struct_layouts *layouts = finder->layouts;
	u64 entry = table->address + offset;
	struct kmapx_object variable;
	int length;

	length = (int)read_number(finder, entry + layouts->sysctl.length, sizeof(length));
	if (length <= 0 || length > finder->pointer_size)
		return;
	if (!follow_pointer(finder, table, offset + layouts->sysctl.data, "", &variable))
		return;

	/* Older kernels give a bool the length of an int. */
	if (strcmp(handler, "proc_dobool") == 0)
		length = sizeof(bool);
	set_number_size(finder, variable, length);
}

/* Any variable may be a table of sysctls. Each entry of one points to its handler. */
static void examine_sysctls(const struct kmapx_object_finder *finder,
			    const struct kmapx_object *table)
{
	unsigned long limit = min_t(unsigned long, table->gap, SCAN_MAX);
	unsigned long entry_size = finder->layouts->sysctl.size;
	unsigned long offset;

	if (!entry_size)
		return;

	for (offset = 0; offset + entry_size <= limit; offset += entry_size) {
		u64 member = table->address + offset + finder->layouts->sysctl.handler;
		const char *handler;

		handler = finder->function_at(finder->context, read_pointer(finder, member));
		if (!handler)
			return;
		if (is_general_handler(handler))
			size_sysctl_variable(finder, table, offset, handler);
	}
}

/*
 * kallsyms's tables follow their count, and the one that orders the names has an entry for each
 * symbol. The count is examined before them, so their gaps still lead from one to the next.
 */
static void examine_kallsyms_count(const struct kmapx_object_finder *finder,
				   const struct kmapx_object *count)
{
	unsigned long nr_symbols = (unsigned long)read_number(finder, count->address, sizeof(u32));
	struct kmapx_object table = *count;
	unsigned int i;

	for (i = 0; i < KALLSYMS_TABLES_MAX; i++) {
		if (!find_variable(finder, table.address + table.gap, "kallsyms_", &table))
			return;
		if (strcmp(table.name, "kallsyms_seqs_of_names") == 0) {
			set_size(finder, &table, nr_symbols * KALLSYMS_SEQ_SIZE);
			return;
		}
	}
}

/*
 * Whether @symbol, whose first dot is at @dot, is a function's static @name: NAME.7 from gcc, or
 * FUNCTION.NAME from clang.
 */
static bool is_function_static(const char *symbol, const char *dot, const char *name)
{
	const char *rest;

	if ((size_t)(dot - symbol) == strlen(name) && kmapx_starts_with(symbol, name))
		return true;
	if (!kmapx_starts_with(dot + 1, name))
		return false;
	rest = dot + 1 + strlen(name);
	return !*rest || *rest == '.';
}

static bool is_string_by_name(const char *name)
{
	const char *dot = strchr(name, '.');

	if (!dot)
		return false;
	/* clang's link-time optimisation names the literals that two files share. */
	if (kmapx_starts_with(name, ".str."))
		return true;
	/* __msg comes from netlink's macros for error messages. */
	return is_function_static(name, dot, "__func__") || is_function_static(name, dot, "__msg");
}

void kmapx_objects_examine(const struct kmapx_object_finder *finder,
			   const struct kmapx_object *object)
{
	const char *name = object->name;

	if (is_string_by_name(name))
		set_size(finder, object, string_size(finder, object, false));
	else if (kmapx_starts_with(name, "dev_attr_"))
		examine_attribute(finder, object);
	else if (kmapx_starts_with(name, "event_"))
		examine_event(finder, object);
	else if (strcmp(name, "kallsyms_num_syms") == 0)
		examine_kallsyms_count(finder, object);
	else
		examine_sysctls(finder, object);
}
