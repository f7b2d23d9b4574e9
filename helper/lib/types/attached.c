// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Writes types as attachments of a full file: the BTF, and for each owner a list of its variables
 * in rows of "ADDRESS ID NAME". Reads those lists back; the full file's target reads the BTF.
 */
#include <bpf/btf.h>
#include <inttypes.h>

#include "format/attached.h"
#include "format/escape.h"
#include "types/types.h"
#include "util/lines.h"

/* @owner is NULL for the base. Returns 0 or -ENOMEM. */
static int attach_btf(struct kmapx_file_set *files, const struct kmapx_owner *owner,
		      const char *name, const struct btf *btf)
{
	uint32_t size = 0;
	const void *raw = btf__raw_data(btf, &size);

	if (!raw)
		return -ENOMEM;
	return kmapx_attachment_put(files, owner, name, raw, size);
}

static bool has_typed_variable(const struct kmapx_types *types, const struct kmapx_owner *owner)
{
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &owner->symtab->entries)
		if (*kmapx_type_of(types, owner, entry))
			return true;
	return false;
}

/* Returns 0 or -ENOMEM. */
static int attach_variables(const struct kmapx_types *types, struct kmapx_file_set *files,
			    const struct kmapx_owner *owner)
{
	FILE *to = kmapx_bytes_open(kmapx_attachment_add(files, owner, KMAPX_FULL_VARIABLES));
	const struct kmapx_entry *entry;

	if (!to)
		return -ENOMEM;
	kmapx_array_for_each(entry, &owner->symtab->entries) {
		uint32_t id = *kmapx_type_of(types, owner, entry);

		if (!id)
			continue;
		fprintf(to, "0x%" PRIx64 " %" PRIu32 " ", entry->address, id);
		kmapx_name_print(to, kmapx_entry_name(owner, entry), KMAPX_ESCAPE_TERMINAL);
		fputc('\n', to);
	}
	return kmapx_bytes_close(to);
}

int kmapx_types_attach(const struct kmapx_types *types, struct kmapx_file_set *files)
{
	const struct kmapx_snapshot *snap = types->snap;

	/* An empty attachment stands for a flag that is set. */
	if (types->char_is_signed && !kmapx_attachment_add(files, NULL, KMAPX_FULL_CHAR_IS_SIGNED))
		return -ENOMEM;
	if (types->lacks_declarations &&
	    !kmapx_attachment_add(files, NULL, KMAPX_FULL_NO_DECLARATIONS))
		return -ENOMEM;
	if (attach_btf(files, NULL, KMAPX_FULL_BASE_BTF, types->base))
		return -ENOMEM;

	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (kmapx_types_has_own(types, owner) &&
		    attach_btf(files, owner, KMAPX_FULL_BTF, kmapx_btf_of(types, owner)))
			return -ENOMEM;
		if (has_typed_variable(types, owner) && attach_variables(types, files, owner))
			return -ENOMEM;
	}
	return 0;
}

struct row {
	uint64_t address, id;
	const char *name;
};

/* Cuts up @text, into which the row's name then points. Returns whether it is well formed. */
static bool parse_row(char *text, struct row *row)
{
	char *fields[3];

	if (kmapx_split(text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields))
		return false;
	row->name = fields[2];
	return kmapx_parse_hex(fields[0], &row->address) &&
	       kmapx_parse_decimal(fields[1], &row->id) && kmapx_name_unescape(fields[2]);
}

static void apply_row(const struct kmapx_types *types, const struct kmapx_owner *owner,
		      const struct row *row)
{
	uint64_t address = kmapx_moved_address(owner->snapshot, row->address);
	struct kmapx_entry_run candidates = kmapx_symtab_range(owner->symtab, address, 1);
	const struct kmapx_entry *entry;

	kmapx_array_for_each(entry, &candidates) {
		uint32_t *id = kmapx_type_of(types, owner, entry);

		if (!*id && strcmp(kmapx_entry_name(owner, entry), row->name) == 0)
			*id = (uint32_t)row->id;
	}
}

static int read_rows(const struct kmapx_types *types, const struct kmapx_owner *owner,
		     struct kmapx_lines *lines, struct kmapx_error *error)
{
	uint32_t nr_types = btf__type_cnt(kmapx_btf_of(types, owner));
	struct row row;
	int got;

	while ((got = kmapx_lines_next(lines, error)) > 0) {
		if (!parse_row(lines->text, &row) || row.id >= nr_types)
			return kmapx_lines_fail(lines, error,
						"expected an address, a type and a name, for %s",
						owner->name);
		apply_row(types, owner, &row);
	}
	return got;
}

static int read_variables(const struct kmapx_types *types, const struct kmapx_owner *owner,
			  struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = owner->snapshot;
	const struct kmapx_bytes *list = kmapx_attachment_find(snap, owner, KMAPX_FULL_VARIABLES);
	struct kmapx_stream stream;
	struct kmapx_lines lines;
	int err;

	if (!list)
		return 0;
	err = kmapx_stream_open_memory(&stream, snap->origin, list, KMAPX_PLAIN, error);
	if (err)
		return err;
	err = kmapx_lines_init(&lines, &stream, error);
	if (err)
		return err;
	err = read_rows(types, owner, &lines, error);
	kmapx_lines_close(&lines);
	return err;
}

int kmapx_types_from_attachments(struct kmapx_types *types, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = types->snap;

	types->char_is_signed = kmapx_attachment_find(snap, NULL, KMAPX_FULL_CHAR_IS_SIGNED);
	types->lacks_declarations = kmapx_attachment_find(snap, NULL, KMAPX_FULL_NO_DECLARATIONS);
	for (size_t i = 0; i < snap->owners.count; i++) {
		int err = read_variables(types, snap->owners.at[i], error);

		if (err)
			return err;
	}
	return 0;
}
