// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's tasks, with what a switch has saved of each on x86-64, arm64 and s390x. */
#include "fake.h"

#define TASK_ROOM ((uint64_t)0x200)
/* Within a task's room: its struct signal_struct, and the frame on its stack. */
#define SIGNAL 0x100
#define FRAME 0x120
#define NOWHERE 0xdead0000

#define INTERRUPTIBLE 1
#define UNINTERRUPTIBLE 2
#define STOPPED 4
#define EXIT_ZOMBIE 0x20

static uint64_t init_task(void)
{
	return page_address(PAGE_DATA) + INIT_TASK;
}

static void list_add_tail(uint64_t head, uint64_t node)
{
	list_add(kmapx_load(bytes_at(head + WORD_SIZE), WORD_SIZE, machine->big_endian), node);
}

/* Word N of a frame is the pid times 0x100, plus N. The task goes on in pot_stir. */
static void put_frame(uint64_t frame, const char *tag, uint64_t pc_offset, uint32_t pid)
{
	for (uint64_t i = 0; i < size_of(tag) / WORD_SIZE; i++)
		put_number(frame + i * WORD_SIZE, (uint64_t)pid * 0x100 + i, WORD_SIZE);
	put_number(frame + pc_offset, page_address(PAGE_TEXT) + POT_STIR, WORD_SIZE);
}

static void put_saved_registers(uint64_t task, uint32_t pid)
{
	uint64_t thread = task + offset_of("task_struct.thread");

	if (machine->elf_machine == EM_AARCH64) {
		put_frame(thread + offset_of("thread_struct.cpu_context"), "cpu_context",
			  offset_of("cpu_context.pc"), pid);
	} else if (machine->elf_machine == EM_S390) {
		set(thread, "thread_struct.ksp", task + FRAME);
		put_frame(task + FRAME, "stack_frame",
			  offset_of("stack_frame.gprs") + 8 * WORD_SIZE, pid);
	} else {
		set(thread, "thread_struct.sp", task + FRAME);
		put_frame(task + FRAME, "inactive_task_frame",
			  offset_of("inactive_task_frame.ret_addr"), pid);
	}
}

/* A @leader that is the task itself starts a process. */
static void put_task(uint64_t task, uint64_t leader, uint32_t pid, const char *name, int state)
{
	set(task, "task_struct.pid", pid);
	put_string(task + offset_of("task_struct.comm"), name);
	set(task, "task_struct.__state", (uint64_t)state);
	set(task, "task_struct.stack", task + FRAME);
	set(task, "task_struct.real_parent", init_task());
	set(task, "task_struct.group_leader", leader);
	set(task, "task_struct.signal", leader + SIGNAL);
	if (task == leader) {
		list_init(task + SIGNAL);
		list_add_tail(init_task() + offset_of("task_struct.tasks"),
			      task + offset_of("task_struct.tasks"));
	}
	list_add_tail(leader + SIGNAL, task + offset_of("task_struct.thread_node"));
	put_saved_registers(task, pid);
}

static void put_crowd(void)
{
	for (uint32_t i = 0; i < CROWD_SIZE / TASK_ROOM; i++) {
		uint64_t task = machine->start + CROWD_START + i * TASK_ROOM;

		put_task(task, task, 1000 + i, "guest", INTERRUPTIBLE);
	}
}

void put_tasks(void)
{
	const uint64_t init = page_address(PAGE_TASKS);
	const uint64_t cook = init + TASK_ROOM;
	const uint64_t oven = cook + TASK_ROOM;
	const uint64_t runner = oven + TASK_ROOM;
	const uint64_t ghost = runner + TASK_ROOM;
	const uint64_t lost = ghost + TASK_ROOM;

	set(init_task(), "task_struct.real_parent", init_task());
	set(init_task(), "task_struct.group_leader", init_task());
	list_init(init_task() + offset_of("task_struct.tasks"));

	put_task(init, init, 1, "init", INTERRUPTIBLE);
	put_task(cook, cook, 7, has_option("hostile") ? "\033\"<&#$*}\\\xef\xbf\xbf" : "cook",
		 UNINTERRUPTIBLE);
	put_task(oven, cook, 8, "oven", STOPPED);
	put_task(runner, runner, RUNNING_PID, "runner", 0);
	set(runner, "task_struct.on_cpu", 1);
	put_task(ghost, ghost, 10, "ghost", 0);
	set(ghost, "task_struct.exit_state", EXIT_ZOMBIE);
	set(ghost, "task_struct.stack", 0);
	put_task(lost, lost, 11, "lost", INTERRUPTIBLE);
	set(lost + offset_of("task_struct.thread"), "thread_struct.sp", NOWHERE);
	set(lost + offset_of("task_struct.thread"), "thread_struct.ksp", NOWHERE);

	if (has_option("crowd"))
		put_crowd();
	if (has_option("task-loop"))
		set(runner + offset_of("task_struct.tasks"), "list_head.next",
		    cook + offset_of("task_struct.tasks"));
	if (has_option("task-stray"))
		set(cook + offset_of("task_struct.tasks"), "list_head.next",
		    page_address(PAGE_LOG));
	if (has_option("no-signal"))
		set(cook, "task_struct.signal", NOWHERE);
	if (has_option("shared-signal"))
		set(init, "task_struct.signal", cook + SIGNAL);
}
