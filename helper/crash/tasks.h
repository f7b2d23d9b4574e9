/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tasks of a dumped kernel. */
#ifndef KMAPX_CRASH_TASKS_H
#define KMAPX_CRASH_TASKS_H

#include "target/dump.h"

#define KMAPX_TASK_NAME_SIZE 64

struct kmapx_task {
	/* Of its struct task_struct. */
	uint64_t address;
	uint32_t pid;
	/* Its comm, which may have any bytes. */
	char name[KMAPX_TASK_NAME_SIZE];
	/* In the words of /proc/PID/status, such as "disk sleep", but "runnable" for "running". */
	const char *state;
	/* It was running, or in the middle of a switch. What its last switch saved is stale. */
	bool is_on_cpu;
	/* A task that has exited has none, and another task may be using that memory. */
	bool has_stack;
};

struct kmapx_tasks {
	KMAPX_ARRAY(struct kmapx_task) list;
};

/*
 * Appends every thread of every process, but not the CPUs' idle tasks. If the lists are damaged,
 * it appends all that they still lead to, and fails. free() @tasks' array, also after a failure.
 */
int kmapx_tasks_read(struct kmapx_tasks *tasks, const struct kmapx_target *dump,
		     const struct kmapx_snapshot *snap, const struct btf *btf,
		     struct kmapx_error *error);

#endif
