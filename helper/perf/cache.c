// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds perf's build-id cache, and adds symbol files to it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/cache.h"
#include "perf/process.h"
#include "sizes/sizes.h"
#include "util/stream.h"

/* The way from ".build-id/xx/" back to the top of the cache. */
#define UP_TO_CACHE "../.."

/* The folders that our files go in. Every derived id starts with the byte 0x6b, a 'k'. */
static const char *const folders[] = { "kmapx", ".build-id", ".build-id/6b" };

const char *kmapx_perf_program(void)
{
	const char *program = getenv("PERF");

	return program && *program ? program : "perf";
}

static bool exists(const char *path)
{
	return access(path, F_OK) == 0;
}

static bool perf_may_be_configured(const char *home)
{
	return getenv("PERF_CONFIG") || exists("/etc/perfconfig") ||
	       exists(kmapx_path_of("%s/.perfconfig", home).text);
}

/* Returns false unless perf prints "buildid.dir=FOLDER". */
static bool ask_perf(struct kmapx_path *cache)
{
	const char *const argv[] = { kmapx_perf_program(), "config", "buildid.dir", NULL };
	struct kmapx_error ignored;
	char line[PATH_MAX];
	const char *equals;

	if (kmapx_process_read_line(argv, line, sizeof(line), &ignored))
		return false;
	equals = strchr(line, '=');
	if (!equals || !equals[1])
		return false;
	*cache = kmapx_path_of("%s", equals + 1);
	return true;
}

struct kmapx_path kmapx_cache_find(void)
{
	const char *home = getenv("HOME");
	struct kmapx_path cache = { "" };

	if (!home)
		home = ".";
	/* Starting perf is slow, so it is asked only if the answer may not be the default. */
	if (perf_may_be_configured(home) && ask_perf(&cache))
		return cache;
	if (*home)
		cache = kmapx_path_of("%s/.debug", home);
	return cache;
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
	return kmapx_path_of(UP_TO_CACHE KMAPX_PERF_FOLDER "/%s", kmapx_build_id_format(id).text);
}

bool kmapx_cache_has(const char *cache, const struct kmapx_build_id *id, const char *name)
{
	return exists(kmapx_cache_path(cache, id, name).text);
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
	char *slash = path.text;

	if (!path.text[0])
		return 0;
	while ((slash = strchr(slash + 1, '/'))) {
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

int kmapx_cache_link_to_debug(const char *path, struct kmapx_error *error)
{
	return make_link("debug", path, error);
}

int kmapx_cache_prepare(const char *cache, struct kmapx_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		const struct kmapx_path folder = kmapx_path_of("%s/%s/", cache, folders[i]);

		if (make_parents(folder, error))
			return -EIO;
		if (access(folder.text, W_OK))
			return kmapx_fail_errno(error, "cannot write to %s", folder.text);
	}
	return 0;
}

void kmapx_cache_remove_if_empty(const char *cache)
{
	for (size_t i = ARRAY_SIZE(folders); i-- > 0;)
		rmdir(kmapx_path_of("%s/%s", cache, folders[i]).text);
	rmdir(cache);
}

/*
 * Gives @id a folder, unless it has one. "perf annotate" insists on a link to that folder, whose
 * @target starts with UP_TO_CACHE.
 */
static int add_folder(const char *cache, const struct kmapx_build_id *id, const char *target,
		      struct kmapx_error *error)
{
	const struct kmapx_path link = kmapx_cache_path(cache, id, NULL);

	if (exists(link.text))
		return 0;
	/* There may be a link to a folder that has been deleted. */
	unlink(link.text);
	if (make_parents(kmapx_path_of("%s%s/", cache, target + strlen(UP_TO_CACHE)), error) ||
	    make_parents(link, error))
		return -EIO;
	return make_link(target, link.text, error);
}

/*
 * Writes @file to @path; or if @file is NULL, a copy of @stream. perf may be reading the cache, so
 * this writes under another name, and the file appears whole.
 */
static int write_whole(const char *path, const struct kmapx_symfile *file,
		       struct kmapx_stream *stream, struct kmapx_error *error)
{
	struct kmapx_path temporary = kmapx_path_of("%s.XXXXXX", path);
	struct kmapx_new_file out = { .path = path, .temporary = temporary.text };
	int err;

	if (kmapx_new_file_create(&out))
		return kmapx_fail_errno(error, "cannot create %s", path);
	if (file)
		err = kmapx_symfile_write(file, out.fd, error);
	else
		err = kmapx_stream_copy(stream, out.fd, error);
	err = kmapx_new_file_finish(&out, err, error);
	if (err)
		kmapx_error_prefix(error, "%s", path);
	return err;
}

static int put_file(const char *cache, const char *name, const struct kmapx_symfile *file,
		    struct kmapx_error *error)
{
	return write_whole(kmapx_cache_path(cache, &file->id, name).text, file, NULL, error);
}

int kmapx_cache_put(const char *cache, const struct kmapx_symfile *file, struct kmapx_error *error)
{
	struct kmapx_symfile without_dwarf = *file;

	if (add_folder(cache, &file->id, kmapx_cache_link_target(&file->id).text, error))
		return -EIO;
	if (file->code)
		return put_file(cache, "elf", file, error);

	without_dwarf.dwarf = NULL;
	if (put_file(cache, "debug", file, error) ||
	    (file->dwarf && put_file(cache, "names", &without_dwarf, error)))
		return -EIO;
	/* This leaves an "elf" that has code as it is. */
	return kmapx_cache_link_to_debug(kmapx_cache_path(cache, &file->id, "elf").text, error);
}

/* As perf does, this makes a hard link where it can. A compressed file is unpacked. */
static int copy_vmlinux(const char *from, struct kmapx_path to, struct kmapx_error *error)
{
	struct kmapx_stream stream;
	int err = kmapx_stream_open(&stream, from, KMAPX_COMPRESSED, error);

	if (err)
		return err;
	if (stream.is_compressed || link(from, to.text) != 0)
		err = write_whole(to.text, NULL, &stream, error);
	kmapx_stream_close(&stream);
	return err;
}

static bool is_vmlinux_with_lines(const char *path, const struct kmapx_snapshot *snap)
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

int kmapx_cache_put_vmlinux(const char *cache, const char *vmlinux, bool copy,
			    const struct kmapx_symfile *file, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = file->region->owner->snapshot;
	const struct kmapx_path elf = kmapx_cache_path(cache, &file->id, "elf");
	struct kmapx_path real, target;

	if (!realpath(vmlinux, real.text))
		return kmapx_fail_errno(error, "cannot find %s", vmlinux);
	/* This is the folder that perf would give the file. */
	target = kmapx_path_of(UP_TO_CACHE "%s/%s", real.text,
			       kmapx_build_id_format(&file->id).text);
	if (add_folder(cache, &file->id, target.text, error) ||
	    put_file(cache, "names", file, error))
		return -EIO;
	if (!copy || is_vmlinux_with_lines(elf.text, snap))
		return 0;
	return copy_vmlinux(real.text, elf, error);
}
