// SPDX-License-Identifier: GPL-2.0-or-later
/* crowd COUNT: starts COUNT more threads, says so, and sleeps with them until it is killed. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_SIZE ((size_t)128 << 10)

static void *sleep_on(void *unused)
{
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (argc != 2)
		errx(2, "usage: crowd COUNT");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
		if (pthread_create(&thread, &attributes, sleep_on, NULL))
			errx(1, "cannot start a thread");
	puts("started");
	fflush(stdout);
	pause();
	return 0;
}
