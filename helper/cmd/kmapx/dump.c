// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a dump, and tries saved files on it. */
#include "dump.h"
#include "cli.h"
#include "crash/kept.h"
#include "source.h"

/* Takes @snap over. */
static void try_snapshot(struct dump *dump, struct kmapx_snapshot *snap)
{
	int got = kmapx_vmcore_fit(dump->vmcore, snap, &dump->misfit);

	dump->is_boot_sure = got > 0;
	if (got >= 0)
		dump->snap = snap;
	else
		kmapx_snapshot_unref(snap);
}

static void try_kept_files(struct dump *dump)
{
	struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS),
					 .options.flags = KMAPX_NO_REFINE };
	struct kmapx_snapshot *snap;
	struct kmapx_kept kept;
	int err = kmapx_kept_init(&kept, KMAPX_KEPT_FOLDER, &dump->misfit);

	if (err && err != -ENOENT)
		cli_fail(&dump->misfit);
	for (size_t i = kept.files.count; !dump->snap && i-- > 0;) {
		request.path = kept.files.at[i].path;
		if (kmapx_snapshot_open(&request, &snap, &dump->misfit))
			cli_report(&dump->misfit);
		else
			try_snapshot(dump, snap);
	}
	kmapx_error_set(&dump->misfit,
			"no file in " KMAPX_KEPT_FOLDER " fits %s: name one with --from",
			dump->vmcore->name);
	kmapx_kept_deinit(&kept);
}

void dump_open(struct dump *dump, const char *path)
{
	*dump = (struct dump){ 0 };
	if (kmapx_dump_open(path, &dump->vmcore, &dump->misfit))
		cli_fail(&dump->misfit);
	if (cli_source.from || cli_source.boot)
		try_snapshot(dump, source_load((struct kmapx_request){
					   .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) }));
	else
		try_kept_files(dump);
}

void dump_close(struct dump *dump)
{
	kmapx_snapshot_unref(dump->snap);
	kmapx_target_close(dump->vmcore);
}
