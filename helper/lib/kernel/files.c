// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the module's files, and says why one won't open. */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "format/table.h"
#include "format/title.h"
#include "kernel/files.h"
#include "kernel/host.h"
#include "model/builder.h"

struct search {
	const char *name;
	char path[PATH_MAX];
	/* A folder that may hold the file can't be searched. */
	bool denied;
};

static bool try_folder(const char *folder, void *context)
{
	struct search *search = context;

	if (snprintf(search->path, sizeof(search->path), "%s/kmapx/%s", folder, search->name) >=
	    (int)sizeof(search->path))
		return false;
	if (faccessat(AT_FDCWD, search->path, F_OK, AT_EACCESS) == 0)
		return true;
	search->denied |= errno == EACCES;
	return false;
}

/* Says which of the things that the file needs is missing. */
static int find_file(struct search *search, struct kmapx_error *error)
{
	if (try_folder("/sys/kernel/debug", search) ||
	    kmapx_host_find_debugfs(try_folder, search) || try_folder("/proc", search))
		return 0;
	if (access("/sys/module/kmapx", F_OK))
		return kmapx_fail_because(error, ENODEV, KMAPX_CAUSE_NO_MODULE,
					  "the kmapx module is not loaded");
	if (search->denied)
		return kmapx_fail_because(error, EACCES, KMAPX_CAUSE_NOT_ROOT,
					  "no permission to look in debugfs");
	return kmapx_fail_because(error, ENOENT, KMAPX_CAUSE_NO_DEBUGFS,
				  "the kmapx module is loaded, but debugfs is not mounted");
}

int kmapx_module_file_open(const char *name, struct kmapx_lines *lines, struct kmapx_error *error)
{
	struct search search = { .name = name };
	const char *path = search.path;
	int err = find_file(&search, error);
	struct kmapx_stream stream;

	if (err)
		return err;
	err = kmapx_stream_open(&stream, path, strstr(name, ".gz") ? KMAPX_COMPRESSED : KMAPX_PLAIN,
				error);
	if (!err)
		err = kmapx_lines_init(lines, &stream, error);
	if (err == -EPERM && kmapx_host_kptr_restrict() >= 2)
		return kmapx_fail_because(
			error, EPERM, KMAPX_CAUSE_KPTR_RESTRICT,
			"cannot open %s: kernel.kptr_restrict is %d, which hides addresses from everyone",
			path, kmapx_host_kptr_restrict());
	if (err == -EPERM)
		return kmapx_fail_because(error, EPERM, KMAPX_CAUSE_NO_CAP_SYSLOG,
					  "no permission to open %s: it needs CAP_SYSLOG", path);
	if (err == -EACCES)
		return kmapx_fail_because(error, EACCES, KMAPX_CAUSE_NOT_ROOT,
					  "no permission to open %s", path);
	if (err == -EOPNOTSUPP)
		return kmapx_fail_because(error, EOPNOTSUPP, KMAPX_CAUSE_KERNEL_TOO_NEW,
					  "the kmapx module cannot read this kernel's own symbols");
	if (err == -ENOBUFS)
		error->cause = KMAPX_CAUSE_MODULE_BUSY;
	return err;
}

int kmapx_module_file_read(struct kmapx_snapshot *draft, const char *name,
			   const struct kmapx_symtabs *known, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	int err = kmapx_module_file_open(name, &lines, error);

	if (err)
		return err;
	draft->origin = kmapx_draft_string(draft, lines.path);
	err = draft->origin ? kmapx_tables_read(draft, &lines, known, error) :
			      kmapx_fail_memory(error);
	kmapx_lines_close(&lines);
	return err;
}

int kmapx_module_title_read(struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	struct kmapx_lines lines;
	struct kmapx_title title;
	int err = kmapx_module_file_open("modules", &lines, error);

	if (err)
		return err;
	err = kmapx_title_read(&lines, &title, error);
	if (!err)
		*kernel = (struct kmapx_kernel){ .generation = title.kernel.generation,
						 .instance = title.kernel.instance };
	kmapx_lines_close(&lines);
	return err;
}
