// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numbers and escaped names, as kmapx(5) spells them. */
#include "pen.h"
#include "words.h"

static const char hex_digits[] = "0123456789abcdef";

static void put_char(struct kmapx_pen *pen, char c)
{
	if (pen->size < pen->room)
		pen->buffer[pen->size] = c;
	pen->size++;
}

static void put_hex(struct kmapx_pen *pen, unsigned long value, unsigned int digits)
{
	char *at;

	pen->size += digits;
	if (pen->size > pen->room)
		return;
	for (at = pen->buffer + pen->size; digits--; value >>= 4)
		*--at = hex_digits[value & 15];
}

static void put_escaped(struct kmapx_pen *pen, unsigned char c)
{
	put_char(pen, '\\');
	put_char(pen, hex_digits[c >> 6]);
	put_char(pen, hex_digits[c >> 3 & 7]);
	put_char(pen, hex_digits[c & 7]);
}

/* Writes @text up to the first byte that would need an escape, and returns where that is. */
static const char *put_plain(struct kmapx_pen *pen, const char *text)
{
	const char *at = text;

	if (pen->size < pen->room) {
		char *to = pen->buffer + pen->size, *end = pen->buffer + pen->room;

		while (to < end && kmapx_byte_is_plain(*at))
			*to++ = *at++;
	}
	while (kmapx_byte_is_plain(*at))
		at++;
	pen->size += at - text;
	return at;
}

static void put_name(struct kmapx_pen *pen, const char *name, bool escape_first)
{
	const char *at = name;

	if (escape_first || kmapx_name_misleads(name))
		put_escaped(pen, *at++);
	for (at = put_plain(pen, at); *at; at = put_plain(pen, at))
		put_escaped(pen, *at++);
	if (!*name)
		put_char(pen, '-');
	put_char(pen, ' ');
}

/* Text that the next field follows without a space. */
void kmapx_pen_key(struct kmapx_pen *pen, const char *key)
{
	for (key = put_plain(pen, key); *key; key = put_plain(pen, key))
		put_char(pen, *key++);
}

void kmapx_pen_word(struct kmapx_pen *pen, const char *word)
{
	kmapx_pen_key(pen, word);
	put_char(pen, ' ');
}

void kmapx_pen_name(struct kmapx_pen *pen, const char *name)
{
	put_name(pen, name, false);
}

void kmapx_pen_module_name(struct kmapx_pen *pen, const char *name)
{
	put_name(pen, name, kmapx_module_name_misleads(name));
}

void kmapx_pen_address(struct kmapx_pen *pen, unsigned long address)
{
	put_char(pen, '0');
	put_char(pen, 'x');
	put_hex(pen, address, 2 * sizeof(address));
	put_char(pen, ' ');
}

void kmapx_pen_size(struct kmapx_pen *pen, unsigned long size)
{
	unsigned long rest = size;
	unsigned int digits = 1;

	while (rest >>= 4)
		digits++;
	put_char(pen, '0');
	put_char(pen, 'x');
	put_hex(pen, size, digits);
	put_char(pen, ' ');
}

void kmapx_pen_decimal(struct kmapx_pen *pen, u64 number)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%llu", (unsigned long long)number);
	kmapx_pen_word(pen, digits);
}

void kmapx_pen_bytes(struct kmapx_pen *pen, const u8 *bytes, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		put_hex(pen, bytes[i], 2);
	kmapx_pen_word(pen, count ? "" : "-");
}

/* The last field's space becomes the newline. */
void kmapx_pen_end_row(struct kmapx_pen *pen)
{
	pen->size--;
	put_char(pen, '\n');
	pen->rows++;
}
