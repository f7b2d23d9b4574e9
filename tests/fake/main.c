// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * fakekernel FORMAT [OPTION...]: writes a tiny made-up kernel to standard output, for the tests and
 * as the fuzzers' seed. It has two modules, a BPF program, an ftrace trampoline, six tasks and a
 *log.
 *
 * FORMAT is elf, kdump or flattened for a dump, and vmlinux or raw for an image. The options:
 *
 *	MACHINE		One of machines[], in place of x86_64. aarch64 and s390x have raw images.
 *	unrelocated	aarch64's raw image has relocations, and zeros in place of its pointers.
 *	old		As Linux 5.10: modules have layouts, and VMCOREINFO lacks kallsyms.
 *	no-note		VMCOREINFO is only in memory.
 *	lacks-PAGE	The dump lacks one of page_names[].
 *	loop		The list of modules never comes back to its head.
 *	nested		In the BTF, struct module holds itself many times over.
 *	loading		mug is in its init.
 *	hostile		The log, and the names of mug, its function and a task, have control
 *characters. no-pid		The dump doesn't say which task the CPU was running. no-init-task
 *init_task has another name. task-loop	The list of processes never comes back to its head.
 *	task-stray	The list of processes leads into the log.
 *	no-signal	The dump lacks one process's list of threads.
 *	shared-signal	Two processes have one list of threads.
 *	crowd		An ELF dump of x86_64 has 12,288 more tasks.
 */
#include <err.h>
#include <unistd.h>

#include "fake.h"

static const struct machine machines[] = {
	{ "x86_64", 0xffffffff81000000, 336, "\x31\xc0\xc3\xcc", 0xcc, false, EM_X86_64 },
	{ "aarch64", 0xffff800080000000, 392, "\xc0\x03\x5f\xd6", 0, false, EM_AARCH64 },
	{ "s390x", PHYSICAL_START, 336, "\x07\xfe\x07\x07", 0x07, true, EM_S390 },
	{ "riscv64", 0xffffffff80000000, 376, "\x67\x80\0\0", 0, false, EM_RISCV },
	{ "ppc64le", 0xc000000001000000, 504, "\x20\0\x80\x4e", 0, false, EM_PPC64 },
};

static const struct {
	const char *name;
	void (*write)(struct kmapx_bytes *file);
} formats[] = {
	{ "elf", write_elf_dump },    { "kdump", write_kdump },	  { "flattened", write_flattened },
	{ "vmlinux", write_vmlinux }, { "raw", write_raw_image },
};

static const char *const page_names[NR_PAGES] = {
	[PAGE_TEXT] = "text", [PAGE_RODATA] = "kallsyms",
	[PAGE_BTF] = "btf",   [PAGE_LAST_RECORD] = "last-record",
	[PAGE_MUG] = "mug",   [PAGE_MUG_SYMBOLS] = "mug-symbols",
	[PAGE_BPF] = "bpf",   [PAGE_TASKS] = "tasks",
};

const struct machine *machine = machines;
static char **options;

bool has_option(const char *name)
{
	for (char **option = options; *option; option++)
		if (strcmp(*option, name) == 0)
			return true;
	return false;
}

bool lacks(enum page page)
{
	char option[32];

	if (!page_names[page])
		return false;
	snprintf(option, sizeof(option), "lacks-%s", page_names[page]);
	return has_option(option);
}

static void put_kernel(void)
{
	FILE *info = fmemopen(bytes_at(page_address(PAGE_VMCOREINFO)), PAGE_SIZE, "w");

	if (!info)
		err(1, "fmemopen");
	fprintf(info, "OSRELEASE=%s\nPAGESIZE=4096\n", RELEASE);
	put_core(info);
	put_modules();
	put_generated_code();
	put_tasks();
	put_log(info);
	put_page_tables(info);
	fclose(info);
}

int main(int argc, char **argv)
{
	struct kmapx_bytes file = { 0 };
	struct kmapx_error error;

	if (argc < 2)
		errx(2, "usage: fakekernel FORMAT [OPTION...]");
	options = argv + 2;
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++)
		if (has_option(machines[i].name))
			machine = &machines[i];
	put_kernel();

	file.big_endian = machine->big_endian;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (strcmp(argv[1], formats[i].name) == 0)
			formats[i].write(&file);
	if (!file.data.count || file.failed)
		errx(2, "cannot make the format %s", argv[1]);
	if (kmapx_write_all(STDOUT_FILENO, file.data.at, file.data.count, &error))
		errx(1, "%s", error.message);
	kmapx_bytes_deinit(&file);
	return 0;
}
