// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Hears of changes to the running kernel: of generated code from perf's KSYMBOL records, and of
 * modules and CPUs from uevents. A timer stands in for whichever can't be had.
 */
#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "kernel/watch.h"

/* A ring has room for some 200 records, unless a page is larger still. */
#define RING_SIZE ((size_t)16 * 1024)
/* Above the number of any real CPU. */
#define CPU_NUMBER_MAX UINT16_MAX

/* How the uevent of a CPU that comes online starts. */
#define CPU_ONLINE "online@"
/* Four characters, as a socket filter loads them. */
#define FILTER_WORD(text) ((uint32_t)kmapx_load(text, 4, true))

/* PERF_RECORD_KSYMBOL. The name is padded to 8 bytes, and the time follows it. */
struct ksymbol_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t size;
	uint16_t type, flags;
	char name[KMAPX_CODE_NAME_SIZE + sizeof(uint64_t)];
};

/* Returns 0, or -1 with errno set. */
static int epoll_add(int epoll_fd, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

/* A ring's mapping has a page of control, and then the data. */
static size_t ring_mapping_size(void)
{
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);

	return page_size + kmapx_max(page_size, RING_SIZE);
}

/* Returns 0 or a negative errno. */
static int map_ring(struct kmapx_code_changes *changes, int fd, int epoll_fd)
{
	struct perf_event_mmap_page *ring;
	int err;

	ring = mmap(NULL, ring_mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return kmapx_negative_errno();
	if (epoll_add(epoll_fd, fd))
		err = kmapx_negative_errno();
	else
		err = kmapx_array_push(&changes->rings, ring);
	if (err)
		munmap(ring, ring_mapping_size());
	return err;
}

/* Returns 0 or a negative errno: -ENODEV if @cpu is offline, and -EINVAL if it is past the last. */
static int open_ring(struct kmapx_code_changes *changes, int cpu, int epoll_fd)
{
	/* The event counts nothing, and is there only for its KSYMBOL records. */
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
	int err;

	if (fd < 0)
		return kmapx_negative_errno();
	err = map_ring(changes, fd, epoll_fd);
	/*
	 * A host may have more CPUs than a program may have descriptors. The mapping keeps the
	 * event alive, and with it the event's place in @epoll_fd.
	 */
	close(fd);
	/* From the mapping, these two say nothing about the CPU. */
	return err == -EINVAL || err == -ENODEV ? -EIO : err;
}

static void close_rings(struct kmapx_code_changes *changes)
{
	/* In a child of fork(), the rings' addresses are free, or are something else's. */
	if (changes->mapper == getpid())
		for (size_t i = 0; i < changes->rings.count; i++)
			munmap(changes->rings.at[i], ring_mapping_size());
	changes->rings.count = 0;
}

int kmapx_code_changes_open(struct kmapx_code_changes *changes, int epoll_fd,
			    struct kmapx_error *error)
{
	int err;

	close_rings(changes);
	changes->mapper = getpid();
	for (int cpu = 0;; cpu++) {
		bool is_offline;

		err = open_ring(changes, cpu, epoll_fd);
		is_offline = err == -ENODEV && cpu < CPU_NUMBER_MAX;
		if (err && !is_offline)
			break;
	}
	if (err == -EINVAL && changes->rings.count)
		return 0;
	close_rings(changes);
	errno = -err;
	return kmapx_fail_errno(error, "cannot open perf events to hear of generated code");
}

static uint64_t ring_head(const struct perf_event_mmap_page *ring)
{
	return __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
}

/* Makes no system call. */
static bool has_unread_records(const struct kmapx_code_changes *changes)
{
	for (size_t i = 0; i < changes->rings.count; i++)
		if (ring_head(changes->rings.at[i]) != changes->rings.at[i]->data_tail)
			return true;
	return false;
}

/* A record may wrap round the end of the ring. */
static void copy_from_ring(const struct perf_event_mmap_page *ring, uint64_t offset, void *to,
			   size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	uint64_t mask = ring->data_size - 1;

	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = data[(offset + i) & mask];
}

/*
 * Returns the time of a KSYMBOL record, or 0 for one of another type. The time is not always last:
 * the kernel makes the record longer for each listener that comes before.
 */
static uint64_t record_time(const struct ksymbol_record *record)
{
	uint64_t mono_ns;
	size_t name_size;

	if (record->header.type != PERF_RECORD_KSYMBOL)
		return 0;
	name_size = strnlen(record->name, KMAPX_CODE_NAME_SIZE - 1) + 1;
	memcpy(&mono_ns, record->name + kmapx_align(name_size, sizeof(mono_ns)), sizeof(mono_ns));
	return mono_ns;
}

/* The clock won't do in place of this: in a time namespace it is not the one that perf uses. */
static uint64_t newest_record_time(const struct kmapx_code_changes *changes)
{
	struct ksymbol_record record;
	uint64_t newest = 0;

	for (size_t i = 0; i < changes->rings.count; i++) {
		const struct perf_event_mmap_page *ring = changes->rings.at[i];
		uint64_t head = ring_head(ring);

		for (uint64_t at = ring->data_tail; at < head; at += record.header.size) {
			copy_from_ring(ring, at, &record, sizeof(record));
			newest = kmapx_max(newest, record_time(&record));
		}
	}
	return newest;
}

static const char *record_owner(const struct ksymbol_record *record)
{
	if (record->type == PERF_RECORD_KSYMBOL_TYPE_BPF)
		return KMAPX_BPF_OWNER;
	if (kmapx_starts_with(record->name, "kprobe"))
		return KMAPX_KPROBES_OWNER;
	return KMAPX_FTRACE_OWNER;
}

/* Appends what a KSYMBOL record tells. Returns false if that is lost. */
static bool add_change(struct kmapx_code_changes *changes, const struct ksymbol_record *record)
{
	struct kmapx_code_change change = {
		.mono_ns = record_time(record),
		.address = record->address,
		.size = record->size,
		.is_gone = record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
		.owner = record_owner(record),
	};

	/* A BPF program that is interpreted has no code. */
	if (!change.size)
		return true;
	snprintf(change.name, sizeof(change.name), "%.*s", (int)sizeof(change.name) - 1,
		 record->name);
	/* A BPF program that was loaded without privilege has no name here. */
	if (!change.is_gone && !change.name[0])
		return false;
	return kmapx_array_push(&changes->list, change) == 0;
}

/* Takes the records up to the time @until_ns out of @ring. */
static void read_ring(struct kmapx_code_changes *changes, struct perf_event_mmap_page *ring,
		      uint64_t until_ns)
{
	uint64_t head = ring_head(ring);
	uint64_t tail = ring->data_tail;
	struct ksymbol_record record;
	uint64_t old_tail;

	for (; tail < head; tail += record.header.size) {
		copy_from_ring(ring, tail, &record, sizeof(record));
		if (record_time(&record) > until_ns)
			break;
		if (record.header.type == PERF_RECORD_LOST)
			changes->any_lost = true;
		if (record.header.type == PERF_RECORD_KSYMBOL && !add_change(changes, &record))
			changes->any_lost = true;
	}
	old_tail = __atomic_exchange_n(&ring->data_tail, tail, __ATOMIC_SEQ_CST);
	/* The kernel reports a loss only once it has room again, so judge by how full it got. */
	if (ring_head(ring) - old_tail > ring->data_size - 2 * sizeof(record))
		changes->any_lost = true;
}

static int compare_change_times(const void *left, const void *right)
{
	const struct kmapx_code_change *a = left;
	const struct kmapx_code_change *b = right;

	return KMAPX_COMPARE(a->mono_ns, b->mono_ns);
}

/*
 * Never waits. Records that come while the rings are read are left for the next time. Otherwise
 * one CPU's new code could be seen before another's record that the old code there has gone.
 */
static void read_code_changes(struct kmapx_code_changes *changes)
{
	uint64_t until_ns = newest_record_time(changes);
	bool follows_loss = changes->next_read_follows_loss;

	changes->list.count = 0;
	changes->any_lost = false;
	for (size_t i = 0; i < changes->rings.count; i++)
		read_ring(changes, changes->rings.at[i], until_ns);
	kmapx_array_sort(&changes->list, compare_change_times);
	changes->next_read_follows_loss = changes->any_lost && has_unread_records(changes);
	if (follows_loss)
		changes->any_lost = true;
}

/* Removes the pieces that start within the code that @change tells of. */
static void remove_pieces(struct kmapx_generated *all, const struct kmapx_code_change *change)
{
	for (size_t i = all->pieces.count; i-- > 0;) {
		if (all->pieces.at[i].entry.address - change->address >= change->size)
			continue;
		all->pieces.count--;
		all->pieces.at[i] = all->pieces.at[all->pieces.count];
	}
}

int kmapx_generated_change(struct kmapx_generated *all, const struct kmapx_code_changes *changes)
{
	const struct kmapx_code_change *change;

	kmapx_array_for_each(change, &changes->list) {
		struct kmapx_entry entry = kmapx_generated_entry(change->address, change->size);

		remove_pieces(all, change);
		if (!change->is_gone &&
		    kmapx_generated_add(all, change->owner, entry, change->name, change->mono_ns))
			return -ENOMEM;
	}
	return 0;
}

int kmapx_uevents_open(void)
{
	/* Takes the uevents that start "add@/module", "online@/" or "remove@/module". */
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 4),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FILTER_WORD("/mod"), 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FILTER_WORD("ne@/"), 2, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 8),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FILTER_WORD("modu"), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog filter = { .len = ARRAY_SIZE(steps), .filter = steps };
	/* Group 1 has the kernel's own uevents, and not udev's. */
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = 1 };
	int fd;

	fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);
	if (fd < 0)
		return -1;
	if (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) ||
	    bind(fd, (const struct sockaddr *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* Takes in all uevents that wait. Returns whether a CPU may have come online. */
static bool read_uevents(int fd)
{
	char start[sizeof(CPU_ONLINE)] = "";
	bool has_new_cpu = false;

	for (;;) {
		ssize_t got = recv(fd, start, sizeof(start) - 1, 0);
		bool were_any_lost = got < 0 && errno == ENOBUFS;

		if (got < 0 && !were_any_lost)
			return has_new_cpu;
		if (were_any_lost || strcmp(start, CPU_ONLINE) == 0)
			has_new_cpu = true;
	}
}

/* Makes @fd wake the watch, and returns it. Returns -1 if @fd is -1, or closes it on failure. */
static int add_to_watch(const struct kmapx_watch *watch, int fd)
{
	if (fd >= 0 && epoll_add(watch->epoll_fd, fd)) {
		close(fd);
		return -1;
	}
	return fd;
}

static void open_rings(struct kmapx_watch *watch)
{
	/* With the clocks in this order, a delay makes ->slept_ns too high and never too low. */
	int64_t awake_ns = kmapx_clock_ns(CLOCK_MONOTONIC);
	struct kmapx_error ignored;

	watch->slept_ns = kmapx_clock_ns(CLOCK_BOOTTIME) - awake_ns;
	kmapx_code_changes_open(&watch->code, watch->epoll_fd, &ignored);
}

/* A suspend takes CPUs offline, and their rings with them, without a uevent. */
static bool has_slept(const struct kmapx_watch *watch)
{
	int64_t total_ns;

	if (!watch->code.rings.count)
		return false;
	/* With the clocks in this order, a delay can't look like a suspend. */
	total_ns = kmapx_clock_ns(CLOCK_BOOTTIME);
	return total_ns - kmapx_clock_ns(CLOCK_MONOTONIC) > watch->slept_ns;
}

int kmapx_watch_open(struct kmapx_watch *watch, struct kmapx_error *error)
{
	watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (watch->epoll_fd >= 0)
		watch->timer_fd = add_to_watch(watch, timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC));
	if (watch->timer_fd < 0)
		return kmapx_fail_errno(error, "cannot watch for changes");
	watch->uevent_fd = add_to_watch(watch, kmapx_uevents_open());
	open_rings(watch);
	return 0;
}

void kmapx_watch_close(struct kmapx_watch *watch)
{
	const int fds[] = { watch->epoll_fd, watch->uevent_fd, watch->timer_fd };

	close_rings(&watch->code);
	free((void *)watch->code.rings.at);
	free(watch->code.list.at);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

bool kmapx_watch_has_news(const struct kmapx_watch *watch)
{
	struct pollfd uevents = { .fd = watch->uevent_fd, .events = POLLIN };

	return has_unread_records(&watch->code) || has_slept(watch) || poll(&uevents, 1, 0) > 0;
}

void kmapx_watch_read(struct kmapx_watch *watch)
{
	bool has_new_cpu = has_slept(watch);

	if (watch->uevent_fd >= 0 && read_uevents(watch->uevent_fd))
		has_new_cpu = true;
	read_code_changes(&watch->code);
	/* A perf event doesn't come back with its CPU. */
	if (has_new_cpu) {
		open_rings(watch);
		watch->code.any_lost = true;
	}
}

void kmapx_watch_set_timer(const struct kmapx_watch *watch, bool look_again)
{
	bool hears_everything = watch->uevent_fd >= 0 && watch->code.rings.count;
	struct itimerspec time = { 0 };

	if (watch->timer_fd < 0)
		return;
	if (look_again || !hears_everything) {
		clock_gettime(CLOCK_REALTIME, &time.it_value);
		time.it_value.tv_sec += KMAPX_WATCH_PERIOD_S;
	}
	/* With these flags even a stopped timer wakes when the clock jumps, as after a suspend. */
	timerfd_settime(watch->timer_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &time, NULL);
}
