// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "source/live.h"

#define AS_ROOT "Run this as root, or read a saved snapshot with --from."

/* The first line of a small file such as a sysctl. */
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

/* Notes in @denied a folder that may hold the file but can't be searched. */
static bool try_folder(const char *folder, const char *name, struct kmapx_live_file *file,
		       bool *denied)
{
	if (snprintf(file->path, sizeof(file->path), "%s/kmapx/%s", folder, name) >=
	    (int)sizeof(file->path))
		return false;
	if (faccessat(AT_FDCWD, file->path, F_OK, AT_EACCESS) == 0)
		return true;
	*denied |= errno == EACCES;
	return false;
}

static bool try_debugfs_mounts(const char *name, struct kmapx_live_file *file, bool *denied)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	bool found = false;

	if (!mounts)
		return false;
	while (!found && (mount = getmntent(mounts)))
		found = strcmp(mount->mnt_type, "debugfs") == 0 &&
			try_folder(mount->mnt_dir, name, file, denied);
	endmntent(mounts);
	return found;
}

static int fail_with_hint(struct kmapx_error *error, int code, const char *message,
			  const char *hint)
{
	kmapx_error_set(error, "%s", message);
	error->hint = hint;
	return -code;
}

/* Says which of the things that the file needs is missing. */
int kmapx_live_find(const char *name, struct kmapx_live_file *file, struct kmapx_error *error)
{
	bool denied = false;

	if (try_folder("/sys/kernel/debug", name, file, &denied) ||
	    try_debugfs_mounts(name, file, &denied) || try_folder("/proc", name, file, &denied))
		return 0;
	if (access("/sys/module/kmapx", F_OK))
		return fail_with_hint(
			error, ENODEV, "the kmapx module is not loaded",
			"Load it with 'modprobe kmapx', or read a saved snapshot with --from.");
	if (denied)
		return fail_with_hint(error, EACCES, "no permission to look in debugfs", AS_ROOT);
	return fail_with_hint(
		error, ENOENT, "the kmapx module is loaded, but debugfs is not mounted",
		"Run 'mount -t debugfs none /sys/kernel/debug', or load kmapx with procfs=1.");
}

/* Adds the cause and the cure to an error from opening @file. */
void kmapx_live_explain(int err, const struct kmapx_live_file *file, struct kmapx_error *error)
{
	char level[8];

	if (err == -EPERM &&
	    kmapx_read_word("/proc/sys/kernel/kptr_restrict", level, sizeof(level)) == 0 &&
	    level[0] >= '2') {
		kmapx_error_set(
			error,
			"cannot open %s: kernel.kptr_restrict is %s, which hides addresses from everyone",
			file->path, level);
		error->hint = "Run 'sysctl kernel.kptr_restrict=1' to let root see them.";
	} else if (err == -EPERM) {
		kmapx_error_set(error, "no permission to open %s: it needs CAP_SYSLOG", file->path);
		error->hint = "Run this as root, outside any container or user namespace.";
	} else if (err == -EACCES) {
		kmapx_error_set(error, "no permission to open %s", file->path);
		error->hint = AS_ROOT;
	} else if (err == -ENOBUFS) {
		error->hint = "Other processes hold too many of kmapx's files open.";
	}
}
