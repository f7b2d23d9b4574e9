/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one open file shows: some tables, as they were at one instant. */
#ifndef KMAPX_VIEW_H
#define KMAPX_VIEW_H

#include <linux/types.h>

struct kmapx_view;

int kmapx_views_init(void);
void kmapx_views_deinit(void);

/* @tables has a BIT() for each enum kmapx_table. Returns an ERR_PTR() on failure. */
struct kmapx_view *kmapx_view_create(unsigned long tables);
void kmapx_view_destroy(struct kmapx_view *view);
loff_t kmapx_view_size(const struct kmapx_view *view);
ssize_t kmapx_view_read(const struct kmapx_view *view, char __user *to, size_t count, loff_t *pos);

#endif
