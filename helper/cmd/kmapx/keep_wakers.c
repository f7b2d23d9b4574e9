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

int64_t keep_now_ms(void)
{
	return kmapx_clock_ns(CLOCK_MONOTONIC) / MS_NS;
}

/* With these flags even a stopped timer wakes when the clock is set. */
static int open_clock(void)
{
	int fd = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);

	timerfd_settime(fd, TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET, &(struct itimerspec){ 0 },
			NULL);
	return fd;
}

static int need(int fd, const char *what)
{
	if (fd < 0)
		cli_die("cannot listen for %s: %s", what, strerror(errno));
	return fd;
}

void wakers_open(struct wakers *wakers)
{
	struct pollfd *fds = wakers->fds;
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGINT);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	fds[WAKER_STOP_SIGNAL].fd = need(signalfd(-1, &stops, SFD_CLOEXEC), "signals");
	fds[WAKER_UEVENTS].fd = need(kmapx_uevents_open(), "loads and unloads");
	fds[WAKER_CLOCK].fd = need(open_clock(), "steps of the clock");
	/* Without these two, a failed init or a lost file is seen at the next load or unload. */
	fds[WAKER_FOLDER].fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	fds[WAKER_KERNEL_LOG].fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fds[WAKER_KERNEL_LOG].fd >= 0)
		lseek(fds[WAKER_KERNEL_LOG].fd, 0, SEEK_END);
	for (int i = 0; i < NR_WAKERS; i++)
		fds[i].events = POLLIN;
}

void wakers_watch_folder(const struct wakers *wakers, const char *folder)
{
	inotify_add_watch(wakers->fds[WAKER_FOLDER].fd, folder,
			  IN_DELETE | IN_MOVED_FROM | IN_DELETE_SELF | IN_MOVE_SELF);
}

/* A read fails so if records were lost, and the clock's if it was set. */
static bool is_news(int code)
{
	return code == ENOBUFS || code == EPIPE || code == ECANCELED;
}

/* Reads all that has come. Returns whether any of it may have outdated the file. */
static bool take_news(int fd, bool is_log)
{
	char record[8192];
	bool matters = false;
	ssize_t got;

	while ((got = read(fd, record, sizeof(record) - 1)) > 0 || (got < 0 && is_news(errno))) {
		record[got > 0 ? got : 0] = '\0';
		/* A log record starts with its priority. */
		matters |= !is_log || strtol(record, NULL, 10) <= LOG_WARNING;
	}
	return matters;
}

/* Listens to the first @count wakers. */
static bool await_news(struct pollfd *fds, size_t count, int timeout_ms)
{
	int64_t end_ms = keep_now_ms() + timeout_ms;
	bool matters = false;

	while (!matters && poll(fds, count, timeout_ms) && !fds[WAKER_STOP_SIGNAL].revents) {
		int64_t left_ms = end_ms - keep_now_ms();

		if (timeout_ms > 0)
			timeout_ms = left_ms > 0 ? (int)left_ms : 0;
		for (size_t i = WAKER_UEVENTS; i < count; i++)
			matters |= fds[i].revents && take_news(fds[i].fd, i == WAKER_KERNEL_LOG);
	}
	return !fds[WAKER_STOP_SIGNAL].revents;
}

bool wakers_await(struct wakers *wakers, int timeout_ms)
{
	return await_news(wakers->fds, NR_WAKERS, timeout_ms);
}

bool wakers_rest(struct wakers *wakers, int timeout_ms)
{
	return await_news(wakers->fds, WAKER_STOP_SIGNAL + 1, timeout_ms);
}
