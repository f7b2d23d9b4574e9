// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes DWARF entries, and patches their references once all are placed. */
#include "elf/dwarf_unit.h"

static void begin_unit(struct kmapx_unit *unit)
{
	unit->header = unit->info.data.count;
	kmapx_bytes_zeros(&unit->info, 4);
	kmapx_bytes_number(&unit->info, KMAPX_DWARF_VERSION, 2);
	kmapx_bytes_zeros(&unit->info, 4);
	kmapx_bytes_number(&unit->info, unit->address_size, 1);
}

static void end_unit(struct kmapx_unit *unit)
{
	kmapx_bytes_patch(&unit->info, unit->header, unit->info.data.count - unit->header - 4, 4);
}

void kmapx_unit_init(struct kmapx_unit *unit, const struct kmapx_image *image, size_t nr_labels)
{
	*unit = (struct kmapx_unit){
		.info = kmapx_image_bytes(image),
		.address_size = image->kernel->bits / 8,
		.labels = calloc(nr_labels + 1, sizeof(*unit->labels)),
	};
	unit->info.failed = !unit->labels;
	begin_unit(unit);
}

void kmapx_unit_next(struct kmapx_unit *unit)
{
	end_unit(unit);
	begin_unit(unit);
}

void kmapx_unit_finish(struct kmapx_unit *unit, struct kmapx_image *image)
{
	struct kmapx_image_section abbreviations = { .type = SHT_PROGBITS };
	const struct kmapx_reference *reference;

	end_unit(unit);
	kmapx_array_for_each(reference, &unit->references)
		if (unit->labels)
			kmapx_bytes_patch(&unit->info, reference->offset,
					  unit->labels[reference->label], 4);
	for (size_t i = 0; i < unit->shapes.count; i++) {
		kmapx_bytes_uleb(&abbreviations.contents, i + 1);
		kmapx_bytes_put(&abbreviations.contents, unit->shapes.at[i].bytes,
				unit->shapes.at[i].size);
		kmapx_bytes_zeros(&abbreviations.contents, 2);
	}
	kmapx_bytes_zeros(&abbreviations.contents, 1);
	kmapx_image_add_section(
		image, ".debug_info",
		(struct kmapx_image_section){ .type = SHT_PROGBITS, .contents = unit->info });
	kmapx_image_add_section(image, ".debug_abbrev", abbreviations);
	free(unit->shapes.at);
	free(unit->references.at);
	free(unit->labels);
}

void kmapx_unit_label(struct kmapx_unit *unit, uint32_t label)
{
	if (unit->labels)
		unit->labels[label] = (uint32_t)unit->info.data.count;
}

/* Every tag, attribute, form and abbreviation in use is below 128, and so takes one byte. */
static void add_to_shape(struct kmapx_unit *unit, uint8_t first, uint8_t second)
{
	unit->shape.bytes[unit->shape.size++] = first;
	unit->shape.bytes[unit->shape.size++] = second;
}

void kmapx_die_begin(struct kmapx_unit *unit, uint8_t tag, bool has_children)
{
	unit->shape = (struct kmapx_die_shape){ 0 };
	unit->start = unit->info.data.count;
	add_to_shape(unit, tag, has_children);
	kmapx_bytes_zeros(&unit->info, 1);
}

void kmapx_die_string(struct kmapx_unit *unit, uint8_t attribute, const char *text)
{
	if (!text || !*text)
		return;
	add_to_shape(unit, attribute, DW_FORM_string);
	kmapx_bytes_string(&unit->info, text, 1);
}

void kmapx_die_number(struct kmapx_unit *unit, uint8_t attribute, uint8_t form, uint64_t value)
{
	add_to_shape(unit, attribute, form);
	if (form == DW_FORM_udata)
		kmapx_bytes_uleb(&unit->info, value);
	else if (form == DW_FORM_sdata)
		kmapx_bytes_sleb(&unit->info, (int64_t)value);
	else if (form == DW_FORM_addr)
		kmapx_bytes_number(&unit->info, value, unit->address_size);
	else if (form == DW_FORM_sec_offset)
		kmapx_bytes_number(&unit->info, value, 4);
}

void kmapx_die_reference(struct kmapx_unit *unit, uint8_t attribute, uint32_t label)
{
	const struct kmapx_reference reference = { (uint32_t)unit->info.data.count, label };

	add_to_shape(unit, attribute, DW_FORM_ref4);
	kmapx_bytes_zeros(&unit->info, 4);
	if (kmapx_array_push(&unit->references, reference))
		unit->info.failed = true;
}

void kmapx_die_location(struct kmapx_unit *unit, uint64_t address)
{
	add_to_shape(unit, DW_AT_location, DW_FORM_exprloc);
	kmapx_bytes_uleb(&unit->info, 1 + unit->address_size);
	kmapx_bytes_number(&unit->info, DW_OP_addr, 1);
	kmapx_bytes_number(&unit->info, address, unit->address_size);
}

void kmapx_die_end(struct kmapx_unit *unit)
{
	size_t i = 0;

	while (i < unit->shapes.count &&
	       memcmp(&unit->shapes.at[i], &unit->shape, sizeof(unit->shape)) != 0)
		i++;
	if (i >= 127 || (i == unit->shapes.count && kmapx_array_push(&unit->shapes, unit->shape)))
		unit->info.failed = true;
	kmapx_bytes_patch(&unit->info, unit->start, i + 1, 1);
}

void kmapx_die_end_children(struct kmapx_unit *unit)
{
	kmapx_bytes_zeros(&unit->info, 1);
}
