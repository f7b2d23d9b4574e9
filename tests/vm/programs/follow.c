// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * follow: for each line of standard input, prints what libkmapx makes of all that has happened
 * since the last: whether its descriptor woke, whether the snapshot was stale, what a refresh
 * returned, whether that kept the core's symbols, and whether all was quiet after it.
 * A line that is not empty tells of a change, and then it waits for the descriptor.
 */
#include <err.h>
#include <stdio.h>
#include <sys/epoll.h>

#include <kmapx.h>

/* Only a descriptor that will never wake takes this long. */
#define PATIENCE_MS 60000

static const char *first_name(const struct kmapx_snapshot *snapshot)
{
	struct kmapx_symbol symbol;

	return kmapx_symbol_at(snapshot, 0, &symbol) ? symbol.name : NULL;
}

int main(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct kmapx_snapshot *snapshot = NULL;
	struct kmapx_source *source;
	struct kmapx_error error;
	int epoll_fd = epoll_create1(0);
	char line[256];

	if (kmapx_open(NULL, NULL, &source, &error) || kmapx_refresh(source, &snapshot, &error) < 0)
		errx(1, "%s", error.message);
	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, kmapx_fd(source), &event))
		err(1, "epoll");
	while (fgets(line, sizeof(line), stdin)) {
		struct kmapx_snapshot *old = kmapx_snapshot_ref(snapshot);

		printf("woke=%d ",
		       epoll_wait(epoll_fd, &event, 1, line[0] == '\n' ? 200 : PATIENCE_MS));
		printf("stale=%d ", kmapx_is_stale(source, snapshot));
		printf("refresh=%d ", kmapx_refresh(source, &snapshot, &error));
		printf("shared=%d ", first_name(old) == first_name(snapshot));
		printf("quiet=%d\n",
		       !kmapx_is_stale(source, snapshot) && !epoll_wait(epoll_fd, &event, 1, 0));
		fflush(stdout);
		kmapx_snapshot_unref(old);
	}
	kmapx_snapshot_unref(snapshot);
	kmapx_close(source);
	return 0;
}
