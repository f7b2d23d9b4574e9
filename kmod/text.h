/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rendered rows, which never change and are shared between open files. */
#ifndef KMAPX_TEXT_H
#define KMAPX_TEXT_H

#include <linux/kref.h>
#include <linux/types.h>

#include "../common/pen.h"

struct kmapx_text {
	struct kref ref;
	size_t size, rows;
	char bytes[];
};

typedef void (*kmapx_render_fn)(struct kmapx_pen *pen, const void *subject);

struct kmapx_text *kmapx_text_render(kmapx_render_fn render, const void *subject);
void kmapx_text_retire(struct kmapx_text *text);
size_t kmapx_text_cost(const struct kmapx_text *text);
void kmapx_text_put(struct kmapx_text *text);
void kmapx_text_charge(long bytes);
bool kmapx_text_too_much_held(void);

static inline struct kmapx_text *kmapx_text_get(struct kmapx_text *text)
{
	kref_get(&text->ref);
	return text;
}

static inline bool kmapx_text_is_shared(const struct kmapx_text *text)
{
	return kref_read(&text->ref) > 1;
}

#endif
