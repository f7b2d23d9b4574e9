// SPDX-License-Identifier: LGPL-2.1-or-later
/* A perf event on each CPU that counts nothing, and is there only for its KSYMBOL records. */
#include <linux/perf_event.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel/watch.h"

/* For some 200 records, where a page is no larger. */
#define RING_SIZE ((size_t)16 * 1024)

/* The name is padded to 8 bytes, and the time follows it. */
struct ksymbol_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t size;
	uint16_t type, flags;
	char name[KMAPX_CODE_NAME_SIZE + sizeof(uint64_t)];
};

/* A page of control, and then the data. */
static size_t mapped_size(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);

	return page + (page > RING_SIZE ? page : RING_SIZE);
}

/*
 * The descriptor is closed again, since a host may have more CPUs than a program may have
 * descriptors. The mapping keeps the event alive, and with it the event's place in @epoll_fd.
 */
static int open_ring(struct kmapx_code_changes *changes, int cpu, int epoll_fd)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.ksymbol = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	struct perf_event_mmap_page *page;
	int err = 0;

	if (fd < 0)
		return kmapx_negative_errno();
	page = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED ||
	    epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) ||
	    kmapx_array_push(&changes->rings, page))
		err = errno == EINVAL || errno == ENODEV ? -EIO : kmapx_negative_errno();
	if (err && page != MAP_FAILED)
		munmap(page, mapped_size());
	close(fd);
	return err;
}

/* In a child of fork(), the rings' addresses are free, or are something else's by now. */
static void close_rings(struct kmapx_code_changes *changes)
{
	if (changes->mapper != getpid())
		changes->rings.count = 0;
	while (changes->rings.count)
		munmap(changes->rings.at[--changes->rings.count], mapped_size());
}

int kmapx_code_changes_open(struct kmapx_code_changes *changes, int epoll_fd,
			    struct kmapx_error *error)
{
	int cpu = 0, err;

	close_rings(changes);
	changes->mapper = getpid();
	/* A CPU that is offline gives ENODEV, and the number after the last one EINVAL. */
	do
		err = open_ring(changes, cpu++, epoll_fd);
	while (!err || (err == -ENODEV && cpu <= UINT16_MAX));
	if (err == -EINVAL && changes->rings.count)
		return 0;
	close_rings(changes);
	errno = -err;
	return kmapx_fail_errno(error, "cannot open perf events to hear of generated code");
}

void kmapx_code_changes_close(struct kmapx_code_changes *changes)
{
	close_rings(changes);
	free((void *)changes->rings.at);
	free(changes->list.at);
	*changes = (struct kmapx_code_changes){ 0 };
}

static uint64_t head_of(const struct perf_event_mmap_page *page)
{
	return __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
}

bool kmapx_code_changes_wait_to_be_read(const struct kmapx_code_changes *changes)
{
	for (size_t i = 0; i < changes->rings.count; i++)
		if (head_of(changes->rings.at[i]) != changes->rings.at[i]->data_tail)
			return true;
	return false;
}

/* A record may wrap round the end of the ring. */
static void copy_out(const struct perf_event_mmap_page *page, uint64_t from, void *to, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] =
			((const char *)
				 page)[page->data_offset + ((from + i) & (page->data_size - 1))];
}

/*
 * Copies the record at @offset, and returns its time, or 0 if it is of another type. The time is
 * not always last: the kernel makes the record longer for each listener that comes before.
 */
static uint64_t read_record(const struct perf_event_mmap_page *page, uint64_t offset,
			    struct ksymbol_record *record)
{
	uint64_t mono_ns = 0;

	copy_out(page, offset, record, sizeof(*record));
	if (record->header.type == PERF_RECORD_KSYMBOL)
		memcpy(&mono_ns,
		       record->name +
			       kmapx_align(strnlen(record->name, KMAPX_CODE_NAME_SIZE - 1) + 1, 8),
		       sizeof(mono_ns));
	return mono_ns;
}

/* The clock won't do for this: in a time namespace it is not the one that perf uses. */
static uint64_t newest_time(const struct kmapx_code_changes *changes)
{
	struct ksymbol_record record;
	uint64_t newest = 0;

	for (size_t i = 0; i < changes->rings.count; i++) {
		const struct perf_event_mmap_page *page = changes->rings.at[i];

		for (uint64_t at = page->data_tail, head = head_of(page); at < head;
		     at += record.header.size) {
			uint64_t mono_ns = read_record(page, at, &record);

			newest = mono_ns > newest ? mono_ns : newest;
		}
	}
	return newest;
}

static const char *owner_of(const struct ksymbol_record *record)
{
	if (record->type == PERF_RECORD_KSYMBOL_TYPE_BPF)
		return KMAPX_BPF_OWNER;
	return kmapx_starts_with(record->name, "kprobe") ? KMAPX_KPROBES_OWNER : KMAPX_FTRACE_OWNER;
}

static void read_ring(struct kmapx_code_changes *changes, struct perf_event_mmap_page *page,
		      uint64_t until)
{
	uint64_t head = head_of(page), tail = page->data_tail;
	struct ksymbol_record record;

	for (; tail < head; tail += record.header.size) {
		struct kmapx_code_change change = { .mono_ns = read_record(page, tail, &record) };

		if (change.mono_ns > until)
			break;
		changes->any_lost |= record.header.type == PERF_RECORD_LOST;
		/* A BPF program that is interpreted has no code. */
		if (record.header.type != PERF_RECORD_KSYMBOL || !record.size)
			continue;
		change.address = record.address;
		change.size = record.size;
		change.is_gone = record.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
		change.owner = owner_of(&record);
		snprintf(change.name, sizeof(change.name), "%.*s", (int)sizeof(change.name) - 1,
			 record.name);
		/* One that was loaded without privilege has no name here. */
		changes->any_lost |= (!change.is_gone && !*change.name) ||
				     kmapx_array_push(&changes->list, change);
	}
	/* The kernel would report a loss only once it has room again, so judge by the room. */
	head = __atomic_exchange_n(&page->data_tail, tail, __ATOMIC_SEQ_CST);
	changes->any_lost |= head_of(page) - head > page->data_size - 2 * sizeof(record);
}

static int compare_times(const void *left, const void *right)
{
	const struct kmapx_code_change *a = left, *b = right;

	return KMAPX_COMPARE(a->mono_ns, b->mono_ns);
}

/*
 * Records that come while the rings are read are left for the next time. Otherwise one CPU's
 * new code could be seen before another's word that the old code there has gone.
 */
void kmapx_code_changes_read(struct kmapx_code_changes *changes)
{
	uint64_t until = newest_time(changes);
	bool was_behind = changes->is_behind;

	changes->list.count = 0;
	changes->any_lost = false;
	for (size_t i = 0; i < changes->rings.count; i++)
		read_ring(changes, changes->rings.at[i], until);
	kmapx_array_sort(&changes->list, compare_times);
	changes->is_behind = changes->any_lost && kmapx_code_changes_wait_to_be_read(changes);
	changes->any_lost |= was_behind;
}

int kmapx_generated_inherit(struct kmapx_generated *all, const struct kmapx_snapshot *earlier)
{
	const struct kmapx_entry *entry;

	all->draft->caps.lists_idle_code = earlier->caps.lists_idle_code;
	for (size_t i = 0; i < earlier->owners.count; i++) {
		const struct kmapx_owner *owner = earlier->owners.at[i];

		if (owner->type != KMAPX_OWNER_GENERATED)
			continue;
		kmapx_array_for_each(entry, &owner->symtab->entries)
			if (kmapx_generated_add(all, owner->name, *entry,
						kmapx_entry_name(owner, entry)))
				return -ENOMEM;
	}
	return 0;
}

int kmapx_generated_change(struct kmapx_generated *all, const struct kmapx_code_changes *changes)
{
	const struct kmapx_code_change *change;

	kmapx_array_for_each(change, &changes->list) {
		for (size_t i = all->pieces.count; i-- > 0;)
			if (all->pieces.at[i].entry.address - change->address < change->size)
				all->pieces.at[i] = all->pieces.at[--all->pieces.count];
		if (!change->is_gone &&
		    kmapx_generated_add(all, change->owner,
					kmapx_generated_entry(change->address, change->size),
					change->name))
			return -ENOMEM;
	}
	return 0;
}
