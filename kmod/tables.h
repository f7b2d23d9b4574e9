/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text format that kmapx(5) describes. Each returns NULL without memory. */
#ifndef KMAPX_TABLES_H
#define KMAPX_TABLES_H

#include "loads.h"
#include "owner.h"
#include "text.h"

struct kmapx_text *kmapx_table_title(enum kmapx_table table, const struct kmapx_instant *instant,
				     size_t rows);
struct kmapx_text *kmapx_table_rows(enum kmapx_table table, const struct kmapx_owner *owner);
struct kmapx_text *kmapx_table_all_regions(const struct kmapx_owners *owners);
struct kmapx_text *kmapx_table_events_title(struct kmapx_time start, struct kmapx_time now);
struct kmapx_text *kmapx_table_event(const struct kmapx_owner *owner);

#endif
