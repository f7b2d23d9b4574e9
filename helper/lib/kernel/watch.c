// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gathers uevents for modules and CPUs, perf's records for generated code, and a timer. */
#include <linux/filter.h>
#include <linux/netlink.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "kernel/watch.h"

/* The kernel's own uevents, and not udev's. */
#define KERNEL_GROUP 1
#define CPU_ONLINE "online@"
#define WORD(text) ((uint32_t)kmapx_load(text, 4, true))

/* Returns @fd, or closes it and returns -1. */
static int add_to_epoll(const struct kmapx_watch *watch, int fd)
{
	if (fd < 0 || epoll_ctl(watch->epoll_fd, EPOLL_CTL_ADD, fd,
				&(struct epoll_event){ .events = EPOLLIN }) == 0)
		return fd;
	close(fd);
	return -1;
}

int kmapx_uevents_open(void)
{
	/* Takes those that start "add@/module", "online@/" or "remove@/module". */
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 4),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD("/mod"), 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD("ne@/"), 2, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 8),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, WORD("modu"), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
		BPF_STMT(BPF_RET | BPF_K, 0),
	};
	const struct sock_fprog filter = { ARRAY_SIZE(steps), steps };
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || (setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)) == 0 &&
		       bind(fd, (const struct sockaddr *)&address, sizeof(address)) == 0))
		return fd;
	close(fd);
	return -1;
}

static void open_rings(struct kmapx_watch *watch)
{
	int64_t awake_ns = kmapx_clock_ns(CLOCK_MONOTONIC);
	struct kmapx_error ignored;

	watch->slept_ns = kmapx_clock_ns(CLOCK_BOOTTIME) - awake_ns;
	kmapx_code_changes_open(&watch->code, watch->epoll_fd, &ignored);
}

/* A suspend takes CPUs offline without a uevent. In this order, a delay can't look like one. */
static bool has_slept(const struct kmapx_watch *watch)
{
	int64_t total_ns = kmapx_clock_ns(CLOCK_BOOTTIME);

	return watch->code.rings.count &&
	       total_ns - kmapx_clock_ns(CLOCK_MONOTONIC) > watch->slept_ns;
}

int kmapx_watch_open(struct kmapx_watch *watch, struct kmapx_error *error)
{
	watch->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (watch->epoll_fd >= 0)
		watch->timer_fd = add_to_epoll(watch, timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC));
	if (watch->timer_fd < 0)
		return kmapx_fail_errno(error, "cannot watch for changes");
	watch->uevent_fd = add_to_epoll(watch, kmapx_uevents_open());
	open_rings(watch);
	return 0;
}

void kmapx_watch_close(struct kmapx_watch *watch)
{
	const int fds[] = { watch->epoll_fd, watch->uevent_fd, watch->timer_fd };

	kmapx_code_changes_close(&watch->code);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
}

bool kmapx_watch_has_news(const struct kmapx_watch *watch)
{
	return kmapx_code_changes_wait_to_be_read(&watch->code) || has_slept(watch) ||
	       poll(&(struct pollfd){ watch->uevent_fd, POLLIN, 0 }, 1, 0) > 0;
}

void kmapx_watch_read(struct kmapx_watch *watch)
{
	char start[sizeof(CPU_ONLINE)] = "";
	bool has_new_cpu = has_slept(watch);

	while (watch->uevent_fd >= 0) {
		/* ENOBUFS says that some were lost. */
		ssize_t got = recv(watch->uevent_fd, start, sizeof(start) - 1, 0);

		if (got < 0 && errno != ENOBUFS)
			break;
		has_new_cpu |= got < 0 || strcmp(start, CPU_ONLINE) == 0;
	}
	kmapx_code_changes_read(&watch->code);
	/* A perf event doesn't come back with its CPU. */
	if (has_new_cpu)
		open_rings(watch);
	watch->code.any_lost |= has_new_cpu;
}

void kmapx_watch_set_timer(const struct kmapx_watch *watch, bool look_again)
{
	struct itimerspec time = { 0 };

	if (look_again || watch->uevent_fd < 0 || !watch->code.rings.count) {
		clock_gettime(CLOCK_REALTIME, &time.it_value);
		time.it_value.tv_sec += KMAPX_WATCH_PERIOD_S;
	}
	/* With these flags even a stopped timer wakes when the clock jumps, as after a suspend. */
	if (watch->timer_fd >= 0)
		timerfd_settime(watch->timer_fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &time,
				NULL);
}
