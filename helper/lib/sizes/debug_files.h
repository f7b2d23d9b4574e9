/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the files of the kernel's own build: its vmlinux and .ko files, each by its build-id. */
#ifndef KMAPX_SIZES_DEBUG_FILES_H
#define KMAPX_SIZES_DEBUG_FILES_H

#include "model/builder.h"
#include "util/elf_file.h"
#include "util/file.h"

/* Where distributions install debug files. */
#define KMAPX_DEBUG_ROOT "/usr/lib/debug"

/* Where files may come from. */
struct kmapx_size_options {
	/* The file that the user has named, or NULL. */
	const char *vmlinux;
	/* Look on this machine. */
	bool search;
	/* Ask debuginfod, for a file that is not found otherwise. */
	bool debuginfod;
	/* The sizes in the kernel's BTF have been taken already. */
	bool skips_btf;
};

/* Returns "FOLDER/.build-id/xx/rest" and @suffix, as gdb and perf lay such a folder out. */
struct kmapx_path kmapx_build_id_path(const char *folder, const struct kmapx_build_id *id,
				      const char *suffix);

/* Sets @path to debuginfod's copy of the debug file for @id. Returns 0 or a negative errno. */
int kmapx_debuginfod_fetch(const struct kmapx_build_id *id, struct kmapx_path *path);

/* Returns the kernel's release, or NULL if that is unknown or unsafe to put into a path. */
static inline const char *kmapx_release_for_paths(const struct kmapx_kernel *kernel)
{
	if (!kernel->release || strchr(kernel->release, '/'))
		return NULL;
	return kernel->release;
}

/* Opens a vmlinux. Fails, with nothing to close, unless it is the linker's file for that kernel. */
int kmapx_vmlinux_open(struct kmapx_elf_file *file, const char *path,
		       const struct kmapx_snapshot *snap, struct kmapx_error *error);

/* Takes what it needs from @file, which is of the kernel's build. Returns 0 or an error. */
typedef int kmapx_vmlinux_user(void *context, const struct kmapx_elf_file *file,
			       struct kmapx_error *error);
/*
 * Looks for a vmlinux as @options say, until @use has succeeded with one, which joins @inputs. It
 * is an error if the named file or debuginfod fails, but not if a search finds nothing. If @snap
 * has no build-id, only the named file is tried, and held to the symbols.
 */
int kmapx_vmlinux_use(const struct kmapx_snapshot *snap, const struct kmapx_size_options *options,
		      struct kmapx_inputs *inputs, kmapx_vmlinux_user *use, void *context,
		      struct kmapx_error *error);
/* Returns a number that changes when any file does that kmapx_vmlinux_use() would search. */
uint64_t kmapx_vmlinux_stamp(const struct kmapx_kernel *kernel);

/* Finds modules' files for one snapshot. It reads each index and each folder once, when needed. */
struct kmapx_ko_finder;

/* Returns NULL without memory. */
struct kmapx_ko_finder *kmapx_ko_finder_create(const struct kmapx_snapshot *snap);
/* Takes NULL too. */
void kmapx_ko_finder_destroy(struct kmapx_ko_finder *finder);
/*
 * Opens the installed .ko that @module was loaded from. Returns false, with nothing to close, if
 * none has the module's build-id: the file may have been replaced since the load.
 */
bool kmapx_ko_open(struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		   struct kmapx_elf_file *file);
/*
 * Like kmapx_ko_open(), for an image, which tells nothing of its modules but their release. Looks
 * beside the image, and then among this machine's own.
 */
bool kmapx_ko_open_by_name(struct kmapx_ko_finder *finder, const char *name,
			   struct kmapx_elf_file *file);
/*
 * Sets *@path, to free(), to where @module's .ko lies on the kernel's own machine, or to NULL. The
 * file joins @inputs. Returns 0 or -ENOMEM.
 */
int kmapx_ko_locate(struct kmapx_ko_finder *finder, const struct kmapx_owner *module,
		    struct kmapx_inputs *inputs, char **path);
/*
 * Does what "modinfo -F @key @name" does for the running kernel, but for the first value only.
 * Returns a string to free(), or NULL if the module, the key or libkmod is missing.
 */
char *kmapx_ko_read_info(const char *name, const char *key);

/* A search for files with source lines or code, wherever perf and addr2line would look too. */
struct kmapx_debug_search {
	/* The caller sets these five. */
	const struct kmapx_snapshot *snap;
	struct kmapx_size_options options;
	/* perf's build-id cache, which has copies of both kinds of file; or NULL. */
	const char *cache;
	/* The vmlinux can't be put into that cache, so perf must be able to find it by itself. */
	bool only_where_perf_looks;
	/* The vmlinux is not for perf. A named one then needs lines, and no build-id in @snap. */
	bool only_for_lines;

	/* The vmlinux that has been found, or "". */
	struct kmapx_path vmlinux;
	/* Private. */
	struct kmapx_ko_finder *modules;
};

/* Looks for a vmlinux with source lines. For perf, a named one counts if it has only code. */
void kmapx_debug_search_init(struct kmapx_debug_search *search);
void kmapx_debug_search_deinit(struct kmapx_debug_search *search);
/* Opens a file of @module's build that @is_wanted. After false, there is nothing to close. */
bool kmapx_debug_search_module(const struct kmapx_debug_search *debug,
			       const struct kmapx_owner *module,
			       bool (*is_wanted)(const struct kmapx_elf_file *file),
			       struct kmapx_elf_file *file);

#endif
