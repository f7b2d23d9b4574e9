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

	return raw ? kmapx_attachment_put(files, owner, name, raw, size) : -ENOMEM;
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

/* Cuts up @row. Returns false if it is malformed. */
static bool apply_row(const struct kmapx_types *types, const struct kmapx_owner *owner, char *row)
{
	struct kmapx_entry_run candidates;
	const struct kmapx_entry *entry;
	uint64_t address, id;
	char *fields[3];

	if (kmapx_split(row, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_hex(fields[0], &address) || !kmapx_parse_decimal(fields[1], &id) ||
	    !kmapx_name_unescape(fields[2]) || id >= btf__type_cnt(kmapx_btf_of(types, owner)))
		return false;

	address = kmapx_moved_address(owner->snapshot, address);
	candidates = kmapx_symtab_range(owner->symtab, address, 1);
	kmapx_array_for_each(entry, &candidates) {
		uint32_t *entry_type = kmapx_type_of(types, owner, entry);

		if (!*entry_type && strcmp(kmapx_entry_name(owner, entry), fields[2]) == 0)
			*entry_type = (uint32_t)id;
	}
	return true;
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
	while ((err = kmapx_lines_next(&lines, error)) > 0) {
		if (!apply_row(types, owner, lines.text)) {
			err = kmapx_lines_fail(&lines, error,
					       "expected an address, a type and a name, for %s",
					       owner->name);
			break;
		}
	}
	kmapx_lines_close(&lines);
	return err;
}

int kmapx_types_from_attachments(struct kmapx_types *types, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = types->snap;

	types->char_is_signed = kmapx_attachment_find(snap, NULL, KMAPX_FULL_CHAR_IS_SIGNED);
	for (size_t i = 0; i < snap->owners.count; i++) {
		int err = read_variables(types, snap->owners.at[i], error);

		if (err)
			return err;
	}
	return 0;
}
