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

#define RING_PAGES 16
#define ROUND_MS 10

struct ring {
	struct perf_event_mmap_page *page;
	/* This round's samples end here. */
	uint64_t head;
};

struct tally {
	char place[600];
	unsigned long count;
};

static void *tallies;
static volatile sig_atomic_t is_done;

static void stop(int signal_number)
{
	is_done = signal_number;
}

/* Returns NULL for a CPU that is offline. */
static struct perf_event_mmap_page *open_ring(int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		.exclude_user = 1,
		.exclude_idle = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *page;

	if (fd < 0 && errno == ENODEV)
		return NULL;
	page = fd < 0 ? MAP_FAILED :
			mmap(NULL, (size_t)getpagesize() * (1 + RING_PAGES), PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		err(1, "cannot sample CPU %d", cpu);
	return page;
}

static int compare_tallies(const void *left, const void *right)
{
	return strcmp(((const struct tally *)left)->place, ((const struct tally *)right)->place);
}

/* A name is sure only if one load of one module had the address before the sample, and after it. */
static void count(uint32_t pid, uint64_t address, const struct kmapx_snapshot *before,
		  const struct kmapx_snapshot *after)
{
	struct tally *fresh = calloc(1, sizeof(*fresh)), **found;
	struct kmapx_symbol then, now;
	bool is_sure = kmapx_lookup(before, address, &then) && kmapx_lookup(after, address, &now) &&
		       strcmp(then.name, now.name) == 0 &&
		       strcmp(kmapx_owner_name(then.owner), kmapx_owner_name(now.owner)) == 0 &&
		       kmapx_module_load_id(then.owner) == kmapx_module_load_id(now.owner);

	if (!fresh)
		err(1, NULL);
	snprintf(fresh->place, sizeof(fresh->place), "%u %s %s", pid,
		 is_sure ? kmapx_owner_name(now.owner) : "-", is_sure ? now.name : "unknown");
	for (char *at = fresh->place; *at; at++)
		*at = isprint((unsigned char)*at) ? *at : '?';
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

static void drain(const struct ring *ring, const struct kmapx_snapshot *before,
		  const struct kmapx_snapshot *after)
{
	const struct perf_event_header *header;

	for (uint64_t at = ring->page->data_tail; at < ring->head; at += header->size) {
		header = word_at(ring->page, at);
		if (header->type == PERF_RECORD_SAMPLE)
			count(*(const uint32_t *)word_at(ring->page, at + 16),
			      *(const uint64_t *)word_at(ring->page, at + 8), before, after);
	}
	__atomic_store_n(&ring->page->data_tail, ring->head, __ATOMIC_RELEASE);
}

static void print_tally(const void *node, VISIT visit, int depth)
{
	const struct tally *tally = *(const struct tally *const *)node;

	(void)depth;
	if (visit == postorder || visit == leaf)
		printf("%lu %s\n", tally->count, tally->place);
}

int main(int argc, char **argv)
{
	int nr_cpus = (int)sysconf(_SC_NPROCESSORS_CONF);
	struct ring *rings = calloc((size_t)nr_cpus, sizeof(*rings));
	struct kmapx_snapshot *before, *latest;
	struct kmapx_source *source;
	struct kmapx_error error;

	if (!rings || kmapx_open(NULL, NULL, &source, &error))
		errx(1, "%s", rings ? error.message : "out of memory");
	latest = kmapx_latest(source);
	before = kmapx_snapshot_ref(latest);
	signal(SIGALRM, stop);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	alarm(argc > 1 ? (unsigned int)strtoul(argv[1], NULL, 10) : 10);
	for (int cpu = 0; cpu < nr_cpus; cpu++)
		rings[cpu].page = open_ring(cpu);

	while (!is_done) {
		/* It was read before this round's samples end, so before any of the next round's.
		 */
		struct kmapx_snapshot *next_before = kmapx_snapshot_ref(latest);
		int status;

		poll(&(struct pollfd){ .fd = kmapx_fd(source), .events = POLLIN }, 1, ROUND_MS);
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			if (rings[cpu].page)
				rings[cpu].head = __atomic_load_n(&rings[cpu].page->data_head,
								  __ATOMIC_ACQUIRE);
		do
			status = kmapx_refresh(source, &latest, &error);
		while (status == -EAGAIN);
		if (status < 0)
			errx(1, "%s", error.message);
		for (int cpu = 0; cpu < nr_cpus; cpu++)
			if (rings[cpu].page)
				drain(&rings[cpu], before, latest);
		kmapx_snapshot_unref(before);
		before = next_before;
	}
	twalk(tallies, print_tally);
	kmapx_snapshot_unref(before);
	kmapx_snapshot_unref(latest);
	kmapx_close(source);
	free(rings);
	return 0;
}
