// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds perf's build-id cache, and adds symbol files to it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/cache.h"
#include "perf/process.h"
#include "sizes/sizes.h"
#include "util/stream.h"

struct kmapx_path kmapx_cache_find(void)
{
	const char *const argv[] = { kmapx_perf_program(), "config", "buildid.dir", NULL };
	const char *home = getenv("HOME"), *value;
	struct kmapx_error ignored;
	struct kmapx_path line;

	if (!home)
		home = ".";
	/* Starting perf is slow, so ask it only if it may be configured. */
	if ((getenv("PERF_CONFIG") || !access("/etc/perfconfig", F_OK) ||
	     !access(kmapx_path_of("%s/.perfconfig", home).text, F_OK)) &&
	    kmapx_process_read_line(argv, line.text, sizeof(line.text), &ignored) == 0 &&
	    (value = strchr(line.text, '=')) && value[1])
		return kmapx_path_of("%s", value + 1);
	return *home ? kmapx_path_of("%s/.debug", home) : (struct kmapx_path){ "" };
}

struct kmapx_path kmapx_cache_path(const char *cache, const struct kmapx_build_id *id,
				   const char *name)
{
	if (!name)
		return kmapx_build_id_path(cache, id, "");
	return kmapx_build_id_path(cache, id, kmapx_path_of("/%s", name).text);
}

struct kmapx_path kmapx_cache_link_target(const struct kmapx_build_id *id)
{
	return kmapx_path_of("../../kmapx/%s", kmapx_build_id_format(id).text);
}

bool kmapx_cache_has(const char *cache, const struct kmapx_build_id *id, const char *name)
{
	return access(kmapx_cache_path(cache, id, name).text, F_OK) == 0;
}

bool kmapx_cache_has_code(const char *cache, const struct kmapx_build_id *id)
{
	struct stat status;

	return lstat(kmapx_cache_path(cache, id, "elf").text, &status) == 0 &&
	       S_ISREG(status.st_mode);
}

/* Makes every folder before the last slash. */
static int make_parents(struct kmapx_path path, struct kmapx_error *error)
{
	for (char *slash = path.text; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(path.text, 0755) && errno != EEXIST)
			return kmapx_fail_errno(error, "cannot create %s", path.text);
		*slash = '/';
	}
	return 0;
}

static int make_link(const char *target, const char *path, struct kmapx_error *error)
{
	if (symlink(target, path) && errno != EEXIST)
		return kmapx_fail_errno(error, "cannot create %s", path);
	return 0;
}

/* Every derived id starts with that byte. */
static const char *const folders[] = { "kmapx", ".build-id", ".build-id/6b" };

int kmapx_cache_prepare(const char *cache, struct kmapx_error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(folders); i++) {
		struct kmapx_path folder = kmapx_path_of("%s/%s/", cache, folders[i]);

		err = make_parents(folder, error);
		if (!err && access(folder.text, W_OK))
			err = kmapx_fail_errno(error, "cannot write to %s", folder.text);
	}
	return err;
}

void kmapx_cache_remove_if_empty(const char *cache)
{
	for (size_t i = ARRAY_SIZE(folders); i--;)
		rmdir(kmapx_path_of("%s/%s", cache, folders[i]).text);
	rmdir(cache);
}

/* Gives @id a folder, unless it has one. perf annotate insists on a link to it. */
static int add_folder(const char *cache, const struct kmapx_build_id *id, const char *target,
		      struct kmapx_error *error)
{
	struct kmapx_path link = kmapx_cache_path(cache, id, NULL);
	int err;

	if (access(link.text, F_OK) == 0)
		return 0;
	/* It may lead to a folder that has been deleted. */
	unlink(link.text);
	err = make_parents(kmapx_path_of("%s/%s/", cache, target + strlen("../../")), error);
	if (!err)
		err = make_parents(link, error);
	return err ? err : make_link(target, link.text, error);
}

/* perf may be reading the cache, so a file is written under another name, and appears whole. */
struct new_file {
	struct kmapx_path path, temporary;
	struct kmapx_new_file file;
};

static int begin_file(struct new_file *new, struct kmapx_path path, struct kmapx_error *error)
{
	new->path = path;
	new->temporary = kmapx_path_of("%s.XXXXXX", path.text);
	new->file = (struct kmapx_new_file){ .path = new->path.text,
					     .temporary = new->temporary.text };
	if (kmapx_new_file_create(&new->file))
		return kmapx_fail_errno(error, "cannot create %s", path.text);
	return 0;
}

/* @err is the writer's result. */
static int end_file(struct new_file *new, int err, struct kmapx_error *error)
{
	err = kmapx_new_file_finish(&new->file, err, error);
	if (err)
		kmapx_error_prefix(error, "%s", new->path.text);
	return err;
}

static int put_file(const char *cache, const char *name, const struct kmapx_symfile *file,
		    const struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	struct new_file new;
	int err = begin_file(&new, kmapx_cache_path(cache, &file->id, name), error);

	return err ? err :
		     end_file(&new, kmapx_symfile_write(file, kernel, new.file.fd, error), error);
}

int kmapx_cache_link(const char *path, struct kmapx_error *error)
{
	return make_link("debug", path, error);
}

int kmapx_cache_put(const char *cache, const struct kmapx_symfile *file,
		    const struct kmapx_kernel *kernel, struct kmapx_error *error)
{
	struct kmapx_symfile plain = *file;
	int err = add_folder(cache, &file->id, kmapx_cache_link_target(&file->id).text, error);

	plain.dwarf = NULL;
	if (!err)
		err = put_file(cache, file->code ? "elf" : "debug", file, kernel, error);
	if (err || file->code)
		return err;
	if (file->dwarf)
		err = put_file(cache, "names", &plain, kernel, error);
	return err ? err : kmapx_cache_link(kmapx_cache_path(cache, &file->id, "elf").text, error);
}

/* As perf does: a hard link where that can be had. A compressed file is unpacked. */
static int copy_vmlinux(const char *from, struct kmapx_path to, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	struct new_file new;
	int err = kmapx_stream_open(&stream, from, KMAPX_COMPRESSED, error);

	if (err)
		return err;
	if (stream.is_compressed || link(from, to.text)) {
		err = begin_file(&new, to, error);
		if (!err)
			err = end_file(&new, kmapx_stream_copy(&stream, new.file.fd, error), error);
	}
	kmapx_stream_close(&stream);
	return err;
}

static bool has_vmlinux_with_lines(const char *path, const struct kmapx_snapshot *snap)
{
	struct kmapx_elf_file file;
	struct kmapx_error ignored;
	bool has_lines;

	if (kmapx_vmlinux_open(&file, path, snap, &ignored))
		return false;
	has_lines = kmapx_elf_file_has_lines(&file);
	kmapx_elf_file_close(&file);
	return has_lines;
}

int kmapx_cache_put_vmlinux(const char *cache, const char *vmlinux, bool copies,
			    const struct kmapx_symfile *file, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = file->region->owner->snapshot;
	struct kmapx_path elf = kmapx_cache_path(cache, &file->id, "elf"), real;
	int err;

	if (!realpath(vmlinux, real.text))
		return kmapx_fail_errno(error, "cannot find %s", vmlinux);
	/* This is the folder that perf would give it. */
	err = add_folder(
		cache, &file->id,
		kmapx_path_of("../..%s/%s", real.text, kmapx_build_id_format(&file->id).text).text,
		error);
	if (!err)
		err = put_file(cache, "names", file, &snap->kernel, error);
	return err || !copies || has_vmlinux_with_lines(elf.text, snap) ?
		       err :
		       copy_vmlinux(real.text, elf, error);
}
