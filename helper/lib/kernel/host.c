// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads kptr_restrict, the lockdown mode and the list of mounts. */
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/host.h"
#include "util/error.h"

int kmapx_read_word(const char *path, char *word, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return kmapx_negative_errno();
	got = read(fd, word, size - 1);
	close(fd);
	if (got < 0)
		return -EIO;
	word[got] = '\0';
	word[strcspn(word, "\r\n")] = '\0';
	return 0;
}

int kmapx_host_kptr_restrict(void)
{
	char level[2] = "0";

	kmapx_read_word("/proc/sys/kernel/kptr_restrict", level, sizeof(level));
	return level[0] - '0';
}

/* The file lists every mode, with the current one in brackets. */
struct kmapx_host_word kmapx_host_lockdown(void)
{
	struct kmapx_host_word modes = { .text = "" };
	struct kmapx_host_word mode = { .text = "none" };
	const char *name;

	kmapx_read_word("/sys/kernel/security/lockdown", modes.text, sizeof(modes.text));
	name = strchr(modes.text, '[');
	if (name) {
		name++;
		snprintf(mode.text, sizeof(mode.text), "%.*s", (int)strcspn(name, "]"), name);
	}
	return mode;
}

bool kmapx_host_find_debugfs(bool (*accept)(const char *folder, void *context), void *context)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	/* A line has a device, a folder and options. */
	char line[3 * PATH_MAX];
	struct mntent mount;
	bool found = false;

	if (!mounts)
		return false;
	while (!found && getmntent_r(mounts, &mount, line, sizeof(line))) {
		if (strcmp(mount.mnt_type, "debugfs") == 0)
			found = !accept || accept(mount.mnt_dir, context);
	}
	endmntent(mounts);
	return found;
}
