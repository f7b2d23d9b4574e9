// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a boot's kept file: for --boot, for the running boot's older history, or for a dump. */
#include <ctype.h>

#include "cli.h"
#include "crash/dump.h"
#include "input.h"
#include "output.h"
#include "perf/process.h"
#include "source.h"

/* The field of a journal cursor that has the boot's id. */
#define CURSOR_BOOT_FIELD ";b="

/* The value of --boot, as journalctl takes it: "ID", "OFFSET" or "ID±OFFSET". */
struct boot_spec {
	struct kmapx_boot_id id;
	long offset;
};

static bool parse_offset(const char *text, bool needs_sign, long *offset)
{
	bool has_sign = *text == '-' || *text == '+';
	const char *digits = has_sign ? text + 1 : text;
	char *end;

	if ((needs_sign && !has_sign) || !isdigit((unsigned char)*digits))
		return false;
	*offset = strtol(text, &end, 10);
	return !*end && *offset <= INT32_MAX && *offset >= -INT32_MAX;
}

static struct boot_spec parse_spec(const char *text)
{
	struct boot_spec spec = { 0 };
	const char *after_id = kmapx_boot_id_parse(text, &spec.id);
	const char *offset = after_id ? after_id : text;

	if (*offset && !parse_offset(offset, after_id != NULL, &spec.offset))
		cli_die_usage("--boot takes an offset such as -1, a boot's id, or both, not '%s'",
			      text);
	return spec;
}

/*
 * Turns an offset into an id, if the journal can. Boots in which nothing was kept count too, and
 * only the journal knows of those.
 */
static void resolve_with_journal(struct boot_spec *spec)
{
	char option[64];
	const char *const argv[] = { "journalctl",
				     option,
				     "--quiet",
				     "--lines=1",
				     "--output=export",
				     "--output-fields=_BOOT_ID",
				     NULL };
	struct kmapx_error ignored;
	struct kmapx_boot_id id;
	char cursor[4096];
	const char *field;

	snprintf(option, sizeof(option), "--boot=%s%+ld", spec->id.text, spec->offset);
	/* The first line of an exported entry is its cursor. */
	if (kmapx_process_read_line(argv, cursor, sizeof(cursor), &ignored))
		return;
	field = strstr(cursor, CURSOR_BOOT_FIELD);
	if (field && kmapx_boot_id_parse(field + strlen(CURSOR_BOOT_FIELD), &id))
		*spec = (struct boot_spec){ .id = id };
}

/*
 * Without an id, offsets above 0 count from the first boot, and others back from the last. They
 * count the files' numbers, since a boot's file may be gone while an older one's is kept.
 */
static const struct kmapx_kept_file *find_file(const struct kmapx_kept *kept,
					       const struct boot_spec *spec)
{
	const struct kmapx_kept_file *file;
	uint64_t base;

	if (!kept->files.count)
		return NULL;
	if (kmapx_boot_id_is_known(&spec->id)) {
		file = kmapx_kept_find(kept, &spec->id);
		if (!file)
			return NULL;
		base = file->number;
	} else if (spec->offset > 0) {
		base = kept->files.at[0].number - 1;
	} else {
		base = kept->files.at[kept->files.count - 1].number;
	}
	kmapx_array_for_each(file, &kept->files)
		if (file->number == base + (uint64_t)spec->offset)
			return file;
	return NULL;
}

/* Lists this machine's own folder, which doesn't exist if nothing was ever kept. */
static void list_own_folder(struct kmapx_kept *kept)
{
	struct kmapx_error error;
	int err = kmapx_kept_init(kept, KMAPX_KEPT_FOLDER, &error);

	if (err && err != -ENOENT)
		cli_fail(&error);
}

const char *boot_choose(const char *boot, const char *folder)
{
	KMAPX_CLEANUP(kmapx_kept_deinit) struct kmapx_kept kept = { 0 };
	struct boot_spec spec = parse_spec(boot);
	struct kmapx_boot_id running = { 0 };
	const struct kmapx_kept_file *file;
	struct kmapx_error error;

	if (folder) {
		/* @folder may be another machine's: the journal and this boot have no say. */
		if (kmapx_kept_init_copied(&kept, folder, &error))
			cli_fail(&error);
	} else {
		if (spec.offset)
			resolve_with_journal(&spec);
		list_own_folder(&kept);
		/* The running boot counts even if it has no file. */
		running = kmapx_boot_id_running();
		if (kmapx_boot_id_is_known(&running))
			kmapx_kept_add(&kept, KMAPX_KEPT_FOLDER, &running);
	}
	file = find_file(&kept, &spec);
	if (file)
		return file == kmapx_kept_find(&kept, &running) ? NULL : xstrdup(file->path);

	/* The message gives the boot's id if that says all, and otherwise the user's words. */
	if (kmapx_boot_id_is_known(&spec.id) && !spec.offset)
		boot = spec.id.text;
	if (folder)
		cli_die("%s has no file for boot %s", folder, boot);
	cli_die("%s has no file for boot %s: 'systemctl enable --now kmapx' keeps a file for each boot from now on",
		KMAPX_KEPT_FOLDER, boot);
}

/* Sets *@snap to the kept file of the boot @id_text, or leaves it alone if there is none. */
static int open_kept_file(const char *folder, const char *id_text, struct kmapx_snapshot **snap,
			  struct kmapx_error *error)
{
	struct kmapx_request request = { .options.flags = KMAPX_NO_REFINE };
	KMAPX_CLEANUP(kmapx_kept_deinit) struct kmapx_kept kept = { 0 };
	const struct kmapx_kept_file *file;
	struct kmapx_boot_id id;
	int err;

	err = kmapx_kept_init(&kept, folder, error);
	if (err)
		return err == -ENOENT ? 0 : err;
	kmapx_boot_id_parse(id_text, &id);
	file = kmapx_kept_find(&kept, &id);
	if (!file)
		return 0;
	request.path = file->path;
	return kmapx_snapshot_open(&request, snap, error);
}

int boot_continue_history(struct kmapx_snapshot **snap, const char *folder,
			  const struct kmapx_observations *observed)
{
	struct kmapx_snapshot *earlier = NULL;
	struct kmapx_snapshot *later = *snap;
	struct kmapx_error error;
	int err;

	if (!later->caps.is_running || !later->history || !later->kernel.boot_id)
		return 0;
	if (!folder)
		folder = KMAPX_KEPT_FOLDER;
	err = open_kept_file(folder, later->kernel.boot_id, &earlier, &error);
	if (err) {
		cli_report_missing(&error, "older history", false);
		return err;
	}
	if (!earlier)
		return 0;
	if (kmapx_history_join(earlier, later, observed, snap, &error))
		cli_fail(&error);
	kmapx_snapshot_unref(later);
	kmapx_snapshot_unref(earlier);
	return 0;
}

void boot_add_kept_to_dump(struct kmapx_snapshot **snap)
{
	struct kmapx_snapshot *dumped = *snap;
	struct kmapx_snapshot *kept = NULL;
	struct kmapx_error error;
	int err;

	if (!dumped->caps.is_dumped || !dumped->kernel.boot_id)
		return;
	/* Only root can look into the folder, and anyone may have been given a dump. */
	err = open_kept_file(KMAPX_KEPT_FOLDER, dumped->kernel.boot_id, &kept, &error);
	if (err && err != -EACCES)
		cli_report_missing(&error, "history", false);
	if (!kept)
		return;
	if (kmapx_dump_add_history(dumped, kept, snap, &error))
		cli_fail(&error);
	output_refuse_inputs(&kept->inputs);
	kmapx_snapshot_unref(dumped);
	kmapx_snapshot_unref(kept);
}

/* Keeps @snap if it fits the dump, and otherwise drops the caller's reference. */
static void try_snapshot(struct crashed_boot *boot, struct kmapx_snapshot *snap)
{
	if (kmapx_dump_check_snapshot(boot->dump, snap, &boot->has_same_boot_id, &boot->mismatch))
		kmapx_snapshot_unref(snap);
	else
		boot->saved = snap;
}

/* Tries the newest file first. */
static void try_kept_files(struct crashed_boot *boot)
{
	KMAPX_CLEANUP(kmapx_kept_deinit) struct kmapx_kept kept = { 0 };

	if (kmapx_kept_init(&kept, KMAPX_KEPT_FOLDER, &boot->mismatch) == -EACCES)
		return;
	for (size_t i = kept.files.count; i > 0; i--) {
		const struct kmapx_request request = {
			.path = kept.files.at[i - 1].path,
			.options.flags = KMAPX_NO_REFINE,
			.needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
		};
		struct kmapx_snapshot *snap;
		struct kmapx_error error;

		if (kmapx_snapshot_open(&request, &snap, &error)) {
			cli_report(&error);
			continue;
		}
		try_snapshot(boot, snap);
		if (boot->saved)
			return;
	}
	kmapx_error_set(&boot->mismatch, "no file in " KMAPX_KEPT_FOLDER " fits %s",
			boot->dump->name);
}

void crashed_boot_open(struct crashed_boot *boot, const char *dump_path, enum crashed_tables tables)
{
	struct kmapx_request request =
		source_request((struct kmapx_request){ .needs = KMAPX_ALL_TABLES });
	struct kmapx_error error;

	*boot = (struct crashed_boot){ 0 };
	request.path = dump_path;
	if (tables == CRASHED_CORE_NAMES) {
		request.wants_only_core_names = true;
		request.options.flags = KMAPX_NO_REFINE;
		request.options.vmlinux = NULL;
	}
	if (tables != CRASHED_NO_TABLES && input_file_type(dump_path) == KMAPX_FILE_DUMP &&
	    kmapx_snapshot_open(&request, &boot->own, &boot->no_own) == 0 && boot->own->memory) {
		boot->dump = boot->own->memory;
		return;
	}
	/* Where the tables could not be read, a saved file may still have them. */
	if (kmapx_dump_open(dump_path, &boot->dump, &error))
		cli_fail(&error);
}

void crashed_boot_find_saved(struct crashed_boot *boot)
{
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) };

	if (cli_source.from)
		try_snapshot(boot, source_load(request));
	else
		try_kept_files(boot);
}

void crashed_boot_close(struct crashed_boot *boot)
{
	if (!boot->own)
		kmapx_target_close(boot->dump);
	kmapx_snapshot_unref(boot->own);
	kmapx_snapshot_unref(boot->saved);
}
