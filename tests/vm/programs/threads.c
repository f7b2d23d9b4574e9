// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * threads: until standard input ends, four threads refresh, search and give up the snapshots of
 * one source. It is for ThreadSanitizer. Each says when it has had enough snapshots.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <kmapx.h>

#define NR_THREADS 4
#define ENOUGH_SNAPSHOTS 10

static struct kmapx_source *source;
static atomic_bool is_done;

/* Whatever is at the start of a region must be found by its name too. */
static void search(const struct kmapx_snapshot *snapshot)
{
	const struct kmapx_region *region;

	for (size_t i = 0; (region = kmapx_region_at(snapshot, i)); i++) {
		struct kmapx_symbol symbol, named = { 0 };

		if (!kmapx_lookup(snapshot, kmapx_region_start(region), &symbol))
			continue;
		while (kmapx_find_next(snapshot, symbol.name, &named) && named.name != symbol.name)
			continue;
		if (!named.name)
			errx(1, "%s has an address, but no name", symbol.name);
	}
}

/* A refresh in another thread advances the history's end meanwhile. */
static void look_back(struct kmapx_snapshot *snapshot)
{
	struct kmapx_snapshot *then;
	struct kmapx_error error;

	if (kmapx_snapshot_at(snapshot, KMAPX_CLOCK_MONOTONIC, UINT64_MAX, &then, &error) < 0)
		errx(1, "%s", error.message);
	search(then);
	kmapx_snapshot_unref(then);
}

static void *work(void *refreshes)
{
	struct kmapx_snapshot *snapshot = NULL;
	struct kmapx_error error;
	int count = 0;

	while (!is_done) {
		int got = 0;

		if (refreshes) {
			got = kmapx_refresh(source, &snapshot, &error);
		} else if (!snapshot || kmapx_is_stale(source, snapshot)) {
			struct kmapx_snapshot *old = snapshot;

			snapshot = kmapx_latest(source);
			got = snapshot != old;
			kmapx_snapshot_unref(old);
		}
		if (got < 0)
			errx(1, "%s", error.message);
		if (got && ++count == ENOUGH_SNAPSHOTS) {
			puts("enough");
			fflush(stdout);
		}
		search(snapshot);
		look_back(snapshot);
		usleep(10000);
	}
	kmapx_snapshot_unref(snapshot);
	return NULL;
}

int main(void)
{
	const struct kmapx_options options = { .size = sizeof(options),
					       .flags = KMAPX_WITH_HISTORY };
	pthread_t threads[NR_THREADS];
	struct kmapx_error error;

	if (kmapx_open(NULL, &options, &source, &error))
		errx(1, "%s", error.message);
	for (int i = 0; i < NR_THREADS; i++)
		if ((errno = pthread_create(&threads[i], NULL, work, i % 2 ? source : NULL)))
			err(1, "thread");
	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	is_done = true;
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
	kmapx_close(source);
	return 0;
}
