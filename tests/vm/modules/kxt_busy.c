// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Something for each of perf's tools. A write to "run" has two tasks fight over a lock,
 * allocate memory, write to a variable, and burn time between calls into the core.
 * A write to "core" burns that many milliseconds within the core.
 */
#include <linux/delay.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "burn.h"
#include "fixture.h"

static DEFINE_MUTEX(kxt_busy_lock);
static __used unsigned long kxt_busy_count;

static __always_inline void kxt_busy_burn(void)
{
	BURN(20);
}

static PLANTED void kxt_busy_loop(struct work_struct *unused)
{
	int round;

	for (round = 0; round < 10; round++) {
		void *block = kmalloc(48, GFP_KERNEL);

		mutex_lock(&kxt_busy_lock);
		WRITE_ONCE(kxt_busy_count, (unsigned long)block);
		msleep(20);
		mutex_unlock(&kxt_busy_lock);
		kxt_busy_burn();
		kfree(block);
	}
}

static DECLARE_WORK(work, kxt_busy_loop);

static int kxt_busy_run(const char *text, const struct kernel_param *param)
{
	schedule_work(&work);
	kxt_busy_loop(NULL);
	flush_work(&work);
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = kxt_busy_run };
module_param_cb(run, &run_ops, NULL, 0200);

static int kxt_busy_core(const char *text, const struct kernel_param *param)
{
	/* NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result) */
	static char name[KSYM_SYMBOL_LEN];
	unsigned int ms;
	int err = kstrtouint(text, 10, &ms);

	if (err)
		return err;
	pr_info("%s burns\n", KBUILD_MODNAME);
	BURN_WITH(ms, sprint_symbol(name, (unsigned long)msleep));
	return 0;
}

static const struct kernel_param_ops core_ops = { .set = kxt_busy_core };
module_param_cb(core, &core_ops, NULL, 0200);

MODULE_DESCRIPTION("kmapx test: locks, allocations and data to profile");
MODULE_LICENSE("GPL");
