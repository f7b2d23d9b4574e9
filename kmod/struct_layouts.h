/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layouts that common/objects.c needs, from the kernel's headers. A probe compiles this first,
 * so a kernel that renames a member loses those rules, and not the module.
 */
#ifndef KMAPX_STRUCT_LAYOUTS_H
#define KMAPX_STRUCT_LAYOUTS_H

#include <linux/device.h>
#include <linux/moduleparam.h>
#include <linux/sysctl.h>
#include <linux/trace_events.h>
#include <linux/tracepoint.h>
#include <trace/syscall.h>

#include "../common/objects.h"

static const struct kmapx_struct_layouts kmapx_struct_layouts = {
	.are_tables_relative = IS_ENABLED(CONFIG_HAVE_ARCH_PREL32_RELOCATIONS),
	.tracepoint = {
		.size = sizeof(struct tracepoint),
		.name = offsetof(struct tracepoint, name),
	},
	.event = {
		.size = sizeof(struct trace_event_call),
		.class = offsetof(struct trace_event_call, class),
		.format = offsetof(struct trace_event_call, print_fmt),
		.data = offsetof(struct trace_event_call, data),
	},
	.class = {
		.size = sizeof(struct trace_event_class),
		.system = offsetof(struct trace_event_class, system),
		.fields = offsetof(struct trace_event_class, fields_array),
		.field_size = sizeof(struct trace_event_fields),
	},
	.syscall = {
		.size = sizeof(struct syscall_metadata),
		.types = offsetof(struct syscall_metadata, types),
		.args = offsetof(struct syscall_metadata, args),
	},
	.parameter = {
		.size = sizeof(struct kernel_param),
		.name = offsetof(struct kernel_param, name),
	},
	.attribute = {
		.size = sizeof(struct device_attribute),
		.name = offsetof(struct device_attribute, attr.name),
	},
	.sysctl = {
		.size = sizeof(struct ctl_table),
		.data = offsetof(struct ctl_table, data),
		.length = offsetof(struct ctl_table, maxlen),
		.handler = offsetof(struct ctl_table, proc_handler),
	},
};

#endif
