// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows a dumped kernel's list of processes, and each process's list of threads. */
#include <inttypes.h>

#include "alloc/alloc.h"
#include "crash/tasks.h"
#include "walk/walk.h"

/* Where a struct list_head has its two pointers. */
#define LIST_NEXT 0
#define LIST_PREV KMAPX_WORD_SIZE

#define PAGE_SIZE_4K 4096
/* The core's variables lie within this many bytes of any one of them. */
#define DATA_SIZE_MAX ((uint64_t)32 << 20)

/* A task's states are macros, which BTF lacks. They have had these values since Linux 4.14. */
enum {
	TASK_INTERRUPTIBLE = 0x1,
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_STOPPED = 0x4,
	TASK_TRACED = 0x8,
	EXIT_DEAD = 0x10,
	EXIT_ZOMBIE = 0x20,
	TASK_PARKED = 0x40,
	TASK_NOLOAD = 0x400,
};

struct task_fields {
	struct kmapx_field processes, signal, thread_head, thread_node, leader, parent;
	struct kmapx_field pid, name, state, exit_state, on_cpu, stack;
};

struct task_walk {
	const struct kmapx_target *dump;
	const struct kmapx_snapshot *snap;
	struct task_fields fields;
	struct kmapx_tasks *tasks;
	/* The first place where a list or a task was found damaged or missing, or 0. */
	uint64_t first_damage;
};

static int find_fields(struct task_fields *fields, const struct btf *btf, struct kmapx_error *error)
{
	const struct {
		struct kmapx_field *field;
		const char *path;
	} needed[] = {
		{ &fields->processes, "task_struct.tasks" },
		{ &fields->signal, "task_struct.signal" },
		{ &fields->thread_head, "signal_struct.thread_head" },
		{ &fields->thread_node, "task_struct.thread_node" },
		{ &fields->leader, "task_struct.group_leader" },
		{ &fields->parent, "task_struct.real_parent" },
		{ &fields->pid, "task_struct.pid" },
		{ &fields->name, "task_struct.comm" },
		{ &fields->exit_state, "task_struct.exit_state" },
		{ &fields->stack, "task_struct.stack" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		*needed[i].field = kmapx_field_find(btf, needed[i].path);
		if (!needed[i].field->size)
			return kmapx_fail(error, ENODATA, "the kernel's BTF has no %s",
					  needed[i].path);
	}
	/* A kernel for one CPU may have no such member. */
	fields->on_cpu = kmapx_field_find(btf, "task_struct.on_cpu");
	/* Linux 5.14 renamed this one. */
	fields->state = kmapx_field_find(btf, "task_struct.__state");
	if (!fields->state.size)
		fields->state = kmapx_field_find(btf, "task_struct.state");
	return 0;
}

static bool read_field(const struct task_walk *walk, uint64_t address, struct kmapx_field field,
		       uint64_t *value)
{
	struct kmapx_error ignored;

	if (!field.size || field.size > sizeof(*value))
		return false;
	return kmapx_target_read_number(walk->dump, &walk->snap->kernel, address + field.offset,
					field.size, value, &ignored) == 0;
}

/* Returns 0 for a pointer that the dump lacks. */
static uint64_t pointer_at(const struct task_walk *walk, uint64_t address)
{
	uint64_t pointer;

	if (!read_field(walk, address, (struct kmapx_field){ .size = KMAPX_WORD_SIZE }, &pointer))
		return 0;
	return pointer;
}

static void note_damage(struct task_walk *walk, uint64_t address)
{
	if (!walk->first_damage)
		walk->first_damage = address;
}

/* No task but init_task is its own parent. */
static bool is_init_task(const struct task_walk *walk, uint64_t task)
{
	uint64_t pid;

	return pointer_at(walk, task + walk->fields.parent.offset) == task &&
	       pointer_at(walk, task + walk->fields.leader.offset) == task &&
	       read_field(walk, task, walk->fields.pid, &pid) && pid == 0;
}

/* Looks at each page from @page on, @step apart, up to the first that the dump lacks. */
static uint64_t search_pages(const struct task_walk *walk, uint64_t page, int64_t step)
{
	uint8_t bytes[PAGE_SIZE_4K];

	for (uint64_t done = 0; done < DATA_SIZE_MAX; done += sizeof(bytes)) {
		if (kmapx_target_read_some(walk->dump, page, bytes, sizeof(bytes)) != sizeof(bytes))
			return 0;
		for (size_t at = 0; at < sizeof(bytes); at += KMAPX_WORD_SIZE) {
			uint64_t task = kmapx_load(bytes + at, KMAPX_WORD_SIZE,
						   walk->snap->kernel.big_endian);

			if (task + walk->fields.parent.offset == page + at &&
			    is_init_task(walk, task))
				return task;
		}
		page += (uint64_t)step;
	}
	return 0;
}

/* Without CONFIG_KALLSYMS_ALL it has no symbol, and is looked for around another variable. */
static uint64_t find_init_task(const struct task_walk *walk)
{
	uint64_t task = kmapx_core_address(walk->snap, "init_task");
	uint64_t page = kmapx_target_number(walk->dump, "SYMBOL(init_uts_ns)");

	page -= page % PAGE_SIZE_4K;
	if (!task)
		task = search_pages(walk, page, -PAGE_SIZE_4K);
	if (!task)
		task = search_pages(walk, page, PAGE_SIZE_4K);
	return task;
}

static const char *state_name(uint64_t state, uint64_t exit_state)
{
	if (exit_state & EXIT_ZOMBIE)
		return "zombie";
	if (exit_state & EXIT_DEAD)
		return "dead";
	if (state & TASK_PARKED)
		return "parked";
	if (state & TASK_TRACED)
		return "tracing stop";
	if (state & TASK_STOPPED)
		return "stopped";
	if ((state & TASK_UNINTERRUPTIBLE) && (state & TASK_NOLOAD))
		return "idle";
	if (state & TASK_UNINTERRUPTIBLE)
		return "disk sleep";
	if (state & TASK_INTERRUPTIBLE)
		return "sleeping";
	/* Such as a task that is frozen, or is being woken. Those bits differ between kernels. */
	if (state)
		return "in another state";
	return "runnable";
}

static void add_task(struct task_walk *walk, uint64_t address)
{
	const struct task_fields *fields = &walk->fields;
	struct kmapx_task task = { .address = address };
	size_t name_size = kmapx_min((size_t)fields->name.size, sizeof(task.name) - 1);
	uint64_t pid, state, exit_state, stack;
	struct kmapx_error ignored;
	uint64_t on_cpu = 0;

	if (!read_field(walk, address, fields->pid, &pid) ||
	    !read_field(walk, address, fields->state, &state) ||
	    !read_field(walk, address, fields->exit_state, &exit_state) ||
	    !read_field(walk, address, fields->stack, &stack) ||
	    (fields->on_cpu.size && !read_field(walk, address, fields->on_cpu, &on_cpu)) ||
	    kmapx_target_read(walk->dump, address + fields->name.offset, task.name, name_size,
			      &ignored)) {
		note_damage(walk, address);
		return;
	}
	task.pid = (uint32_t)pid;
	task.state = state_name(state, exit_state);
	task.is_on_cpu = on_cpu != 0;
	task.has_stack = stack != 0;
	xarray_push(&walk->tasks->list, task);
}

/* One of the kernel's lists of tasks. */
struct task_list {
	uint64_t head;
	/* Where each task has its list_head. */
	uint32_t node_offset;
	/* The leader of every task in a list of threads, or 0 in the list of processes. */
	uint64_t leader;
};

/*
 * Returns the neighbour of @node that its pointer at @direction leads to, or 0 unless that points
 * back. So no walk can loop, or stray into memory that only happens to be readable.
 */
static uint64_t neighbour(const struct task_walk *walk, const struct task_list *list, uint64_t node,
			  size_t direction)
{
	size_t opposite = direction == LIST_NEXT ? LIST_PREV : LIST_NEXT;
	uint64_t next = pointer_at(walk, node + direction);
	uint64_t task = next - list->node_offset;

	if (!next || pointer_at(walk, next + opposite) != node)
		return 0;
	if (next == list->head || !list->leader)
		return next;
	return pointer_at(walk, task + walk->fields.leader.offset) == list->leader ? next : 0;
}

/* Appends the address of each task in @list. If that is broken, goes on from its other end. */
static void follow_list(struct task_walk *walk, const struct task_list *list,
			kmapx_addresses *found)
{
	uint64_t last = list->head;
	uint64_t node;

	while ((node = neighbour(walk, list, last, LIST_NEXT)) && node != list->head) {
		xarray_push(found, node - list->node_offset);
		last = node;
	}
	if (node)
		return;

	note_damage(walk, last);
	node = list->head;
	while ((node = neighbour(walk, list, node, LIST_PREV)) && node != list->head &&
	       node != last)
		xarray_push(found, node - list->node_offset);
}

static void add_process(struct task_walk *walk, uint64_t leader)
{
	uint64_t signal = pointer_at(walk, leader + walk->fields.signal.offset);
	const struct task_list list = { .head = signal + walk->fields.thread_head.offset,
					.node_offset = walk->fields.thread_node.offset,
					.leader = leader };
	kmapx_addresses threads = { 0 };

	add_task(walk, leader);
	if (!signal) {
		note_damage(walk, leader);
		return;
	}
	follow_list(walk, &list, &threads);
	for (size_t i = 0; i < threads.count; i++)
		if (threads.at[i] != leader)
			add_task(walk, threads.at[i]);
	free(threads.at);
}

int kmapx_tasks_read(struct kmapx_tasks *tasks, const struct kmapx_target *dump,
		     const struct kmapx_snapshot *snap, const struct btf *btf,
		     struct kmapx_error *error)
{
	struct task_walk walk = { .dump = dump, .snap = snap, .tasks = tasks };
	kmapx_addresses processes = { 0 };
	struct task_list list = { 0 };
	uint64_t init_task;
	int err;

	err = find_fields(&walk.fields, btf, error);
	if (err)
		return err;
	init_task = find_init_task(&walk);
	if (!init_task)
		return kmapx_fail(error, ENODATA, "init_task can't be found in %s", dump->name);

	list.node_offset = walk.fields.processes.offset;
	list.head = init_task + list.node_offset;
	follow_list(&walk, &list, &processes);
	for (size_t i = 0; i < processes.count; i++)
		add_process(&walk, processes.at[i]);
	free(processes.at);
	if (walk.first_damage)
		return kmapx_fail(error, EBADMSG,
				  "the lists of tasks in %s break off at 0x%" PRIx64, dump->name,
				  walk.first_damage);
	return 0;
}
