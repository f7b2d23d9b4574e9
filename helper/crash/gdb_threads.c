// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes gdb's threads of a dump's CPUs and tasks, and lists them in gdb's XML. */
#include <inttypes.h>

#include "alloc/alloc.h"
#include "crash/dump.h"
#include "crash/gdb.h"

#define NO_PID UINT64_MAX

static int read_tasks(struct kmapx_gdb_threads *threads, const struct kmapx_snapshot *snap,
		      const struct btf *btf, struct kmapx_error *error)
{
	int err;

	if (!btf)
		return 0;
	err = kmapx_switch_layout_find(&threads->layout, threads->dump, btf, error);
	if (err)
		return err;
	return kmapx_tasks_read(&threads->tasks, threads->dump, snap, btf, error);
}

/* Returns the pid of the CPU's task, or NO_PID. */
static uint64_t add_cpu(struct kmapx_gdb_threads *threads, const struct kmapx_snapshot *snap,
			const struct btf *btf, unsigned int index)
{
	const char *crashed = (int)index == threads->crashed ? ", crashed" : "";
	struct kmapx_gdb_thread thread = { 0 };
	uint64_t pid;

	if (kmapx_dump_cpu_pid(threads->dump, snap, btf, index, &pid)) {
		snprintf(thread.details, sizeof(thread.details), "pid %" PRIu64 "%s", pid, crashed);
	} else {
		snprintf(thread.details, sizeof(thread.details), "unknown task%s", crashed);
		pid = NO_PID;
	}
	xarray_push(&threads->list, thread);
	return pid;
}

/* Gives @task to the CPU that was running it, or else a thread of its own. */
static void add_task(struct kmapx_gdb_threads *threads, const uint64_t *cpu_pids,
		     const struct kmapx_task *task)
{
	struct kmapx_gdb_thread thread = { .task = task };

	for (unsigned int index = 0; index < kmapx_dump_nr_cpus(threads->dump); index++) {
		if (cpu_pids[index] == task->pid) {
			threads->list.at[index].task = task;
			return;
		}
	}
	snprintf(thread.details, sizeof(thread.details), "pid %" PRIu32 ", %s", task->pid,
		 task->is_on_cpu ? "on a CPU" : task->state);
	xarray_push(&threads->list, thread);
}

int kmapx_gdb_threads_init(struct kmapx_gdb_threads *threads, const struct kmapx_target *dump,
			   const struct kmapx_snapshot *snap, const struct btf *btf,
			   struct kmapx_error *error)
{
	uint64_t *cpu_pids = xcalloc(kmapx_dump_nr_cpus(dump), sizeof(*cpu_pids));
	bool knows_running_tasks = true;
	const struct kmapx_task *task;
	int err;

	*threads = (struct kmapx_gdb_threads){ .dump = dump,
					       .crashed = kmapx_dump_crashed_cpu(dump, snap) };
	for (unsigned int index = 0; index < kmapx_dump_nr_cpus(dump); index++) {
		cpu_pids[index] = add_cpu(threads, snap, btf, index);
		if (cpu_pids[index] == NO_PID)
			knows_running_tasks = false;
	}

	/* A task that was running must not be shown where it last slept. */
	if (btf && !knows_running_tasks && !kmapx_field_find(btf, "task_struct.on_cpu").size)
		err = kmapx_fail(error, ENODATA, "nothing in %s tells which tasks were running",
				 dump->name);
	else
		err = read_tasks(threads, snap, btf, error);
	kmapx_array_for_each(task, &threads->tasks.list)
		add_task(threads, cpu_pids, task);
	free(cpu_pids);
	return err;
}

void kmapx_gdb_threads_deinit(struct kmapx_gdb_threads *threads)
{
	free(threads->list.at);
	free(threads->tasks.list.at);
}

void kmapx_gdb_thread_registers(struct kmapx_gdb_registers *to,
				const struct kmapx_gdb_threads *threads, size_t index)
{
	if (index < kmapx_dump_nr_cpus(threads->dump))
		kmapx_gdb_cpu_registers(to, threads->dump, (unsigned int)index);
	else
		kmapx_gdb_task_registers(to, threads->dump, &threads->layout,
					 threads->list.at[index].task);
}

/*
 * Anyone can choose a task's name. gdb prints it between quotes as it is, and drops the whole list
 * for one character that XML forbids. So only plain ASCII is kept, and other bytes become \ooo.
 */
static void print_name(FILE *to, const char *name)
{
	for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
		if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
			fprintf(to, "\\%03o", *at);
		else if (*at == '<' || *at == '&')
			fprintf(to, "&#%d;", *at);
		else
			fputc(*at, to);
	}
}

char *kmapx_gdb_threads_xml(const struct kmapx_gdb_threads *threads)
{
	struct kmapx_bytes bytes = { 0 };
	FILE *to = xcheck_pointer(kmapx_bytes_open(&bytes));

	fputs("<threads>", to);
	for (size_t i = 0; i < threads->list.count; i++) {
		const struct kmapx_gdb_thread *thread = &threads->list.at[i];

		fprintf(to, "<thread id=\"%zx\"", i + 1);
		if (thread->task) {
			fputs(" name=\"", to);
			print_name(to, thread->task->name);
			fputc('"', to);
		}
		fprintf(to, ">%s</thread>", thread->details);
	}
	fputs("</threads>", to);
	return xcheck_pointer(kmapx_bytes_close_text(to, &bytes));
}
