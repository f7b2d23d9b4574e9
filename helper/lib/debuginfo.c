// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads a snapshot's types, code, unwind rows and slide from its target, and saves them again. */
#include <inttypes.h>

#include "debuginfo.h"
#include "format/attached.h"
#include "model/machine.h"
#include "procfs/system.h"
#include "target/target.h"

/* No kernel and no module has as much code as this. */
#define CODE_SIZE_MAX ((uint64_t)1 << 30)

/* A kernel that can't move gives no offset. */
static int read_slide(struct kmapx_debuginfo *debug, const struct kmapx_target *target,
		      struct kmapx_error *error)
{
	char *text;
	int err = kmapx_target_info(target, "KERNELOFFSET", &text, error);

	if (err)
		return err;
	if (text && !kmapx_parse_hex(text, &debug->slide))
		err = kmapx_fail(error, EBADMSG, "%s: its KASLR offset (slide) is not a hex number",
				 target->name);
	free(text);
	return err;
}

/*
 * Generated code is left out: nothing tells when it is freed, and its memory may be data by now.
 * So is a module whose end is only a bound, and init code unless the kernel stands still.
 */
static bool has_steady_code(const struct kmapx_region *region)
{
	const struct kmapx_owner *owner = region->owner;

	if (!kmapx_region_is_code(region) || !region->size)
		return false;
	if (region->kind == KMAPX_INIT_TEXT && !owner->snapshot->memory)
		return false;
	if (owner->type == KMAPX_OWNER_MODULE)
		return owner->snapshot->caps.has_exact_regions;
	return kmapx_owner_is_core(owner);
}

/* Whether @region is code that has unwind rows, as thunks and trampolines have not. */
static bool has_functions(const struct kmapx_region *region)
{
	if (region->kind == KMAPX_INIT_TEXT)
		return region->owner->snapshot->memory != NULL;
	return region->kind == KMAPX_TEXT;
}

/* Sets *@code, to free(). On failure it is NULL. */
static int read_region(const struct kmapx_target *target, const struct kmapx_region *region,
		       uint8_t **code, struct kmapx_error *error)
{
	int err;

	*code = NULL;
	if (region->size > CODE_SIZE_MAX)
		return kmapx_fail(error, EBADMSG, "%s is corrupt: it gives %s over 1 GiB of code",
				  target->name, region->owner->name);
	*code = malloc(region->size);
	if (!*code)
		return kmapx_fail_memory(error);
	err = kmapx_target_read_code(target, region, *code, error);
	if (err) {
		free(*code);
		*code = NULL;
	}
	return err;
}

static void drop_code(struct kmapx_debuginfo *debug, const struct kmapx_region *region)
{
	uint8_t **code = &debug->code[region - debug->snap->regions.at];

	free(*code);
	*code = NULL;
}

/* Memory that a dump lacks costs only the @owner that it is of. Returns any other error. */
static int spare_the_rest(struct kmapx_debuginfo *debug, const struct kmapx_owner *owner, int err,
			  struct kmapx_error *error)
{
	if (err != -ENODATA || !debug->snap->caps.is_dumped)
		return err;
	if (debug->incomplete)
		return 0;
	kmapx_error_prefix(error, "%s", owner->name);
	return kmapx_error_save(&debug->incomplete, error) ? kmapx_fail_memory(error) : 0;
}

/* A full file lacks the code of a module that went while it was saved, and may lack all code. */
static int read_code(struct kmapx_debuginfo *debug, const struct kmapx_target *target,
		     struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	bool has_any = false;
	int err = 0;

	for (size_t i = 0; i < snap->regions.count; i++) {
		if (!has_steady_code(&snap->regions.at[i]))
			continue;
		err = read_region(target, &snap->regions.at[i], &debug->code[i], error);
		if (!err)
			has_any = true;
		err = spare_the_rest(debug, snap->regions.at[i].owner, err, error);
		if (err && err != -ENODATA)
			goto drop_all;
	}
	if (!has_any)
		return err;
	debug->hides_hypervisor = target->hides_hypervisor;
	return 0;

drop_all:
	for (size_t i = 0; i < snap->regions.count; i++)
		drop_code(debug, &snap->regions.at[i]);
	return err;
}

/* Where one owner's two ORC sections lie. */
struct orc_place {
	uint64_t ips, entries;
	size_t count;
};

static struct orc_place find_core_orc(const struct kmapx_snapshot *snap)
{
	struct orc_place place = { .ips = kmapx_core_address(snap, "__start_orc_unwind_ip"),
				   .entries = kmapx_core_address(snap, "__start_orc_unwind") };
	uint64_t end = kmapx_core_address(snap, "__stop_orc_unwind_ip");

	if (place.ips && place.entries && end > place.ips)
		place.count = (end - place.ips) / KMAPX_ORC_IP_SIZE;
	return place;
}

/* The sections' sizes are bounds, so the table may seem to go on into padding. */
static struct orc_place find_module_orc(const struct kmapx_owner *module)
{
	const struct kmapx_section *ips = kmapx_owner_section(module, ".orc_unwind_ip");
	const struct kmapx_section *entries = kmapx_owner_section(module, ".orc_unwind");

	if (!ips || !entries)
		return (struct orc_place){ 0 };
	return (struct orc_place){
		.ips = ips->start,
		.entries = entries->start,
		.count = kmapx_min(ips->size / KMAPX_ORC_IP_SIZE,
				   entries->size / KMAPX_ORC_ENTRY_SIZE),
	};
}

/* A @layout that is unknown is learnt from this table. */
static int add_orc(struct kmapx_unwind *unwind, const struct kmapx_target *target,
		   struct orc_place place, struct kmapx_orc_layout *layout,
		   struct kmapx_error *error)
{
	size_t ips_size = place.count * KMAPX_ORC_IP_SIZE;
	uint8_t *copy = calloc(place.count, KMAPX_ORC_IP_SIZE + KMAPX_ORC_ENTRY_SIZE);
	struct kmapx_orc_table table = { .ips = copy,
					 .ips_address = place.ips,
					 .count = place.count };
	int err;

	if (!copy)
		return kmapx_fail_memory(error);
	table.entries = copy + ips_size;
	err = kmapx_target_read(target, place.ips, copy, ips_size, error);
	if (err)
		goto out;
	err = kmapx_target_read(target, place.entries, copy + ips_size,
				place.count * KMAPX_ORC_ENTRY_SIZE, error);
	if (err)
		goto out;
	if (!kmapx_orc_layout_is_known(layout)) {
		err = kmapx_orc_detect(&table, layout, error);
		if (err)
			goto out;
	}
	err = kmapx_orc_add(unwind, &table, layout, error);
out:
	free(copy);
	return err;
}

/* Drops a module's rows that are for freed init code, or are padding. Returns 0 or -ENOMEM. */
static int confine_to_code(struct kmapx_unwind *unwind, const struct kmapx_owner *module)
{
	const struct kmapx_region *region;
	size_t nr_kept = 0;

	for (size_t i = 0; i < unwind->rows.count; i++) {
		region = kmapx_owner_region_at(module, unwind->rows.at[i].address);
		if (region && has_functions(region))
			unwind->rows.at[nr_kept++] = unwind->rows.at[i];
	}
	unwind->rows.count = nr_kept;
	kmapx_owner_for_each_region(region, module) {
		const struct kmapx_unwind_row end = { .address = region->start + region->size,
						      .type = KMAPX_ORC_UNDEFINED };

		if (has_functions(region) && kmapx_array_push(&unwind->rows, end))
			return -ENOMEM;
	}
	return 0;
}

static int read_orc(struct kmapx_debuginfo *debug, const struct kmapx_target *target,
		    struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	struct kmapx_orc_layout layout = snap->kernel.orc;
	int err;

	err = add_orc(&debug->unwind[kmapx_core(snap)->index], target, find_core_orc(snap), &layout,
		      error);
	if (err)
		return err;
	if (kmapx_fill_orc_gaps(&debug->unwind[kmapx_core(snap)->index], target))
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < snap->modules.count; i++) {
		const struct kmapx_owner *module = snap->modules.at[i];
		struct kmapx_unwind *unwind = &debug->unwind[module->index];
		struct orc_place place = find_module_orc(module);

		if (!place.count)
			continue;
		err = add_orc(unwind, target, place, &layout, error);
		err = spare_the_rest(debug, module, err, error);
		if (err)
			return err;
		if (confine_to_code(unwind, module))
			return kmapx_fail_memory(error);
	}
	return 0;
}

static int derive_rows(struct kmapx_unwind *unwind, const struct kmapx_region *text,
		       const uint8_t *code, struct kmapx_error *error)
{
	const struct kmapx_decoder *decoder = kmapx_decoder_for(&text->owner->snapshot->kernel);
	int err;

	if (decoder)
		err = kmapx_follow_functions(unwind, decoder, text, code);
	else
		err = kmapx_prologues_add(unwind, text, code);
	if (err == -ENOMEM)
		return kmapx_fail_memory(error);
	if (err)
		return kmapx_fail(
			error, ENODATA,
			"the kernel has no frame pointers, and shows no ORC table: that needs CONFIG_KALLSYMS_ALL");
	return 0;
}

/* Finds the entries, if @wants_entries; and the rows, unless ORC has them. */
static int examine_text(struct kmapx_debuginfo *debug, const struct kmapx_target *target,
			const struct kmapx_region *text, bool wants_entries,
			struct kmapx_error *error)
{
	struct kmapx_unwind *unwind = &debug->unwind[text->owner->index];
	const uint8_t *code = kmapx_debuginfo_code(debug, text);
	uint8_t *copy = NULL;
	int err = 0;

	if (!code) {
		err = read_region(target, text, &copy, error);
		/* With ORC, code that can't be read costs only its functions' arguments. */
		if (err && debug->unwinds_by_orc)
			return err == -ENOMEM ? err : 0;
		if (err)
			return spare_the_rest(debug, text->owner, err, error);
		code = copy;
	}
	if (wants_entries && kmapx_entries_add(unwind, text, code))
		err = kmapx_fail_memory(error);
	else if (!debug->unwinds_by_orc)
		err = derive_rows(unwind, text, code, error);
	free(copy);
	return err;
}

static int examine_all_text(struct kmapx_debuginfo *debug, const struct kmapx_target *target,
			    bool wants_entries, struct kmapx_error *error)
{
	const struct kmapx_region *region;

	if (debug->unwinds_by_orc && !wants_entries)
		return 0;
	kmapx_array_for_each(region, &debug->snap->regions) {
		int err;

		if (!has_functions(region) || !has_steady_code(region))
			continue;
		err = examine_text(debug, target, region, wants_entries, error);
		if (err)
			return err;
	}
	return 0;
}

static int read_saved_entries(struct kmapx_debuginfo *debug, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;

	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];
		const struct kmapx_bytes *bytes = kmapx_attachment_find(snap, owner,
									KMAPX_FULL_ENTRIES);
		int err = bytes ? kmapx_entries_restore(&debug->unwind[i], bytes) : 0;

		if (err == -ENOMEM)
			return kmapx_fail_memory(error);
		if (err)
			return kmapx_fail(error, EBADMSG, "%s: the entries of %s are damaged",
					  snap->origin, owner->name);
	}
	return 0;
}

static int read_saved_rows(struct kmapx_debuginfo *debug, struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	bool has_any = false;

	for (size_t i = 0; i < snap->owners.count; i++) {
		const struct kmapx_owner *owner = snap->owners.at[i];
		const struct kmapx_bytes *bytes = kmapx_attachment_find(snap, owner,
									KMAPX_FULL_UNWIND);
		int err;

		if (!bytes)
			continue;
		err = kmapx_unwind_restore(&debug->unwind[i], bytes);
		if (err == -ENOMEM)
			return kmapx_fail_memory(error);
		if (err)
			return kmapx_fail(error, EBADMSG, "%s: the unwind rows of %s are damaged",
					  snap->origin, owner->name);
		has_any = true;
	}
	if (!has_any)
		return kmapx_attachment_explain(snap, KMAPX_FULL_NO_UNWIND, error);
	return 0;
}

static int read_unwind(struct kmapx_debuginfo *debug, const struct kmapx_target *target,
		       const struct kmapx_debug_request *parts, struct kmapx_error *error)
{
	int err = 0;

	if (target->has_saved_results) {
		err = read_saved_entries(debug, error);
		return err ? err : read_saved_rows(debug, error);
	}
	debug->unwinds_by_orc = find_core_orc(debug->snap).count > 0;
	if (debug->unwinds_by_orc)
		err = read_orc(debug, target, error);
	if (!err)
		err = examine_all_text(debug, target, debug->types && !parts->no_entries, error);
	if (err)
		for (size_t i = 0; i < debug->snap->owners.count; i++)
			debug->unwind[i].rows.count = 0;
	return err;
}

/* Unless @err is 0, records @why a part is missing. Only a lack of memory stays an error. */
static int record_missing(struct kmapx_error **reason, int err, struct kmapx_error *why)
{
	if (!err || err == -ENOMEM)
		return err;
	return kmapx_error_save(reason, why) ? kmapx_fail_memory(why) : 0;
}

/* Like record_missing(), but a part that is damaged is an error too. */
static int judge_part(struct kmapx_error **reason, int err, struct kmapx_error *why)
{
	return err == -EBADMSG ? err : record_missing(reason, err, why);
}

static int check_unwinder(const struct kmapx_target *target, struct kmapx_error *error)
{
	const struct kmapx_kernel *kernel = &target->snap->kernel;

	if (target->has_saved_results || kmapx_machine_of(kernel)->has_orc ||
	    kmapx_decoder_for(kernel))
		return 0;
	return kmapx_fail(error, ENOTSUP, "kmapx can make them only for x86-64, arm64 and s390x");
}

static int read_from_memory(struct kmapx_debuginfo *debug, struct kmapx_target *target,
			    const struct kmapx_debug_request *parts, struct kmapx_error *error)
{
	bool reads_unwind = parts->unwind;
	int err;

	if (parts->unwind) {
		err = record_missing(&debug->no_unwind, check_unwinder(target, error), error);
		if (err)
			return err;
		reads_unwind = !debug->no_unwind;
	}
	if (!parts->slide && !parts->code && !reads_unwind)
		return 0;
	err = kmapx_target_open_memory(target, error);
	if (err)
		return record_missing(&debug->no_memory, err, error);

	if (parts->slide) {
		err = judge_part(&debug->no_slide, read_slide(debug, target, error), error);
		if (err)
			return err;
	}
	if (parts->code) {
		err = judge_part(&debug->no_code, read_code(debug, target, error), error);
		if (err)
			return err;
	}
	if (reads_unwind)
		return judge_part(&debug->no_unwind, read_unwind(debug, target, parts, error),
				  error);
	return 0;
}

/* What was read from memory and BTF may be another module's. The snapshot's rows still hold. */
static int drop_module(struct kmapx_debuginfo *debug, const struct kmapx_owner *module)
{
	const struct kmapx_region *region;

	debug->unwind[module->index].rows.count = 0;
	debug->unwind[module->index].entries.count = 0;
	kmapx_owner_for_each_region(region, module)
		drop_code(debug, region);
	return debug->types ? kmapx_types_forget(debug->types, module) : 0;
}

/* A module may have come back to the same place, and without a load id only sysfs tells. */
static bool has_stayed(const struct kmapx_snapshot *now, const struct kmapx_owner *module)
{
	if (module->sysfs_inode)
		return module->sysfs_inode == kmapx_module_inode(module->name);
	return kmapx_same_load(now, module);
}

/* Nothing keeps a module there while it is read. Returns -EAGAIN if one has gone meanwhile. */
static int check_unloads(struct kmapx_debuginfo *debug, const struct kmapx_debug_request *parts,
			 struct kmapx_error *error)
{
	const struct kmapx_snapshot *snap = debug->snap;
	bool may_drop = parts->ignore_unloaded_modules && snap->caps.has_exact_regions;
	struct kmapx_snapshot *now = kmapx_current_modules(snap);
	int err = 0;

	if (!now)
		return kmapx_fail(error, EAGAIN, KMAPX_KEEP_UNLOADING);
	for (size_t i = 0; i < snap->modules.count; i++) {
		if (has_stayed(now, snap->modules.at[i]))
			continue;
		if (!may_drop)
			err = kmapx_fail(error, EAGAIN, KMAPX_KEEP_UNLOADING);
		else if (drop_module(debug, snap->modules.at[i]))
			err = kmapx_fail_memory(error);
		if (err)
			break;
	}
	kmapx_snapshot_unref(now);
	return err;
}

static int read_parts(struct kmapx_debuginfo *debug, const struct kmapx_options *options,
		      const struct kmapx_debug_request *parts, struct kmapx_error *error)
{
	bool reads_any = parts->types || parts->slide || parts->code || parts->unwind;
	const struct kmapx_snapshot *snap = debug->snap;
	struct kmapx_target *target;
	int err;

	debug->code = (uint8_t **)calloc(snap->regions.count + 1, sizeof(*debug->code));
	debug->unwind = calloc(snap->owners.count, sizeof(*debug->unwind));
	if (!debug->code || !debug->unwind)
		return kmapx_fail_memory(error);
	if (parts->types) {
		err = kmapx_types_read(debug->snap, options, !parts->only_recorded_types,
				       &debug->types, error);
		err = record_missing(&debug->no_types, err, error);
		if (err)
			return err;
	}
	if (!snap->caps.has_target)
		return 0;

	err = kmapx_target_open(snap, &target, error);
	if (err)
		return err;
	err = read_from_memory(debug, target, parts, error);
	kmapx_target_close(target);
	if (err || !reads_any || !snap->caps.is_running)
		return err;
	return check_unloads(debug, parts, error);
}

int kmapx_debuginfo_open(struct kmapx_debuginfo *debug, const struct kmapx_request *request,
			 const struct kmapx_debug_request *parts, struct kmapx_error *error)
{
	struct kmapx_request own_request = *request;
	int nr_tries = 0;
	int err;

	own_request.rereads_memory = parts->code || parts->unwind;
	do {
		*debug = (struct kmapx_debuginfo){ 0 };
		err = kmapx_snapshot_open(&own_request, &debug->snap, error);
		if (err)
			return err;
		if (parts->amend)
			parts->amend(&debug->snap);
		err = read_parts(debug, &request->options, parts, error);
		if (err)
			kmapx_debuginfo_close(debug);
	} while (kmapx_should_try_again(err, &nr_tries));
	return err;
}

void kmapx_debuginfo_close(struct kmapx_debuginfo *debug)
{
	for (size_t i = 0; debug->code && i < debug->snap->regions.count; i++)
		free(debug->code[i]);
	for (size_t i = 0; debug->unwind && i < debug->snap->owners.count; i++) {
		free(debug->unwind[i].rows.at);
		free(debug->unwind[i].entries.at);
	}
	free((void *)debug->code);
	free(debug->unwind);
	kmapx_types_destroy(debug->types);
	free(debug->no_types);
	free(debug->no_memory);
	free(debug->no_slide);
	free(debug->no_code);
	free(debug->no_unwind);
	free(debug->incomplete);
	kmapx_snapshot_unref(debug->snap);
}

static int attach_reason(struct kmapx_file_set *files, const char *name,
			 const struct kmapx_error *reason)
{
	if (!reason)
		return 0;
	return kmapx_attachment_put(files, NULL, name, reason->message, strlen(reason->message));
}

static int attach_slide(struct kmapx_file_set *files, const struct kmapx_debuginfo *debug)
{
	char text[32];

	if (debug->no_memory || debug->no_slide)
		return 0;
	snprintf(text, sizeof(text), "0x%" PRIx64, debug->slide);
	return kmapx_attachment_put(files, NULL, KMAPX_FULL_SLIDE, text, strlen(text));
}

static int attach_entries(struct kmapx_file_set *files, const struct kmapx_owner *owner,
			  const struct kmapx_unwind *unwind)
{
	struct kmapx_bytes *bytes;

	if (!unwind->entries.count)
		return 0;
	bytes = kmapx_attachment_add(files, owner, KMAPX_FULL_ENTRIES);
	return bytes ? kmapx_entries_save(unwind, bytes) : -ENOMEM;
}

int kmapx_debuginfo_attach(const struct kmapx_debuginfo *debug, struct kmapx_file_set *files)
{
	const struct kmapx_snapshot *snap = debug->snap;
	const struct kmapx_region *region;

	if (debug->types && kmapx_types_attach(debug->types, files))
		return -ENOMEM;
	if (attach_slide(files, debug) ||
	    attach_reason(files, KMAPX_FULL_NO_TYPES, debug->no_types) ||
	    attach_reason(files, KMAPX_FULL_NO_MEMORY, debug->no_memory) ||
	    attach_reason(files, KMAPX_FULL_NO_SLIDE, debug->no_slide) ||
	    attach_reason(files, KMAPX_FULL_NO_CODE, debug->no_code) ||
	    attach_reason(files, KMAPX_FULL_NO_UNWIND, debug->no_unwind))
		return -ENOMEM;

	for (size_t i = 0; i < snap->owners.count; i++) {
		struct kmapx_bytes *bytes;

		if (attach_entries(files, snap->owners.at[i], &debug->unwind[i]))
			return -ENOMEM;
		if (!debug->unwind[i].rows.count)
			continue;
		bytes = kmapx_attachment_add(files, snap->owners.at[i], KMAPX_FULL_UNWIND);
		if (!bytes || kmapx_unwind_save(&debug->unwind[i], bytes))
			return -ENOMEM;
	}
	kmapx_array_for_each(region, &snap->regions) {
		const uint8_t *code = kmapx_debuginfo_code(debug, region);

		if (code && kmapx_attachment_put(files, region->owner,
						 kmapx_code_attachment_name(region).text, code,
						 region->size))
			return -ENOMEM;
	}
	return 0;
}
