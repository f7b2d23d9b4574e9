// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * hoard COUNT FILE NAME: opens "events", reads a little and stalls. Then, COUNT
 * times, it loads the module, tries to open "snapshot" for good, and unloads it.
 * Prints how many opened, and by how many KiB the kernel's memory grew.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOLDER "/sys/kernel/debug/kmapx/"

static long kernel_kib(void)
{
	FILE *file = fopen("/proc/meminfo", "r");
	char line[128];
	long sum = 0;

	if (!file)
		err(2, "/proc/meminfo");
	while (fgets(line, sizeof(line), file))
		if (strncmp(line, "SUnreclaim:", 11) == 0 || strncmp(line, "VmallocUsed:", 12) == 0)
			sum += strtol(strchr(line, ':') + 1, NULL, 10);
	fclose(file);
	return sum;
}

int main(int argc, char **argv)
{
	int events = open(FOLDER "events", O_RDONLY),
	    module = argc == 4 ? open(argv[2], O_RDONLY) : -1;
	long before = kernel_kib(), opened = 0;
	char some[700];

	if (module < 0 || read(events, some, sizeof(some)) <= 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }))
		err(2, "usage: hoard COUNT FILE NAME");
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
		if (syscall(SYS_finit_module, module, "", 0))
			err(1, "load");
		if (open(FOLDER "snapshot", O_RDONLY) >= 0)
			opened++;
		else if (errno != ENOBUFS)
			err(1, "open");
		if (syscall(SYS_delete_module, argv[3], O_NONBLOCK))
			err(1, "unload");
	}
	printf("%ld %ld\n", opened, kernel_kib() - before);
	return 0;
}
