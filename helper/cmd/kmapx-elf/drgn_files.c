// SPDX-License-Identifier: GPL-2.0-or-later
/* Names drgn's file for each owner, and puts all those files into a folder or an archive. */
#include <ctype.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli.h"
#include "drgn_files.h"
#include "elf/kernel.h"
#include "output.h"

#define TAR_FOLDER "kmapx-drgn"

/* The core is first, and then come the modules. drgn has no use for generated code. */
static size_t count_files(const struct kmapx_snapshot *snap)
{
	return 1 + snap->modules.count;
}

static const struct kmapx_owner *owner_of_file(const struct kmapx_snapshot *snap, size_t index)
{
	return index == 0 ? kmapx_core(snap) : snap->modules.at[index - 1];
}

/*
 * Returns "vmlinux.drgn" or "MODULE.ko.drgn", to free(). A module's name can have any byte, so all
 * but letters, digits and "_" are escaped as in a URL. drgn-plugin/kmapx_drgn.py undoes that.
 */
static char *file_name(const struct kmapx_owner *owner)
{
	struct kmapx_bytes buffer = { 0 };
	FILE *stream;

	if (kmapx_owner_is_core(owner))
		return xstrdup("vmlinux.drgn");
	stream = xcheck_pointer(kmapx_bytes_open(&buffer));
	for (const char *next = owner->name; *next; next++) {
		unsigned char byte = (unsigned char)*next;

		if (isascii(byte) && (isalnum(byte) || byte == '_'))
			fputc(byte, stream);
		else
			fprintf(stream, "%%%02X", byte);
	}
	fputs(".ko.drgn", stream);
	return xcheck_pointer(kmapx_bytes_close_text(stream, &buffer));
}

static int add_to_folder(const struct kmapx_drgn_writer *writer, const struct kmapx_owner *owner,
			 struct kmapx_error *error)
{
	char *name = file_name(owner);
	int fd = output_folder_create(name);
	int err = kmapx_drgn_writer_write(writer, owner, fd, error);

	if (close(fd) && !err)
		err = kmapx_fail_errno(error, "cannot write");
	free(name);
	return err;
}

void drgn_files_write_folder(const struct kmapx_debuginfo *debug)
{
	const struct kmapx_snapshot *snap = debug->snap;
	struct kmapx_drgn_writer writer;
	struct kmapx_error error;
	int err = 0;

	kmapx_drgn_writer_init(&writer, debug);
	output_folder_open();
	for (size_t i = 0; i < count_files(snap) && !err; i++)
		err = add_to_folder(&writer, owner_of_file(snap, i), &error);
	output_folder_finish(err, &error);
	kmapx_drgn_writer_deinit(&writer);

	for (size_t i = 0; i < snap->modules.count; i++)
		if (!snap->modules.at[i]->build_id.size)
			cli_warn(DRGN_NO_BUILD_ID, snap->modules.at[i]->name);
}

/* Adds all that the file @fd holds to @tar, as a member called @name. */
static int copy_to_tar(struct kmapx_tar *tar, const char *name, int fd, struct kmapx_error *error)
{
	size_t size = (size_t)lseek(fd, 0, SEEK_END);
	void *contents = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	int err;

	if (contents == MAP_FAILED)
		return kmapx_fail_errno(error, "cannot read back");
	err = kmapx_tar_add(tar, name, NULL, size, error);
	if (!err)
		err = kmapx_tar_write(tar, contents, size, error);
	munmap(contents, size);
	return err;
}

static int add_to_tar(const struct kmapx_drgn_writer *writer, const struct kmapx_owner *owner,
		      struct kmapx_tar *tar, struct kmapx_error *error)
{
	/* The writer needs a file that can seek, and the archive needs the size first. */
	int fd = memfd_create("kmapx", MFD_CLOEXEC);
	char *name;
	int err;

	if (fd < 0)
		return kmapx_fail_errno(error, "cannot create a file in memory");
	name = file_name(owner);
	err = kmapx_drgn_writer_write(writer, owner, fd, error);
	if (!err)
		err = copy_to_tar(tar, name, fd, error);
	free(name);
	close(fd);
	return err;
}

void drgn_files_write_tar(const struct kmapx_debuginfo *debug)
{
	struct kmapx_tar tar = { .folder = TAR_FOLDER, .time = time(NULL) };
	const struct kmapx_snapshot *snap = debug->snap;
	struct kmapx_drgn_writer writer;
	struct kmapx_error error;
	struct output output;
	int err;

	kmapx_drgn_writer_init(&writer, debug);
	output_open(&output);
	err = kmapx_tar_start(&tar, output.fd, &error);
	for (size_t i = 0; i < count_files(snap) && !err; i++)
		err = add_to_tar(&writer, owner_of_file(snap, i), &tar, &error);
	output_finish(&output, kmapx_tar_finish(&tar, err, &error), &error);
	kmapx_drgn_writer_deinit(&writer);
}
