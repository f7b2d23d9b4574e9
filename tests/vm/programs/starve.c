// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * starve read FILE | load NAME | churn NAME: makes the first allocation fail,
 * then the second, and so on until none is reached. Each failure must be clean,
 * and "modules" must open after it. Prints how many it tried.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char buffer[1 << 20];

static void set(const char *path, int value)
{
	int fd = open(path, O_WRONLY);

	if (dprintf(fd, "%d", value) < 0)
		err(2, "%s", path);
	close(fd);
}

/* Returns 0 or an errno. */
static int read_all(const char *path)
{
	int fd = open(path, O_RDONLY), code;
	ssize_t got = fd;

	while (got >= 0 && (got = read(fd, buffer, sizeof(buffer))) > 0)
		;
	code = got < 0 ? errno : 0;
	close(fd);
	return code;
}

static int load_and_unload(const char *name)
{
	int fd, code;

	snprintf(buffer, sizeof(buffer), "/kmapx/%s.ko", name);
	fd = open(buffer, O_RDONLY);
	code = syscall(SYS_finit_module, fd, strcmp(name, "kmapx") == 0 ? "procfs=1" : "", 0) ?
		       errno :
		       0;
	close(fd);
	if (!code && syscall(SYS_delete_module, name, O_NONBLOCK))
		err(1, "unload");
	return code;
}

int main(int argc, char **argv)
{
	int counter = open("/proc/self/fail-nth", O_RDWR), failures = 0, nth = 0;
	char left[16] = "0";

	if (argc != 3)
		errx(2, "usage: starve read FILE | load NAME | churn NAME");
	while (left[0] == '0') {
		int code;

		/* The cache is given back, so that everything is allocated again. */
		if (strcmp(argv[1], "read") == 0)
			set("/proc/sys/vm/drop_caches", 2);
		dprintf(counter, "%d", ++nth);
		code = strcmp(argv[1], "read") == 0 ? read_all(argv[2]) : load_and_unload(argv[2]);
		if (pread(counter, left, sizeof(left), 0) <= 0 || write(counter, "0", 1) != 1)
			err(2, "fail-nth");
		if (code && (code != ENOMEM || strcmp(argv[1], "churn") == 0 || left[0] != '0'))
			errx(1, "allocation %d: %s", nth, strerror(code));
		failures += code != 0;
		if (strcmp(argv[1], "load") != 0 && read_all("/sys/kernel/debug/kmapx/modules"))
			errx(1, "allocation %d: the next read failed", nth);
	}
	printf("%d %d\n", nth - 1, failures);
	return 0;
}
