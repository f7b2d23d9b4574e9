// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Rendered texts, and the bound on the memory that open files keep alive.
 *
 * The cache and the log each bound the texts that they keep. Once its creator has retired a text,
 * only open files can hold it, so from then on it is charged to them.
 */
#include <linux/atomic.h>
#include <linux/log2.h>
#include <linux/sizes.h>

#include "owner.h"

/* How much open files may hold, beyond the cache and the log, before they are refused more. */
#define READERS_BYTES_MAX SZ_64M

static atomic_long_t readers_bytes;

void kmapx_readers_charge(size_t bytes)
{
	atomic_long_add(bytes, &readers_bytes);
}

void kmapx_readers_uncharge(size_t bytes)
{
	atomic_long_sub(bytes, &readers_bytes);
}

bool kmapx_readers_over_limit(void)
{
	return atomic_long_read(&readers_bytes) > READERS_BYTES_MAX;
}

/* Returns NULL if the text doesn't take just *@size bytes, and then sets that to what it takes. */
static struct kmapx_text *try_render(kmapx_render_fn render, const void *subject, size_t *size)
{
	struct kmapx_textbuf buf = { .room = *size };
	struct kmapx_text *text;

	if (buf.room > INT_MAX - sizeof(*text))
		return NULL;
	text = kmapx_alloc(struct_size(text, bytes, buf.room));
	if (!text)
		return NULL;

	buf.bytes = text->bytes;
	render(&buf, subject);
	if (buf.size != buf.room) {
		*size = buf.size;
		kvfree(text);
		return NULL;
	}

	kref_init(&text->ref);
	text->size = buf.size;
	text->rows = buf.rows;
	return text;
}

struct kmapx_text *kmapx_text_render(kmapx_render_fn render, const void *subject)
{
	struct kmapx_textbuf measure = {};

	render(&measure, subject);
	return try_render(render, subject, &measure.size);
}

struct kmapx_text *kmapx_text_render_sized(kmapx_render_fn render, const void *subject,
					   size_t likely_size)
{
	size_t size = likely_size;
	struct kmapx_text *text = try_render(render, subject, &size);

	/* With no memory for the text, @size stays as it was, and a second try is of no use. */
	if (size != likely_size)
		return try_render(render, subject, &size);
	return text;
}

size_t kmapx_text_footprint(const struct kmapx_text *text)
{
	size_t size = sizeof(*text) + text->size;

	if (is_vmalloc_addr(text))
		return PAGE_ALIGN(size);
	return roundup_pow_of_two(size);
}

static void text_release(struct kref *ref)
{
	struct kmapx_text *text = container_of(ref, struct kmapx_text, ref);

	kmapx_readers_uncharge(kmapx_text_footprint(text));
	kvfree(text);
}

struct kmapx_text *kmapx_text_get(struct kmapx_text *text)
{
	kref_get(&text->ref);
	return text;
}

void kmapx_text_put(struct kmapx_text *text)
{
	kref_put(&text->ref, text_release);
}

void kmapx_text_retire(struct kmapx_text *text)
{
	if (!text)
		return;
	kmapx_readers_charge(kmapx_text_footprint(text));
	kmapx_text_put(text);
}
