/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The rules for basis "data": the sizes of the variables that the compiler and the kernel's macros
 * make by the thousand. They see memory and symbols only through a kmapx_object_finder.
 */
#ifndef KMAPX_OBJECTS_H
#define KMAPX_OBJECTS_H

#include "core.h"

/* A variable. @gap is its size so far, and @symbol is the caller's own. */
struct kmapx_object {
	const char *name;
	u64 address;
	unsigned long gap;
	void *symbol;
};

/*
 * The sizes of the kernel's structures, and the offsets of the members that the rules follow. A
 * size of 0 turns a rule off.
 */
struct kmapx_struct_layouts {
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
	const struct kmapx_struct_layouts *layouts;
	/* The kernel's, which need not be our own. */
	u8 pointer_size;
	bool big_endian;
	void *context;
	/* Returns false for memory that may not be read. */
	bool (*read)(void *context, u64 address, void *to, size_t size);
	/* Finds the variable that starts at @address, and whose name starts with @prefix. */
	bool (*variable_at)(void *context, u64 address, const char *prefix,
			    struct kmapx_object *object);
	/* Returns the name of the function that starts at @address, or NULL. */
	const char *(*function_at)(void *context, u64 address);
	/* Receives each result. @size is within the gap. */
	void (*set_size)(void *context, const struct kmapx_object *object, unsigned long size);
};

/* Sizes the tracepoints that the linker's table of pointers lists, and their names. */
void kmapx_objects_size_tracepoints(const struct kmapx_object_finder *finder, u64 start, u64 end);

/* Sizes the entries in the linker's table of module parameters, and their names. */
void kmapx_objects_size_parameters(const struct kmapx_object_finder *finder, u64 start, u64 end);

/* Sizes the kinds of variable of which no table outlasts the boot. Call it for every variable. */
void kmapx_objects_examine(const struct kmapx_object_finder *finder,
			   const struct kmapx_object *object);

/*
 * If @variable lies in read-only data and has only its gap, ends that gap where a pool of string
 * literals starts. The size is still only an upper bound. This is in literals.c.
 */
void kmapx_gap_end_at_literals(const struct kmapx_object_finder *finder,
			       const struct kmapx_part *parts, struct kmapx_entry *variable);

/* Whether @entry is the __ksymtab entry of a variable. If so, fills in @variable. */
bool kmapx_objects_is_export(const struct kmapx_object_finder *finder,
			     const struct kmapx_object *entry, struct kmapx_object *variable);

#endif
