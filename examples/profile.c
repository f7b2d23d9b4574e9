// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A sampling profiler for the kernel, whose names stay right while modules come and go. It runs
 * for some seconds, or until it is interrupted, and prints "SAMPLES PID OWNER FUNCTION" lines.
 *
 *	cc -o profile profile.c $(pkg-config --cflags --libs libkmapx)
 *	sudo ./profile 10 | sort -n
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <kmapx.h>

#define DEFAULT_SECONDS 10
#define SAMPLE_PERIOD_NS 1000000
#define RING_PAGES 16
/* The longest wait between two readings of the rings. */
#define ROUND_MS 10

/* Where a PERF_RECORD_SAMPLE has its fields, given the sample_type in open_ring(). */
#define SAMPLE_IP_OFFSET 8
#define SAMPLE_PID_OFFSET 16

/* One CPU's ring buffer. */
struct ring {
	/* NULL for a CPU that is offline. */
	struct perf_event_mmap_page *page;
	/* This round's samples end here. */
	uint64_t head;
};

struct tally {
	/* "PID OWNER FUNCTION" */
	char place[600];
	unsigned long count;
};

/* A tsearch() tree of struct tally. */
static void *tallies;
static volatile sig_atomic_t is_done;

static void stop(int signal_number)
{
	(void)signal_number;
	is_done = true;
}

/* Starts to sample @cpu. Returns NULL if it is offline. */
static struct perf_event_mmap_page *open_ring(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = SAMPLE_PERIOD_NS,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		.exclude_user = 1,
		.exclude_idle = 1,
	};
	/* A page of control data comes before the ring. */
	size_t size = (size_t)getpagesize() * (1 + RING_PAGES);
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *page;

	if (fd < 0 && errno == ENODEV)
		return NULL;
	if (fd < 0)
		err(1, "cannot sample CPU %d", cpu);
	page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		err(1, "cannot sample CPU %d", cpu);
	return page;
}

/*
 * Finds the symbol that a sample hit. Its name is sure only if one load of one module had the
 * address both before the sample and after it. Returns false otherwise.
 */
static bool look_up(uint64_t address, const struct kmapx_snapshot *before,
		    const struct kmapx_snapshot *after, struct kmapx_symbol *symbol)
{
	struct kmapx_symbol earlier;

	if (!kmapx_lookup(before, address, &earlier) || !kmapx_lookup(after, address, symbol))
		return false;
	return strcmp(earlier.name, symbol->name) == 0 &&
	       strcmp(kmapx_owner_name(earlier.owner), kmapx_owner_name(symbol->owner)) == 0 &&
	       kmapx_module_load_id(earlier.owner) == kmapx_module_load_id(symbol->owner);
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left;
	const struct tally *b = right;

	return strcmp(a->place, b->place);
}

static void count_sample(uint32_t pid, const char *owner, const char *function)
{
	struct tally *fresh = calloc(1, sizeof(*fresh));
	struct tally **found;

	if (!fresh)
		err(1, NULL);
	snprintf(fresh->place, sizeof(fresh->place), "%u %s %s", pid, owner, function);
	/* Names may hold any bytes, so a terminal gets only those that it can show. */
	for (char *at = fresh->place; *at; at++)
		if (!isprint((unsigned char)*at))
			*at = '?';

	found = (struct tally **)tsearch(fresh, &tallies, compare_tallies);
	if (!found)
		err(1, NULL);
	(*found)->count++;
	if (*found != fresh)
		free(fresh);
}

/* A record is 8-byte words, and may wrap round the end of the ring between any two. */
static const void *word_at(const struct perf_event_mmap_page *page, uint64_t offset)
{
	return (const char *)page + page->data_offset + offset % page->data_size;
}

/* Counts this round's samples, which were all taken between the snapshots @before and @after. */
static void drain(const struct ring *ring, const struct kmapx_snapshot *before,
		  const struct kmapx_snapshot *after)
{
	uint64_t at = ring->page->data_tail;

	while (at < ring->head) {
		const struct perf_event_header *header = word_at(ring->page, at);

		if (header->type == PERF_RECORD_SAMPLE) {
			const uint64_t *address = word_at(ring->page, at + SAMPLE_IP_OFFSET);
			const uint32_t *pid = word_at(ring->page, at + SAMPLE_PID_OFFSET);
			struct kmapx_symbol symbol;

			if (look_up(*address, before, after, &symbol))
				count_sample(*pid, kmapx_owner_name(symbol.owner), symbol.name);
			else
				count_sample(*pid, "-", "unknown");
		}
		at += header->size;
	}
	__atomic_store_n(&ring->page->data_tail, ring->head, __ATOMIC_RELEASE);
}

static void end_round(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Replaces *@snapshot if the kernel has changed since. */
static void refresh(struct kmapx_source *source, struct kmapx_snapshot **snapshot)
{
	struct kmapx_error error;
	int status;

	do {
		status = kmapx_refresh(source, snapshot, &error);
	} while (status == -EAGAIN);
	if (status < 0)
		errx(1, "%s", error.message);
}

/* Takes over the reference to @latest, which must have been read before the rings were opened. */
static void sample_until_done(struct kmapx_source *source, struct kmapx_snapshot *latest,
			      struct ring *rings, int nr_cpus)
{
	struct kmapx_snapshot *before = kmapx_snapshot_ref(latest);

	while (!is_done) {
		/* @latest was read before this round ends, so before the next round's samples. */
		struct kmapx_snapshot *next_before = kmapx_snapshot_ref(latest);
		struct pollfd change = { .fd = kmapx_fd(source), .events = POLLIN };

		poll(&change, 1, ROUND_MS);
		/* The round ends before the refresh, so that @latest is later than its samples. */
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			if (rings[cpu].page)
				end_round(&rings[cpu]);
		refresh(source, &latest);
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			if (rings[cpu].page)
				drain(&rings[cpu], before, latest);

		kmapx_snapshot_unref(before);
		before = next_before;
	}
	kmapx_snapshot_unref(before);
	kmapx_snapshot_unref(latest);
}

static void print_tally(const void *node, VISIT visit, int depth)
{
	const struct tally *tally = *(const struct tally *const *)node;

	(void)depth;
	/* twalk() visits a leaf once, and any other node three times. */
	if (visit == postorder || visit == leaf)
		printf("%lu %s\n", tally->count, tally->place);
}

int main(int argc, char **argv)
{
	int nr_cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	struct ring *rings = calloc((size_t)nr_cpus, sizeof(*rings));
	unsigned int seconds = DEFAULT_SECONDS;
	struct kmapx_snapshot *first;
	struct kmapx_source *source;
	struct kmapx_error error;

	if (!rings)
		errx(1, "out of memory");
	if (argc > 1)
		seconds = (unsigned int)strtoul(argv[1], NULL, 10);
	if (kmapx_open(NULL, NULL, &source, &error))
		errx(1, "%s", error.message);
	first = kmapx_latest(source);

	signal(SIGALRM, stop);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	alarm(seconds);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		rings[cpu].page = open_ring(cpu);
	sample_until_done(source, first, rings, nr_cpus);

	twalk(tallies, print_tally);
	kmapx_close(source);
	free(rings);
	return 0;
}
