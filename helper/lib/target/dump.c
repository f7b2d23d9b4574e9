// SPDX-License-Identifier: LGPL-2.1-or-later
/* A crash dump as a target: its notes, the kernel that it is of, and that kernel's memory. */
#include <inttypes.h>

#include "model/machine.h"
#include "target/dump.h"
#include "target/dump_file.h"

/* Offsets in struct elf_prstatus, on any 64-bit machine. */
#define PRSTATUS_PID 32
#define PRSTATUS_REGISTERS 112
#define NOTE_ALIGN 4
/* The text takes at most one page. */
#define VMCOREINFO_SIZE_MAX ((size_t)64 << 10)
/* A struct uts_namespace has the release within this many bytes. */
#define UTS_NAMESPACE_START 256

/* A kernel that the dump may be of. */
struct dumped_kernel {
	char *vmcoreinfo;
	/* Its format is NULL if the page tables can't be followed. */
	struct kmapx_paging paging;
	/* The page that was last read from. */
	struct kmapx_mapping page;
};

struct dump_target {
	struct kmapx_target target;
	struct kmapx_dump_file file;
	KMAPX_ARRAY(struct kmapx_dump_cpu) cpus;
	struct dumped_kernel kernel;
};

/* Reading changes only what is cached. */
static struct dump_target *to_dump(const struct kmapx_target *target)
{
	return (struct dump_target *)target;
}

/* Reads up to the end of one page. Returns how many bytes, or an error as the file's reads do. */
static ssize_t read_kernel(struct kmapx_dump_file *file, struct dumped_kernel *kernel,
			   uint64_t address, void *to, size_t size, struct kmapx_error *error)
{
	struct kmapx_mapping page = kernel->page;
	int err;

	if (address - page.start >= page.size) {
		err = kmapx_paging_translate(&kernel->paging, file, address, &page, error);
		if (err)
			return err;
		kernel->page = page;
	}
	size = (size_t)kmapx_min((uint64_t)size, KMAPX_DUMP_PAGE - address % KMAPX_DUMP_PAGE);
	err = kmapx_dump_file_read(file, page.physical + (address - page.start), to, size, error);
	return err ? err : (ssize_t)size;
}

static int dump_open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	if (to_dump(target)->kernel.paging.format)
		return 0;
	return kmapx_fail(error, ENOTSUP, "%s: the page tables of this %s kernel can't be followed",
			  target->name, kmapx_dump_arch(target));
}

static ssize_t dump_read(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
			 struct kmapx_error *error)
{
	struct dump_target *dump = to_dump(target);
	int err = dump_open_memory(&dump->target, error);
	ssize_t got;

	if (err)
		return err;
	got = read_kernel(&dump->file, &dump->kernel, address, to, size, error);
	if (got == -ENODATA)
		return kmapx_fail(error, ENODATA, "%s lacks 0x%" PRIx64, target->name, address);
	return got;
}

static int dump_info(const struct kmapx_target *target, const char *key, char **value,
		     struct kmapx_error *error)
{
	return kmapx_vmcoreinfo_copy(to_dump(target)->kernel.vmcoreinfo, key, value, error);
}

static void dump_destroy(struct kmapx_target *target)
{
	struct dump_target *dump = to_dump(target);

	kmapx_dump_file_close(&dump->file);
	free(dump->cpus.at);
	free(dump->kernel.vmcoreinfo);
	free(dump);
}

static const struct kmapx_target_ops dump_ops = {
	.open_memory = dump_open_memory,
	.read = dump_read,
	.info = dump_info,
	.destroy = dump_destroy,
};

struct note {
	uint32_t type;
	const uint8_t *name, *data;
	size_t name_size, size;
};

/* Takes the note at *@offset, and moves that on. Returns false after the last that is whole. */
static bool take_note(const struct kmapx_bytes *notes, size_t *offset, struct note *note)
{
	const uint8_t *header = notes->data.at + *offset;
	uint64_t name_room, size;

	if (notes->data.count - *offset < sizeof(Elf64_Nhdr))
		return false;
	note->name_size = (size_t)kmapx_load(header, 4, notes->big_endian);
	note->size = (size_t)kmapx_load(header + 4, 4, notes->big_endian);
	note->type = (uint32_t)kmapx_load(header + 8, 4, notes->big_endian);
	name_room = kmapx_align(note->name_size, NOTE_ALIGN);
	size = sizeof(Elf64_Nhdr) + name_room + kmapx_align(note->size, NOTE_ALIGN);
	if (size > notes->data.count - *offset)
		return false;
	note->name = header + sizeof(Elf64_Nhdr);
	note->data = note->name + name_room;
	*offset += (size_t)size;
	return true;
}

static bool is_named(const struct note *note, const char *name)
{
	return note->name_size >= strlen(name) && memcmp(note->name, name, strlen(name)) == 0;
}

/* A compressed dump may name no machine, but the size of its registers tells. */
static int add_cpu(struct dump_target *dump, const struct note *note)
{
	bool big_endian = dump->file.notes.big_endian;
	const char *arch = kmapx_machine_with_prstatus(note->size, big_endian);
	struct kmapx_dump_cpu cpu;

	if (!dump->file.arch)
		dump->file.arch = arch;
	if (!arch || arch != dump->file.arch)
		return 0;
	cpu.pid = (uint32_t)kmapx_load(note->data + PRSTATUS_PID, sizeof(cpu.pid), big_endian);
	cpu.registers = note->data + PRSTATUS_REGISTERS;
	return kmapx_array_push(&dump->cpus, cpu);
}

/* Returns 0 or -ENOMEM. */
static int read_notes(struct dump_target *dump)
{
	size_t offset = 0;
	struct note note;

	while (take_note(&dump->file.notes, &offset, &note)) {
		if (note.type == NT_PRSTATUS && is_named(&note, "CORE") && add_cpu(dump, &note))
			return -ENOMEM;
		if (!is_named(&note, "VMCOREINFO") || dump->kernel.vmcoreinfo)
			continue;
		dump->kernel.vmcoreinfo = strndup((const char *)note.data, note.size);
		if (!dump->kernel.vmcoreinfo)
			return -ENOMEM;
	}
	return 0;
}

/* Whether the kernel's page tables lead from init_uts_ns to its own release. */
static bool leads_to_release(struct kmapx_dump_file *file, struct dumped_kernel *kernel)
{
	const char *release = kmapx_vmcoreinfo_find(kernel->vmcoreinfo, "OSRELEASE");
	uint64_t address = kmapx_vmcoreinfo_number(kernel->vmcoreinfo, "SYMBOL(init_uts_ns)");
	char names[UTS_NAMESPACE_START];
	struct kmapx_error ignored;

	for (size_t done = 0; done < sizeof(names);) {
		ssize_t got = read_kernel(file, kernel, address + done, names + done,
					  sizeof(names) - done, &ignored);

		if (got < 0)
			return false;
		done += (size_t)got;
	}
	return release && memmem(names, sizeof(names), release, strcspn(release, "\n"));
}

/* Sets the kernel's paging. Returns false if that is only the likeliest, or there is none. */
static bool choose_paging(struct kmapx_dump_file *file, struct dumped_kernel *kernel)
{
	struct kmapx_paging pagings[KMAPX_PAGINGS_MAX];
	size_t count = kmapx_paging_guess(file, kernel->vmcoreinfo, pagings);

	for (size_t i = 0; i < count; i++) {
		kernel->paging = pagings[i];
		if (leads_to_release(file, kernel))
			return true;
		kernel->page.size = 0;
	}
	if (count)
		kernel->paging = pagings[0];
	return false;
}

static bool is_mapped(struct kmapx_dump_file *file, const struct dumped_kernel *kernel,
		      uint64_t address)
{
	struct kmapx_error ignored;
	struct kmapx_mapping page;

	return kmapx_paging_translate(&kernel->paging, file, address, &page, &ignored) == 0;
}

/* Whether any CPU was in a kernel, and @kernel maps the code and the stack of each that was. */
static bool was_running(struct dump_target *dump, const struct dumped_kernel *kernel)
{
	const struct kmapx_machine *machine = kmapx_machine_find(dump->file.arch);
	uint64_t text = kmapx_vmcoreinfo_number(kernel->vmcoreinfo, "SYMBOL(_stext)");
	const struct kmapx_dump_cpu *cpu;
	bool has_any = false;

	kmapx_array_for_each(cpu, &dump->cpus) {
		uint64_t pc = kmapx_load(cpu->registers + machine->pc_offset, 8,
					 machine->big_endian);
		uint64_t sp = kmapx_load(cpu->registers + machine->sp_offset, 8,
					 machine->big_endian);
		bool is_in_user_space = pc >> 63 != text >> 63;

		if (is_in_user_space)
			continue;
		if (!is_mapped(&dump->file, kernel, pc) || !is_mapped(&dump->file, kernel, sp))
			return false;
		has_any = true;
	}
	return has_any;
}

/* Sets *@text, to free(), if the page at the physical @address starts a copy of VMCOREINFO. */
static int read_copy(struct kmapx_dump_file *file, uint64_t address, char **text,
		     struct kmapx_error *error)
{
	char start[sizeof(KMAPX_VMCOREINFO_START) - 1];
	int err = kmapx_dump_file_read(file, address, start, sizeof(start), error);

	*text = NULL;
	if (err || memcmp(start, KMAPX_VMCOREINFO_START, sizeof(start)) != 0)
		return err == -ENODATA ? 0 : err;

	*text = calloc(VMCOREINFO_SIZE_MAX + 1, 1);
	if (!*text)
		return kmapx_fail_memory(error);
	for (size_t done = 0; done < VMCOREINFO_SIZE_MAX && strlen(*text) == done;
	     done += KMAPX_DUMP_PAGE)
		if (kmapx_dump_file_read(file, address + done, *text + done, KMAPX_DUMP_PAGE,
					 error))
			break;
	return 0;
}

/* The search of a dump's memory for VMCOREINFO. An earlier boot may have left its own there. */
struct search {
	struct dump_target *dump;
	/* The dump's kernel is one that the CPUs were running, so the search is over. */
	bool is_certain;
	bool has_several;
};

static int try_page(struct search *search, uint64_t address, struct kmapx_error *error)
{
	struct dump_target *dump = search->dump;
	struct dumped_kernel found = { 0 };
	int err = read_copy(&dump->file, address, &found.vmcoreinfo, error);

	if (err || !found.vmcoreinfo)
		return err;
	if (choose_paging(&dump->file, &found)) {
		const struct dumped_kernel before = dump->kernel;

		search->is_certain = was_running(dump, &found);
		if (before.vmcoreinfo && strcmp(before.vmcoreinfo, found.vmcoreinfo) != 0)
			search->has_several = true;
		dump->kernel = found;
		found = before;
	}
	free(found.vmcoreinfo);
	return 0;
}

static int search_segment(struct search *search, const GElf_Phdr *segment,
			  struct kmapx_error *error)
{
	uint64_t offset = -segment->p_paddr % KMAPX_DUMP_PAGE;

	for (; offset < segment->p_filesz && !search->is_certain; offset += KMAPX_DUMP_PAGE) {
		int err = try_page(search, segment->p_paddr + offset, error);

		if (err)
			return err;
	}
	return 0;
}

/* QEMU gets the note only from a guest that has a device and a driver for that. */
static int search_for_kernel(struct dump_target *dump, struct kmapx_error *error)
{
	struct search search = { .dump = dump };
	const GElf_Phdr *segment;

	kmapx_array_for_each(segment, &dump->file.segments.loads) {
		int err = search_segment(&search, segment, error);

		if (err || search.is_certain)
			return err;
	}
	if (search.has_several)
		return kmapx_fail(
			error, EINVAL,
			"%s has several kernels in its memory, and no CPU shows which was running",
			dump->file.path);
	if (!dump->kernel.vmcoreinfo)
		return kmapx_fail(
			error, ENODATA,
			"%s has no VMCOREINFO, in a note or in its memory: it is not a dump of Linux, or its kernel lacks CONFIG_VMCORE_INFO",
			dump->file.path);
	return 0;
}

static int open_dump(struct dump_target *dump, const char *path, struct kmapx_error *error)
{
	int err = kmapx_dump_file_open(&dump->file, path, error);
	const struct kmapx_machine *machine;

	if (err)
		return err;
	dump->target.name = dump->file.path;
	if (read_notes(dump))
		return kmapx_fail_memory(error);
	machine = kmapx_machine_find(dump->file.arch);
	if (!machine || machine->bits != 64)
		return kmapx_fail(error, ENOTSUP,
				  "%s is not a dump of a 64-bit machine that kmapx knows",
				  dump->file.path);

	if (!dump->kernel.vmcoreinfo)
		return search_for_kernel(dump, error);
	choose_paging(&dump->file, &dump->kernel);
	return 0;
}

int kmapx_dump_open(const char *path, struct kmapx_target **target, struct kmapx_error *error)
{
	struct dump_target *dump = calloc(1, sizeof(*dump));
	int err;

	if (!dump)
		return kmapx_fail_memory(error);
	dump->target.ops = &dump_ops;
	err = open_dump(dump, path, error);
	if (err) {
		dump_destroy(&dump->target);
		return err;
	}
	*target = &dump->target;
	return 0;
}

int kmapx_dump_keep_pages(struct kmapx_target *target)
{
	return kmapx_dump_file_keep_pages(&to_dump(target)->file);
}

const char *kmapx_dump_arch(const struct kmapx_target *target)
{
	return to_dump(target)->file.arch;
}

unsigned int kmapx_dump_nr_cpus(const struct kmapx_target *target)
{
	return (unsigned int)to_dump(target)->cpus.count;
}

const struct kmapx_dump_cpu *kmapx_dump_cpu(const struct kmapx_target *target, unsigned int index)
{
	return index < kmapx_dump_nr_cpus(target) ? &to_dump(target)->cpus.at[index] : NULL;
}
