// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts bare addresses in the log, and crashes on request. Its init logs its own address. A write
 * to "say" logs an address, and one to "read" reads there, as if a pointer had outlived its module.
 */
#include <linux/module.h>

#include "fixture.h"

static __used unsigned long kxt_reads = 4711;

static PLANTED int kxt_fetch(unsigned long address)
{
	WRITE_ONCE(kxt_reads, kxt_reads + 1);
	return READ_ONCE(*(char *)address);
}

static int kxt_read(const char *text, const struct kernel_param *param)
{
	unsigned long address;

	return kstrtoul(text, 16, &address) ?: -kxt_fetch(address);
}

static int kxt_say(const char *text, const struct kernel_param *param)
{
	pr_info("kxt says %s", text);
	return 0;
}

static const struct kernel_param_ops read_ops = { .set = kxt_read }, say_ops = { .set = kxt_say };
module_param_cb(read, &read_ops, NULL, 0200);
module_param_cb(say, &say_ops, NULL, 0200);

static int __init kxt_crash_init(void)
{
	pr_info("kxt starts at %lx\n", (unsigned long)kxt_crash_init);
	return 0;
}
static void __exit kxt_crash_exit(void)
{
}

module_init(kxt_crash_init);
module_exit(kxt_crash_exit);

MODULE_DESCRIPTION("kmapx test: a crash");
MODULE_LICENSE("GPL");
