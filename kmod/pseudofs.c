// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the kernel's own files in procfs and sysfs. */
#include <linux/err.h>

#include "compat.h"
#include "pseudofs.h"

/*
 * The mount is private: the caller's /proc may be absent, or have another
 * file bound over the one that we want. The file keeps the mount alive.
 */
struct file *kmapx_pseudofs_open(const char *type, const char *path)
{
	struct file_system_type *fs = get_fs_type(type);
	struct vfsmount *mnt;
	struct file *file;

	if (!fs)
		return ERR_PTR(-ENODEV);
	mnt = kern_mount(fs);
	module_put(fs->owner);
	if (IS_ERR(mnt))
		return ERR_CAST(mnt);
	file = file_open_root_mnt(mnt, path, O_RDONLY, 0);
	kern_unmount(mnt);
	return file;
}
