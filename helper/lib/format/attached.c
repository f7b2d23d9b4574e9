// SPDX-License-Identifier: LGPL-2.1-or-later
/* Names the attachments of a full file, and finds and adds them. */
#include <fnmatch.h>
#include <inttypes.h>

#include "format/attached.h"
#include "format/escape.h"

bool kmapx_full_file_knows(const char *name)
{
	static const char *const patterns[] = {
		KMAPX_FULL_CONTENTS,	   KMAPX_FULL_TABLES,	     KMAPX_FULL_BASE_BTF,
		KMAPX_FULL_SLIDE,	   KMAPX_FULL_NO_TYPES,	     KMAPX_FULL_NO_MEMORY,
		KMAPX_FULL_NO_SLIDE,	   KMAPX_FULL_NO_CODE,	     KMAPX_FULL_NO_UNWIND,
		KMAPX_FULL_CHAR_IS_SIGNED, KMAPX_FULL_STILL_RUNNING, "owners/*.btf",
		"owners/*.variables",	   "owners/*.unwind",	     "owners/*.entries",
		"owners/*.code.0x*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], name, FNM_PATHNAME) == 0)
			return true;
	return false;
}

/* Returns a path to free(), such as "slide" or "owners/xfs.unwind"; or NULL without memory. */
static char *attachment_path(const struct kmapx_owner *owner, const char *name)
{
	struct kmapx_bytes path = { 0 };
	FILE *to = kmapx_bytes_open(&path);

	if (!to)
		return NULL;
	if (owner) {
		unsigned int escape = KMAPX_ESCAPE_TERMINAL | KMAPX_ESCAPE_SLASH;

		fputs("owners/", to);
		kmapx_name_print(to, owner->name, escape | kmapx_owner_escape(owner));
		fputc('.', to);
	}
	fputs(name, to);
	return kmapx_bytes_close_text(to, &path);
}

const struct kmapx_bytes *kmapx_attachment_find(const struct kmapx_snapshot *snap,
						const struct kmapx_owner *owner, const char *name)
{
	char *path = attachment_path(owner, name);
	const struct kmapx_bytes *bytes;

	if (!path)
		return NULL;
	bytes = kmapx_file_set_find(snap->attachments, path);
	free(path);
	return bytes;
}

struct kmapx_bytes *kmapx_attachment_add(struct kmapx_file_set *files,
					 const struct kmapx_owner *owner, const char *name)
{
	char *path = attachment_path(owner, name);
	struct kmapx_bytes *bytes;

	if (!path)
		return NULL;
	bytes = kmapx_file_set_add(files, path);
	free(path);
	return bytes;
}

int kmapx_attachment_put(struct kmapx_file_set *files, const struct kmapx_owner *owner,
			 const char *name, const void *from, size_t size)
{
	struct kmapx_bytes *bytes = kmapx_attachment_add(files, owner, name);

	if (!bytes)
		return -ENOMEM;
	kmapx_bytes_put(bytes, from, size);
	return bytes->failed ? -ENOMEM : 0;
}

int kmapx_attachment_explain(const struct kmapx_snapshot *snap, const char *reason,
			     struct kmapx_error *error)
{
	const struct kmapx_bytes *text = kmapx_attachment_find(snap, NULL, reason);

	if (text && text->data.count)
		return kmapx_fail(error, ENODATA, "when %s was saved, %.*s", snap->origin,
				  (int)text->data.count, (const char *)text->data.at);
	if (strcmp(reason, KMAPX_FULL_NO_CODE) == 0)
		return kmapx_fail(
			error, ENODATA,
			"%s was saved without the kernel's code, which only 'kmapx save --code' includes",
			snap->origin);
	return kmapx_fail(error, ENODATA, "%s was saved without them", snap->origin);
}

struct kmapx_attachment_name kmapx_code_attachment_name(const struct kmapx_region *region)
{
	struct kmapx_attachment_name name;

	snprintf(name.text, sizeof(name.text), "code.0x%" PRIx64, region->start);
	return name;
}
