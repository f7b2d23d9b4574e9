// SPDX-License-Identifier: GPL-2.0-or-later
/* churn COUNT NAME...: loads and unloads /kmapx/NAME.ko in turn, COUNT times in all. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Prints the microseconds that each load took. */
int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	char path[256];

	if (!count)
		errx(2, "usage: churn COUNT NAME...");
	for (long i = 0; i < count; i++) {
		const char *name = argv[2 + i % (argc - 2)];
		long long start;
		int fd;

		snprintf(path, sizeof(path), "/kmapx/%s.ko", name);
		fd = open(path, O_RDONLY);
		start = now_us();
		if (syscall(SYS_finit_module, fd, "", 0))
			err(1, "load %ld, of %s", i, name);
		printf("%lld\n", now_us() - start);
		close(fd);
		if (syscall(SYS_delete_module, name, O_NONBLOCK))
			err(1, "unload %ld, of %s", i, name);
	}
	return 0;
}
