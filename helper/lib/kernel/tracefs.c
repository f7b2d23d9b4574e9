// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads tracefs's trace_clock files. That allocates no buffer, and starts no tracing. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "kernel/host.h"
#include "kernel/tracefs.h"
#include "model/history.h"

/*
 * A look at anything below debugfs's "tracing" would mount tracefs there. Opening the folder itself
 * does not, as long as O_PATH comes without O_DIRECTORY.
 */
static bool is_tracefs(const char *folder)
{
	int fd = open(folder, O_PATH | O_CLOEXEC);
	struct statfs about;
	bool is_known;

	if (fd < 0)
		return false;
	is_known = fstatfs(fd, &about) == 0;
	close(fd);
	return is_known && about.f_type == TRACEFS_MAGIC;
}

/* Returns the bit for the clock of the buffer in @folder, or 0. */
static unsigned int read_clock(const char *folder)
{
	char path[PATH_MAX];
	char name[256];

	if (snprintf(path, sizeof(path), "%s/trace_clock", folder) >= (int)sizeof(path) ||
	    kmapx_read_choice(path, name, sizeof(name)))
		return 0;
	return kmapx_trace_clock_named(name);
}

static unsigned int read_instances(const char *top)
{
	unsigned int clocks = 0;
	char path[PATH_MAX];
	struct dirent *entry;
	DIR *instances;

	snprintf(path, sizeof(path), "%s/instances", top);
	instances = opendir(path);
	if (!instances)
		return 0;
	/* "." has no clock, and ".." has the top buffer's. */
	while ((entry = readdir(instances))) {
		snprintf(path, sizeof(path), "%s/instances/%s", top, entry->d_name);
		clocks |= read_clock(path);
	}
	closedir(instances);
	return clocks;
}

/* Every mount of tracefs shows the same buffers, so the first that can be read will do. */
static bool try_mount(const char *folder, void *context)
{
	unsigned int *clocks = context;

	if (!is_tracefs(folder))
		return false;
	*clocks = read_clock(folder);
	if (!*clocks)
		return false;
	*clocks |= read_instances(folder);
	return true;
}

unsigned int kmapx_tracefs_clocks(void)
{
	unsigned int clocks = 0;

	/* The kernel would refuse each file, and log that it has. */
	if (strcmp(kmapx_host_lockdown().text, "confidentiality") == 0)
		return 0;
	/* A host of containers has a long list of mounts, so the usual place is tried first. */
	if (!try_mount("/sys/kernel/tracing", &clocks))
		kmapx_host_find_mount("tracefs", try_mount, &clocks);
	return clocks;
}
