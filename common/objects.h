/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The rules for basis "data": the sizes of the variables that the compiler and the kernel's macros
 * make by the thousand. They see memory and symbols only through a kmapx_object_finder.
 */
#ifndef KMAPX_OBJECTS_H
#define KMAPX_OBJECTS_H

#include "portable.h"

/* A variable. @gap reaches to the next symbol, and @symbol is the caller's own. */
struct kmapx_object {
	const char *name;
	unsigned long address, gap;
	void *symbol;
};

/*
 * The sizes of the kernel's structures, and the offsets of the members that the rules follow. A
 * size of 0 turns a rule off.
 */
struct kmapx_shapes {
	/* The tables of tracepoints and of exports hold 32-bit offsets, not pointers. */
	bool are_tables_relative;
	struct {
		u16 size, class, format, data;
	} event;
	struct {
		u16 size, system, fields, field_size;
	} class;
	struct {
		u16 size, types, args;
	} syscall;
	struct {
		u16 size, name;
	} tracepoint, parameter, attribute;
	struct {
		u16 size, data, length, handler;
	} sysctl;
};

struct kmapx_object_finder {
	const struct kmapx_shapes *shapes;
	void *context;
	/* Fails for memory that may not be read. */
	bool (*read)(void *context, unsigned long address, void *to, size_t size);
	/* The variable that starts at @address, and whose name starts with @prefix. */
	bool (*variable_at)(void *context, unsigned long address, const char *prefix,
			    struct kmapx_object *object);
	/* The name of the function that starts at @address, or NULL. */
	const char *(*function_at)(void *context, unsigned long address);
	/* Receives each result. @size is within the gap. */
	void (*found)(void *context, const struct kmapx_object *object, unsigned long size);
};

/* For the tables that the linker gathers, each from @start up to @end. */
void kmapx_objects_of_tracepoints(const struct kmapx_object_finder *finder, unsigned long start,
				  unsigned long end);
void kmapx_objects_of_parameters(const struct kmapx_object_finder *finder, unsigned long start,
				 unsigned long end);
/* For the kinds of which no table outlasts the boot. Call it for every variable. */
void kmapx_objects_examine(const struct kmapx_object_finder *finder,
			   const struct kmapx_object *object);
/* Whether @entry is the one that exports a variable to modules, and if so which @variable. */
bool kmapx_objects_is_export(const struct kmapx_object_finder *finder,
			     const struct kmapx_object *entry, struct kmapx_object *variable);

#endif
