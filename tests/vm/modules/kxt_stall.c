// SPDX-License-Identifier: GPL-2.0-or-later
/* Waits in its init or its exit until the parameter is cleared, or fails its init. */
#include <linux/delay.h>
#include <linux/module.h>

static bool in_init, in_exit, fail;
module_param(in_init, bool, 0600);
module_param(in_exit, bool, 0600);
module_param(fail, bool, 0400);

static noinline void kxt_stall_while(const bool *flag)
{
	while (READ_ONCE(*flag))
		msleep(20);
}

static int __init kxt_stall_init(void)
{
	kxt_stall_while(&in_init);
	return fail ? -EINVAL : 0;
}

static void __exit kxt_stall_exit(void)
{
	kxt_stall_while(&in_exit);
}

module_init(kxt_stall_init);
module_exit(kxt_stall_exit);
MODULE_DESCRIPTION("kmapx test: a slow or failing init or exit");
MODULE_LICENSE("GPL");
