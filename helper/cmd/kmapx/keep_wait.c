// SPDX-License-Identifier: GPL-2.0-or-later
/* Lets "kmapx keep" sleep until something may have outdated its file. */
#include <fcntl.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <syslog.h>
#include <unistd.h>

#include "cli.h"
#include "keep.h"
#include "kernel/watch.h"

/* Holds any record of the kernel's log, and any uevent. */
#define RECORD_SIZE_MAX 8192

int64_t keep_now_ms(void)
{
	return kmapx_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS;
}

/* With these flags even a stopped timer wakes when the clock is set. */
static int open_clock(void)
{
	int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &(struct itimerspec){ 0 },
			NULL);
	return fd;
}

static int require_fd(int fd, const char *what)
{
	if (fd < 0)
		cli_die("cannot listen for %s: %s", what, strerror(errno));
	return fd;
}

void wakeups_open(struct wakeups *wakeups)
{
	struct pollfd *fds = wakeups->fds;
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	fds[WAKEUP_STOP_SIGNAL].fd = require_fd(signalfd(-1, &stops, SFD_CLOEXEC), "signals");
	fds[WAKEUP_UEVENTS].fd = require_fd(kmapx_uevents_open(), "loads and unloads");
	fds[WAKEUP_CLOCK].fd = require_fd(open_clock(), "steps of the clock");
	/* If these fail to open, a lost file or a failed init is seen at the next uevent. */
	fds[WAKEUP_FOLDER].fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	fds[WAKEUP_KERNEL_LOG].fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fds[WAKEUP_KERNEL_LOG].fd >= 0)
		lseek(fds[WAKEUP_KERNEL_LOG].fd, 0, SEEK_END);
	for (int i = 0; i < NR_WAKEUP_SOURCES; i++)
		fds[i].events = POLLIN;
}

void wakeups_watch_folder(const struct wakeups *wakeups, const char *folder)
{
	inotify_add_watch(wakeups->fds[WAKEUP_FOLDER].fd, folder,
			  IN_DELETE | IN_MOVED_FROM | IN_DELETE_SELF | IN_MOVE_SELF);
}

/* A read fails with these if uevents or log records were lost, or if the clock was set. */
static bool is_error_news(int code)
{
	return code == ENOBUFS || code == EPIPE || code == ECANCELED;
}

/* A record of the kernel's log starts with its priority. */
static bool is_warning_or_worse(const char *record)
{
	return strtol(record, NULL, 10) <= LOG_WARNING;
}

/* Reads all that has come from @fd. Returns whether any of it may have outdated the file. */
static bool drain(int fd, bool is_kernel_log)
{
	char record[RECORD_SIZE_MAX];
	bool has_news = false;

	for (;;) {
		ssize_t got = read(fd, record, sizeof(record) - 1);

		if (got < 0 && is_error_news(errno)) {
			has_news = true;
			continue;
		}
		if (got <= 0)
			return has_news;
		record[got] = '\0';
		if (!is_kernel_log || is_warning_or_worse(record))
			has_news = true;
	}
}

/* Waits on the first @count sources. Returns false on a stop signal. */
static bool wait_on(struct pollfd *fds, size_t count, int timeout_ms)
{
	int64_t deadline_ms = keep_now_ms() + timeout_ms;

	while (poll(fds, count, timeout_ms) != 0) {
		bool has_news = false;

		if (fds[WAKEUP_STOP_SIGNAL].revents)
			return false;
		if (timeout_ms > 0)
			timeout_ms = (int)kmapx_max(deadline_ms - keep_now_ms(), 0);
		for (size_t i = WAKEUP_STOP_SIGNAL + 1; i < count; i++)
			if (fds[i].revents && drain(fds[i].fd, i == WAKEUP_KERNEL_LOG))
				has_news = true;
		if (has_news)
			break;
	}
	return true;
}

bool wakeups_wait(struct wakeups *wakeups, int timeout_ms)
{
	return wait_on(wakeups->fds, NR_WAKEUP_SOURCES, timeout_ms);
}

bool wakeups_sleep(struct wakeups *wakeups, int timeout_ms)
{
	return wait_on(wakeups->fds, WAKEUP_STOP_SIGNAL + 1, timeout_ms);
}
