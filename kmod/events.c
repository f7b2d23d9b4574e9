// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A bounded log of loads and unloads, and its readers.
 *
 * An event has the symbols that are about to be freed: init code's at the end of init, and the rest
 * at the unload. A module that stays has them in the symbols table.
 *
 * Events are numbered without gaps, so a reader that misses some, because they were pushed out or
 * never fitted, knows how many. A read never waits: it returns 0 at the end of the log, and poll()
 * says when there is more.
 */
#include <linux/err.h>
#include <linux/ktime.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/sched/clock.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <linux/xarray.h>

#include "internal.h"

/* The bound on a machine where nobody has ever opened a file of ours. */
#define IDLE_CAPACITY (96 * SZ_1K)
#define HISTORY_KB_MAX SZ_1M
/* No row is shorter, and about half of a module's symbols are functions. */
#define MIN_BYTES_PER_SYMBOL 24
/* Room for an event's type and three 64-bit numbers. */
#define HEADER_LINE_SIZE 96

static unsigned int history_kb = 8192;
module_param(history_kb, uint, 0444);
MODULE_PARM_DESC(
	history_kb,
	"KiB of load and unload events to keep, once any of kmapx's files has been opened");

struct event {
	enum kmapx_event_type type;
	struct kmapx_time time;
	struct kmapx_text *body;
};

struct kmapx_event_reader {
	struct mutex lock;
	/* The number of the next event to fetch. */
	unsigned long next;
	/* The event that is being read: its header line, and then its text. */
	char line[HEADER_LINE_SIZE];
	loff_t line_size, line_pos, text_pos;
	struct kmapx_text *text;
};

/* Protects the four variables below it. Never held across a copy to user space. */
static DEFINE_MUTEX(log_lock);
static DEFINE_XARRAY(events);
static unsigned long next_number;
static size_t log_bytes;
/* The time of the latest event that the log lacks. */
static struct kmapx_time lost_time;

/* Protects sched_lead, and keeps interrupts from coming between the readings of two clocks. */
static DEFINE_RAW_SPINLOCK(lead_lock);
static struct kmapx_sched_lead sched_lead = { .min_ns = S64_MAX, .max_ns = S64_MIN };

static DECLARE_WAIT_QUEUE_HEAD(more_events);
static struct kmapx_time start_time;
static bool expanded;

struct kmapx_time kmapx_time_now(void)
{
	return (struct kmapx_time){ .local_ns = local_clock(), .mono_ns = ktime_get_ns() };
}

/*
 * ftrace stamps its lines with sched_clock() by default, and the log has local_clock(). On an
 * unstable clock the two drift apart, so they are compared again at each event and each open.
 */
static struct kmapx_sched_lead sample_sched_lead(void)
{
	struct kmapx_sched_lead seen;
	unsigned long flags;
	s64 lead_ns;

	raw_spin_lock_irqsave(&lead_lock, flags);
	lead_ns = sched_clock() - local_clock();
	sched_lead.min_ns = min(sched_lead.min_ns, lead_ns);
	sched_lead.max_ns = max(sched_lead.max_ns, lead_ns);
	seen = sched_lead;
	raw_spin_unlock_irqrestore(&lead_lock, flags);
	return seen;
}

void kmapx_events_expand(void)
{
	WRITE_ONCE(expanded, true);
}

static size_t log_capacity(void)
{
	size_t capacity = (size_t)min_t(unsigned int, history_kb, HISTORY_KB_MAX) * SZ_1K;

	if (READ_ONCE(expanded))
		return capacity;
	return min_t(size_t, capacity, IDLE_CAPACITY);
}

static size_t event_footprint(const struct kmapx_text *body)
{
	return 2 * sizeof(struct event) + kmapx_text_footprint(body);
}

static void note_loss(struct kmapx_time time)
{
	lockdep_assert_held(&log_lock);
	if (time.mono_ns > lost_time.mono_ns)
		lost_time = time;
}

/* Returns false if the log is empty. */
static bool drop_oldest(void)
{
	unsigned long number = 0;
	struct event *event;

	lockdep_assert_held(&log_lock);
	event = xa_find(&events, &number, ULONG_MAX, XA_PRESENT);
	if (!event)
		return false;

	xa_erase(&events, number);
	note_loss(event->time);
	log_bytes -= event_footprint(event->body);
	kmapx_text_retire(event->body);
	kfree(event);
	return true;
}

static void shrink_log(size_t capacity)
{
	while (log_bytes > capacity)
		if (!drop_oldest())
			return;
}

/* Takes @body over. Without one, or without memory, the event counts as lost. */
static void add_event(enum kmapx_event_type type, struct kmapx_time time, struct kmapx_text *body)
{
	size_t capacity = log_capacity();
	struct event *event = NULL;

	if (body && event_footprint(body) <= capacity)
		event = kmalloc(sizeof(*event), KMAPX_GFP);
	if (event)
		*event = (struct event){ .type = type, .time = time, .body = body };

	mutex_lock(&log_lock);
	if (event && xa_insert(&events, next_number, event, KMAPX_GFP) == 0) {
		log_bytes += event_footprint(body);
		shrink_log(capacity);
	} else {
		note_loss(time);
		kmapx_text_retire(body);
		kfree(event);
	}
	WRITE_ONCE(next_number, next_number + 1);
	mutex_unlock(&log_lock);
	wake_up_interruptible(&more_events);
}

static int copy_symbols(struct kmapx_owner *owner, const struct module *mod,
			enum kmapx_symbol_set set)
{
	int err;

	owner->symtab = kmapx_symtab_create();
	if (!owner->symtab)
		return -ENOMEM;
	err = kmapx_modsyms_read(owner->symtab, owner, mod, set);
	if (err)
		return err;
	return kmapx_stubs_name(owner);
}

static int copy_module(struct kmapx_owner *owner, const struct kmapx_change *change)
{
	const struct module *mod = change->mod;
	bool going = change->state == MODULE_STATE_GOING;
	int err;

	/* Don't spend time on what can't be kept. */
	if (going && mod->core_kallsyms.num_symtab > log_capacity() / MIN_BYTES_PER_SYMBOL)
		return -E2BIG;

	owner->load_id = change->load_id;
	owner->state = change->state;
	/* After a failed init, the module's init memory is still there. */
	owner->has_init = !going || !change->was_live;
	err = kmapx_layout_read(owner, mod, change->was_live);
	if (err)
		return err;

	if (change->state == MODULE_STATE_LIVE)
		return copy_symbols(owner, mod, KMAPX_INIT_SYMBOLS);
	if (going)
		return copy_symbols(owner, mod, KMAPX_CODE_SYMBOLS);
	return 0;
}

void kmapx_events_record(const struct kmapx_change *change)
{
	static const enum kmapx_event_type types[] = {
		[MODULE_STATE_COMING] = KMAPX_EVENT_LOAD,
		[MODULE_STATE_LIVE] = KMAPX_EVENT_LIVE,
		[MODULE_STATE_GOING] = KMAPX_EVENT_UNLOAD,
	};
	struct kmapx_owner *owner = NULL;
	struct kmapx_text *body = NULL;

	sample_sched_lead();
	if (change->load_id)
		owner = kmapx_owner_create();
	if (owner && copy_module(owner, change) == 0)
		body = kmapx_table_event(owner);
	add_event(types[change->state], change->time, body);
	kmapx_owner_put(owner);
}

/* @count is the number of rows that follow, or of events that were lost. */
static void set_header_line(struct kmapx_event_reader *reader, enum kmapx_event_type type,
			    struct kmapx_time time, unsigned long count)
{
	reader->line_pos = 0;
	reader->line_size = scnprintf(reader->line, sizeof(reader->line), "%s %llu %llu %lu\n",
				      kmapx_event_types[type], time.local_ns, time.mono_ns, count);
}

static void start_event(struct kmapx_event_reader *reader, const struct event *event)
{
	lockdep_assert_held(&log_lock);

	/* A reader that stalls would keep one more text alive. */
	if (kmapx_readers_over_limit()) {
		set_header_line(reader, KMAPX_EVENT_LOST, event->time, 1);
		return;
	}
	set_header_line(reader, event->type, event->time, event->body->rows);
	reader->text = kmapx_text_get(event->body);
	reader->text_pos = 0;
}

/* Gives the reader its next event, or a count of lost ones. Returns false at the log's end. */
static bool fetch_event(struct kmapx_event_reader *reader)
{
	unsigned long number = reader->next;
	struct event *event;

	lockdep_assert_held(&reader->lock);
	if (reader->next == READ_ONCE(next_number))
		return false;

	mutex_lock(&log_lock);
	event = xa_find(&events, &number, ULONG_MAX, XA_PRESENT);
	if (!event)
		number = next_number;
	if (event && number == reader->next) {
		start_event(reader, event);
		number++;
	} else {
		set_header_line(reader, KMAPX_EVENT_LOST, lost_time, number - reader->next);
	}
	WRITE_ONCE(reader->next, number);
	mutex_unlock(&log_lock);
	return true;
}

/* Reads from one header line or one text. Returns 0 at the end of the log. */
static ssize_t read_some(struct kmapx_event_reader *reader, char __user *to, size_t count)
{
	bool is_between_events = reader->line_pos == reader->line_size && !reader->text;
	ssize_t got;

	if (is_between_events && !fetch_event(reader))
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
	while (done < count) {
		got = read_some(reader, to + done, count - done);
		if (got <= 0)
			break;
		done += got;
		cond_resched();
	}
	mutex_unlock(&reader->lock);

	if (done)
		return done;
	return got;
}

static bool has_unread(struct kmapx_event_reader *reader)
{
	if (READ_ONCE(reader->next) != READ_ONCE(next_number) || READ_ONCE(reader->text))
		return true;
	/* Only a read of the same file can race with this. */
	return data_race(reader->line_pos < reader->line_size);
}

__poll_t kmapx_event_reader_poll(struct kmapx_event_reader *reader, struct file *file,
				 poll_table *wait)
{
	poll_wait(file, &more_events, wait);
	if (has_unread(reader))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}

struct kmapx_event_reader *kmapx_event_reader_create(void)
{
	struct kmapx_event_reader *reader;
	struct kmapx_text *title;

	if (kmapx_readers_over_limit())
		return ERR_PTR(-ENOBUFS);
	reader = kzalloc(sizeof(*reader), KMAPX_GFP);
	if (!reader)
		return ERR_PTR(-ENOMEM);
	title = kmapx_table_events_title(start_time, kmapx_time_now(), sample_sched_lead());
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

void __init kmapx_events_init(void)
{
	start_time = kmapx_time_now();
	sample_sched_lead();
}

void kmapx_events_deinit(void)
{
	mutex_lock(&log_lock);
	while (drop_oldest())
		cond_resched();
	mutex_unlock(&log_lock);
	xa_destroy(&events);
}
