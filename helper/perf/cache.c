// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds perf's build-id cache, and adds symbol files to it. */
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/cache.h"
#include "perf/process.h"

static struct kmapx_path __attribute__((format(printf, 1, 2))) path_of(const char *format, ...)
{
	struct kmapx_path path;
	va_list args;

	va_start(args, format);
	if (vsnprintf(path.text, sizeof(path.text), format, args) >= (int)sizeof(path.text))
		path.text[0] = '\0';
	va_end(args);
	return path;
}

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
	     !access(path_of("%s/.perfconfig", home).text, F_OK)) &&
	    kmapx_process_read_line(argv, line.text, sizeof(line.text), &ignored) == 0 &&
	    (value = strchr(line.text, '=')) && value[1])
		return path_of("%s", value + 1);
	return *home ? path_of("%s/.debug", home) : (struct kmapx_path){ "" };
}

struct kmapx_path kmapx_cache_path(const char *cache, const struct kmapx_build_id *id,
				   const char *name)
{
	struct kmapx_build_id_text hex = kmapx_build_id_format(id);

	return path_of("%s/.build-id/%.2s/%s%s%s", cache, hex.text, hex.text + 2, name ? "/" : "",
		       name ? name : "");
}

struct kmapx_path kmapx_cache_link_target(const struct kmapx_build_id *id)
{
	return path_of("../../kmapx/%s", kmapx_build_id_format(id).text);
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

/* perf may be reading the cache, so a file appears whole. */
static int add_file(const char *path, const struct kmapx_symfile *file, const uint8_t *code,
		    struct kmapx_error *error)
{
	struct kmapx_path temporary = path_of("%s.XXXXXX", path);
	int fd = mkostemp(temporary.text, O_CLOEXEC), err;

	if (fd < 0)
		return kmapx_fail_errno(error, "cannot create %s", path);
	err = kmapx_symfile_write(file, code, fd, error);
	if ((close(fd) || (!err && rename(temporary.text, path))) && !err)
		err = kmapx_fail_errno(error, "cannot write");
	if (err) {
		unlink(temporary.text);
		kmapx_error_prefix(error, "%s", path);
	}
	return err;
}

int kmapx_cache_add(const char *cache, const struct kmapx_symfile *file, const uint8_t *code,
		    struct kmapx_error *error)
{
	struct kmapx_path link = kmapx_cache_path(cache, &file->id, NULL);
	struct kmapx_path debug = kmapx_cache_path(cache, &file->id, "debug"),
			  elf = kmapx_cache_path(cache, &file->id, "elf");
	int err = 0;

	if (access(debug.text, F_OK)) {
		err = make_parents(
			path_of("%s/kmapx/%s/", cache, kmapx_build_id_format(&file->id).text),
			error);
		if (!err)
			err = make_parents(link, error);
		/* perf annotate insists on a link. */
		if (!err)
			err = make_link(kmapx_cache_link_target(&file->id).text, link.text, error);
		if (!err)
			err = add_file(debug.text, file, NULL, error);
	}
	if (err || kmapx_cache_has_code(cache, &file->id))
		return err;
	return code ? add_file(elf.text, file, code, error) : make_link("debug", elf.text, error);
}
