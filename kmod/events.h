/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bounded log of loads and unloads, and its readers. */
#ifndef KMAPX_EVENTS_H
#define KMAPX_EVENTS_H

#include <linux/poll.h>

#include "text.h"

/* The two clocks that perf can stamp samples with. */
struct kmapx_time {
	u64 local_ns, mono_ns;
};

struct kmapx_event_reader;

struct kmapx_time kmapx_time_now(void);

void kmapx_events_init(void);
void kmapx_events_deinit(void);
void kmapx_events_expand(void);
size_t kmapx_events_capacity(void);
void kmapx_events_add(const char *type, struct kmapx_time time, struct kmapx_text *body);

struct kmapx_event_reader *kmapx_event_reader_create(void);
void kmapx_event_reader_destroy(struct kmapx_event_reader *reader);
ssize_t kmapx_event_reader_read(struct kmapx_event_reader *reader, char __user *to, size_t count);
__poll_t kmapx_event_reader_poll(struct kmapx_event_reader *reader, struct file *file,
				 poll_table *wait);

#endif
