// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes texts, and bounds the memory of those that only open files keep alive. */
#include <linux/atomic.h>
#include <linux/log2.h>
#include <linux/sizes.h>

#include "text.h"
#include "vec.h"

/* How much open files may hold, beyond the cache and the log, before they are refused more. */
#define HELD_MAX SZ_64M

/* Text that only open files keep alive. */
static atomic_long_t retired_bytes;

/*
 * Calls @render twice, to measure and then to write, and fails if the two
 * disagree. The caller gives its reference up by kmapx_text_retire().
 */
struct kmapx_text *kmapx_text_render(kmapx_render_fn render, const void *subject)
{
	struct kmapx_pen pen = {};
	struct kmapx_text *text;

	render(&pen, subject);
	if (pen.size > INT_MAX - sizeof(*text))
		return NULL;
	text = kmapx_alloc(struct_size(text, bytes, pen.size));
	if (!text)
		return NULL;
	pen = (struct kmapx_pen){ .buffer = text->bytes, .room = pen.size };
	render(&pen, subject);
	if (pen.size != pen.room) {
		kvfree(text);
		return NULL;
	}
	kref_init(&text->ref);
	text->size = pen.size;
	text->rows = pen.rows;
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
