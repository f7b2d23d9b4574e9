/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A module that burns time in its own code: in its init, in its exit, and
 * when "run" is written to. SPIN(name) gives each build its own names.
 */
#ifndef KXT_SPIN_H
#define KXT_SPIN_H

#include <linux/module.h>

#include "burn.h"
#include "fixture.h"

static unsigned int edge_ms;
module_param(edge_ms, uint, 0400);

static PLANTED void SPIN(hot)(unsigned int ms)
{
	BURN(ms);
}

static PLANTED_COLD __section(".text.unlikely") void SPIN(cold)(unsigned int ms)
{
	BURN(ms + 1);
}

static int SPIN(run)(const char *text, const struct kernel_param *param)
{
	unsigned int ms;
	int err = kstrtouint(text, 10, &ms);

	if (err)
		return err;
	pr_info("%s burns\n", KBUILD_MODNAME);
	SPIN(hot)(ms / 2);
	SPIN(cold)(ms / 2);
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = SPIN(run) };
module_param_cb(run, &run_ops, NULL, 0200);

static int __init SPIN(init)(void)
{
	BURN(edge_ms);
	return 0;
}

static void __exit SPIN(exit)(void)
{
	BURN(edge_ms);
}

/* These quote their argument, so it is expanded first. */
#define ENTRY_POINTS(first, last) \
	module_init(first);       \
	module_exit(last)

ENTRY_POINTS(SPIN(init), SPIN(exit));
MODULE_DESCRIPTION("kmapx test: something to profile");
MODULE_LICENSE("GPL");

#endif
