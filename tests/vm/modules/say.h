/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A module that logs a bare address of its own, if it is given a tag: in its init, in its exit, and
 * when "say" is written to. SAY is the name of the function at that address.
 */
#ifndef KXT_SAY_H
#define KXT_SAY_H

#include <linux/module.h>

#include "fixture.h"

static char *tag;
module_param(tag, charp, 0400);

static PLANTED void SAY(const char *moment)
{
	if (tag)
		pr_info("kxt-line %s.%s at 0x%px\n", tag, moment, SAY);
}

static int kxt_say_set(const char *text, const struct kernel_param *param)
{
	SAY("middle");
	return 0;
}

static const struct kernel_param_ops say_ops = { .set = kxt_say_set };
module_param_cb(say, &say_ops, NULL, 0200);

static int __init kxt_say_init(void)
{
	SAY("first");
	return 0;
}

static void __exit kxt_say_exit(void)
{
	SAY("last");
}

module_init(kxt_say_init);
module_exit(kxt_say_exit);
MODULE_DESCRIPTION("kmapx test: lines to date");
MODULE_LICENSE("GPL");

#endif
