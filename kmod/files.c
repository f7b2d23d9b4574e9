// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The files, and who may open them. Under lockdown debugfs opens only files
 * with no write permission, no ioctl and no mmap.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/capability.h>
#include <linux/debugfs.h>
#include <linux/proc_fs.h>
#include <linux/string.h>

#include "compat.h"
#include "internal.h"

#define FILE_MODE 0400

/* A file's id is its enum kmapx_table, or one of these. */
enum {
	FILE_SNAPSHOT = KMAPX_NR_TABLES,
	FILE_EVENTS,
	FILE_DECLARATIONS,
	NR_FILES
};

static struct dentry *debugfs_dir;
static struct proc_dir_entry *procfs_dir;
/* A failed init frees us even if a file is open, so none opens while init can fail. */
static bool ready;

/* kptr_restrict is not exported, but it shows in how %pK prints a pointer that isn't NULL. */
static bool addresses_are_hidden(void)
{
	char printed[2 * sizeof(void *) + 1];

	snprintf(printed, sizeof(printed), "%pK", &debugfs_dir);
	return strspn(printed, "0 ") == strlen(printed);
}

/* Every open starts here. The checks are at least as strict as kallsyms_show_value()'s. */
static int begin_open(const struct file *file)
{
	if (!READ_ONCE(ready))
		return -ENODEV;
	if (file->f_mode & FMODE_WRITE)
		return -EACCES;
	if (!capable(CAP_SYSLOG) || addresses_are_hidden())
		return -EPERM;

	kmapx_events_expand();
	return 0;
}

static int table_open(struct file *file, unsigned long id)
{
	unsigned long tables = BIT(id);
	struct kmapx_view *view;
	int err;

	err = begin_open(file);
	if (err)
		return err;

	if (id == FILE_SNAPSHOT)
		tables = BIT(KMAPX_NR_TABLES) - 1;
	view = kmapx_view_create(tables);
	if (IS_ERR(view))
		return PTR_ERR(view);
	file->private_data = view;
	return 0;
}

static int table_open_debugfs(struct inode *inode, struct file *file)
{
	return table_open(file, (unsigned long)inode->i_private);
}

static int table_open_procfs(struct inode *inode, struct file *file)
{
	return table_open(file, (unsigned long)pde_data(inode));
}

static ssize_t table_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	return kmapx_view_read(file->private_data, to, count, pos);
}

static loff_t table_llseek(struct file *file, loff_t offset, int whence)
{
	loff_t size = kmapx_view_size(file->private_data);

	return generic_file_llseek_size(file, offset, whence, OFFSET_MAX, size);
}

static int table_release(struct inode *inode, struct file *file)
{
	kmapx_view_destroy(file->private_data);
	return 0;
}

static const struct file_operations table_debugfs_ops = {
	.owner = THIS_MODULE,
	.open = table_open_debugfs,
	.read = table_read,
	.llseek = table_llseek,
	.release = table_release,
};

static const struct proc_ops table_procfs_ops = {
	.proc_open = table_open_procfs,
	.proc_read = table_read,
	.proc_lseek = table_llseek,
	.proc_release = table_release,
};

static int events_open(struct inode *inode, struct file *file)
{
	struct kmapx_event_reader *reader;
	int err;

	err = begin_open(file);
	if (err)
		return err;

	reader = kmapx_event_reader_create();
	if (IS_ERR(reader))
		return PTR_ERR(reader);
	file->private_data = reader;
	return stream_open(inode, file);
}

static ssize_t events_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	return kmapx_event_reader_read(file->private_data, to, count);
}

static __poll_t events_poll(struct file *file, poll_table *wait)
{
	return kmapx_event_reader_poll(file->private_data, file, wait);
}

static int events_release(struct inode *inode, struct file *file)
{
	kmapx_event_reader_destroy(file->private_data);
	return 0;
}

/* procfs doesn't pin us as debugfs does, and a poller waits on a queue of ours. */
static int events_open_procfs(struct inode *inode, struct file *file)
{
	int err;

	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	err = events_open(inode, file);
	if (err)
		module_put(THIS_MODULE);
	return err;
}

/* Our exit can't finish before this returns: proc_remove() waits for it. */
static int events_release_procfs(struct inode *inode, struct file *file)
{
	events_release(inode, file);
	module_put(THIS_MODULE);
	return 0;
}

static const struct file_operations events_debugfs_ops = {
	.owner = THIS_MODULE,
	.open = events_open,
	.read = events_read,
	.poll = events_poll,
	.release = events_release,
};

static const struct proc_ops events_procfs_ops = {
	.proc_open = events_open_procfs,
	.proc_read = events_read,
	.proc_lseek = noop_llseek,
	.proc_poll = events_poll,
	.proc_release = events_release_procfs,
};

static int declarations_open(struct inode *inode, struct file *file)
{
	return begin_open(file);
}

static const struct file_operations declarations_debugfs_ops = {
	.owner = THIS_MODULE,
	.open = declarations_open,
	.read = kmapx_declared_read,
	.llseek = default_llseek,
};

static const struct proc_ops declarations_procfs_ops = {
	.proc_open = declarations_open,
	.proc_read = kmapx_declared_read,
	.proc_lseek = default_llseek,
};

struct file_spec {
	const char *name;
	const struct file_operations *debugfs_ops;
	const struct proc_ops *procfs_ops;
};

static struct file_spec __init file_spec_of(unsigned long id)
{
	struct file_spec spec = { .debugfs_ops = &table_debugfs_ops,
				  .procfs_ops = &table_procfs_ops };

	switch (id) {
	case FILE_EVENTS:
		spec.name = kmapx_events_schema.name;
		spec.debugfs_ops = &events_debugfs_ops;
		spec.procfs_ops = &events_procfs_ops;
		break;
	case FILE_DECLARATIONS:
		spec.name = KMAPX_DECLARATIONS_FILE;
		spec.debugfs_ops = &declarations_debugfs_ops;
		spec.procfs_ops = &declarations_procfs_ops;
		break;
	case FILE_SNAPSHOT:
		spec.name = "snapshot";
		break;
	default:
		spec.name = kmapx_schemas[id].name;
	}
	return spec;
}

static int __init create_debugfs(void)
{
	unsigned long id;

	debugfs_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	if (IS_ERR(debugfs_dir))
		return PTR_ERR(debugfs_dir);

	for (id = 0; id < NR_FILES; id++) {
		struct file_spec spec = file_spec_of(id);
		struct dentry *file;

		file = debugfs_create_file(spec.name, FILE_MODE, debugfs_dir, (void *)id,
					   spec.debugfs_ops);
		if (IS_ERR(file))
			return PTR_ERR(file);
	}
	return 0;
}

static int __init create_procfs(void)
{
	unsigned long id;

	procfs_dir = proc_mkdir(KBUILD_MODNAME, NULL);
	if (!procfs_dir)
		return -ENOMEM;

	for (id = 0; id < NR_FILES; id++) {
		struct file_spec spec = file_spec_of(id);

		if (!proc_create_data(spec.name, FILE_MODE, procfs_dir, spec.procfs_ops,
				      (void *)id))
			return -ENOMEM;
	}
	return 0;
}

int __init kmapx_files_init(bool with_procfs)
{
	bool debugfs_is_off;
	int err;

	err = create_debugfs();
	debugfs_is_off = IS_ERR(debugfs_dir) && err != -ENOMEM;
	if (debugfs_is_off && !with_procfs) {
		pr_err("debugfs is not available (error %d): load with procfs=1 to use /proc/kmapx\n",
		       err);
		goto err_remove;
	}
	if (err && !debugfs_is_off)
		goto err_remove;

	if (with_procfs) {
		err = create_procfs();
		if (err)
			goto err_remove;
	}

	WRITE_ONCE(ready, true);
	return 0;

err_remove:
	kmapx_files_deinit();
	return err;
}

void kmapx_files_deinit(void)
{
	proc_remove(procfs_dir);
	debugfs_remove(debugfs_dir);
}
