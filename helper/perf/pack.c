// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the tarball that another machine's perf needs to read a recording. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/cache.h"
#include "perf/pack.h"
#include "util/file.h"

#define README \
	"To read this profile, run stock perf in this folder:\n\n\tperf --buildid-dir \"$PWD/debug\" report\n"

struct packer {
	const struct kmapx_pack *pack;
	struct kmapx_tar tar;
};

static int add_contents(struct packer *p, const char *path, int fd, struct kmapx_error *error)
{
	char buffer[64 * 1024];
	struct stat status;
	ssize_t got = 0;
	int err = fstat(fd, &status) ?
			  kmapx_fail_errno(error, "cannot read %s", path) :
			  kmapx_tar_add(&p->tar, path, NULL, (uint64_t)status.st_size, error);

	for (off_t at = 0; !err && at < status.st_size; at += got) {
		got = pread(fd, buffer, sizeof(buffer), at);
		if (got <= 0)
			return kmapx_fail_errno(error, "cannot read %s", path);
		err = kmapx_tar_write(&p->tar, buffer, (size_t)got, error);
	}
	return err;
}

static struct kmapx_path member_path(const struct kmapx_build_id *id, const char *name)
{
	struct kmapx_path path;

	snprintf(path.text, sizeof(path.text), "debug/kmapx/%s/%s", kmapx_build_id_format(id).text,
		 name);
	return path;
}

static int add_cached(struct packer *p, const struct kmapx_build_id *id, const char *name,
		      const char *as, struct kmapx_error *error)
{
	struct kmapx_path path = kmapx_cache_path(p->pack->cache, id, name);
	int fd = open(path.text, O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path.text);
	err = add_contents(p, member_path(id, as).text, fd, error);
	close(fd);
	return err;
}

static int add_link(struct packer *p, const struct kmapx_build_id *id, struct kmapx_error *error)
{
	return kmapx_tar_add(&p->tar, kmapx_cache_path("debug", id, NULL).text,
			     kmapx_cache_link_target(id).text, 0, error);
}

static int add_kernel_file(struct packer *p, const struct kmapx_build_id *id,
			   struct kmapx_error *error)
{
	/* Source lines go with the code. The real vmlinux has both in "elf". */
	bool with_lines = p->pack->with_code && kmapx_symfile_is_derived(id);
	int err = add_cached(p, id,
			     !with_lines && kmapx_cache_has(p->pack->cache, id, "names") ? "names" :
											   "debug",
			     "debug", error);

	/* Nothing can make the file for a gone module's data again. */
	if (err == -ENOENT && kmapx_symfile_is_for_data(id))
		return 0;
	if (err == -ENOENT)
		kmapx_error_prefix(
			error,
			"the build-id cache lacks the recording's files, which 'kmapx-perf inject' makes again");
	if (!err && p->pack->with_code && kmapx_cache_has_code(p->pack->cache, id))
		err = add_cached(p, id, "elf", "elf", error);
	else if (!err)
		err = kmapx_tar_add(&p->tar, member_path(id, "elf").text, "debug", 0, error);
	return err ? err : add_link(p, id, error);
}

/* perf caches only the files that have samples. */
static int add_user_file(struct packer *p, const struct kmapx_build_id *id,
			 struct kmapx_error *error)
{
	static const char *const names[] = { "elf", "debug", "vdso" };
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int err = add_cached(p, id, names[i], names[i], error);

		if (err && err != -ENOENT)
			return err;
		found |= !err;
	}
	return found ? add_link(p, id, error) : 0;
}

static int add_members(struct packer *p, struct kmapx_error *error)
{
	const struct kmapx_summary *summary = p->pack->summary;
	int err = kmapx_tar_add(&p->tar, "README", NULL, sizeof(README) - 1, error);

	if (!err)
		err = kmapx_tar_write(&p->tar, README, sizeof(README) - 1, error);
	if (!err)
		err = add_contents(p, "perf.data", p->pack->fd, error);
	for (size_t i = 0; !err && i < summary->kernel_ids.count; i++)
		if (kmapx_summary_needs_file(summary, &summary->kernel_ids.at[i]))
			err = add_kernel_file(p, &summary->kernel_ids.at[i], error);
	for (size_t i = 0; !err && p->pack->with_user && i < summary->user_ids.count; i++)
		err = add_user_file(p, &summary->user_ids.at[i], error);
	return err;
}

int kmapx_pack_write(const struct kmapx_pack *pack, int fd, struct kmapx_error *error)
{
	struct packer p = { pack, { .folder = pack->folder, .compressor = "gzip" } };
	struct stat status;
	int err;

	/* The recording's time serves for every member. */
	if (fstat(pack->fd, &status) == 0)
		p.tar.time = status.st_mtime;
	err = kmapx_tar_start(&p.tar, fd, error);
	return kmapx_tar_finish(&p.tar, err ? err : add_members(&p, error), error);
}
