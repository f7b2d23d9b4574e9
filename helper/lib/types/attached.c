// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes types as attachments of a full file, and reads them back. */
#include <inttypes.h>

#include "format/attached.h"
#include "format/escape.h"
#include "lacking.h"
#include "types/types.h"
#include "util/lines.h"

#ifdef KMAPX_LACKS_LIBBPF
/* No types can have been read. */
int kmapx_types_attach(const struct kmapx_types *types, struct kmapx_file_set *files)
{
	return 0;
}
#else
#include <bpf/btf.h>

static int attach_btf(struct kmapx_file_set *files, const struct kmapx_owner *owner,
		      const struct btf *btf)
{
	const char *name = owner ? KMAPX_FULL_BTF : KMAPX_FULL_BASE_BTF;
	uint32_t size = 0;
	const void *raw = btf__raw_data(btf, &size);

	if (!raw)
		return -ENOMEM;
	return kmapx_attachment_put(files, owner, name, raw, size);
}

static int attach_variables(const struct kmapx_types *types, struct kmapx_file_set *files,
			    const struct kmapx_owner *owner)
{
	const struct kmapx_entry *entry;
	FILE *to = NULL;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		if (!*kmapx_type_of(types, owner, entry))
			continue;
		if (!to && !(to = kmapx_bytes_open(
				     kmapx_attachment_add(files, owner, KMAPX_FULL_VARIABLES))))
			return -ENOMEM;
		fprintf(to, "0x%" PRIx64 " %" PRIu32 " ", entry->address,
			*kmapx_type_of(types, owner, entry));
		kmapx_name_print(to, kmapx_entry_name(owner, entry), KMAPX_ESCAPE_TERMINAL);
		fputc('\n', to);
	}
	return to ? kmapx_bytes_close(to) : 0;
}

int kmapx_types_attach(const struct kmapx_types *types, struct kmapx_file_set *files)
{
	const struct kmapx_snapshot *snap = types->snap;
	int err;

	if ((types->char_is_signed &&
	     !kmapx_attachment_add(files, NULL, KMAPX_FULL_CHAR_IS_SIGNED)) ||
	    (types->lacks_declarations &&
	     !kmapx_attachment_add(files, NULL, KMAPX_FULL_NO_DECLARATIONS)))
		return -ENOMEM;
	err = attach_btf(files, NULL, types->base);
	for (size_t i = 0; !err && i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (btf__type_cnt(kmapx_btf_of(types, owner)) > btf__type_cnt(types->base))
			err = attach_btf(files, owner, kmapx_btf_of(types, owner));
		if (!err)
			err = attach_variables(types, files, owner);
	}
	return err;
}

/* A row is "ADDRESS ID NAME". */
static int take_variable(const struct kmapx_types *types, const struct kmapx_owner *owner,
			 struct kmapx_lines *lines, struct kmapx_error *error)
{
	const struct kmapx_entry *entry;
	struct kmapx_entry_run run;
	uint64_t address, id;
	char *fields[3];

	if (kmapx_split(lines->text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_hex(fields[0], &address) || !kmapx_parse_decimal(fields[1], &id) ||
	    id >= btf__type_cnt(kmapx_btf_of(types, owner)) || !kmapx_name_unescape(fields[2]))
		return kmapx_lines_fail(lines, error,
					"expected an address, a type and a name, for %s",
					owner->name);
	run = kmapx_symtab_range(owner->symtab, kmapx_moved_address(owner->snapshot, address), 1);
	kmapx_array_for_each(entry, &run)
		if (strcmp(kmapx_entry_name(owner, entry), fields[2]) == 0 &&
		    !*kmapx_type_of(types, owner, entry))
			*kmapx_type_of(types, owner, entry) = (uint32_t)id;
	return 0;
}

static int take_variables(const struct kmapx_types *types, const struct kmapx_owner *owner,
			  struct kmapx_error *error)
{
	const struct kmapx_bytes *bytes = kmapx_attachment_find(owner->snapshot, owner,
								KMAPX_FULL_VARIABLES);
	struct kmapx_stream stream;
	struct kmapx_lines lines;
	int got;

	if (!bytes)
		return 0;
	got = kmapx_stream_open_memory(&stream, owner->snapshot->origin, bytes, KMAPX_PLAIN, error);
	if (got || (got = kmapx_lines_init(&lines, &stream, error)))
		return got;
	while ((got = kmapx_lines_next(&lines, error)) > 0 &&
	       !(got = take_variable(types, owner, &lines, error)))
		;
	kmapx_lines_close(&lines);
	return got;
}

int kmapx_types_from_attachments(struct kmapx_types *types, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = types->snap;
	int err = 0;

	types->char_is_signed = kmapx_attachment_find(snap, NULL, KMAPX_FULL_CHAR_IS_SIGNED);
	types->lacks_declarations = kmapx_attachment_find(snap, NULL, KMAPX_FULL_NO_DECLARATIONS);
	for (size_t i = 0; !err && i < snap->owners.count; i++)
		err = take_variables(types, snap->owners.at[i], error);
	return err;
}
#endif
