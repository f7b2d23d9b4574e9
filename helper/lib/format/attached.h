/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A full file is an archive of the tables and of attachments: further files that hold types,
 * unwind rows and code. A snapshot keeps those as bytes until their feature is asked for.
 */
#ifndef KMAPX_FORMAT_ATTACHED_H
#define KMAPX_FORMAT_ATTACHED_H

#include "model/builder.h"

/* The archive's one folder; the list of all else in it; and the tables. */
#define KMAPX_FULL_FOLDER "kmapx"
#define KMAPX_FULL_CONTENTS "contents"
#define KMAPX_FULL_TABLES "tables"
#define KMAPX_FULL_BASE_BTF "kernel.btf"
/* These two have no contents: it is their being there that counts. */
#define KMAPX_FULL_CHAR_IS_SIGNED "char-is-signed"
#define KMAPX_FULL_NO_DECLARATIONS "no-declarations"
/* An empty file that "kmapx keep" adds until it is stopped, so that a crash leaves it behind. */
#define KMAPX_FULL_STILL_RUNNING "still-running"
/* What all its files may add up to. A real one has less than a tenth of that. */
#define KMAPX_FULL_SIZE_MAX ((size_t)1 << 30)

/* Whether a path within a full file's folder is one that this release reads. */
bool kmapx_full_file_knows(const char *name);

/*
 * An attachment is the snapshot's own, or with an @owner that one's. Both return NULL: the first
 * if there is none, the second without memory. Its bytes stay where they are until the next is
 * added.
 */
const struct kmapx_bytes *kmapx_attachment_find(const struct kmapx_snapshot *snap,
						const struct kmapx_owner *owner, const char *name);
struct kmapx_bytes *kmapx_attachment_add(struct kmapx_file_set *files,
					 const struct kmapx_owner *owner, const char *name);

/* Fails with the reason that was saved for doing without @feature, if there is one. */
int kmapx_attached_lack(const struct kmapx_snapshot *snap, enum kmapx_feature feature,
			struct kmapx_error *error);

/* Attaches the slide, unwind rows and code, and why any feature is missing. Returns 0 or -ENOMEM.
 */
int kmapx_attach_memory(struct kmapx_file_set *files, const struct kmapx_snapshot *snap);
/* Reads those of the three that @features has, and notes each that the file lacks. */
int kmapx_attached_memory_read(struct kmapx_snapshot *draft, unsigned int features,
			       struct kmapx_error *error);

#endif
