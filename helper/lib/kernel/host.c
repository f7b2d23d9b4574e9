// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads kptr_restrict, the lockdown mode, the time namespace and the list of mounts. */
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel/host.h"
#include "util/error.h"

/* Reads the start of a small file as a string. Returns 0 or -errno. */
static int read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got;

	if (fd < 0)
		return kmapx_negative_errno();
	got = read(fd, text, size - 1);
	close(fd);
	if (got < 0)
		return -EIO;
	text[got] = '\0';
	return 0;
}

int kmapx_read_word(const char *path, char *word, size_t size)
{
	int err = read_text(path, word, size);

	if (err)
		return err;
	word[strcspn(word, "\r\n")] = '\0';
	return 0;
}

int kmapx_read_choice(const char *path, char *word, size_t size)
{
	char choices[512] = "";
	const char *chosen;
	int err = kmapx_read_word(path, choices, sizeof(choices));

	if (err)
		return err;
	chosen = strchr(choices, '[');
	if (!chosen)
		return -ENODATA;
	chosen++;
	snprintf(word, size, "%.*s", (int)strcspn(chosen, "]"), chosen);
	return 0;
}

int kmapx_host_kptr_restrict(void)
{
	char level[2] = "0";

	kmapx_read_word("/proc/sys/kernel/kptr_restrict", level, sizeof(level));
	return level[0] - '0';
}

struct kmapx_host_word kmapx_host_lockdown(void)
{
	struct kmapx_host_word mode = { .text = "none" };

	kmapx_read_choice("/sys/kernel/security/lockdown", mode.text, sizeof(mode.text));
	return mode;
}

/* The file has a clock's name and two numbers on each line. */
bool kmapx_host_has_shifted_clocks(void)
{
	char offsets[128] = "";

	read_text("/proc/self/timens_offsets", offsets, sizeof(offsets));
	return strpbrk(offsets, "123456789") != NULL;
}

bool kmapx_host_find_mount(const char *type, bool (*accept)(const char *folder, void *context),
			   void *context)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	/* A line has a device, a folder and options. */
	char line[3 * PATH_MAX];
	struct mntent mount;
	bool found = false;

	if (!mounts)
		return false;
	while (!found && getmntent_r(mounts, &mount, line, sizeof(line))) {
		if (strcmp(mount.mnt_type, type) == 0)
			found = !accept || accept(mount.mnt_dir, context);
	}
	endmntent(mounts);
	return found;
}
