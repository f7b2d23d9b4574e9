// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * nibble FILE SIZE: copies FILE to standard output in reads of SIZE bytes,
 * then reads it again backwards, and fails unless every byte is the same.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char *copy, again[4093];
	off_t size, at, step;
	ssize_t got;
	int fd;

	if (argc != 3)
		errx(2, "usage: nibble FILE SIZE");
	step = strtol(argv[2], NULL, 10);
	fd = open(argv[1], O_RDONLY);
	size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
	if (size < 0 || lseek(fd, 0, SEEK_SET))
		err(1, "%s", argv[1]);
	copy = malloc((size_t)(size + step));
	if (!copy)
		err(1, "malloc");
	for (at = 0; at <= size && (got = read(fd, copy + at, (size_t)step)) > 0;)
		at += got;
	if (at != size)
		errx(1, "read %lld bytes of %lld", (long long)at, (long long)size);
	while (at > 0) {
		got = at < (off_t)sizeof(again) ? at : (ssize_t)sizeof(again);
		at -= got;
		if (pread(fd, again, (size_t)got, at) != got ||
		    memcmp(again, copy + at, (size_t)got) != 0)
			errx(1, "the file changed at %lld", (long long)at);
	}
	fwrite(copy, 1, (size_t)size, stdout);
	free(copy);
	return fflush(stdout) != 0;
}
