// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * resolve kmapx|unindexed|bcc|SAVED ADDRESSES [MODULE.ko]: measures a library as a profiler would.
 * Prints the microseconds to open and name the file's first address, the microseconds to name
 * all the others, the KiB that became resident for both, and, if MODULE.ko is given, the
 * microseconds for libkmapx to refresh and name an address once that has been loaded.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <kmapx.h>

#define MAX_ADDRESSES 200000

static uint64_t addresses[MAX_ADDRESSES];

static struct kmapx_options options = { .size = sizeof(options) };
static const char *saved;
static struct kmapx_source *source;
static struct kmapx_snapshot *snapshot;

/* bcc is opened at run time, before the clock starts, so the tests build without it. */
static void *(*bcc_new)(int pid, void *options);
static int (*bcc_resolve)(void *cache, uint64_t address, void *symbol);
static void *bcc_cache;

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Pages of a mapped file count too. */
static long resident_kib(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "r");
	char line[256];

	while (file && fgets(line, sizeof(line), file)) {
		if (strncmp(line, "Rss:", 4) == 0) {
			fclose(file);
			return strtol(line + 4, NULL, 10);
		}
	}
	errx(1, "the kernel does not say what is resident");
}

static size_t read_addresses(const char *path)
{
	FILE *file = fopen(path, "r");
	size_t count = 0;
	char line[32];

	if (!file)
		err(1, "%s", path);
	while (count < MAX_ADDRESSES && fgets(line, sizeof(line), file))
		addresses[count++] = strtoull(line, NULL, 16);
	fclose(file);
	return count;
}

static void name(uint64_t address)
{
	struct kmapx_symbol ours;
	uint64_t theirs[8];

	if (bcc_cache ? bcc_resolve(bcc_cache, address, theirs) :
			!kmapx_lookup(snapshot, address, &ours))
		errx(1, "no name for %llx", (unsigned long long)address);
}

static void refresh(void)
{
	struct kmapx_error error;

	if (!source && kmapx_open(saved, &options, &source, &error))
		errx(1, "%s", error.message);
	if (kmapx_refresh(source, &snapshot, &error) != 1)
		errx(1, "no new snapshot");
}

int main(int argc, char **argv)
{
	long long start, opened, named;
	size_t count;
	long before;

	if (argc < 3)
		errx(2, "usage: resolve kmapx|unindexed|bcc|SAVED ADDRESSES [MODULE.ko]");
	count = read_addresses(argv[2]);
	if (strchr(argv[1], '/'))
		saved = argv[1];
	if (strcmp(argv[1], "unindexed") == 0)
		options.flags = KMAPX_NO_INDEX;
	if (strcmp(argv[1], "bcc") == 0) {
		void *bcc = dlopen("libbcc.so.0", RTLD_NOW);

		if (!bcc)
			errx(1, "%s", dlerror());
		*(void **)&bcc_new = dlsym(bcc, "bcc_symcache_new");
		*(void **)&bcc_resolve = dlsym(bcc, "bcc_symcache_resolve");
	}

	before = resident_kib();
	start = now_us();
	if (bcc_new)
		bcc_cache = bcc_new(-1, NULL);
	else
		refresh();
	name(addresses[0]);
	opened = now_us();
	for (size_t i = 1; i < count; i++)
		name(addresses[i]);
	named = now_us();
	printf("%lld %lld %ld", opened - start, named - opened, resident_kib() - before);

	if (argc > 3) {
		if (syscall(SYS_finit_module, open(argv[3], O_RDONLY), "", 0))
			err(1, "%s", argv[3]);
		start = now_us();
		refresh();
		name(addresses[0]);
		printf(" %lld", now_us() - start);
	}
	return puts("") < 0;
}
