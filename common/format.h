/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The text format of kmapx(5): its tables, columns and words, and a buffer to write rows into. */
#ifndef KMAPX_COMMON_FORMAT_H
#define KMAPX_COMMON_FORMAT_H

#include "portable.h"

#define KMAPX_FORMAT_VERSION 1
/* The module's event log is not a stable format: only the same release has to read it. */
#define KMAPX_EVENTS_VERSION 0
/* The variables that the kernel's headers declare. This is not a stable format either. */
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

/* Where a size comes from. A higher value is trusted more. */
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

/* The words for the enums above, indexed by value. Each list ends with NULL. */
extern const char *const kmapx_states[];
extern const char *const kmapx_region_kinds[];
extern const char *const kmapx_symbol_kinds[];
extern const char *const kmapx_bases[];
extern const char *const kmapx_event_types[];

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

extern const struct kmapx_schema kmapx_schemas[KMAPX_NR_TABLES];
extern const struct kmapx_schema kmapx_events_schema;
/* A saved table of regions has one more column if any generated code has a time. */
extern const struct kmapx_schema kmapx_made_regions_schema;

/* One instant on the two clocks that perf can stamp samples with. All zeros if unknown. */
struct kmapx_time {
	u64 local_ns, mono_ns;
};

/* Whether a byte of a name can stand for itself in a row. Any other is written \ooo. */
static inline bool kmapx_byte_is_plain(unsigned char c)
{
	return c > ' ' && c != '\\' && c != 0x7f;
}

/* Whether @name would pass for a title, or for "none". Its first byte is then escaped. */
static inline bool kmapx_name_misleads(const char *name)
{
	return name[0] == '#' || (name[0] == '-' && !name[1]);
}

/* Whether a module's @name would pass for the core, or for an owner such as [bpf]. */
static inline bool kmapx_module_name_misleads(const char *name)
{
	return name[0] == '[' || strcmp(name, "vmlinux") == 0;
}

/*
 * A text buffer that rows are written into. As with snprintf(), nothing is written past @room, but
 * @size goes on counting. So a buffer with no room measures a text, and the text is whole only if
 * @size is at most @room.
 */
struct kmapx_textbuf {
	char *bytes;
	size_t room, size, rows;
};

/* Adds text such as "rows=", which the next field follows without a space. */
void kmapx_textbuf_add_key(struct kmapx_textbuf *buf, const char *key);

/* Each of these adds one field and a space. Names are escaped, and words are not. */
void kmapx_textbuf_add_word(struct kmapx_textbuf *buf, const char *word);
void kmapx_textbuf_add_name(struct kmapx_textbuf *buf, const char *name);
void kmapx_textbuf_add_module_name(struct kmapx_textbuf *buf, const char *name);
void kmapx_textbuf_add_address(struct kmapx_textbuf *buf, unsigned long address);
void kmapx_textbuf_add_size(struct kmapx_textbuf *buf, unsigned long size);
void kmapx_textbuf_add_decimal(struct kmapx_textbuf *buf, u64 number);
void kmapx_textbuf_add_bytes(struct kmapx_textbuf *buf, const u8 *bytes, size_t count);

/* Turns the last field's space into a newline. */
void kmapx_textbuf_end_row(struct kmapx_textbuf *buf);

/* One owner's rows of the symbols table. */
struct kmapx_symbol_rows {
	const struct kmapx_entry *symbols;
	size_t nr_symbols;
	/* The symbols' names, each with its NUL. */
	const char *names;
	size_t names_size;
	/* The owner's name as it stands in a row, with the space after it. */
	const char *owner_field;
};

/* In the kernel this may sleep. */
void kmapx_textbuf_add_symbols(struct kmapx_textbuf *to, const struct kmapx_symbol_rows *rows);
/* Returns how many bytes the rows take if no name needs an escape, without reading the names. */
size_t kmapx_symbol_rows_size(const struct kmapx_symbol_rows *rows);

#endif
