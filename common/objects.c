// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Sizes variables from their bytes. Each rule wants two things to agree: a table, a pointer or a
 * name says what a variable is, and its bytes must look like one.
 */
#include "objects.h"
#include "core.h"

#define CHUNK 64
/* No string or list of the kinds below is longer, and the gap after one can be megabytes. */
#define SCAN_MAX 65536UL
#define SYSCALL_ARGS_MAX 7
/* What the compiler adds without a name, such as UBSAN's records, may be aligned no further. */
#define UNNAMED_ALIGN 16

static unsigned long least(unsigned long a, unsigned long b)
{
	return a < b ? a : b;
}

/* 0 if it can't be read. */
static unsigned long pointer_at(const struct kmapx_object_finder *f, unsigned long address)
{
	unsigned long value;

	return f->read(f->context, address, &value, sizeof(value)) ? value : 0;
}

/* Finds the variable that the pointer at @offset in @from leads to. */
static bool follow(const struct kmapx_object_finder *f, const struct kmapx_object *from,
		   unsigned long offset, const char *prefix, struct kmapx_object *to)
{
	return offset + sizeof(long) <= from->gap &&
	       f->variable_at(f->context, pointer_at(f, from->address + offset), prefix, to);
}

static bool claim(const struct kmapx_object_finder *f, const struct kmapx_object *object,
		  unsigned long size)
{
	if (!size || size > object->gap)
		return false;
	f->found(f->context, object, size);
	return true;
}

/* The linker pads with zeros, so anything else just after @size may be more of the variable. */
static bool claim_if_padded(const struct kmapx_object_finder *f, const struct kmapx_object *object,
			    unsigned long size)
{
	static const u8 zeros[CHUNK];
	size_t count = size < object->gap ? least(object->gap - size, CHUNK) : 0;
	u8 bytes[CHUNK];

	return (!count || (f->read(f->context, object->address + size, bytes, count) &&
			   memcmp(bytes, zeros, count) == 0)) &&
	       claim(f, object, size);
}

/*
 * The size of a text with its NUL, or 0 if it is no text. At boot the kernel shortens the formats
 * of trace events in place. The old end is still there, as the last byte before the padding, and
 * @was_shortened looks for that.
 */
static unsigned long text_size(const struct kmapx_object_finder *f,
			       const struct kmapx_object *object, bool was_shortened)
{
	unsigned long end = least(object->gap, SCAN_MAX), at, length = 0;
	u8 bytes[CHUNK], byte;

	for (at = 0; at < end; at++) {
		if (at % CHUNK == 0 &&
		    !f->read(f->context, object->address + at, bytes, least(end - at, CHUNK)))
			return 0;
		byte = bytes[at % CHUNK];
		if (!byte && !was_shortened)
			break;
		if (byte && byte < ' ' && byte != '\t' && byte != '\n')
			return 0;
		if (byte)
			length = at + 1;
	}
	return length && length < end ? length + 1 : 0;
}

static void follow_to_string(const struct kmapx_object_finder *f, const struct kmapx_object *from,
			     unsigned long offset, const char *prefix)
{
	struct kmapx_object string;

	if (follow(f, from, offset, prefix, &string))
		claim(f, &string, text_size(f, &string, false));
}

/* How many elements at the start of an array begin with a pointer that isn't NULL. */
static unsigned long count_filled(const struct kmapx_object_finder *f,
				  const struct kmapx_object *array, unsigned long element_size)
{
	unsigned long count = 0, most = least(array->gap, SCAN_MAX) / element_size;

	while (count < most && pointer_at(f, array->address + count * element_size))
		count++;
	return count;
}

/* Where an entry in the table of tracepoints or of exports leads. 0 if it can't be read. */
static unsigned long target_of(const struct kmapx_object_finder *f, unsigned long entry)
{
	int offset;

	if (!f->shapes->are_tables_relative)
		return pointer_at(f, entry);
	return f->read(f->context, entry, &offset, sizeof(offset)) ? entry + offset : 0;
}

bool kmapx_objects_is_export(const struct kmapx_object_finder *f, const struct kmapx_object *entry,
			     struct kmapx_object *variable)
{
	const char *name;

	if (!kmapx_starts_with(entry->name, "__ksymtab_"))
		return false;
	name = entry->name + strlen("__ksymtab_");
	return f->variable_at(f->context, target_of(f, entry->address), name, variable) &&
	       strcmp(variable->name, name) == 0;
}

void kmapx_objects_of_tracepoints(const struct kmapx_object_finder *f, unsigned long start,
				  unsigned long end)
{
	unsigned long step = f->shapes->are_tables_relative ? sizeof(int) : sizeof(long), at;
	struct kmapx_object tracepoint;

	for (at = start; at < end; at += step)
		if (f->variable_at(f->context, target_of(f, at), "__tracepoint_", &tracepoint) &&
		    claim_if_padded(f, &tracepoint, f->shapes->tracepoint.size))
			follow_to_string(f, &tracepoint, f->shapes->tracepoint.name, "__tpstrtab_");
}

void kmapx_objects_of_parameters(const struct kmapx_object_finder *f, unsigned long start,
				 unsigned long end)
{
	unsigned long size = f->shapes->parameter.size, at;
	struct kmapx_object parameter;

	for (at = start; size && at < end; at += size)
		if (f->variable_at(f->context, at, "__param_", &parameter) &&
		    claim(f, &parameter, size))
			follow_to_string(f, &parameter, f->shapes->parameter.name, "__param_str_");
}

/* A system call has two arrays of strings, with an element for each argument. */
static void follow_to_arguments(const struct kmapx_object_finder *f,
				const struct kmapx_object *syscall, unsigned long offset,
				const char *prefix)
{
	struct kmapx_object array;
	unsigned long count;

	if (!follow(f, syscall, offset, prefix, &array))
		return;
	count = count_filled(f, &array, sizeof(long));
	if (count <= SYSCALL_ARGS_MAX)
		claim_if_padded(f, &array, count * sizeof(long));
}

/* An event leads to its class and its format, and a class to its fields. An empty one ends those.
 */
static void examine_event(const struct kmapx_object_finder *f, const struct kmapx_object *event)
{
	const struct kmapx_shapes *s = f->shapes;
	struct kmapx_object class, part;

	if (!follow(f, event, s->event.class, "event_class_", &class) ||
	    !claim_if_padded(f, event, s->event.size) || !claim_if_padded(f, &class, s->class.size))
		return;
	follow_to_string(f, &class, s->class.system, "str__");
	if (follow(f, &class, s->class.fields, "trace_event_fields_", &part))
		claim_if_padded(f, &part,
				(count_filled(f, &part, s->class.field_size) + 1) *
					s->class.field_size);
	if (follow(f, event, s->event.format, "print_fmt_", &part))
		claim(f, &part, text_size(f, &part, true));
	if (follow(f, event, s->event.data, "__syscall_meta_", &part) &&
	    claim_if_padded(f, &part, s->syscall.size)) {
		follow_to_arguments(f, &part, s->syscall.types, "types_");
		follow_to_arguments(f, &part, s->syscall.args, "args_");
	}
}

/* DEVICE_ATTR(name, ...) makes dev_attr_name, which begins with a pointer to "name". */
static void examine_attribute(const struct kmapx_object_finder *f,
			      const struct kmapx_object *attribute, const char *name)
{
	size_t size = strlen(name) + 1;
	char text[CHUNK];

	if (size <= sizeof(text) && f->shapes->attribute.size <= attribute->gap &&
	    f->read(f->context, pointer_at(f, attribute->address + f->shapes->attribute.name), text,
		    size) &&
	    memcmp(text, name, size) == 0)
		claim_if_padded(f, attribute, f->shapes->attribute.size);
}

/* A number is small enough to lie in the padding before unnamed data, which its gap takes in. */
static void claim_number(const struct kmapx_object_finder *f, struct kmapx_object number,
			 unsigned long size)
{
	number.gap = least(number.gap, size + -(number.address + size) % UNNAMED_ALIGN);
	claim_if_padded(f, &number, size);
}

/*
 * Each entry in a table of sysctls has a handler. With one of the general ones for numbers, such
 * as proc_dointvec(), it also has the variable's address and length. Older kernels give a bool
 * the length of an int.
 */
static void examine_sysctls(const struct kmapx_object_finder *f, const struct kmapx_object *table)
{
	unsigned long size = f->shapes->sysctl.size, end = least(table->gap, SCAN_MAX), at;
	struct kmapx_object variable;
	const char *handler;
	int length;

	for (at = 0; size && at + size <= end; at += size) {
		unsigned long entry = table->address + at;

		handler = f->function_at(f->context,
					 pointer_at(f, entry + f->shapes->sysctl.handler));
		if (!handler)
			return;
		if (kmapx_starts_with(handler, "proc_do") &&
		    !kmapx_starts_with(handler, "proc_do_") &&
		    f->read(f->context, entry + f->shapes->sysctl.length, &length,
			    sizeof(length)) &&
		    length > 0 && length <= (int)sizeof(long) &&
		    follow(f, table, at + f->shapes->sysctl.data, "", &variable))
			claim_number(f, variable, strcmp(handler, "proc_dobool") ? length : 1);
	}
}

/* Whether it is a function's own static of that name. gcc calls it NAME.7, and clang FUNCTION.NAME.
 */
static bool is_local(const char *symbol, const char *name)
{
	const char *dot = strchr(symbol, '.'), *end;

	if (!dot)
		return false;
	if (dot - symbol == (long)strlen(name) && kmapx_starts_with(symbol, name))
		return true;
	if (!kmapx_starts_with(dot + 1, name))
		return false;
	end = dot + 1 + strlen(name);
	return !*end || *end == '.';
}

void kmapx_objects_examine(const struct kmapx_object_finder *f, const struct kmapx_object *object)
{
	const char *name = object->name;

	/* The compiler makes the first, and netlink's macros for error messages the second. */
	if (is_local(name, "__func__") || is_local(name, "__msg"))
		claim(f, object, text_size(f, object, false));
	else if (kmapx_starts_with(name, "dev_attr_"))
		examine_attribute(f, object, name + strlen("dev_attr_"));
	else if (kmapx_starts_with(name, "event_"))
		examine_event(f, object);
	else
		examine_sysctls(f, object);
}
