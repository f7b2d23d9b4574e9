// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the tarball that another machine's perf needs to read a recording. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/cache.h"

/* The tarball's build-id cache. */
#define PACKED_CACHE "debug"
#define README                                                     \
	"To read this profile, run stock perf in this folder:\n\n" \
	"\tperf --buildid-dir \"$PWD/" PACKED_CACHE "\" report\n"

struct packer {
	const struct kmapx_pack *pack;
	struct kmapx_tar tar;
};

/* Adds the file that @fd has open, as the member @path. */
static int add_file(struct packer *packer, const char *path, int fd, struct kmapx_error *error)
{
	char buffer[64 * 1024];
	struct stat status;
	off_t done = 0;

	if (fstat(fd, &status))
		return kmapx_fail_errno(error, "cannot read %s", path);
	if (kmapx_tar_add(&packer->tar, path, NULL, (uint64_t)status.st_size, error))
		return -EIO;
	while (done < status.st_size) {
		const ssize_t got = pread(fd, buffer, sizeof(buffer), done);

		if (got <= 0)
			return kmapx_fail_errno(error, "cannot read %s", path);
		if (kmapx_tar_write(&packer->tar, buffer, (size_t)got, error))
			return -EIO;
		done += got;
	}
	return 0;
}

static struct kmapx_path member_path(const struct kmapx_build_id *id, const char *name)
{
	return kmapx_path_of(PACKED_CACHE KMAPX_PERF_FOLDER "/%s/%s",
			     kmapx_build_id_format(id).text, name);
}

/* Adds @id's cached file @name, as @packed_name. Returns -ENOENT if the cache lacks it. */
static int add_cached(struct packer *packer, const struct kmapx_build_id *id, const char *name,
		      const char *packed_name, struct kmapx_error *error)
{
	const struct kmapx_path path = kmapx_cache_path(packer->pack->cache, id, name);
	const int fd = open(path.text, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path.text);
	err = add_file(packer, member_path(id, packed_name).text, fd, error);
	close(fd);
	return err;
}

/* Adds the link by which perf finds @id's folder. */
static int add_id_link(struct packer *packer, const struct kmapx_build_id *id,
		       struct kmapx_error *error)
{
	return kmapx_tar_add(&packer->tar, kmapx_cache_path(PACKED_CACHE, id, NULL).text,
			     kmapx_cache_link_target(id).text, 0, error);
}

static int add_kernel_files(struct packer *packer, const struct kmapx_build_id *id,
			    struct kmapx_error *error)
{
	const struct kmapx_pack *pack = packer->pack;
	/* Source lines go with the code. The real vmlinux has both in "elf". */
	const bool with_lines = pack->with_code && kmapx_id_is_derived(id);
	const bool only_names = !with_lines && kmapx_cache_has(pack->cache, id, "names");
	int err = add_cached(packer, id, only_names ? "names" : "debug", "debug", error);

	/* Nothing can make the file for a gone module's data again. */
	if (err == -ENOENT && kmapx_id_is_for_data(id))
		return 0;
	if (err == -ENOENT)
		kmapx_error_prefix(
			error,
			"the build-id cache lacks the recording's files, which 'kmapx-perf inject' makes again");
	if (err)
		return err;

	if (pack->with_code && kmapx_cache_has_code(pack->cache, id))
		err = add_cached(packer, id, "elf", "elf", error);
	else
		err = kmapx_tar_add(&packer->tar, member_path(id, "elf").text, "debug", 0, error);
	if (err)
		return err;
	return add_id_link(packer, id, error);
}

/* perf caches only the files that have samples, so a missing one is no error. */
static int add_user_files(struct packer *packer, const struct kmapx_build_id *id,
			  struct kmapx_error *error)
{
	static const char *const names[] = { "elf", "debug", "vdso" };
	bool has_any = false;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int err = add_cached(packer, id, names[i], names[i], error);

		if (err == -ENOENT)
			continue;
		if (err)
			return err;
		has_any = true;
	}
	return has_any ? add_id_link(packer, id, error) : 0;
}

static int write_members(struct packer *packer, int fd, struct kmapx_error *error)
{
	const struct kmapx_pack *pack = packer->pack;
	const struct kmapx_build_id *id;

	if (kmapx_tar_start(&packer->tar, fd, error) ||
	    kmapx_tar_add(&packer->tar, "README", NULL, strlen(README), error) ||
	    kmapx_tar_write(&packer->tar, README, strlen(README), error) ||
	    add_file(packer, "perf.data", pack->fd, error))
		return -EIO;
	kmapx_array_for_each(id, &pack->summary->kernel_ids)
		if (kmapx_summary_needs_file(pack->summary, id) &&
		    add_kernel_files(packer, id, error))
			return -EIO;
	kmapx_array_for_each(id, &pack->summary->user_ids)
		if (pack->with_user && add_user_files(packer, id, error))
			return -EIO;
	return 0;
}

int kmapx_pack_write(const struct kmapx_pack *pack, int fd, struct kmapx_error *error)
{
	struct packer packer = {
		.pack = pack,
		.tar.folder = pack->folder,
		.tar.compressor = "gzip",
	};
	struct stat status;

	/* The recording's time serves for every member. */
	if (fstat(pack->fd, &status) == 0)
		packer.tar.time = status.st_mtime;
	return kmapx_tar_finish(&packer.tar, write_members(&packer, fd, error), error);
}
