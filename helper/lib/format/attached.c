// SPDX-License-Identifier: LGPL-2.1-or-later
/* Names the attachments of a full file, and writes and reads those that came from memory. */
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

#include "format/attached.h"
#include "format/escape.h"
#include "model/machine.h"

#define UNWIND_ROW_SIZE 20

/* Each of these files has the reason why its feature is missing. */
static const char *const reasons[KMAPX_NR_FEATURES] = {
	[KMAPX_TYPES] = "no-types", [KMAPX_MEMORY] = "no-memory", [KMAPX_SLIDE] = "no-slide",
	[KMAPX_CODE] = "no-code",   [KMAPX_UNWIND] = "no-unwind",
};

bool kmapx_full_file_knows(const char *name)
{
	static const char *const patterns[] = {
		KMAPX_FULL_CONTENTS,
		KMAPX_FULL_TABLES,
		KMAPX_FULL_BASE_BTF,
		"slide",
		KMAPX_FULL_CHAR_IS_SIGNED,
		KMAPX_FULL_NO_DECLARATIONS,
		"owners/*.btf",
		"owners/*.variables",
		"owners/*.unwind",
		"owners/*.code.0x*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], name, FNM_PATHNAME) == 0)
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i] && strcmp(reasons[i], name) == 0)
			return true;
	return false;
}

/* Such as "slide" or "owners/xfs.unwind". One that is too long is cut, and so is not found. */
static void format_path(char path[PATH_MAX], const struct kmapx_owner *owner, const char *name)
{
	FILE *to = fmemopen(memset(path, 0, PATH_MAX), PATH_MAX - 1, "w");

	if (!to)
		return;
	if (owner) {
		fputs("owners/", to);
		kmapx_name_print(to, owner->name,
				 KMAPX_ESCAPE_TERMINAL | KMAPX_ESCAPE_SLASH |
					 kmapx_owner_escape(owner));
		fputc('.', to);
	}
	fputs(name, to);
	fclose(to);
}

const struct kmapx_bytes *kmapx_attachment_find(const struct kmapx_snapshot *snap,
						const struct kmapx_owner *owner, const char *name)
{
	char path[PATH_MAX];

	format_path(path, owner, name);
	return kmapx_file_set_find(kmapx_attachments(snap), path);
}

struct kmapx_bytes *kmapx_attachment_add(struct kmapx_file_set *files,
					 const struct kmapx_owner *owner, const char *name)
{
	char path[PATH_MAX];

	format_path(path, owner, name);
	return kmapx_file_set_add(files, path);
}

int kmapx_attached_lack(const struct kmapx_snapshot *snap, enum kmapx_feature feature,
			struct kmapx_error *error)
{
	const struct kmapx_bytes *reason = kmapx_attachment_find(snap, NULL, reasons[feature]);
	const char *text = reason && reason->data.count ? (const char *)reason->data.at : "";

	if (!reason)
		return 0;
	return kmapx_fail(error, ENODATA, "when %s was saved, %.*s", snap->origin,
			  (int)strnlen(text, reason->data.count), text);
}

static int attach_text(struct kmapx_file_set *files, const char *name, const char *text)
{
	struct kmapx_bytes *bytes = kmapx_attachment_add(files, NULL, name);

	if (bytes)
		kmapx_bytes_put(bytes, text, strlen(text));
	return !bytes || bytes->failed ? -ENOMEM : 0;
}

/* An address is given by its distance from the last, which compresses to a fraction. */
static int attach_unwind(struct kmapx_file_set *files, const struct kmapx_owner *owner)
{
	struct kmapx_bytes *bytes = kmapx_attachment_add(files, owner, "unwind");
	const struct kmapx_unwind_row *row;
	uint64_t last = 0;

	if (!bytes)
		return -ENOMEM;
	kmapx_array_for_each(row, &owner->unwind.rows) {
		uint8_t *at = kmapx_bytes_extend(bytes, UNWIND_ROW_SIZE);

		if (!at)
			return -ENOMEM;
		kmapx_store(at, row->address - last, 8, false);
		kmapx_store(at + 8, (uint16_t)row->sp_offset, 2, false);
		kmapx_store(at + 10, (uint16_t)row->bp_offset, 2, false);
		kmapx_store(at + 12, (uint16_t)row->return_offset, 2, false);
		kmapx_store(at + 14, row->chain_offset, 2, false);
		at[16] = row->sp_register;
		at[17] = row->bp_register;
		at[18] = row->type;
		at[19] = row->switches_stack;
		last = row->address;
	}
	return 0;
}

static int read_unwind_rows(struct kmapx_owner *owner, const struct kmapx_bytes *bytes,
			    struct kmapx_error *error)
{
	size_t count = bytes->data.count / UNWIND_ROW_SIZE;
	bool is_valid = bytes->data.count % UNWIND_ROW_SIZE == 0;
	uint64_t address = 0;

	if (kmapx_array_reserve(&owner->unwind.rows, count))
		return kmapx_fail_memory(error);
	for (size_t i = 0; is_valid && i < count; i++) {
		const uint8_t *at = bytes->data.at + i * UNWIND_ROW_SIZE;

		address += kmapx_load(at, 8, false);
		is_valid = at[16] < KMAPX_NR_ORC_REGISTERS && at[17] < KMAPX_NR_ORC_REGISTERS &&
			   at[18] <= KMAPX_ORC_REGS_PARTIAL;
		owner->unwind.rows.at[owner->unwind.rows.count++] = (struct kmapx_unwind_row){
			.address = address,
			.sp_offset = (int16_t)kmapx_load(at + 8, 2, false),
			.bp_offset = (int16_t)kmapx_load(at + 10, 2, false),
			.return_offset = (int16_t)kmapx_load(at + 12, 2, false),
			.chain_offset = (uint16_t)kmapx_load(at + 14, 2, false),
			.sp_register = at[16],
			.bp_register = at[17],
			.type = at[18],
			.switches_stack = at[19],
		};
	}
	return is_valid ? 0 :
			  kmapx_fail(error, EINVAL, "%s: the unwind rows of %s are damaged",
				     owner->snapshot->origin, owner->name);
}

struct code_name {
	char text[32];
};

static struct code_name code_name(const struct kmapx_region *region)
{
	struct code_name name;

	snprintf(name.text, sizeof(name.text), "code.0x%" PRIx64, region->start);
	return name;
}

static int attach_code(struct kmapx_file_set *files, const struct kmapx_region *region)
{
	struct kmapx_bytes *bytes = kmapx_attachment_add(files, region->owner,
							 code_name(region).text);

	if (bytes)
		kmapx_bytes_put(bytes, region->code, region->size);
	return !bytes || bytes->failed ? -ENOMEM : 0;
}

int kmapx_attach_memory(struct kmapx_file_set *files, const struct kmapx_snapshot *snap)
{
	char slide[32];
	int err = 0;

	snprintf(slide, sizeof(slide), "0x%" PRIx64, snap->slide);
	if (!snap->lacks[KMAPX_MEMORY] && !snap->lacks[KMAPX_SLIDE])
		err = attach_text(files, "slide", slide);
	for (size_t i = 0; !err && i < KMAPX_NR_FEATURES; i++)
		if (reasons[i] && snap->lacks[i])
			err = attach_text(files, reasons[i], snap->lacks[i]->message);
	for (size_t i = 0; !err && i < snap->owners.count; i++)
		if (snap->owners.at[i]->unwind.rows.count)
			err = attach_unwind(files, snap->owners.at[i]);
	for (size_t i = 0; !err && i < snap->regions.count; i++)
		if (snap->regions.at[i].code)
			err = attach_code(files, &snap->regions.at[i]);
	return err;
}

/* The next three return -ENODATA if the file has nothing of the kind. */
static int read_slide(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	const struct kmapx_bytes *bytes = kmapx_attachment_find(draft, NULL, "slide");
	char text[32] = "";

	if (!bytes)
		return -ENODATA;
	if (bytes->data.count && bytes->data.count < sizeof(text))
		memcpy(text, bytes->data.at, bytes->data.count);
	return kmapx_parse_hex(text, &draft->slide) ?
		       0 :
		       kmapx_fail(error, EINVAL, "%s: its slide is no hex number", draft->origin);
}

static int read_code(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	struct kmapx_region *region;
	int err = -ENODATA;

	kmapx_array_for_each(region, &draft->regions) {
		const struct kmapx_bytes *bytes = kmapx_attachment_find(draft, region->owner,
									code_name(region).text);

		if (!bytes || !kmapx_region_is_placed(region))
			continue;
		if (bytes->data.count != region->size)
			return kmapx_fail(error, EINVAL, "%s: the code of %s has the wrong size",
					  draft->origin, region->owner->name);
		region->code = malloc(region->size);
		if (!region->code)
			return kmapx_fail_memory(error);
		memcpy(region->code, bytes->data.at, region->size);
		err = 0;
	}
	draft->hides_hypervisor = !err && kmapx_machine_is(&draft->kernel, EM_AARCH64) &&
				  draft->kernel.protected_kvm != KMAPX_PROTECTED_KVM_OFF;
	return err;
}

static int read_unwind(struct kmapx_snapshot *draft, struct kmapx_error *error)
{
	int err = -ENODATA;

	for (size_t i = 0; (!err || err == -ENODATA) && i < draft->owners.count; i++) {
		const struct kmapx_bytes *bytes = kmapx_attachment_find(draft, draft->owners.at[i],
									"unwind");

		if (bytes)
			err = read_unwind_rows(draft->owners.at[i], bytes, error);
	}
	return err;
}

int kmapx_attached_memory_read(struct kmapx_snapshot *draft, unsigned int features,
			       struct kmapx_error *error)
{
	static int (*const readers[])(struct kmapx_snapshot *, struct kmapx_error *) = {
		[KMAPX_SLIDE] = read_slide, [KMAPX_CODE] = read_code, [KMAPX_UNWIND] = read_unwind
	};
	enum kmapx_feature each = KMAPX_MEMORY;
	int err = features < KMAPX_FEATURE_BIT(each) ? 0 : kmapx_attached_lack(draft, each, error);

	if (err)
		return kmapx_draft_lack(draft, each, err, error) ? kmapx_fail_memory(error) : 0;
	for (each = KMAPX_SLIDE; !err && each <= KMAPX_UNWIND; each++) {
		if (!(features & KMAPX_FEATURE_BIT(each)))
			continue;
		err = readers[each](draft, error);
		if (err != -ENODATA)
			continue;
		if (!kmapx_attached_lack(draft, each, error))
			kmapx_error_set(error, "%s was saved without", draft->origin);
		err = kmapx_draft_lack(draft, each, err, error) ? kmapx_fail_memory(error) : 0;
	}
	return err;
}
