/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes DWARF 4 units, and makes up their abbreviations as it goes. */
#ifndef KMAPX_ELF_DWARF_UNIT_H
#define KMAPX_ELF_DWARF_UNIT_H

#include <dwarf.h>

#include "elf/image.h"

#define KMAPX_DWARF_VERSION 4
#define KMAPX_DIE_ATTRIBUTES_MAX 8

/* A tag, whether it has children, and pairs of an attribute and a form. */
struct kmapx_die_shape {
	uint8_t size, bytes[2 + 2 * KMAPX_DIE_ATTRIBUTES_MAX];
};

struct kmapx_reference {
	uint32_t offset, label;
};

struct kmapx_unit {
	struct kmapx_bytes info;
	size_t address_size;
	/* Where the unit being written starts. */
	size_t header;
	KMAPX_ARRAY(struct kmapx_die_shape) shapes;
	KMAPX_ARRAY(struct kmapx_reference) references;
	/* Each label's offset. */
	uint32_t *labels;
	/* The entry being written. */
	struct kmapx_die_shape shape;
	size_t start;
};

/* As with kmapx_bytes, running out of memory is reported once, by the image. */
void kmapx_unit_init(struct kmapx_unit *unit, const struct kmapx_image *image, size_t nr_labels);
/* Ends the unit, and starts another. Only the first can have references. */
void kmapx_unit_next(struct kmapx_unit *unit);
void kmapx_unit_finish(struct kmapx_unit *unit, struct kmapx_image *image);
/* Names the next entry, so that others can refer to it, before or after. */
void kmapx_unit_label(struct kmapx_unit *unit, uint32_t label);

void kmapx_die_begin(struct kmapx_unit *unit, uint8_t tag, bool has_children);
/* An empty name is left out. */
void kmapx_die_string(struct kmapx_unit *unit, uint8_t attribute, const char *text);
/* For the forms udata, sdata, addr, sec_offset and flag_present. */
void kmapx_die_number(struct kmapx_unit *unit, uint8_t attribute, uint8_t form, uint64_t value);
void kmapx_die_reference(struct kmapx_unit *unit, uint8_t attribute, uint32_t label);
void kmapx_die_location(struct kmapx_unit *unit, uint64_t address);
void kmapx_die_end(struct kmapx_unit *unit);
void kmapx_die_end_children(struct kmapx_unit *unit);

#endif
