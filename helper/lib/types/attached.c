// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes types as attachments of a full file, and reads them back. */
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/attached.h"
#include "format/escape.h"
#include "lacking.h"
#include "types/types.h"
#include "util/lines.h"

#ifdef KMAPX_LACKS_LIBBPF
/* No types can have been read. */
int kmapx_attach_types(struct kmapx_file_set *files, const struct kmapx_snapshot *snap)
{
	return 0;
}
#else
#include <bpf/btf.h>

static int attach_btf(struct kmapx_file_set *files, const struct kmapx_owner *owner,
		      const struct btf *btf)
{
	struct kmapx_bytes *bytes = kmapx_attachment_add(files, owner,
							 owner ? "btf" : KMAPX_FULL_BASE_BTF);
	uint32_t size = 0;
	const void *raw = btf__raw_data(btf, &size);

	if (bytes && raw)
		kmapx_bytes_put(bytes, raw, size);
	return !bytes || !raw || bytes->failed ? -ENOMEM : 0;
}

static int attach_variables(struct kmapx_file_set *files, const struct kmapx_owner *owner)
{
	const struct kmapx_entry *entry;
	FILE *to = NULL;

	kmapx_array_for_each(entry, &owner->symtab->entries) {
		if (!*kmapx_type_of(owner, entry))
			continue;
		if (!to &&
		    !(to = kmapx_bytes_open(kmapx_attachment_add(files, owner, "variables"))))
			return -ENOMEM;
		fprintf(to, "0x%" PRIx64 " %" PRIu32 " ", entry->address,
			*kmapx_type_of(owner, entry));
		kmapx_name_print(to, kmapx_entry_name(owner, entry), KMAPX_ESCAPE_TERMINAL);
		fputc('\n', to);
	}
	return to ? kmapx_bytes_close(to) : 0;
}

int kmapx_attach_types(struct kmapx_file_set *files, const struct kmapx_snapshot *snap)
{
	int err;

	if (!snap->base_types || snap->lacks[KMAPX_TYPES])
		return 0;
	if ((snap->char_is_signed &&
	     !kmapx_attachment_add(files, NULL, KMAPX_FULL_CHAR_IS_SIGNED)) ||
	    (snap->lacks_declarations &&
	     !kmapx_attachment_add(files, NULL, KMAPX_FULL_NO_DECLARATIONS)))
		return -ENOMEM;
	err = attach_btf(files, NULL, snap->base_types);
	for (size_t i = 0; !err && i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];

		if (btf__type_cnt(owner->types) > btf__type_cnt(snap->base_types))
			err = attach_btf(files, owner, owner->types);
		if (!err)
			err = attach_variables(files, owner);
	}
	return err;
}

/* Before release 1.4, libbpf reads BTF that builds on other BTF only from a path. */
static struct btf *parse_btf(const struct kmapx_bytes *bytes, struct btf *base)
{
	int fd = memfd_create("btf", MFD_CLOEXEC);
	struct kmapx_error ignored;
	struct btf *btf = NULL;
	char path[32];

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (kmapx_write_all(fd, bytes->data.at, bytes->data.count, &ignored) == 0)
		btf = btf__parse_raw_split(path, base);
	close(fd);
	return btf;
}

int kmapx_attached_btf_read(const struct kmapx_snapshot *snap, const struct kmapx_owner *owner,
			    struct btf **btf, struct kmapx_error *error)
{
	const struct kmapx_bytes *bytes =
		kmapx_attachment_find(snap, owner, owner ? "btf" : KMAPX_FULL_BASE_BTF);
	const char *whose = owner ? owner->name : "the kernel";

	if (!bytes)
		return 0;
	*btf = parse_btf(bytes, owner ? snap->base_types : NULL);
	if (!*btf)
		return kmapx_fail_errno(error, "%s: libbpf cannot read the BTF of %s", snap->origin,
					whose);
	btf__set_pointer_size(*btf, snap->kernel.bits / 8);
	return kmapx_btf_is_sound(*btf) ? 0 :
					  kmapx_fail(error, EINVAL, "%s: the BTF of %s is damaged",
						     snap->origin, whose);
}

/* A row is "ADDRESS ID NAME". */
static int take_variable(const struct kmapx_owner *owner, struct kmapx_lines *lines,
			 struct kmapx_error *error)
{
	const struct kmapx_entry *entry;
	struct kmapx_entry_run run;
	uint64_t address, id;
	char *fields[3];

	if (kmapx_split(lines->text, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields) ||
	    !kmapx_parse_hex(fields[0], &address) || !kmapx_parse_decimal(fields[1], &id) ||
	    id >= btf__type_cnt(owner->types) || !kmapx_name_unescape(fields[2]))
		return kmapx_lines_fail(lines, error,
					"expected an address, a type and a name, for %s",
					owner->name);
	run = kmapx_symtab_range(owner->symtab, kmapx_moved_address(owner->snapshot, address), 1);
	kmapx_array_for_each(entry, &run)
		if (strcmp(kmapx_entry_name(owner, entry), fields[2]) == 0 &&
		    !*kmapx_type_of(owner, entry))
			*kmapx_type_of(owner, entry) = (uint32_t)id;
	return 0;
}

static int take_variables(const struct kmapx_owner *owner, struct kmapx_error *error)
{
	const struct kmapx_bytes *bytes = kmapx_attachment_find(owner->snapshot, owner,
								"variables");
	struct kmapx_stream stream;
	struct kmapx_lines lines;
	int got;

	if (!bytes)
		return 0;
	got = kmapx_stream_open_memory(&stream, owner->snapshot->origin, bytes, KMAPX_PLAIN, error);
	if (got || (got = kmapx_lines_init(&lines, &stream, error)))
		return got;
	while ((got = kmapx_lines_next(&lines, error)) > 0 &&
	       !(got = take_variable(owner, &lines, error)))
		;
	kmapx_lines_close(&lines);
	return got;
}

int kmapx_types_from_attachments(struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	int err = 0;

	snap->char_is_signed = kmapx_attachment_find(snap, NULL, KMAPX_FULL_CHAR_IS_SIGNED);
	snap->lacks_declarations = kmapx_attachment_find(snap, NULL, KMAPX_FULL_NO_DECLARATIONS);
	for (size_t i = 0; !err && i < snap->owners.count; i++)
		err = take_variables(snap->owners.at[i], error);
	return err;
}
#endif
