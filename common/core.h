/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What kind of thing each of the core's symbols is. kallsyms's type letter misleads (jiffies can
 * be a 'T'), so the kind comes from the part of the image that the symbol lies in, and its name.
 */
#ifndef KMAPX_CORE_H
#define KMAPX_CORE_H

#include "words.h"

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

/* The symbols that every linker script puts at each part's start and end. */
extern const char *const kmapx_part_edges[KMAPX_NR_PARTS][2];

/* One whose edges are not both listed is all zeros. */
struct kmapx_part {
	u64 start, end;
};

static inline bool kmapx_part_holds(const struct kmapx_part *part, u64 address)
{
	return address >= part->start && address < part->end;
}

/* Where init memory precedes _stext, freed data can follow _einittext, the last symbol listed. */
static inline bool kmapx_ends_init_text(const struct kmapx_part *parts, u64 address)
{
	return address && address == parts[KMAPX_PART_INIT_TEXT].end;
}

/* An area is a kind of region, or one of these. */
#define KMAPX_AREA_FREED (KMAPX_PERCPU_AREA + 1)
#define KMAPX_AREA_NONE (KMAPX_PERCPU_AREA + 2)

/* Bit 2 * PART for each part that @name starts, and the next bit for each that it ends. */
u32 kmapx_edges_named(const char *name);
unsigned int kmapx_area_at(const struct kmapx_part *parts, u64 address);
/* The kind of a symbol in @area, unless it is a marker. */
enum kmapx_symbol_kind kmapx_kind_in(unsigned int area, const char *name);

/* A name such as "__start_STEM" or "STEM_end", which may mark an edge of a range. */
struct kmapx_mark {
	const char *stem;
	size_t length;
	bool closes;
	/* Only linker scripts use this form in such a place, so it is no function or variable. */
	bool is_certain;
};

bool kmapx_mark_parse(struct kmapx_mark *mark, const char *name, bool in_code);

static inline bool kmapx_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Mapping symbols such as "$x", and the assembler's local labels. */
static inline bool kmapx_name_is_label(const char *name)
{
	return name[0] == '$' || (name[0] == '.' && name[1] == 'L') ||
	       (name[0] == 'L' && name[1] == '0' && name[2] == '\001');
}

/* For a symbol in code: the bytes before a function have a name of their own. */
static inline enum kmapx_symbol_kind kmapx_code_kind(const char *name)
{
	bool is_prefix = name[0] == '_' &&
			 (kmapx_starts_with(name, "__pfx_") || kmapx_starts_with(name, "__cfi_"));

	return is_prefix ? KMAPX_PREFIX : KMAPX_FUNC;
}

#endif
