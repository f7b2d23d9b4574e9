// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a vmlinux of the kernel's own build-id, and takes the core's sizes from it. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "marks.h"
#include "process.h"
#include "refine/linker.h"
#include "refine/refine.h"

static int find_slide(const struct kmapx_map *map, const struct kmapx_linker_table *table,
		      uint64_t *slide, struct kmapx_error *error)
{
	const struct kmapx_symbol *anchor = kmapx_map_core_symbol(map, "_stext");
	const struct kmapx_linker_symbol *symbol;

	kmapx_array_for_each(symbol, &table->symbols) {
		if (anchor && strcmp(symbol->name, anchor->name) == 0) {
			*slide = anchor->address - symbol->value;
			return 0;
		}
	}
	return kmapx_fail(error, ENODATA, "it has no _stext in common with the kernel");
}

static int apply_file(struct kmapx_map *map, const struct kmapx_elf_file *file,
		      struct kmapx_error *error)
{
	struct kmapx_linker_table table = { 0 };
	uint64_t slide;
	int err;

	if (!map->kernel.build_id.size)
		return kmapx_fail(
			error, ENODATA,
			"it can't be checked, because %s doesn't give the kernel's build-id",
			map->origin);
	if (!kmapx_build_id_equal(&file->build_id, &map->kernel.build_id))
		return kmapx_fail(error, EINVAL, "its build-id is %s, but the kernel's is %s",
				  kmapx_build_id_format(&file->build_id).text,
				  kmapx_build_id_format(&map->kernel.build_id).text);
	/* It has the kernel's id, but its sizes may be guesses. */
	if (kmapx_elf_file_section(file, KMAPX_NOTE_SECTION))
		return kmapx_fail(error, EINVAL, "kmapx-elf made it, not the linker");
	if (!(map->tables & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)))
		return 0;
	err = kmapx_linker_table_read(&table, file->elf, error);
	if (!err)
		err = find_slide(map, &table, &slide, error);
	if (!err) {
		kmapx_linker_table_sort(&table);
		kmapx_linker_apply(map, map->owners.at[0], &table, slide);
	}
	free(table.symbols.at);
	return err;
}

int kmapx_refine_from_vmlinux(struct kmapx_map *map, const char *path, struct kmapx_error *error)
{
	struct kmapx_elf_file file;
	int err = kmapx_elf_file_open(&file, path, error);

	if (err)
		return err;
	err = apply_file(map, &file, error);
	if (err)
		kmapx_error_prefix(error, "cannot use %s", path);
	else if (kmapx_map_add_input(map, file.fd))
		err = kmapx_fail_memory(error);
	kmapx_elf_file_close(&file);
	return err;
}

/* Gives the usual places one by one, and returns false after the last. */
static bool usual_place(const struct kmapx_kernel *kernel, size_t index, char *path, size_t size)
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

	if (!kernel->build_id.size || index > ARRAY_SIZE(places) ||
	    (index && (!kernel->release || strchr(kernel->release, '/'))))
		return false;
	if (index)
		snprintf(path, size, "%s%s%s", places[index - 1][0], kernel->release,
			 places[index - 1][1]);
	else
		snprintf(path, size, "/usr/lib/debug/.build-id/%.2s/%s.debug", id.text,
			 id.text + 2);
	return true;
}

bool kmapx_vmlinux_may_be_found(const struct kmapx_map *map)
{
	char path[PATH_MAX];

	for (size_t i = 0; usual_place(&map->kernel, i, path, sizeof(path)); i++)
		if (access(path, R_OK) == 0)
			return true;
	return false;
}

/* Returns -ENOENT if none of the usual places has the right file. */
int kmapx_refine_from_found_vmlinux(struct kmapx_map *map, struct kmapx_error *error)
{
	char path[PATH_MAX];

	for (size_t i = 0; usual_place(&map->kernel, i, path, sizeof(path)); i++) {
		int err = kmapx_refine_from_vmlinux(map, path, error);

		if (!err || err == -ENOMEM)
			return err;
	}
	return -ENOENT;
}

int kmapx_refine_from_debuginfod(struct kmapx_map *map, struct kmapx_error *error)
{
	struct kmapx_build_id_text id = kmapx_build_id_format(&map->kernel.build_id);
	const char *const argv[] = { "debuginfod-find", "debuginfo", id.text, NULL };
	char path[PATH_MAX];
	int err = kmapx_process_read_line(argv, path, sizeof(path), error);

	if (!err)
		return kmapx_refine_from_vmlinux(map, path, error);
	kmapx_error_prefix(error, "debuginfod gave no vmlinux for build-id %s", id.text);
	error->hint = "It needs debuginfod-find, and a server in DEBUGINFOD_URLS.";
	return err;
}
