/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layouts that common/objects.c needs, from the kernel's headers. A probe compiles this first,
 * so a kernel that renames a member loses those rules, and not the module.
 */
#ifndef KMAPX_SHAPES_H
#define KMAPX_SHAPES_H

#include <linux/device.h>
#include <linux/moduleparam.h>
#include <linux/sysctl.h>
#include <linux/trace_events.h>
#include <linux/tracepoint.h>
#include <trace/syscall.h>

#include "../common/objects.h"

static const struct kmapx_shapes kmapx_shapes = {
	.are_tables_relative = IS_ENABLED(CONFIG_HAVE_ARCH_PREL32_RELOCATIONS),
	.tracepoint = { sizeof(struct tracepoint), offsetof(struct tracepoint, name) },
	.event = { sizeof(struct trace_event_call), offsetof(struct trace_event_call, class),
		   offsetof(struct trace_event_call, print_fmt),
		   offsetof(struct trace_event_call, data) },
	.class = { sizeof(struct trace_event_class), offsetof(struct trace_event_class, system),
		   offsetof(struct trace_event_class, fields_array),
		   sizeof(struct trace_event_fields) },
	.syscall = { sizeof(struct syscall_metadata), offsetof(struct syscall_metadata, types),
		     offsetof(struct syscall_metadata, args) },
	.parameter = { sizeof(struct kernel_param), offsetof(struct kernel_param, name) },
	.attribute = { sizeof(struct device_attribute),
		       offsetof(struct device_attribute, attr.name) },
	.sysctl = { sizeof(struct ctl_table), offsetof(struct ctl_table, data),
		    offsetof(struct ctl_table, maxlen), offsetof(struct ctl_table, proc_handler) },
};

#endif
