// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Encodes DWARF's .debug_info, .debug_abbrev and .debug_loclists. A DIE gets its abbreviation when
 * the next begins, and a reference to a later DIE is filled in once all are placed.
 */
#include "elf/debug_info.h"

/* In this version a location list has a third of the size that it has in the one before. */
#define DWARF_VERSION 5
#define OFFSET_SIZE KMAPX_DWARF_OFFSET_SIZE
/* Every tag, attribute, form and abbreviation code in use fits in one byte of ULEB128. */
#define ONE_BYTE_MAX 127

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

/* Returns the new code of the current DIE's abbreviation. */
static uint8_t add_abbrev(struct kmapx_dwarf_writer *dwarf)
{
	/*
	 * Whatever the input, the callers have fewer combinations of attributes than this. Should
	 * that change, a failed buffer keeps a corrupt file from being written.
	 */
	if (dwarf->abbrevs.count == ONE_BYTE_MAX) {
		dwarf->info.failed = true;
		return 0;
	}
	xarray_push(&dwarf->abbrevs, dwarf->abbrev);
	return (uint8_t)dwarf->abbrevs.count;
}

/* Fills in the code of the current DIE's abbreviation, and adds that if it is new. */
static inline void end_die(struct kmapx_dwarf_writer *dwarf)
{
	const struct kmapx_abbrev *own = &dwarf->abbrev;
	/* A byte wraps around where the table does. */
	uint8_t slot = (uint8_t)(kmapx_hash(own->forms, &own->names, sizeof(own->names)) >> 56);

	for (; dwarf->abbrev_codes[slot]; slot++) {
		const struct kmapx_abbrev *known =
			&dwarf->abbrevs.at[dwarf->abbrev_codes[slot] - 1];

		if (known->names == own->names && known->forms == own->forms)
			break;
	}
	if (!dwarf->abbrev_codes[slot])
		dwarf->abbrev_codes[slot] = add_abbrev(dwarf);
	kmapx_bytes_patch(&dwarf->info, dwarf->die_start, dwarf->abbrev_codes[slot], 1);
}

static void put_abbrev(struct kmapx_bytes *table, const struct kmapx_abbrev *abbrev)
{
	/* No tag and no attribute is 0. */
	for (int shift = 56; shift >= 0; shift -= 8) {
		if (!(abbrev->names >> shift))
			continue;
		kmapx_bytes_number(table, abbrev->names >> shift, 1);
		kmapx_bytes_number(table, abbrev->forms >> shift, 1);
	}
	kmapx_bytes_zeros(table, 2); /* the end of the attributes */
}

struct kmapx_dwarf_writer *kmapx_dwarf_writer_create(struct kmapx_image *image, size_t max_label,
						     size_t likely_size)
{
	struct kmapx_dwarf_writer *dwarf = xcalloc(1, sizeof(*dwarf));

	dwarf->image = image;
	dwarf->address_size = image->kernel->bits / 8;
	dwarf->info = kmapx_image_bytes(image);
	dwarf->loclists = kmapx_image_bytes(image);
	dwarf->labels = xcalloc(max_label + 1, sizeof(*dwarf->labels));
	xarray_reserve(&dwarf->info.data, likely_size);
	begin_unit(dwarf);
	return dwarf;
}

void kmapx_dwarf_writer_finish(struct kmapx_dwarf_writer *dwarf)
{
	const struct kmapx_dwarf_reference *reference;
	struct kmapx_bytes table = { 0 };

	end_die(dwarf);
	end_unit(dwarf);
	kmapx_array_for_each(reference, &dwarf->references)
		kmapx_bytes_patch(&dwarf->info, reference->offset, dwarf->labels[reference->label],
				  OFFSET_SIZE);
	kmapx_image_add_bytes(dwarf->image, ".debug_info", dwarf->info);

	for (size_t i = 0; i < dwarf->abbrevs.count; i++) {
		kmapx_bytes_uleb(&table, i + 1);
		put_abbrev(&table, &dwarf->abbrevs.at[i]);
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

void kmapx_die_begin_named(struct kmapx_dwarf_writer *dwarf, uint8_t tag, bool has_children,
			   const char *name)
{
	if (dwarf->die_start)
		end_die(dwarf);
	dwarf->die_start = dwarf->info.data.count;
	dwarf->abbrev = (struct kmapx_abbrev){ .names = tag, .forms = has_children };
	/* Room for the abbreviation's code. */
	kmapx_bytes_number(&dwarf->info, 0, 1);
	kmapx_die_string(dwarf, DW_AT_name, name);
}

/* Returns the end of what it has stored. */
static inline uint8_t *store_address(const struct kmapx_dwarf_writer *dwarf, uint8_t *to,
				     uint64_t address)
{
	address = kmapx_image_place(dwarf->image, address);
	if (dwarf->address_size == sizeof(uint32_t))
		kmapx_store(to, address, sizeof(uint32_t), dwarf->info.big_endian);
	else
		kmapx_store(to, address, sizeof(uint64_t), dwarf->info.big_endian);
	return to + dwarf->address_size;
}

static inline void put_address(struct kmapx_dwarf_writer *dwarf, uint64_t address)
{
	uint8_t *to = kmapx_bytes_extend(&dwarf->info, dwarf->address_size);

	store_address(dwarf, xcheck_pointer(to), address);
}

void kmapx_die_pc_range(struct kmapx_dwarf_writer *dwarf, uint64_t address, uint64_t size)
{
	kmapx_die_attribute(dwarf, DW_AT_low_pc, DW_FORM_addr);
	put_address(dwarf, address);
	/* As a constant, DW_AT_high_pc counts from DW_AT_low_pc. */
	kmapx_die_unsigned(dwarf, DW_AT_high_pc, size);
}

void kmapx_die_location(struct kmapx_dwarf_writer *dwarf, uint64_t address)
{
	kmapx_die_attribute(dwarf, DW_AT_location, DW_FORM_exprloc);
	/* The expression's length, and then its one operation. */
	kmapx_bytes_uleb(&dwarf->info, 1 + dwarf->address_size);
	kmapx_bytes_number(&dwarf->info, DW_OP_addr, 1);
	put_address(dwarf, address);
}

void kmapx_die_location_at(struct kmapx_dwarf_writer *dwarf, uint64_t address,
			   const struct kmapx_bytes *expression)
{
	struct kmapx_bytes *list = &dwarf->loclists;
	size_t size = expression->data.count;
	uint8_t *to;

	if (!list->data.count)
		begin_loclists(dwarf);
	xcheck(expression->failed || size > ONE_BYTE_MAX);
	kmapx_die_section_offset(dwarf, DW_AT_location, (uint32_t)list->data.count);

	/* One range of one byte. Both lengths are ULEB128s of one byte. */
	to = xcheck_pointer(kmapx_bytes_extend(list, 4 + dwarf->address_size + size));
	*to++ = DW_LLE_start_length;
	to = store_address(dwarf, to, address);
	*to++ = 1;
	*to++ = (uint8_t)size;
	for (size_t i = 0; i < size; i++)
		*to++ = expression->data.at[i];
	*to = DW_LLE_end_of_list;
}
