// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Encodes DWARF's .debug_info, .debug_abbrev and .debug_loclists. A DIE gets its abbreviation when
 * the next begins, and the references between DIEs are filled in once all are placed.
 */
#include <dwarf.h>

#include "elf/image.h"

/* In this version a location list has a third of the size that it has in the one before. */
#define DWARF_VERSION 5
/* The size of an offset or a length in 32-bit DWARF. */
#define OFFSET_SIZE 4
#define ATTRIBUTES_MAX 8
/* Every tag, attribute, form and abbreviation code in use fits in one byte of ULEB128. */
#define ONE_BYTE_MAX 127

/* Pairs of bytes: a tag and whether it has children, then each attribute and its form. */
struct abbrev {
	uint8_t size;
	uint8_t bytes[2 * (1 + ATTRIBUTES_MAX)];
};

/* The place in .debug_info that is to hold the offset of the DIE with @label. */
struct reference {
	uint32_t offset, label;
};

struct kmapx_dwarf_writer {
	struct kmapx_image *image;
	size_t address_size;
	struct kmapx_bytes info, loclists;
	/* An abbreviation's code is its index plus 1. */
	KMAPX_ARRAY(struct abbrev) abbrevs;
	KMAPX_ARRAY(struct reference) references;
	/* By label: the offset of its DIE. */
	uint32_t *labels;

	/* Where the current unit and the current DIE start, and that DIE's abbreviation so far. */
	size_t unit_start, die_start;
	struct abbrev abbrev;
};

static void begin_unit(struct kmapx_dwarf_writer *dwarf)
{
	dwarf->unit_start = dwarf->info.data.count;
	/* Room for the length, which end_unit() fills in. */
	kmapx_bytes_zeros(&dwarf->info, OFFSET_SIZE);
	kmapx_bytes_number(&dwarf->info, DWARF_VERSION, sizeof(uint16_t));
	kmapx_bytes_number(&dwarf->info, DW_UT_compile, 1);
	kmapx_bytes_number(&dwarf->info, dwarf->address_size, 1);
	/* All units share the abbreviations at offset 0. */
	kmapx_bytes_zeros(&dwarf->info, OFFSET_SIZE);
}

static void end_unit(struct kmapx_dwarf_writer *dwarf)
{
	size_t length = dwarf->info.data.count - dwarf->unit_start - OFFSET_SIZE;

	kmapx_bytes_patch(&dwarf->info, dwarf->unit_start, length, OFFSET_SIZE);
}

static void begin_loclists(struct kmapx_dwarf_writer *dwarf)
{
	/* Room for the length, which end_loclists() fills in. */
	kmapx_bytes_zeros(&dwarf->loclists, OFFSET_SIZE);
	kmapx_bytes_number(&dwarf->loclists, DWARF_VERSION, sizeof(uint16_t));
	kmapx_bytes_number(&dwarf->loclists, dwarf->address_size, 1);
	/* There are no segment selectors, and no table of offsets. */
	kmapx_bytes_zeros(&dwarf->loclists, 1 + sizeof(uint32_t));
}

static void end_loclists(struct kmapx_dwarf_writer *dwarf)
{
	size_t length = dwarf->loclists.data.count - OFFSET_SIZE;

	kmapx_bytes_patch(&dwarf->loclists, 0, length, OFFSET_SIZE);
	kmapx_image_add_bytes(dwarf->image, ".debug_loclists", dwarf->loclists);
}

/* Fills in the code of the current DIE's abbreviation, and adds that if it is new. */
static void end_die(struct kmapx_dwarf_writer *dwarf)
{
	size_t i;

	for (i = 0; i < dwarf->abbrevs.count; i++)
		if (memcmp(&dwarf->abbrevs.at[i], &dwarf->abbrev, sizeof(dwarf->abbrev)) == 0)
			break;
	if (i == dwarf->abbrevs.count)
		xarray_push(&dwarf->abbrevs, dwarf->abbrev);
	/*
	 * Whatever the input, the callers have fewer combinations of attributes than this. Should
	 * that change, a failed buffer keeps a corrupt file from being written.
	 */
	if (i >= ONE_BYTE_MAX)
		dwarf->info.failed = true;
	kmapx_bytes_patch(&dwarf->info, dwarf->die_start, i + 1, 1);
}

struct kmapx_dwarf_writer *kmapx_dwarf_writer_create(struct kmapx_image *image, size_t max_label)
{
	struct kmapx_dwarf_writer *dwarf = xcalloc(1, sizeof(*dwarf));

	dwarf->image = image;
	dwarf->address_size = image->kernel->bits / 8;
	dwarf->info = kmapx_image_bytes(image);
	dwarf->loclists = kmapx_image_bytes(image);
	dwarf->labels = xcalloc(max_label + 1, sizeof(*dwarf->labels));
	begin_unit(dwarf);
	return dwarf;
}

void kmapx_dwarf_writer_finish(struct kmapx_dwarf_writer *dwarf)
{
	const struct reference *reference;
	struct kmapx_bytes table = { 0 };

	end_die(dwarf);
	end_unit(dwarf);
	kmapx_array_for_each(reference, &dwarf->references)
		kmapx_bytes_patch(&dwarf->info, reference->offset, dwarf->labels[reference->label],
				  OFFSET_SIZE);
	kmapx_image_add_bytes(dwarf->image, ".debug_info", dwarf->info);

	for (size_t i = 0; i < dwarf->abbrevs.count; i++) {
		kmapx_bytes_uleb(&table, i + 1);
		kmapx_bytes_put(&table, dwarf->abbrevs.at[i].bytes, dwarf->abbrevs.at[i].size);
		kmapx_bytes_zeros(&table, 2); /* the end of the attributes */
	}
	kmapx_bytes_zeros(&table, 1); /* the end of the table */
	kmapx_image_add_bytes(dwarf->image, ".debug_abbrev", table);
	if (dwarf->loclists.data.count)
		end_loclists(dwarf);

	free(dwarf->abbrevs.at);
	free(dwarf->references.at);
	free(dwarf->labels);
	free(dwarf);
}

void kmapx_dwarf_next_unit(struct kmapx_dwarf_writer *dwarf)
{
	end_unit(dwarf);
	begin_unit(dwarf);
}

void kmapx_dwarf_label(struct kmapx_dwarf_writer *dwarf, uint32_t label)
{
	dwarf->labels[label] = (uint32_t)dwarf->info.data.count;
}

static void add_to_abbrev(struct kmapx_dwarf_writer *dwarf, uint8_t first, uint8_t second)
{
	dwarf->abbrev.bytes[dwarf->abbrev.size++] = first;
	dwarf->abbrev.bytes[dwarf->abbrev.size++] = second;
}

void kmapx_die_begin(struct kmapx_dwarf_writer *dwarf, uint8_t tag, bool has_children)
{
	if (dwarf->die_start)
		end_die(dwarf);
	dwarf->die_start = dwarf->info.data.count;
	dwarf->abbrev = (struct abbrev){ 0 };
	add_to_abbrev(dwarf, tag, has_children);
	/* Room for the abbreviation's code. */
	kmapx_bytes_zeros(&dwarf->info, 1);
}

void kmapx_die_end_children(struct kmapx_dwarf_writer *dwarf)
{
	kmapx_bytes_zeros(&dwarf->info, 1);
}

void kmapx_die_string(struct kmapx_dwarf_writer *dwarf, uint8_t attribute, const char *text)
{
	if (!text || !*text)
		return;
	add_to_abbrev(dwarf, attribute, DW_FORM_string);
	kmapx_bytes_string(&dwarf->info, text, 1);
}

void kmapx_die_flag(struct kmapx_dwarf_writer *dwarf, uint8_t attribute)
{
	add_to_abbrev(dwarf, attribute, DW_FORM_flag_present);
}

void kmapx_die_unsigned(struct kmapx_dwarf_writer *dwarf, uint8_t attribute, uint64_t value)
{
	add_to_abbrev(dwarf, attribute, DW_FORM_udata);
	kmapx_bytes_uleb(&dwarf->info, value);
}

void kmapx_die_signed(struct kmapx_dwarf_writer *dwarf, uint8_t attribute, int64_t value)
{
	add_to_abbrev(dwarf, attribute, DW_FORM_sdata);
	kmapx_bytes_sleb(&dwarf->info, value);
}

void kmapx_die_section_offset(struct kmapx_dwarf_writer *dwarf, uint8_t attribute, uint32_t offset)
{
	add_to_abbrev(dwarf, attribute, DW_FORM_sec_offset);
	kmapx_bytes_number(&dwarf->info, offset, OFFSET_SIZE);
}

void kmapx_die_reference(struct kmapx_dwarf_writer *dwarf, uint8_t attribute, uint32_t label)
{
	const struct reference reference = { .offset = dwarf->info.data.count, .label = label };

	add_to_abbrev(dwarf, attribute, DW_FORM_ref4);
	kmapx_bytes_zeros(&dwarf->info, OFFSET_SIZE);
	xarray_push(&dwarf->references, reference);
}

static void put_address(struct kmapx_dwarf_writer *dwarf, struct kmapx_bytes *to, uint64_t address)
{
	kmapx_bytes_number(to, kmapx_image_place(dwarf->image, address), dwarf->address_size);
}

void kmapx_die_pc_range(struct kmapx_dwarf_writer *dwarf, uint64_t address, uint64_t size)
{
	add_to_abbrev(dwarf, DW_AT_low_pc, DW_FORM_addr);
	put_address(dwarf, &dwarf->info, address);
	/* As a constant, DW_AT_high_pc counts from DW_AT_low_pc. */
	kmapx_die_unsigned(dwarf, DW_AT_high_pc, size);
}

void kmapx_die_location(struct kmapx_dwarf_writer *dwarf, uint64_t address)
{
	add_to_abbrev(dwarf, DW_AT_location, DW_FORM_exprloc);
	/* The expression's length, and then its one operation. */
	kmapx_bytes_uleb(&dwarf->info, 1 + dwarf->address_size);
	kmapx_bytes_number(&dwarf->info, DW_OP_addr, 1);
	put_address(dwarf, &dwarf->info, address);
}

void kmapx_die_location_at(struct kmapx_dwarf_writer *dwarf, uint64_t address,
			   const struct kmapx_bytes *expression)
{
	struct kmapx_bytes *list = &dwarf->loclists;

	if (!list->data.count)
		begin_loclists(dwarf);
	xcheck(list->failed || expression->failed);
	kmapx_die_section_offset(dwarf, DW_AT_location, (uint32_t)list->data.count);

	kmapx_bytes_number(list, DW_LLE_start_length, 1);
	put_address(dwarf, list, address);
	kmapx_bytes_uleb(list, 1);
	kmapx_bytes_uleb(list, expression->data.count);
	kmapx_bytes_put(list, expression->data.at, expression->data.count);
	kmapx_bytes_number(list, DW_LLE_end_of_list, 1);
}
