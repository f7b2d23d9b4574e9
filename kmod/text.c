// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>

#include "text.h"
#include "vec.h"

/* How much open files may hold, beyond the cache and the log, before they are refused more. */
#define HELD_MAX SZ_64M

static const char hex_digits[] = "0123456789abcdef";

/* Text that only open files keep alive. */
static atomic_long_t retired_bytes;

/*
 * Calls @render twice, to measure and then to write, so @subject must not
 * change meanwhile. The caller gives its reference up by kmapx_text_retire().
 */
struct kmapx_text *kmapx_text_render(kmapx_render_fn *render, const void *subject)
{
	struct kmapx_pen pen = {};
	struct kmapx_text *text;

	render(&pen, subject);
	if (pen.size > INT_MAX - sizeof(*text))
		return NULL;
	text = kmapx_alloc(struct_size(text, bytes, pen.size));
	if (!text)
		return NULL;
	kref_init(&text->ref);
	text->size = pen.size;
	text->rows = pen.rows;
	pen = (struct kmapx_pen){ .buffer = text->bytes };
	render(&pen, subject);
	return text;
}

/* What the allocators really hand out for it. */
size_t kmapx_text_cost(const struct kmapx_text *text)
{
	size_t size = sizeof(*text) + text->size;

	return is_vmalloc_addr(text) ? PAGE_ALIGN(size) : roundup_pow_of_two(size);
}

static void text_release(struct kref *ref)
{
	struct kmapx_text *text = container_of(ref, struct kmapx_text, ref);

	atomic_long_sub(kmapx_text_cost(text), &retired_bytes);
	kvfree(text);
}

void kmapx_text_put(struct kmapx_text *text)
{
	kref_put(&text->ref, text_release);
}

void kmapx_text_retire(struct kmapx_text *text)
{
	if (!text)
		return;
	atomic_long_add(kmapx_text_cost(text), &retired_bytes);
	kmapx_text_put(text);
}

/* For other memory that open files keep alive; negative to give it back. */
void kmapx_text_charge(long bytes)
{
	atomic_long_add(bytes, &retired_bytes);
}

bool kmapx_text_too_much_held(void)
{
	return atomic_long_read(&retired_bytes) > HELD_MAX;
}

static void put_char(struct kmapx_pen *pen, char c)
{
	if (pen->buffer)
		pen->buffer[pen->size] = c;
	pen->size++;
}

static void put_hex(struct kmapx_pen *pen, unsigned long value, unsigned int digits)
{
	char *at;

	pen->size += digits;
	if (!pen->buffer)
		return;
	for (at = pen->buffer + pen->size; digits--; value >>= 4)
		*--at = hex_digits[value & 15];
}

static void put_escaped(struct kmapx_pen *pen, unsigned char c)
{
	put_char(pen, '\\');
	put_char(pen, '0' + (c >> 6));
	put_char(pen, '0' + (c >> 3 & 7));
	put_char(pen, '0' + (c & 7));
}

static bool is_plain(unsigned char c)
{
	return c > ' ' && c != '\\' && c != 0x7f;
}

/* Writes @text up to the first byte that would need an escape, and returns where that is. */
static const char *put_plain(struct kmapx_pen *pen, const char *text)
{
	const char *at = text;
	char *to;

	if (pen->buffer) {
		for (to = pen->buffer + pen->size; is_plain(*at); at++)
			*to++ = *at;
	} else {
		while (is_plain(*at))
			at++;
	}
	pen->size += at - text;
	return at;
}

static void put_name(struct kmapx_pen *pen, const char *name, bool escape_first)
{
	const char *at = name;

	if (escape_first || *at == '#' || (at[0] == '-' && !at[1]))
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

/* A module may not pass for the core kernel, or for an owner such as [bpf]. */
void kmapx_pen_module_name(struct kmapx_pen *pen, const char *name)
{
	put_name(pen, name, name[0] == '[' || !strcmp(name, "vmlinux"));
}

void kmapx_pen_address(struct kmapx_pen *pen, unsigned long address)
{
	put_char(pen, '0');
	put_char(pen, 'x');
	put_hex(pen, address, BITS_PER_LONG / 4);
	put_char(pen, ' ');
}

void kmapx_pen_size(struct kmapx_pen *pen, unsigned long size)
{
	put_char(pen, '0');
	put_char(pen, 'x');
	put_hex(pen, size, __fls(size | 1) / 4 + 1);
	put_char(pen, ' ');
}

void kmapx_pen_decimal(struct kmapx_pen *pen, u64 number)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%llu", number);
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
	if (++pen->rows % 1024 == 0)
		cond_resched();
}
