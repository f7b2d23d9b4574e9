/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The core kernel's regions, and the kinds and gaps of its symbols, from a list such as kallsyms.
 * The type letter misleads (jiffies can be a 'T'), so a symbol's kind comes from its name and from
 * the part of the image that it lies in.
 */
#ifndef KMAPX_CORE_H
#define KMAPX_CORE_H

#include "format.h"

/* A symbol as the module and the library store it. */
struct kmapx_entry {
	u64 address, size;
	/* An offset into the symtab's names. */
	u32 name;
	char type;
	u8 kind; /* enum kmapx_symbol_kind */
	u8 basis; /* enum kmapx_basis */
	/* For the library's searches: a symbol that starts lower reaches past this one's start. */
	bool is_enclosed;
};

static inline bool kmapx_entry_is_global(const struct kmapx_entry *entry)
{
	return entry->type >= 'A' && entry->type <= 'Z';
}

static inline bool kmapx_entry_is_variable(const struct kmapx_entry *entry)
{
	return entry->kind == KMAPX_OBJECT || entry->kind == KMAPX_PERCPU;
}

/* Whether @name is a mapping symbol such as "$x", or one of the assembler's local labels. */
static inline bool kmapx_name_is_label(const char *name)
{
	return name[0] == '$' || (name[0] == '.' && name[1] == 'L') ||
	       (name[0] == 'L' && name[1] == '0' && name[2] == '\001');
}

/* The kind of a symbol in code, where the bytes before a function have a name of their own. */
static inline enum kmapx_symbol_kind kmapx_code_kind(const char *name)
{
	if (name[0] != '_')
		return KMAPX_FUNC;
	if (kmapx_starts_with(name, "__pfx_") || kmapx_starts_with(name, "__cfi_"))
		return KMAPX_PREFIX;
	return KMAPX_FUNC;
}

/* The parts of the image that <asm-generic/sections.h> names. They nest and overlap. */
enum kmapx_part_id {
	KMAPX_PART_TEXT,
	/* From _text to _stext. On some machines that has init memory in it. */
	KMAPX_PART_HEAD,
	KMAPX_PART_PERCPU,
	KMAPX_PART_INIT,
	KMAPX_PART_INIT_TEXT,
	KMAPX_PART_RO_AFTER_INIT,
	KMAPX_PART_RODATA,
	KMAPX_PART_ALL_DATA,
	KMAPX_PART_DATA,
	KMAPX_PART_BSS,
	KMAPX_NR_PARTS
};

/* A part is all zeros unless both of its edges are listed. */
struct kmapx_part {
	u64 start, end;
};

/* The symbols that every linker script puts at each part's start and end. */
extern const char *const kmapx_part_edges[KMAPX_NR_PARTS][2];

/* Returns a mask with a bit for each edge that @name marks: 0 for an ordinary symbol. */
u32 kmapx_edges_named(const char *name);

static inline bool kmapx_part_holds(const struct kmapx_part *part, u64 address)
{
	return address >= part->start && address < part->end;
}

/* Where init memory precedes _stext, freed data can follow _einittext, the last symbol listed. */
static inline bool kmapx_ends_init_text(const struct kmapx_part *parts, u64 address)
{
	return address && address == parts[KMAPX_PART_INIT_TEXT].end;
}

/* An area is an enum kmapx_region_kind, or one of these two. */
#define KMAPX_AREA_FREED (KMAPX_PERCPU_AREA + 1)
#define KMAPX_AREA_NONE (KMAPX_PERCPU_AREA + 2)

/* Returns the area of the narrowest part that holds @address. */
unsigned int kmapx_area_at(const struct kmapx_part *parts, u64 address);

/* Returns the kind of a symbol in @area, supposing that its name is not a marker's. */
enum kmapx_symbol_kind kmapx_kind_in(unsigned int area, const char *name);

/* A name such as "__start_STEM" or "STEM_end", which may be a linker script's marker. */
struct kmapx_marker {
	const char *stem;
	size_t stem_length;
	bool is_end;
	/* Only linker scripts use this form in such a place, so it is no function or variable. */
	bool is_certain;
	/* Set only by kmapx_core_image_pair_markers(). */
	struct kmapx_entry *symbol;
};

/* Returns false if @name has none of the markers' forms. */
bool kmapx_marker_parse(struct kmapx_marker *marker, const char *name, bool in_code);

/* A walk down sorted symbols. The gap of those at @address ends at @next. */
struct kmapx_gap_walk {
	u64 address, next;
};

static inline void kmapx_gap_walk_step(struct kmapx_gap_walk *walk, u64 address)
{
	if (address != walk->address)
		walk->next = walk->address;
	walk->address = address;
}

/*
 * The core as the kernel's own kallsyms lists it: whole, and with no constants. Saved lists, which
 * may be neither, get looser rules in helper/lib/procfs.
 *
 * The caller fills in all but @parts, and then calls the next four functions in order. None of
 * them allocates, or reads the kernel's memory.
 */
struct kmapx_core_image {
	/* Sorted by address. Each has its address, type and name, and is otherwise zero. */
	struct kmapx_entry *symbols;
	size_t nr_symbols;
	const char *names;
	/* Without CONFIG_KALLSYMS_ALL, only the text has symbols. */
	bool kallsyms_all;
	struct kmapx_part parts[KMAPX_NR_PARTS];
};

/* Returns false if the edges of the text are not listed. */
bool kmapx_core_image_find_parts(struct kmapx_core_image *image);

/* Returns the number of names that may be markers. */
size_t kmapx_core_image_set_kinds(struct kmapx_core_image *image);

/*
 * Makes markers of the names that come in pairs. @scratch has @room for that number of them. In the
 * kernel this may sleep.
 */
void kmapx_core_image_pair_markers(struct kmapx_core_image *image, struct kmapx_marker *scratch,
				   size_t room);

/* Gives every symbol but the markers its gap as its size. Markers in init memory become freed. */
void kmapx_core_image_set_gaps(struct kmapx_core_image *image);

/*
 * Moves @range, which starts as all zeros, to the next region. Returns false after the last. The
 * per-CPU area is not among them: it is KMAPX_PART_PERCPU.
 */
bool kmapx_core_image_next_region(const struct kmapx_core_image *image, struct kmapx_part *range,
				  enum kmapx_region_kind *kind);

/* Returns the section that a part stands for, or NULL. Other sections may lie within it. */
const char *kmapx_core_image_section_name(const struct kmapx_core_image *image,
					  enum kmapx_part_id id);

/* Whether another symbol has the same address. */
bool kmapx_core_image_has_alias(const struct kmapx_core_image *image,
				const struct kmapx_entry *symbol);

#endif
