// SPDX-License-Identifier: GPL-2.0-or-later
/* forked: opens a source, and has a child open its own and close the one that it has inherited. */
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <kmapx.h>

static struct kmapx_source *open_source(void)
{
	struct kmapx_source *source;
	struct kmapx_error error;

	if (kmapx_open(NULL, NULL, &source, &error))
		errx(1, "%s", error.message);
	return source;
}

/* Refreshing reads the source's rings. */
static const char *ask(struct kmapx_source *source)
{
	struct kmapx_snapshot *snapshot = NULL;
	struct kmapx_symbol symbol = { 0 };
	struct kmapx_error error;

	if (kmapx_refresh(source, &snapshot, &error) < 0)
		errx(1, "%s", error.message);
	return kmapx_find_next(snapshot, "vfs_read", &symbol) ? symbol.name : "nothing";
}

static void count_rings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	int nr_mapped = 0, nr_open = 0;
	char line[4096];
	glob_t fds;

	if (!maps || glob("/proc/self/fd/*", 0, NULL, &fds))
		err(1, "/proc/self");
	while (fgets(line, sizeof(line), maps) && !ferror(maps))
		nr_mapped += strstr(line, "perf_event") != NULL;
	for (size_t i = 0; i < fds.gl_pathc; i++) {
		char target[64] = "";

		if (readlink(fds.gl_pathv[i], target, sizeof(target) - 1) > 0)
			nr_open += strstr(target, "perf_event") != NULL;
	}
	printf("rings: %d mapped, %d open\n", nr_mapped, nr_open);
	globfree(&fds);
	fclose(maps);
}

static void run_child(struct kmapx_source *inherited)
{
	struct kmapx_snapshot *snapshot = kmapx_latest(inherited);
	struct kmapx_source *own = open_source();
	bool is_stale = kmapx_is_stale(inherited, snapshot);
	int refreshed = kmapx_refresh(inherited, &snapshot, NULL);

	kmapx_close(inherited);
	printf("child: stale %d, refresh %s, own source %s\n", is_stale, strerror(-refreshed),
	       ask(own));
}

int main(void)
{
	struct kmapx_source *source = open_source();
	int status;

	count_rings();
	fflush(stdout);
	if (!fork()) {
		run_child(source);
		return 0;
	}
	if (wait(&status) < 0 || status)
		errx(1, "the child has failed");
	printf("parent: %s\n", ask(source));
	return 0;
}
