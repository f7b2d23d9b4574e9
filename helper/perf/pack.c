// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the tarball that another machine's perf needs to read a recording. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lacking.h"
#include "perf/cache.h"
#include "perf/pack.h"

#ifdef KMAPX_LACKS_LIBARCHIVE
int kmapx_pack_write(const struct kmapx_pack *pack, int fd, struct kmapx_error *error)
{
	return kmapx_fail(error, ENOTSUP, KMAPX_LACKS_LIBARCHIVE);
}
#else
#include <archive.h>
#include <archive_entry.h>

#define README \
	"To read this profile, run stock perf in this folder:\n\n\tperf --buildid-dir \"$PWD/debug\" report\n"

struct packer {
	const struct kmapx_pack *pack;
	struct archive *archive;
	/* The recording's time serves for every member. */
	time_t time;
};

static int fail_archive(struct packer *p, struct kmapx_error *error)
{
	errno = archive_errno(p->archive);
	return errno > 0 ?
		       kmapx_fail_errno(error, "cannot write") :
		       kmapx_fail(error, EIO, "cannot write: %s", archive_error_string(p->archive));
}

/* A link if it has a @target. */
static int add_header(struct packer *p, const char *path, const char *target, int64_t size,
		      struct kmapx_error *error)
{
	struct archive_entry *entry = archive_entry_new();
	char *name = NULL;
	int err = 0;

	if (!entry || asprintf(&name, "%s/%s", p->pack->folder, path) < 0) {
		archive_entry_free(entry);
		return kmapx_fail_memory(error);
	}
	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, target ? AE_IFLNK | 0777 : AE_IFREG | 0600);
	archive_entry_set_symlink(entry, target);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, p->time, 0);
	if (archive_write_header(p->archive, entry) < ARCHIVE_WARN)
		err = fail_archive(p, error);
	archive_entry_free(entry);
	free(name);
	return err;
}

static int add_contents(struct packer *p, const char *path, int fd, struct kmapx_error *error)
{
	char buffer[64 * 1024];
	struct stat status;
	ssize_t got = 0;
	int err = fstat(fd, &status) ? kmapx_fail_errno(error, "cannot read %s", path) :
				       add_header(p, path, NULL, status.st_size, error);

	for (off_t at = 0; !err && at < status.st_size; at += got) {
		got = pread(fd, buffer, sizeof(buffer), at);
		if (got <= 0)
			return kmapx_fail_errno(error, "cannot read %s", path);
		if (archive_write_data(p->archive, buffer, (size_t)got) < 0)
			return fail_archive(p, error);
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
		      struct kmapx_error *error)
{
	struct kmapx_path path = kmapx_cache_path(p->pack->cache, id, name);
	int fd = open(path.text, O_RDONLY | O_CLOEXEC), err;

	if (fd < 0)
		return kmapx_fail_errno(error, "cannot open %s", path.text);
	err = add_contents(p, member_path(id, name).text, fd, error);
	close(fd);
	return err;
}

static int add_link(struct packer *p, const struct kmapx_build_id *id, struct kmapx_error *error)
{
	return add_header(p, kmapx_cache_path("debug", id, NULL).text,
			  kmapx_cache_link_target(id).text, 0, error);
}

static int add_kernel_file(struct packer *p, const struct kmapx_build_id *id,
			   struct kmapx_error *error)
{
	int err = add_cached(p, id, "debug", error);

	if (err == -ENOENT)
		kmapx_error_prefix(
			error,
			"the build-id cache lacks the recording's files, which 'kmapx-perf inject' makes again");
	if (!err && p->pack->with_code && kmapx_cache_has_code(p->pack->cache, id))
		err = add_cached(p, id, "elf", error);
	else if (!err)
		err = add_header(p, member_path(id, "elf").text, "debug", 0, error);
	return err ? err : add_link(p, id, error);
}

/* perf caches only the files that have samples. */
static int add_user_file(struct packer *p, const struct kmapx_build_id *id,
			 struct kmapx_error *error)
{
	static const char *const names[] = { "elf", "debug", "vdso" };
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int err = add_cached(p, id, names[i], error);

		if (err && err != -ENOENT)
			return err;
		found |= !err;
	}
	return found ? add_link(p, id, error) : 0;
}

static int add_members(struct packer *p, struct kmapx_error *error)
{
	const struct kmapx_summary *summary = p->pack->summary;
	int err = add_header(p, "README", NULL, sizeof(README) - 1, error);

	if (!err && archive_write_data(p->archive, README, sizeof(README) - 1) < 0)
		err = fail_archive(p, error);
	if (!err)
		err = add_contents(p, "perf.data", p->pack->fd, error);
	for (size_t i = 0; !err && i < summary->kernel_ids.count; i++)
		if (kmapx_symfile_is_derived(&summary->kernel_ids.at[i]))
			err = add_kernel_file(p, &summary->kernel_ids.at[i], error);
	for (size_t i = 0; !err && p->pack->with_user && i < summary->user_ids.count; i++)
		err = add_user_file(p, &summary->user_ids.at[i], error);
	return err;
}

int kmapx_pack_write(const struct kmapx_pack *pack, int fd, struct kmapx_error *error)
{
	struct packer p = { .pack = pack, .archive = archive_write_new() };
	struct stat status;
	int err;

	if (!p.archive)
		return kmapx_fail_memory(error);
	if (fstat(pack->fd, &status) == 0)
		p.time = status.st_mtime;
	if (archive_write_add_filter_gzip(p.archive) ||
	    archive_write_set_format_pax_restricted(p.archive) ||
	    archive_write_open_fd(p.archive, fd))
		err = fail_archive(&p, error);
	else
		err = add_members(&p, error);
	if (!err && archive_write_close(p.archive))
		err = fail_archive(&p, error);
	archive_write_free(p.archive);
	return err;
}
#endif
