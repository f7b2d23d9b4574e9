// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "source/host.h"
#include "source/live.h"

#define AS_ROOT "Run this as root, or read a saved snapshot with --from."

struct search {
	const char *name;
	struct kmapx_live_file *file;
	/* A folder that may hold the file can't be searched. */
	bool denied;
};

static bool try_folder(const char *folder, void *context)
{
	struct search *search = context;
	struct kmapx_live_file *file = search->file;

	if (snprintf(file->path, sizeof(file->path), "%s/kmapx/%s", folder, search->name) >=
	    (int)sizeof(file->path))
		return false;
	if (faccessat(AT_FDCWD, file->path, F_OK, AT_EACCESS) == 0)
		return true;
	search->denied |= errno == EACCES;
	return false;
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
	struct search search = { name, file, false };

	if (try_folder("/sys/kernel/debug", &search) ||
	    kmapx_host_find_debugfs(try_folder, &search) || try_folder("/proc", &search))
		return 0;
	if (access("/sys/module/kmapx", F_OK))
		return fail_with_hint(
			error, ENODEV, "the kmapx module is not loaded",
			"Load it with 'modprobe kmapx', or read a saved snapshot with --from.");
	if (search.denied)
		return fail_with_hint(error, EACCES, "no permission to look in debugfs", AS_ROOT);
	return fail_with_hint(
		error, ENOENT, "the kmapx module is loaded, but debugfs is not mounted",
		"Run 'mount -t debugfs none /sys/kernel/debug', or load kmapx with procfs=1.");
}

/* Adds the cause and the cure to an error from opening @file. */
void kmapx_live_explain(int err, const struct kmapx_live_file *file, struct kmapx_error *error)
{
	int level = err == -EPERM ? kmapx_host_kptr_restrict() : 0;

	if (level >= 2) {
		kmapx_error_set(
			error,
			"cannot open %s: kernel.kptr_restrict is %d, which hides addresses from everyone",
			file->path, level);
		error->hint = "Run 'sysctl kernel.kptr_restrict=1' to let root see them.";
	} else if (err == -EPERM) {
		kmapx_error_set(error, "no permission to open %s: it needs CAP_SYSLOG", file->path);
		error->hint = "Run this as root, outside any container or user namespace.";
	} else if (err == -EACCES) {
		kmapx_error_set(error, "no permission to open %s", file->path);
		error->hint = AS_ROOT;
	} else if (err == -EOPNOTSUPP) {
		kmapx_error_set(error, "the kmapx module cannot read this kernel's own symbols");
		error->hint = "A later release of kmapx may.";
	} else if (err == -ENOBUFS) {
		error->hint = "Other processes hold too many of kmapx's files open.";
	}
}
