// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the kept file of a boot that is named in journalctl's way. */
#include <ctype.h>

#include "cli.h"
#include "crash/kept.h"
#include "load.h"
#include "perf/process.h"
#include "source.h"

/* "ID", "OFFSET" or "ID±OFFSET". */
struct choice {
	struct kmapx_boot_id boot;
	long offset;
};

static struct choice parse_choice(const char *text)
{
	struct choice choice;
	const char *rest = kmapx_boot_id_take(text, &choice.boot);
	bool has_sign;
	char *end;

	rest = rest ? rest : text;
	has_sign = *rest == '-' || *rest == '+';
	choice.offset = strtol(rest, &end, 10);
	if (*rest &&
	    (*end || !isdigit((unsigned char)rest[has_sign]) || (rest != text && !has_sign) ||
	     choice.offset > INT32_MAX || choice.offset < -INT32_MAX))
		cli_die_usage("--boot takes an offset such as -1, a boot's id, or both, not '%s'",
			      text);
	return choice;
}

/* Boots in which nothing was kept count too, and only the journal knows of those. */
static void ask_journal(struct choice *choice)
{
	char option[64], line[4096];
	const char *const argv[] = { "journalctl",
				     option,
				     "--quiet",
				     "--lines=1",
				     "--output=export",
				     "--output-fields=_BOOT_ID",
				     NULL };
	struct kmapx_error ignored;
	struct kmapx_boot_id boot;
	const char *field;

	snprintf(option, sizeof(option), "--boot=%s%+ld", choice->boot.text, choice->offset);
	if (kmapx_process_read_line(argv, line, sizeof(line), &ignored))
		return;
	/* The first line is the entry's cursor. */
	field = strstr(line, ";b=");
	if (field && kmapx_boot_id_take(field + 3, &boot))
		*choice = (struct choice){ boot, 0 };
}

/*
 * Offsets above 0 count from the first, and others back from the last. The files' numbers count,
 * and not the files, since a boot's file may be gone while an older one's is kept.
 */
static const struct kmapx_kept_file *count_to(const struct kmapx_kept *kept,
					      const struct choice *choice)
{
	const struct kmapx_kept_file *file, *from = kmapx_kept_find(kept, &choice->boot);
	uint64_t number;

	if (!kept->files.count || (!from && choice->boot.text[0]))
		return NULL;
	if (from)
		number = from->number;
	else if (choice->offset > 0)
		number = kept->files.at[0].number - 1;
	else
		number = kept->files.at[kept->files.count - 1].number;
	kmapx_array_for_each(file, &kept->files)
		if (file->number == number + (uint64_t)choice->offset)
			return file;
	return NULL;
}

const char *boot_choose(const char *boot, const char *folder)
{
	struct kmapx_boot_id running = folder ? (struct kmapx_boot_id){ 0 } :
						kmapx_boot_id_running();
	struct choice choice = parse_choice(boot);
	const struct kmapx_kept_file *file;
	struct kmapx_error error;
	struct kmapx_kept kept;
	const char *path;
	int err;

	if (!folder && choice.offset)
		ask_journal(&choice);
	err = folder ? kmapx_kept_init_copied(&kept, folder, &error) :
		       kmapx_kept_init(&kept, KMAPX_KEPT_FOLDER, &error);
	if (err && (folder || err != -ENOENT))
		cli_fail(&error);
	if (running.text[0])
		cli_need(kmapx_kept_add(&kept, KMAPX_KEPT_FOLDER, &running));
	file = count_to(&kept, &choice);
	if (!file)
		cli_die("%s has no file for boot %s%s", folder ? folder : KMAPX_KEPT_FOLDER,
			choice.offset || !choice.boot.text[0] ? boot : choice.boot.text,
			folder ? "" :
				 ": 'systemctl enable --now kmapx' keeps one for each from now on");
	path = file == kmapx_kept_find(&kept, &running) ? NULL : cli_need(strdup(file->path));
	kmapx_kept_deinit(&kept);
	return path;
}

int boot_continue_history(struct kmapx_snapshot **result, const char *folder,
			  const struct kmapx_interlude *interlude)
{
	struct kmapx_request request = { .options.flags = KMAPX_NO_REFINE };
	const struct kmapx_kept_file *file;
	struct kmapx_snapshot *earlier = NULL;
	struct kmapx_snapshot *snap = *result;
	struct kmapx_boot_id boot;
	struct kmapx_error error;
	struct kmapx_kept kept;
	int err;

	if (!snap->caps.is_running || !snap->history || !snap->kernel.boot_id)
		return 0;
	kmapx_boot_id_take(snap->kernel.boot_id, &boot);
	err = kmapx_kept_init(&kept, folder ? folder : KMAPX_KEPT_FOLDER, &error);
	file = kmapx_kept_find(&kept, &boot);
	request.path = file ? file->path : NULL;
	if (file)
		err = kmapx_snapshot_open(&request, &earlier, &error);
	else if (err == -ENOENT)
		err = 0;
	cli_report_missing(err ? &error : NULL, "older history", false);
	if (earlier) {
		if (kmapx_history_join(earlier, snap, interlude, result, &error))
			cli_fail(&error);
		kmapx_snapshot_unref(snap);
	}
	kmapx_snapshot_unref(earlier);
	kmapx_kept_deinit(&kept);
	return err;
}
