// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Somewhere for a debugger to stop, with what the kernel's own unwinder saw
 * just before. A write to "run" gets there from a system call, a work item,
 * and timers that interrupt whatever is running.
 */
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "fixture.h"

static __used unsigned long kxt_trace[64];
static __used unsigned long kxt_depth;
static DEFINE_SPINLOCK(trace_lock);
static int ticks_left;

static PLANTED void kxt_stop(void)
{
	barrier();
}

static PLANTED void kxt_record(void)
{
	unsigned long flags;

	spin_lock_irqsave(&trace_lock, flags);
	kxt_depth = stack_trace_save(kxt_trace, ARRAY_SIZE(kxt_trace), 0);
	kxt_stop();
	spin_unlock_irqrestore(&trace_lock, flags);
}

static void kxt_tick(struct timer_list *timer)
{
	kxt_record();
	if (--ticks_left > 0)
		mod_timer(timer, jiffies + 5);
}

static DEFINE_TIMER(tick_timer, kxt_tick);

static void kxt_work(struct work_struct *work)
{
	kxt_record();
	mod_timer(&tick_timer, jiffies + 5);
}

static DECLARE_WORK(work, kxt_work);

static int kxt_run(const char *text, const struct kernel_param *param)
{
	ticks_left = 8;
	kxt_record();
	schedule_work(&work);
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = kxt_run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("kmapx test: known backtraces");
MODULE_LICENSE("GPL");
