// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits in its init or its exit until the parameter is cleared, or fails or crashes in its init.
 * Whoever writes to "sleep" waits in its code until killed.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "fixture.h"

static bool in_init, in_exit, fail, crash;
module_param(in_init, bool, 0600);
module_param(in_exit, bool, 0600);
module_param(fail, bool, 0400);
module_param(crash, bool, 0400);

static int kxt_stall_sleep(const char *value, const struct kernel_param *parameter)
{
	schedule_timeout_killable(MAX_SCHEDULE_TIMEOUT);
	return -EINTR;
}

module_param_call(sleep, kxt_stall_sleep, NULL, NULL, 0200);

static noinline void kxt_stall_while(const bool *flag)
{
	while (READ_ONCE(*flag))
		msleep(20);
}

static PLANTED int kxt_stall_read(const int *number)
{
	return READ_ONCE(*number);
}

static int __init kxt_stall_init(void)
{
	kxt_stall_while(&in_init);
	if (crash)
		return -kxt_stall_read(ERR_PTR(-ENOMEM));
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
