/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes an image's .debug_info and the sections that it refers to: units of debugging information
 * entries (DIEs), whose abbreviations are made up on the way. A kernel has millions of attributes,
 * so the functions for the common ones are inline.
 */
#ifndef KMAPX_ELF_DEBUG_INFO_H
#define KMAPX_ELF_DEBUG_INFO_H

#include <dwarf.h>

#include "elf/image.h"

/* The size of an offset or a length in 32-bit DWARF. */
#define KMAPX_DWARF_OFFSET_SIZE 4
/* Twice as many as there can be abbreviations. */
#define KMAPX_ABBREV_SLOTS 256

/*
 * Two lists of bytes, with the latest in the lowest bits. The first pair is a tag and whether it
 * has children. Each further one is an attribute and its form, of which there is room for seven.
 */
struct kmapx_abbrev {
	uint64_t names, forms;
};

/* The place in .debug_info that is to hold the offset of the DIE with @label. */
struct kmapx_dwarf_reference {
	uint32_t offset, label;
};

struct kmapx_dwarf_writer {
	struct kmapx_image *image;
	size_t address_size;
	struct kmapx_bytes info, loclists;
	/* An abbreviation's code is its index plus 1. */
	KMAPX_ARRAY(struct kmapx_abbrev) abbrevs;
	/* A hash table of those codes. */
	uint8_t abbrev_codes[KMAPX_ABBREV_SLOTS];
	/* By label: the offset of its DIE, or 0 while that is yet to come. */
	uint32_t *labels;
	/* The references that came before their DIEs. */
	KMAPX_ARRAY(struct kmapx_dwarf_reference) references;

	/* Where the current unit and the current DIE start, and that DIE's abbreviation so far. */
	size_t unit_start, die_start;
	struct kmapx_abbrev abbrev;
};

/*
 * Starts the first unit. Labels are the caller's own numbers for DIEs, up to @max_label. Room is
 * made for .debug_info of @likely_size.
 */
struct kmapx_dwarf_writer *kmapx_dwarf_writer_create(struct kmapx_image *image, size_t max_label,
						     size_t likely_size);
/* Ends the last unit, adds the sections to the image, and frees @dwarf. */
void kmapx_dwarf_writer_finish(struct kmapx_dwarf_writer *dwarf);
/* Ends the unit and starts another. Only the first unit can have references. */
void kmapx_dwarf_next_unit(struct kmapx_dwarf_writer *dwarf);

/* Labels the next DIE, so that DIEs before or after it can refer to it. */
static inline void kmapx_dwarf_label(struct kmapx_dwarf_writer *dwarf, uint32_t label)
{
	dwarf->labels[label] = (uint32_t)dwarf->info.data.count;
}

/*
 * Starts a DIE, which has @name unless that is NULL or empty. Its other attributes follow this
 * call, and then its children.
 */
void kmapx_die_begin_named(struct kmapx_dwarf_writer *dwarf, uint8_t tag, bool has_children,
			   const char *name);

static inline void kmapx_die_begin(struct kmapx_dwarf_writer *dwarf, uint8_t tag, bool has_children)
{
	kmapx_die_begin_named(dwarf, tag, has_children, NULL);
}

/* Follows the last child of a DIE that was begun with @has_children. */
static inline void kmapx_die_end_children(struct kmapx_dwarf_writer *dwarf)
{
	kmapx_bytes_number(&dwarf->info, 0, 1);
}

/* For the functions below, which each add an attribute: the value must follow. */
static inline void kmapx_die_attribute(struct kmapx_dwarf_writer *dwarf, uint8_t attribute,
				       uint8_t form)
{
	/* An eighth attribute would push the tag out. A failed buffer is never written. */
	if (dwarf->abbrev.names >> 56)
		dwarf->info.failed = true;
	dwarf->abbrev.names = dwarf->abbrev.names << 8 | attribute;
	dwarf->abbrev.forms = dwarf->abbrev.forms << 8 | form;
}

/* Leaves the attribute out if @text is NULL or empty. */
static inline void kmapx_die_string(struct kmapx_dwarf_writer *dwarf, uint8_t attribute,
				    const char *text)
{
	if (!text || !*text)
		return;
	kmapx_die_attribute(dwarf, attribute, DW_FORM_string);
	kmapx_bytes_name(&dwarf->info, text);
}

static inline void kmapx_die_flag(struct kmapx_dwarf_writer *dwarf, uint8_t attribute)
{
	kmapx_die_attribute(dwarf, attribute, DW_FORM_flag_present);
}

static inline void kmapx_die_unsigned(struct kmapx_dwarf_writer *dwarf, uint8_t attribute,
				      uint64_t value)
{
	kmapx_die_attribute(dwarf, attribute, DW_FORM_udata);
	kmapx_bytes_uleb(&dwarf->info, value);
}

static inline void kmapx_die_signed(struct kmapx_dwarf_writer *dwarf, uint8_t attribute,
				    int64_t value)
{
	kmapx_die_attribute(dwarf, attribute, DW_FORM_sdata);
	kmapx_bytes_sleb(&dwarf->info, value);
}

static inline void kmapx_die_section_offset(struct kmapx_dwarf_writer *dwarf, uint8_t attribute,
					    uint32_t offset)
{
	kmapx_die_attribute(dwarf, attribute, DW_FORM_sec_offset);
	kmapx_bytes_number(&dwarf->info, offset, KMAPX_DWARF_OFFSET_SIZE);
}

static __always_inline void kmapx_die_reference(struct kmapx_dwarf_writer *dwarf, uint8_t attribute,
						uint32_t label)
{
	const struct kmapx_dwarf_reference reference = { .offset = dwarf->info.data.count,
							 .label = label };

	if (!dwarf->labels[label])
		xarray_push(&dwarf->references, reference);
	kmapx_die_attribute(dwarf, attribute, DW_FORM_ref4);
	kmapx_bytes_number(&dwarf->info, dwarf->labels[label], KMAPX_DWARF_OFFSET_SIZE);
}

/* Adds a function's DW_AT_low_pc and DW_AT_high_pc. @address goes through kmapx_image_place(). */
void kmapx_die_pc_range(struct kmapx_dwarf_writer *dwarf, uint64_t address, uint64_t size);
/* Adds a variable's DW_AT_location. @address goes through kmapx_image_place(). */
void kmapx_die_location(struct kmapx_dwarf_writer *dwarf, uint64_t address);
/* Adds a DW_AT_location that is @expression while the pc is @address, and otherwise unknown. */
void kmapx_die_location_at(struct kmapx_dwarf_writer *dwarf, uint64_t address,
			   const struct kmapx_bytes *expression);

#endif
