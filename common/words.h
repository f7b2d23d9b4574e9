/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables' names, columns and words, as kmapx(5) has them. */
#ifndef KMAPX_WORDS_H
#define KMAPX_WORDS_H

#include "portable.h"

#define KMAPX_FORMAT_VERSION 1
/* The module's own log, which only the same release need read. */
#define KMAPX_EVENTS_VERSION 0
/* So it is with the variables that the headers declare. */
#define KMAPX_DECLARATIONS_FILE "declarations.gz"

enum kmapx_table {
	KMAPX_MODULES,
	KMAPX_REGIONS,
	KMAPX_SECTIONS,
	KMAPX_SYMBOLS,
	KMAPX_NR_TABLES,
};

enum kmapx_state {
	KMAPX_LOADING,
	KMAPX_LIVE,
	KMAPX_UNLOADING,
};

enum kmapx_region_kind {
	KMAPX_TEXT,
	KMAPX_RODATA,
	KMAPX_RO_AFTER_INIT,
	KMAPX_DATA,
	KMAPX_INIT_TEXT,
	KMAPX_TRAMPOLINES,
	KMAPX_THUNKS,
	KMAPX_PERCPU_AREA,
};

enum kmapx_symbol_kind {
	KMAPX_FUNC,
	KMAPX_OBJECT,
	KMAPX_PERCPU,
	KMAPX_STUB,
	KMAPX_PREFIX,
	KMAPX_MARKER,
	KMAPX_FREED,
};

/* Where a size comes from. Each is trusted more than those before it. */
enum kmapx_basis {
	KMAPX_BASIS_NONE,
	KMAPX_BASIS_GAP,
	KMAPX_BASIS_CODE,
	KMAPX_BASIS_DATA,
	KMAPX_BASIS_DECL,
	KMAPX_BASIS_BTF,
	KMAPX_BASIS_KERNEL,
	KMAPX_BASIS_ELF,
};

enum kmapx_event_type {
	KMAPX_EVENT_LOAD,
	KMAPX_EVENT_LIVE,
	KMAPX_EVENT_UNLOAD,
	KMAPX_EVENT_LOST,
};

/* The word for each value of those enums, and then NULL. */
extern const char *const kmapx_states[], *const kmapx_region_kinds[], *const kmapx_symbol_kinds[];
extern const char *const kmapx_bases[], *const kmapx_event_types[];

#define KMAPX_COLUMNS_MAX 8

enum kmapx_cell_type {
	KMAPX_CELL_TEXT,
	KMAPX_CELL_ADDRESS,
	KMAPX_CELL_SIZE,
	KMAPX_CELL_DECIMAL,
};

struct kmapx_column {
	const char *name;
	enum kmapx_cell_type type;
};

struct kmapx_schema {
	const char *name;
	size_t nr_columns;
	struct kmapx_column columns[KMAPX_COLUMNS_MAX];
};

extern const struct kmapx_schema kmapx_schemas[KMAPX_NR_TABLES], kmapx_events_schema;

/* Whether a byte of a name can stand for itself in a row. Any other is written \ooo. */
static inline bool kmapx_byte_is_plain(unsigned char c)
{
	return c > ' ' && c != '\\' && c != 0x7f;
}

/* A name that would pass for a title, or for "none", has its first byte escaped too. */
static inline bool kmapx_name_misleads(const char *name)
{
	return name[0] == '#' || (name[0] == '-' && !name[1]);
}

/* So has a module's that would pass for the core, or for an owner such as [bpf]. */
static inline bool kmapx_module_name_misleads(const char *name)
{
	return name[0] == '[' || strcmp(name, "vmlinux") == 0;
}

#endif
