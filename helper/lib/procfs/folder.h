/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The files of /proc and /sys, or of a full file: in a folder, an archive or the running system. */
#ifndef KMAPX_PROCFS_FOLDER_H
#define KMAPX_PROCFS_FOLDER_H

#include "model/builder.h"
#include "util/lines.h"

/* A sosreport's "uname" is a link to this, and an archive's links are not followed. */
#define KMAPX_SOS_UNAME "sos_commands/kernel/uname_-a"

struct kmapx_folder {
	/* Each saved file that is opened is added to this draft's inputs. */
	struct kmapx_snapshot *draft;
	/* The folder's or the archive's path; "" for the running system. */
	const char *root;
	/* An earlier pass has found that the archive has one file, so that is kept at any size. */
	bool has_one_file;

	/* The rest is for an archive. These are its files that kmapx has a use for, by name. */
	struct kmapx_file_set members;
	/* What the members' names have before "proc/", such as "sosreport-host/"; or NULL. */
	char *top;
	/* The top is a full file's own folder. */
	bool top_has_contents;
	/* The archive's file, if it has only one, and that is in no "proc/". */
	const struct kmapx_named_bytes *only_file;
};

/*
 * Fills in a folder that has its @draft and @root. Needs _deinit() even after a failure. Returns
 * -ERESTART if it has passed over a large file that was the only one: read it again with
 * @has_one_file.
 */
int kmapx_folder_read_archive(struct kmapx_folder *folder, struct kmapx_stream *archive,
			      struct kmapx_error *error);
void kmapx_folder_deinit(struct kmapx_folder *folder);

/* @name is such as "proc/modules". The two openers return -ENOENT if there is no such file. */
int kmapx_folder_open(const struct kmapx_folder *folder, const char *name,
		      struct kmapx_stream *stream, struct kmapx_error *error);
int kmapx_folder_open_lines(const struct kmapx_folder *folder, const char *name,
			    struct kmapx_lines *lines, struct kmapx_error *error);

/* Sets @id if the file of ELF notes has one. */
void kmapx_folder_read_build_id(const struct kmapx_folder *folder, const char *name,
				struct kmapx_build_id *id);
/* Sets the draft's byte order if the file of ELF notes shows it. */
void kmapx_folder_read_byte_order(const struct kmapx_folder *folder, const char *name);

/* Calls @visit with the name of each file in @subfolder, until it returns an error. */
int kmapx_folder_for_each(const struct kmapx_folder *folder, const char *subfolder,
			  int (*visit)(const char *name, void *context), void *context);

#endif
