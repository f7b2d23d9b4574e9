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
#include "declared.h"
#include "events.h"
#include "files.h"
#include "view.h"

#define FILE_MODE 0400
/* One file for each table, one for them all, the log, and the declarations. */
enum {
	SNAPSHOT = KMAPX_NR_TABLES,
	EVENTS,
	DECLARATIONS,
	NR_FILES
};

static struct dentry *debugfs_dir;
static struct proc_dir_entry *procfs_dir;
/* A failed init frees us even if a file is open, so none opens while init can fail. */
static bool ready;

/*
 * At least as strict as kallsyms_show_value(), which is not exported. Nor is
 * kptr_restrict, but it shows in how %pK prints a pointer that isn't NULL.
 */
static int admit(const struct file *file)
{
	char shown[2 * sizeof(void *) + 1];

	if (!READ_ONCE(ready))
		return -ENODEV;
	if (file->f_mode & FMODE_WRITE)
		return -EACCES;
	if (!capable(CAP_SYSLOG))
		return -EPERM;
	snprintf(shown, sizeof(shown), "%pK", &debugfs_dir);
	if (!shown[strspn(shown, "0 ")])
		return -EPERM;
	kmapx_events_expand();
	return 0;
}

static int table_open(struct file *file, unsigned long which)
{
	struct kmapx_view *view;
	int err = admit(file);

	if (err)
		return err;
	view = kmapx_view_create(which == SNAPSHOT ? BIT(KMAPX_NR_TABLES) - 1 : BIT(which));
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
	return generic_file_llseek_size(file, offset, whence, OFFSET_MAX,
					kmapx_view_size(file->private_data));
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
	int err = admit(file);

	if (err)
		return err;
	reader = kmapx_text_too_much_held() ? ERR_PTR(-ENOBUFS) : kmapx_event_reader_create();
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
	int err = try_module_get(THIS_MODULE) ? 0 : -ENODEV;

	if (err)
		return err;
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
	return admit(file);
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

struct file_kind {
	const char *name;
	const struct file_operations *debugfs;
	const struct proc_ops *procfs;
};

static struct file_kind __init kind_of(unsigned long which)
{
	if (which == EVENTS)
		return (struct file_kind){ kmapx_events_schema.name, &events_debugfs_ops,
					   &events_procfs_ops };
	if (which == DECLARATIONS)
		return (struct file_kind){ KMAPX_DECLARATIONS_FILE, &declarations_debugfs_ops,
					   &declarations_procfs_ops };
	return (struct file_kind){ which == SNAPSHOT ? "snapshot" : kmapx_schemas[which].name,
				   &table_debugfs_ops, &table_procfs_ops };
}

static int __init create_debugfs(void)
{
	unsigned long which;

	debugfs_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	if (IS_ERR(debugfs_dir))
		return PTR_ERR(debugfs_dir);
	for (which = 0; which < NR_FILES; which++) {
		struct dentry *file = debugfs_create_file(kind_of(which).name, FILE_MODE,
							  debugfs_dir, (void *)which,
							  kind_of(which).debugfs);

		if (IS_ERR(file))
			return PTR_ERR(file);
	}
	return 0;
}

static int __init create_procfs(void)
{
	unsigned long which;

	procfs_dir = proc_mkdir(KBUILD_MODNAME, NULL);
	if (!procfs_dir)
		return -ENOMEM;
	for (which = 0; which < NR_FILES; which++)
		if (!proc_create_data(kind_of(which).name, FILE_MODE, procfs_dir,
				      kind_of(which).procfs, (void *)which))
			return -ENOMEM;
	return 0;
}

int __init kmapx_files_init(bool with_procfs)
{
	int err = create_debugfs();

	if (IS_ERR(debugfs_dir) && err != -ENOMEM) {
		if (with_procfs)
			err = 0;
		else
			pr_err("debugfs is not available (error %d): load with procfs=1 to use /proc/kmapx\n",
			       err);
	}
	if (!err && with_procfs)
		err = create_procfs();
	if (err)
		kmapx_files_deinit();
	WRITE_ONCE(ready, !err);
	return err;
}

void kmapx_files_deinit(void)
{
	proc_remove(procfs_dir);
	debugfs_remove(debugfs_dir);
}
