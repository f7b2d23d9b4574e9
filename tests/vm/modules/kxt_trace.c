// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Somewhere for a debugger to stop, with what the kernel's own unwinder saw
 * just before. A write to "run" gets there from a system call, a work item,
 * and interrupts of whatever the other CPU is running.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <linux/stacktrace.h>
#include <linux/workqueue.h>

#include "fixture.h"

static __used unsigned long kxt_trace[64];
static __used unsigned long kxt_depth;
static DEFINE_SPINLOCK(trace_lock);

/* The local makes it set up a frame. */
static PLANTED void kxt_stop(void)
{
	unsigned long local = 0;

	asm volatile("" : "+m"(local) : : "memory");
}

static PLANTED void kxt_record(void)
{
	unsigned long flags;

	spin_lock_irqsave(&trace_lock, flags);
	kxt_depth = stack_trace_save(kxt_trace, ARRAY_SIZE(kxt_trace), 0);
	kxt_stop();
	spin_unlock_irqrestore(&trace_lock, flags);
}

static void kxt_interrupt(void *unused)
{
	kxt_record();
}

static void kxt_work(struct work_struct *work)
{
	int i;

	kxt_record();
	for (i = 0; i < 6; i++) {
		msleep(30);
		smp_call_function(kxt_interrupt, NULL, 1);
	}
}

static DECLARE_WORK(work, kxt_work);

static int kxt_run(const char *text, const struct kernel_param *param)
{
	kxt_record();
	schedule_work(&work);
	flush_work(&work);
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = kxt_run };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("kmapx test: known backtraces");
MODULE_LICENSE("GPL");
