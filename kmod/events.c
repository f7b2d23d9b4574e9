// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Events are numbered without gaps, so a reader that misses some, because they
 * were pushed out or never fitted, knows how many. A read never waits: it
 * returns 0 at the end of the log, and poll() says when there is more.
 */
#include <linux/err.h>
#include <linux/ktime.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>
#include <linux/xarray.h>

#include "events.h"
#include "tables.h"

/* The bound on a machine where nobody has ever opened a file of ours. */
#define IDLE_CAPACITY (96 * SZ_1K)

static unsigned int history_kb = 8192;
module_param(history_kb, uint, 0444);
MODULE_PARM_DESC(history_kb, "KiB of loads and unloads to keep, once any file has been opened");

struct event {
	const char *type;
	struct kmapx_time time;
	struct kmapx_text *body;
};

struct kmapx_event_reader {
	struct mutex lock;
	unsigned long next;
	/* What is being read: a line, then a text. */
	char line[96];
	loff_t line_size, line_pos, text_pos;
	struct kmapx_text *text;
};

/* Never held across a copy to user space. */
static DEFINE_MUTEX(log_lock);
static DEFINE_XARRAY(events);
static DECLARE_WAIT_QUEUE_HEAD(more_events);
static unsigned long next_number;
static size_t held_bytes;
static bool expanded;
/* When the log began, and the time of the latest event that it lacks. */
static struct kmapx_time start_time, lost_time;

struct kmapx_time kmapx_time_now(void)
{
	return (struct kmapx_time){ local_clock(), ktime_get_ns() };
}

void kmapx_events_expand(void)
{
	WRITE_ONCE(expanded, true);
}

size_t kmapx_events_capacity(void)
{
	size_t capacity = (size_t)min_t(unsigned int, history_kb, SZ_1M) * SZ_1K;

	return READ_ONCE(expanded) ? capacity : min_t(size_t, capacity, IDLE_CAPACITY);
}

static size_t cost_of(const struct kmapx_text *body)
{
	return 2 * sizeof(struct event) + kmapx_text_cost(body);
}

static void note_loss(struct kmapx_time time)
{
	lockdep_assert_held(&log_lock);
	if (time.mono_ns > lost_time.mono_ns)
		lost_time = time;
}

static bool drop_oldest(void)
{
	unsigned long number = 0;
	struct event *event = xa_find(&events, &number, ULONG_MAX, XA_PRESENT);

	if (!event)
		return false;
	xa_erase(&events, number);
	note_loss(event->time);
	held_bytes -= cost_of(event->body);
	kmapx_text_retire(event->body);
	kfree(event);
	return true;
}

/* Takes @body over. Without one, or without memory, it counts a loss. */
void kmapx_events_add(const char *type, struct kmapx_time time, struct kmapx_text *body)
{
	size_t capacity = kmapx_events_capacity();
	struct event *event = NULL;

	if (body && cost_of(body) <= capacity)
		event = kmalloc(sizeof(*event), KMAPX_GFP);
	if (event)
		*event = (struct event){ type, time, body };

	mutex_lock(&log_lock);
	if (event && !xa_insert(&events, next_number, event, KMAPX_GFP)) {
		held_bytes += cost_of(body);
		while (held_bytes > capacity && drop_oldest())
			;
	} else {
		note_loss(time);
		kmapx_text_retire(body);
		kfree(event);
	}
	WRITE_ONCE(next_number, next_number + 1);
	mutex_unlock(&log_lock);
	wake_up_interruptible(&more_events);
}

static void set_line(struct kmapx_event_reader *reader, const char *type, struct kmapx_time time,
		     unsigned long count)
{
	reader->line_pos = 0;
	reader->line_size = scnprintf(reader->line, sizeof(reader->line), "%s %llu %llu %lu\n",
				      type, time.local_ns, time.mono_ns, count);
}

/* Returns false at the end of the log. */
static bool advance(struct kmapx_event_reader *reader)
{
	unsigned long number = reader->next;
	struct event *event;

	if (reader->next == READ_ONCE(next_number))
		return false;
	mutex_lock(&log_lock);
	event = xa_find(&events, &number, ULONG_MAX, XA_PRESENT);
	if (!event)
		number = next_number;
	if (event && number == reader->next && kmapx_text_too_much_held()) {
		/* A reader that stalls would keep one more text alive. */
		set_line(reader, kmapx_event_types[KMAPX_EVENT_LOST], event->time, 1);
		number++;
	} else if (event && number == reader->next) {
		set_line(reader, event->type, event->time, event->body->rows);
		reader->text = kmapx_text_get(event->body);
		reader->text_pos = 0;
		number++;
	} else {
		set_line(reader, kmapx_event_types[KMAPX_EVENT_LOST], lost_time,
			 number - reader->next);
	}
	WRITE_ONCE(reader->next, number);
	mutex_unlock(&log_lock);
	return true;
}

static ssize_t read_some(struct kmapx_event_reader *reader, char __user *to, size_t count)
{
	ssize_t got;

	if (reader->line_pos == reader->line_size && !reader->text && !advance(reader))
		return 0;
	if (reader->line_pos < reader->line_size)
		return simple_read_from_buffer(to, count, &reader->line_pos, reader->line,
					       reader->line_size);

	got = simple_read_from_buffer(to, count, &reader->text_pos, reader->text->bytes,
				      reader->text->size);
	if (reader->text_pos == reader->text->size) {
		kmapx_text_put(reader->text);
		WRITE_ONCE(reader->text, NULL);
	}
	return got;
}

ssize_t kmapx_event_reader_read(struct kmapx_event_reader *reader, char __user *to, size_t count)
{
	ssize_t got = 0;
	size_t done = 0;

	if (mutex_lock_interruptible(&reader->lock))
		return -ERESTARTSYS;
	while (done < count && (got = read_some(reader, to + done, count - done)) > 0) {
		done += got;
		cond_resched();
	}
	mutex_unlock(&reader->lock);
	return done ? (ssize_t)done : got;
}

__poll_t kmapx_event_reader_poll(struct kmapx_event_reader *reader, struct file *file,
				 poll_table *wait)
{
	poll_wait(file, &more_events, wait);
	if (READ_ONCE(reader->next) != READ_ONCE(next_number) || READ_ONCE(reader->text) ||
	    /* Only a read of the same file can race with this. */
	    data_race(reader->line_pos < reader->line_size))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

struct kmapx_event_reader *kmapx_event_reader_create(void)
{
	struct kmapx_event_reader *reader = kzalloc(sizeof(*reader), KMAPX_GFP);
	struct kmapx_text *title = reader ? kmapx_table_events_title(start_time, kmapx_time_now()) :
					    NULL;

	if (!title) {
		kfree(reader);
		return ERR_PTR(-ENOMEM);
	}
	mutex_init(&reader->lock);
	reader->text = kmapx_text_get(title);
	kmapx_text_retire(title);
	return reader;
}

void kmapx_event_reader_destroy(struct kmapx_event_reader *reader)
{
	if (reader->text)
		kmapx_text_put(reader->text);
	mutex_destroy(&reader->lock);
	kfree(reader);
}

/* Once the notifier is in place: nothing from this time on is missed. */
void __init kmapx_events_init(void)
{
	start_time = kmapx_time_now();
}

void kmapx_events_deinit(void)
{
	mutex_lock(&log_lock);
	while (drop_oldest())
		cond_resched();
	mutex_unlock(&log_lock);
	xa_destroy(&events);
}
