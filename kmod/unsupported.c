// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What dkms builds for a kernel that kmapx doesn't compile for. A failed build
 * would fail the installation of that kernel, and on Debian 12 so would a
 * skipped one.
 */
#include <linux/module.h>

#include "reason.h"

static int __init kmapx_init(void)
{
	pr_err("kmapx: this version does not compile for this kernel: %s\n", KMAPX_REASON);
	return -EOPNOTSUPP;
}

module_init(kmapx_init);

/* For "kmapx check". */
MODULE_INFO(unsupported, KMAPX_REASON);
MODULE_DESCRIPTION("Placeholder: kmapx does not support this kernel");
MODULE_LICENSE("GPL");
