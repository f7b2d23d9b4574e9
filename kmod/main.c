// SPDX-License-Identifier: GPL-2.0-or-later
/* kmapx tells where kernel code and data begin and end. This file starts and stops it. */
#include <linux/module.h>

#include "internal.h"

static bool procfs;
module_param(procfs, bool, 0444);
MODULE_PARM_DESC(procfs, "Serve the tables in /proc/kmapx too");

static int __init kmapx_init(void)
{
	int err;

	kmapx_identity_init();
	/* The notifier may log events even if this fails. */
	err = kmapx_loads_init();
	if (err)
		goto err_events;
	kmapx_events_init();
	err = kmapx_views_init();
	if (err)
		goto err_loads;
	err = kmapx_files_init(procfs);
	if (err)
		goto err_views;
	return 0;

err_views:
	kmapx_views_deinit();
err_loads:
	kmapx_loads_deinit();
err_events:
	kmapx_events_deinit();
	return err;
}

static void __exit kmapx_exit(void)
{
	kmapx_files_deinit();
	kmapx_views_deinit();
	kmapx_loads_deinit();
	kmapx_events_deinit();
}

module_init(kmapx_init);
module_exit(kmapx_exit);

MODULE_DESCRIPTION("Exact addresses and sizes of kernel modules and symbols");
MODULE_LICENSE("GPL");
MODULE_VERSION(KMAPX_VERSION);
