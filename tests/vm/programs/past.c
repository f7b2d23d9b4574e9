// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * past FILE|live ADDRESS [CLOCK NS]...: what the library says of an address now, and then at each
 * of those times. For "live" it first says whether the present is covered, before and after a
 * refresh, and what that refresh returned. It uses only the public header.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <kmapx.h>

static void tell(const struct kmapx_snapshot *snapshot, uint64_t address)
{
	struct kmapx_symbol symbol;
	uint64_t ns;

	if (kmapx_lookup(snapshot, address, &symbol))
		printf("%s %s\n", symbol.name, kmapx_owner_name(symbol.owner));
	else if (kmapx_lookup_gone(snapshot, address, &symbol, &ns))
		printf("was %s %s %" PRIu64 "\n", symbol.name ? symbol.name : "-",
		       kmapx_owner_name(symbol.owner), ns);
	else
		puts("unknown");
}

static int ask_of_time(struct kmapx_snapshot *snapshot, struct timespec time)
{
	uint64_t ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
	struct kmapx_snapshot *then;
	int got = kmapx_snapshot_at(snapshot, KMAPX_CLOCK_MONOTONIC, ns, &then, NULL);

	kmapx_snapshot_unref(then);
	return got;
}

/* As a profiler would, with a sample from now, and with one from a minute later. */
static void tell_of_refresh(struct kmapx_source *source, struct kmapx_snapshot **snapshot)
{
	struct timespec sample;

	clock_gettime(CLOCK_MONOTONIC, &sample);
	printf("before=%d", ask_of_time(*snapshot, sample));
	printf(" refresh=%d", kmapx_refresh(source, snapshot, NULL));
	printf(" after=%d", ask_of_time(*snapshot, sample));
	sample.tv_sec += 60;
	printf(" future=%d\n", ask_of_time(*snapshot, sample));
}

int main(int argc, char **argv)
{
	const struct kmapx_options options = { .size = sizeof(options),
					       .flags = KMAPX_WITH_HISTORY };
	struct kmapx_snapshot *snapshot, *then;
	struct kmapx_source *source;
	struct kmapx_error error;

	if (argc < 3 ||
	    kmapx_open(strcmp(argv[1], "live") == 0 ? NULL : argv[1], &options, &source, &error))
		return 1;
	snapshot = kmapx_latest(source);
	if (strcmp(argv[1], "live") == 0)
		tell_of_refresh(source, &snapshot);
	kmapx_close(source);
	tell(snapshot, strtoull(argv[2], NULL, 16));
	/* Each moment is made from the one before, which is given up first. */
	for (int i = 3; i + 1 < argc; i += 2) {
		int got = kmapx_snapshot_at(snapshot, (enum kmapx_clock)strtol(argv[i], NULL, 10),
					    strtoull(argv[i + 1], NULL, 10), &then, NULL);

		printf(got < 0 ? "%d\n" : "%d ", got);
		if (got < 0)
			continue;
		kmapx_snapshot_unref(snapshot);
		snapshot = then;
		tell(snapshot, strtoull(argv[2], NULL, 16));
	}
	kmapx_snapshot_unref(snapshot);
	return 0;
}
