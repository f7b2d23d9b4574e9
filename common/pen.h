/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the fields of a row, with a space after each. */
#ifndef KMAPX_PEN_H
#define KMAPX_PEN_H

#include "portable.h"

/*
 * Nothing is written past @room, but @size goes on counting. So a pen with no
 * room measures, and what a pen wrote is whole only if @size is at most @room.
 */
struct kmapx_pen {
	char *buffer;
	size_t room, size, rows;
};

void kmapx_pen_key(struct kmapx_pen *pen, const char *key);
void kmapx_pen_word(struct kmapx_pen *pen, const char *word);
void kmapx_pen_name(struct kmapx_pen *pen, const char *name);
void kmapx_pen_module_name(struct kmapx_pen *pen, const char *name);
void kmapx_pen_address(struct kmapx_pen *pen, unsigned long address);
void kmapx_pen_size(struct kmapx_pen *pen, unsigned long size);
void kmapx_pen_decimal(struct kmapx_pen *pen, u64 number);
void kmapx_pen_bytes(struct kmapx_pen *pen, const u8 *bytes, size_t count);
void kmapx_pen_end_row(struct kmapx_pen *pen);

#endif
