// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which kernel, machine and boot a system, or a copy of its files, describes. */
#include <sys/utsname.h>
#include <unistd.h>

#include "model/machine.h"
#include "procfs/system.h"

#define WORDS_MAX 32

bool kmapx_system_read_build_id(const struct kmapx_folder *folder, const char *file,
				struct kmapx_build_id *id)
{
	struct kmapx_stream stream;
	struct kmapx_error ignored;
	uint8_t notes[4096];
	ssize_t size;

	if (kmapx_folder_open(folder, file, &stream, &ignored))
		return false;
	size = kmapx_stream_read(&stream, notes, sizeof(notes), &ignored);
	kmapx_stream_close(&stream);
	return size > 0 && !kmapx_build_id_from_notes(id, notes, (size_t)size, false) &&
	       kmapx_build_id_from_notes(id, notes, (size_t)size, true);
}

/* The word at @index of a file's first line, or with -1 the last that names a machine. */
static const char *read_word(const struct kmapx_folder *folder, const char *name, int index)
{
	char *words[WORDS_MAX];
	struct kmapx_error ignored;
	struct kmapx_lines lines;
	const char *word = NULL;
	size_t count = 0;

	if (kmapx_folder_open_lines(folder, name, &lines, &ignored))
		return NULL;
	if (kmapx_lines_next(&lines, &ignored) > 0)
		count = kmapx_split(lines.text, words, WORDS_MAX);
	for (size_t i = 0; i < count; i++)
		if ((int)i == index || (index < 0 && kmapx_machine_find(words[i])))
			word = words[i];
	if (word)
		word = kmapx_draft_string(folder->draft, word);
	kmapx_lines_close(&lines);
	return word;
}

/* Distributions end a release with the machine's name. */
static const char *machine_in_release(const char *release)
{
	const char *found = NULL;

	for (const char *at = release; at && !found && (at = strpbrk(at, "-.")); at++)
		found = kmapx_machine_name(at + 1);
	return found;
}

/* Returns whether the kernel's notes, if it has read them, are big-endian. */
static bool read_ids(const struct kmapx_folder *folder)
{
	struct kmapx_kernel *kernel = &folder->draft->kernel;

	if (!kernel->boot_id)
		kernel->boot_id = read_word(folder, "proc/sys/kernel/random/boot_id", 0);
	return !kernel->build_id.size &&
	       kmapx_system_read_build_id(folder, "sys/kernel/notes", &kernel->build_id);
}

void kmapx_system_complete_identity(struct kmapx_snapshot *draft)
{
	read_ids(&(struct kmapx_folder){ .draft = draft, .root = "" });
}

/* A sosreport has the output of "uname -a". */
static const char *read_uname(const struct kmapx_folder *folder, int index)
{
	const char *word = read_word(folder, "uname", index);

	return word ? word : read_word(folder, KMAPX_SOS_UNAME, index);
}

static void read_names(const struct kmapx_folder *folder)
{
	struct kmapx_kernel *kernel = &folder->draft->kernel;

	kernel->release = read_word(folder, "proc/sys/kernel/osrelease", 0);
	if (!kernel->release)
		kernel->release = read_word(folder, "proc/version", 2);
	if (!kernel->release)
		kernel->release = read_uname(folder, 2);
	kernel->arch = read_word(folder, "proc/sys/kernel/arch", -1);
	if (!kernel->arch)
		kernel->arch = read_uname(folder, -1);
	if (!kernel->arch)
		kernel->arch = machine_in_release(kernel->release);
}

int kmapx_system_read_identity(struct kmapx_snapshot *draft, const struct kmapx_folder *folder,
			       const char *arch, struct kmapx_error *error)
{
	struct kmapx_kernel *kernel = &draft->kernel;
	bool notes_are_big = folder && read_ids(folder);
	const struct kmapx_machine *machine;
	struct utsname names;

	if (folder)
		read_names(folder);
	if (draft->caps.is_running && uname(&names) == 0) {
		kernel->arch = kmapx_draft_string(draft, names.machine);
		kernel->page_size = (uint64_t)sysconf(_SC_PAGESIZE);
	}
	if (arch && !kmapx_machine_name(arch))
		return kmapx_fail(error, EINVAL, "unknown machine '%s': name it as 'uname -m' does",
				  arch);
	if (arch)
		kernel->arch = kmapx_draft_string(draft, kmapx_machine_name(arch));
	machine = kmapx_machine_find(kernel->arch);
	kernel->bits = machine ? machine->bits : 64;
	kernel->big_endian = machine && machine->big_endian;
	/* uname calls MIPS the same in either byte order. */
	if (draft->caps.is_running)
		kernel->big_endian = BYTE_ORDER == BIG_ENDIAN;
	else if (folder && !arch && kernel->build_id.size)
		kernel->big_endian = notes_are_big;
	return 0;
}
