// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a vmlinux of the kernel's own build-id, and takes the core's sizes from it. */
#include <limits.h>
#include <sys/stat.h>

#include "format/own_elf.h"
#include "sizes/sizes.h"

int kmapx_sizes_read_vmlinux(struct kmapx_sizes *sizes, const struct kmapx_snapshot *draft,
			     const struct kmapx_elf_file *file, struct kmapx_error *error)
{
	const struct kmapx_entry *anchor = kmapx_core_entry(draft, "_stext");
	int err = kmapx_sizes_read_elf(sizes, file->elf, error);
	const struct kmapx_size *symbol;

	if (err)
		return err;
	kmapx_array_for_each(symbol, &sizes->list) {
		if (anchor && strcmp(symbol->name, "_stext") == 0) {
			sizes->slide = anchor->address - symbol->value;
			return 0;
		}
	}
	return kmapx_fail(error, ENODATA, "it has no _stext in common with the kernel");
}

static int take_sizes(struct kmapx_snapshot *draft, const struct kmapx_elf_file *file,
		      struct kmapx_error *error)
{
	struct kmapx_sizes sizes = { 0 };
	int err;

	if (!(draft->tables & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)))
		return 0;
	err = kmapx_sizes_read_vmlinux(&sizes, draft, file, error);
	if (!err)
		kmapx_sizes_merge(kmapx_core(draft), &sizes);
	free(sizes.list.at);
	return err;
}

static int check_file(const struct kmapx_snapshot *draft, const struct kmapx_elf_file *file,
		      struct kmapx_error *error)
{
	if (!draft->kernel.build_id.size)
		return kmapx_fail(
			error, ENODATA,
			"it can't be checked, because %s doesn't give the kernel's build-id",
			draft->origin);
	if (!kmapx_build_id_equal(&file->build_id, &draft->kernel.build_id))
		return kmapx_fail(error, EINVAL, "its build-id is %s, but the kernel's is %s",
				  kmapx_build_id_format(&file->build_id).text,
				  kmapx_build_id_format(&draft->kernel.build_id).text);
	/* It has the kernel's id, but its sizes may be guesses. */
	if (kmapx_elf_file_section(file, KMAPX_NOTE_SECTION))
		return kmapx_fail(error, EINVAL, "kmapx-elf made it, not the linker");
	return 0;
}

int kmapx_vmlinux_open(struct kmapx_elf_file *file, const char *path,
		       const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	int err = kmapx_elf_file_open(file, path, error);

	if (err)
		return err;
	err = check_file(snap, file, error);
	if (err) {
		kmapx_error_prefix(error, "cannot use %s", path);
		kmapx_elf_file_close(file);
	}
	return err;
}

static int apply_path(struct kmapx_snapshot *draft, const char *path, kmapx_vmlinux_user *use,
		      struct kmapx_error *error)
{
	struct kmapx_elf_file file;
	int err = kmapx_vmlinux_open(&file, path, draft, error);

	if (err)
		return err;
	err = use(draft, &file, error);
	if (err)
		kmapx_error_prefix(error, "cannot use %s", path);
	else if (kmapx_draft_add_input(draft, file.fd))
		err = kmapx_fail_memory(error);
	kmapx_elf_file_close(&file);
	return err;
}

bool kmapx_vmlinux_place(const struct kmapx_kernel *kernel, size_t index, char *path, size_t size)
{
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
		/* SUSE's, which are slow to open and so come last. */
		{ "/boot/vmlinux-", ".gz" },
		{ "/boot/vmlinux-", ".xz" },
		{ "/usr/lib/modules/", "/vmlinux.gz" },
		{ "/usr/lib/modules/", "/vmlinux.xz" },
	};
	const struct kmapx_build_id_text id = kmapx_build_id_format(&kernel->build_id);

	if (!kernel->build_id.size || index >= ARRAY_SIZE(places) + 2 ||
	    (index >= 2 && (!kernel->release || strchr(kernel->release, '/'))))
		return false;
	/* The first is for "kmapx-elf --reduce". In the second, other tools would find its file. */
	if (index == 0)
		snprintf(path, size, "/usr/lib/debug/kmapx/%s.debug", id.text);
	else if (index == 1)
		snprintf(path, size, "/usr/lib/debug/.build-id/%.2s/%s.debug", id.text,
			 id.text + 2);
	else
		snprintf(path, size, "%s%s%s", places[index - 2][0], kernel->release,
			 places[index - 2][1]);
	return true;
}

uint64_t kmapx_vmlinux_stamp(const struct kmapx_kernel *kernel)
{
	char path[PATH_MAX];
	uint64_t stamp = 0;
	struct stat file;

	for (size_t i = 0; kmapx_vmlinux_place(kernel, i, path, sizeof(path)); i++)
		if (stat(path, &file) == 0)
			stamp = kmapx_hash(stamp,
					   (uint64_t[]){ file.st_ino, file.st_size, file.st_ctime },
					   3 * sizeof(uint64_t));
	return stamp;
}

static int apply_fetched(struct kmapx_snapshot *draft, kmapx_vmlinux_user *use,
			 struct kmapx_error *error)
{
	char *path = NULL;
	int err = 0;

	if (!kmapx_vmlinux_find_reduced(&draft->kernel.build_id, &path))
		err = kmapx_vmlinux_fetch(&draft->kernel, &path, error);
	if (!err)
		err = apply_path(draft, path, use, error);
	free(path);
	return err;
}

int kmapx_vmlinux_use(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
		      kmapx_vmlinux_user *use, struct kmapx_error *error)
{
	char path[PATH_MAX];

	if (options->vmlinux)
		return apply_path(draft, options->vmlinux, use, error);
	for (size_t i = 0;
	     options->search && kmapx_vmlinux_place(&draft->kernel, i, path, sizeof(path)); i++) {
		int err = apply_path(draft, path, use, error);

		if (!err || err == -ENOMEM)
			return err;
	}
	return options->debuginfod ? apply_fetched(draft, use, error) : 0;
}

int kmapx_sizes_from_vmlinux(struct kmapx_snapshot *draft, const struct kmapx_size_options *options,
			     struct kmapx_error *error)
{
	return kmapx_vmlinux_use(draft, options, take_sizes, error);
}
