/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A full file is an archive of the tables and of attachments: further files that hold types,
 * unwind rows and code. A snapshot keeps those as bytes, and its target reads them.
 */
#ifndef KMAPX_FORMAT_ATTACHED_H
#define KMAPX_FORMAT_ATTACHED_H

#include "model/snapshot.h"

/* The archive's one folder. */
#define KMAPX_FULL_FOLDER "kmapx"
/* The list of all other files in the folder. */
#define KMAPX_FULL_CONTENTS "contents"
/* The tables and the history, as "kmapx save" writes them. */
#define KMAPX_FULL_TABLES "tables"
/* The kernel's own BTF, on which the owners' types build. */
#define KMAPX_FULL_BASE_BTF "kernel.btf"
/* How far KASLR has moved the core. */
#define KMAPX_FULL_SLIDE "slide"
/* An owner's types, the types of its variables, its unwind rows, and its functions' entries. */
#define KMAPX_FULL_BTF "btf"
#define KMAPX_FULL_VARIABLES "variables"
#define KMAPX_FULL_UNWIND "unwind"
#define KMAPX_FULL_ENTRIES "entries"
/* Files that hold the reason why something could not be saved. */
#define KMAPX_FULL_NO_TYPES "no-types"
#define KMAPX_FULL_NO_MEMORY "no-memory"
#define KMAPX_FULL_NO_SLIDE "no-slide"
#define KMAPX_FULL_NO_CODE "no-code"
#define KMAPX_FULL_NO_UNWIND "no-unwind"
/* Empty files, which state a fact by being there. */
#define KMAPX_FULL_CHAR_IS_SIGNED "char-is-signed"
/* An empty file that "kmapx keep" adds until it is stopped, so that a crash leaves it behind. */
#define KMAPX_FULL_STILL_RUNNING "still-running"
/* The most that a full file's members may add up to. Real ones have less than a tenth of that. */
#define KMAPX_FULL_SIZE_MAX ((size_t)1 << 30)

/* Whether a path within a full file's folder is one that this release reads. */
bool kmapx_full_file_knows(const char *name);

/* Returns @owner's attachment of that @name, or with no @owner the snapshot's own; or NULL. */
const struct kmapx_bytes *kmapx_attachment_find(const struct kmapx_snapshot *snap,
						const struct kmapx_owner *owner, const char *name);
/*
 * Adds an empty attachment for @owner, which may be NULL. Returns its bytes, which stay where they
 * are until the next is added; or NULL without memory.
 */
struct kmapx_bytes *kmapx_attachment_add(struct kmapx_file_set *files,
					 const struct kmapx_owner *owner, const char *name);
/* Adds an attachment that has a copy of @size bytes. Returns 0 or -ENOMEM. */
int kmapx_attachment_put(struct kmapx_file_set *files, const struct kmapx_owner *owner,
			 const char *name, const void *from, size_t size);

/*
 * Fails with -ENODATA, for something that is not attached. The message quotes the attachment called
 * @reason, if there is one.
 */
int kmapx_attachment_explain(const struct kmapx_snapshot *snap, const char *reason,
			     struct kmapx_error *error);

struct kmapx_attachment_name {
	char text[32];
};

/* Returns the name of the attachment in which @region's owner has that region's code. */
struct kmapx_attachment_name kmapx_code_attachment_name(const struct kmapx_region *region);

#endif
