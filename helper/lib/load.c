// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Opens a snapshot, or refreshes one. Both take the same steps: a reader gives a draft its tables,
 * better sizes are added, then generated code, and the draft is finished.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/watch.h"
#include "loader.h"
#include "model/copy.h"
#include "sizes/sizes.h"
#include "target/target.h"
#include "util/elf_file.h"

/* Parsing this many rows at each open costs less than writing the index again. */
#define UNINDEXED_ROWS_MAX 2000
#define TRIES_MAX 5

/* Takes @draft over, which may be NULL for want of memory. */
static int replace_draft(struct kmapx_loader *loader, struct kmapx_snapshot *draft,
			 struct kmapx_error *error)
{
	if (!draft)
		return kmapx_fail_memory(error);
	kmapx_snapshot_unref(loader->draft);
	loader->draft = draft;
	loader->generated.draft = draft;
	loader->generated.pieces.count = 0;
	loader->has_btf_sizes = false;
	return 0;
}

int kmapx_loader_restart(struct kmapx_loader *loader, struct kmapx_error *error)
{
	return replace_draft(loader, kmapx_draft_create(), error);
}

static void loader_deinit(struct kmapx_loader *loader)
{
	free(loader->generated.pieces.at);
	kmapx_snapshot_unref(loader->draft);
}

/* Checks that the reader has found the tables that are needed, and makes them searchable. */
static int accept_tables(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = loader->draft;
	unsigned int missing = loader->request->needs & ~draft->tables;

	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (missing & KMAPX_TABLE_BIT(table))
			return kmapx_fail_because(error, ENODATA, KMAPX_CAUSE_MISSING_TABLE,
						  "%s has no %s table", draft->origin,
						  kmapx_schemas[table].name);
	if (kmapx_draft_sort(draft) || kmapx_index_relocate(draft, loader->request->only_searches))
		return kmapx_fail_memory(error);
	return 0;
}

static int add_sizes(struct kmapx_loader *loader, struct kmapx_error *error)
{
	const struct kmapx_request *request = loader->request;
	/* What goes into the index must do for the next caller too. */
	bool wants_sizes = (request->needs & KMAPX_TABLE_BIT(KMAPX_SYMBOLS)) || loader->index.name;
	const struct kmapx_size_options options = {
		.vmlinux = request->options.vmlinux,
		.search = wants_sizes && !(request->options.flags & KMAPX_NO_REFINE),
		.debuginfod = wants_sizes && (request->options.flags & KMAPX_DEBUGINFOD),
		.skips_btf = loader->has_btf_sizes,
	};

	return kmapx_sizes_add(loader->draft, &options, error);
}

static bool may_scan_for_generated_code(const struct kmapx_loader *loader)
{
	return loader->draft->caps.is_running && !kmapx_wants_only_modules(loader->request) &&
	       !(loader->request->options.flags & KMAPX_NO_REFINE);
}

/* A module's bounds can hide generated code, which shows again once they have changed. */
static bool can_inherit_generated_code(const struct kmapx_snapshot *draft,
				       const struct kmapx_snapshot *earlier,
				       const struct kmapx_news *news)
{
	if (!news->knows_generated_code)
		return false;
	return news->has_same_modules ||
	       (draft->caps.has_exact_regions && earlier->caps.has_exact_regions);
}

/* Returns 0 or -ENOMEM. */
static int update_generated_code(struct kmapx_loader *loader, const struct kmapx_snapshot *earlier,
				 const struct kmapx_news *news)
{
	bool may_scan = may_scan_for_generated_code(loader);

	if (can_inherit_generated_code(loader->draft, earlier, news)) {
		if (kmapx_generated_inherit(&loader->generated, earlier))
			return -ENOMEM;
	} else if (may_scan && kmapx_generated_scan(&loader->generated)) {
		return -ENOMEM;
	}
	/* Even with KMAPX_NO_REFINE, kallsyms has listed generated code, which must stay true. */
	if (news->code && (may_scan || loader->draft->caps.lists_idle_code))
		return kmapx_generated_change(&loader->generated, news->code);
	return 0;
}

/* The core's sizes may have come from a vmlinux, now or when the index was written. */
static int note_vmlinux(struct kmapx_loader *loader)
{
	struct kmapx_inputs *inputs = &loader->draft->inputs;
	struct kmapx_file_id *vmlinux = &loader->index.vmlinux;
	bool is_core_reused = kmapx_core(loader->draft)->symtab->is_finished;

	if (!is_core_reused)
		*vmlinux = inputs->files.count ? inputs->files.at[0] : (struct kmapx_file_id){ 0 };
	else if (vmlinux->inode)
		return kmapx_array_push(&inputs->files, *vmlinux);
	return 0;
}

static bool is_index_worth_writing(const struct kmapx_loader *loader)
{
	const struct kmapx_snapshot *draft = loader->draft;
	size_t nr_parsed = 0;

	/* Words that this release doesn't know are numbered anew in each snapshot. */
	if (!loader->index.name || draft->new_words.count)
		return false;
	for (size_t i = 0; i < draft->owners.count; i++) {
		const struct kmapx_owner *owner = draft->owners.at[i];

		if (!owner->symtab->is_finished && kmapx_index_can_hold(owner))
			nr_parsed += owner->symtab->entries.count;
	}
	return nr_parsed > UNINDEXED_ROWS_MAX;
}

/* Finishes the draft, and brings the index up to date. */
static int finish(struct kmapx_loader *loader, struct kmapx_error *error)
{
	bool writes_index = is_index_worth_writing(loader);
	int err;

	if (kmapx_generated_place(&loader->generated) || note_vmlinux(loader))
		return kmapx_fail_memory(error);
	err = kmapx_draft_finish(loader->draft, error);
	if (err)
		return err;
	if (writes_index)
		kmapx_index_write(&loader->index, loader->draft);
	return 0;
}

/* The kmapx module may be there and yet have had no part in @snap, so the same source is asked. */
struct kmapx_snapshot *kmapx_current_modules(const struct kmapx_snapshot *snap)
{
	const struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_MODULES) };
	struct kmapx_loader loader KMAPX_CLEANUP(loader_deinit) = { .request = &request };
	struct kmapx_error ignored;
	int err;

	if (snap->caps.has_load_ids)
		err = kmapx_loader_read_running(&loader, &ignored);
	else
		err = kmapx_loader_read_procfs(&loader, &ignored);
	if (err || kmapx_load_ids_restarted(loader.draft, snap))
		return NULL;
	return kmapx_snapshot_ref(loader.draft);
}

/*
 * Exact tables are all of one instant, but /proc and /sys are read file by file. They
 * fit together if every module stayed all the while. Returns -EAGAIN if one did not.
 */
static int check_one_instant(const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	struct kmapx_snapshot *now;
	bool have_all_stayed;

	if (!snap->caps.is_running || snap->caps.has_exact_regions || !snap->nr_symbols)
		return 0;
	now = kmapx_current_modules(snap);
	have_all_stayed = now != NULL;
	for (size_t i = 0; have_all_stayed && i < snap->modules.count; i++)
		have_all_stayed = kmapx_same_load(now, snap->modules.at[i]) != NULL;
	kmapx_snapshot_unref(now);
	return have_all_stayed ? 0 : kmapx_fail(error, EAGAIN, KMAPX_KEEP_UNLOADING);
}

/* The whole snapshot has been finished first, for the index's sake. */
static int select_modules(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_snapshot *selected;
	int err;

	if (!loader->request->modules)
		return 0;
	err = kmapx_snapshot_select(loader->draft, loader->request->modules, &selected, error);
	if (err)
		return err;
	return replace_draft(loader, selected, error);
}

typedef int reader_fn(struct kmapx_loader *loader, struct kmapx_error *error);

static int try_open(const struct kmapx_request *request, reader_fn *read_tables,
		    struct kmapx_snapshot **snap, struct kmapx_error *error)
{
	struct kmapx_loader loader KMAPX_CLEANUP(loader_deinit) = { .request = request };
	int err;

	err = read_tables(&loader, error);
	if (err)
		return err;
	err = accept_tables(&loader, error);
	if (err)
		return err;
	err = add_sizes(&loader, error);
	if (err)
		return err;
	if (may_scan_for_generated_code(&loader) && kmapx_generated_scan(&loader.generated))
		return kmapx_fail_memory(error);
	err = finish(&loader, error);
	if (err)
		return err;
	err = select_modules(&loader, error);
	if (err)
		return err;
	err = check_one_instant(loader.draft, error);
	if (err)
		return err;
	*snap = kmapx_snapshot_ref(loader.draft);
	return 0;
}

static int try_refresh(const struct kmapx_request *request, struct kmapx_snapshot *earlier,
		       const struct kmapx_news *news, struct kmapx_snapshot **snap,
		       struct kmapx_error *error)
{
	struct kmapx_loader loader
		KMAPX_CLEANUP(loader_deinit) = { .request = request, .earlier = earlier };
	int err;

	if (news->has_same_modules)
		err = replace_draft(&loader, kmapx_draft_copy(earlier, KMAPX_COPY_MODULES), error);
	else
		err = kmapx_loader_read_running(&loader, error);
	if (err)
		return err;
	err = accept_tables(&loader, error);
	if (err)
		return err;
	err = add_sizes(&loader, error);
	if (err)
		return err;
	if (update_generated_code(&loader, earlier, news))
		return kmapx_fail_memory(error);
	err = finish(&loader, error);
	if (err)
		return err;
	if (!news->has_same_modules) {
		err = check_one_instant(loader.draft, error);
		if (err)
			return err;
	}
	*snap = kmapx_snapshot_ref(loader.draft);
	return 0;
}

bool kmapx_should_try_again(int err, int *nr_tries)
{
	return ++*nr_tries < TRIES_MAX && err == -EAGAIN;
}

static int open_running(const struct kmapx_request *request, reader_fn *read_tables,
			struct kmapx_snapshot **snap, struct kmapx_error *error)
{
	int nr_tries = 0;
	int err;

	do {
		err = try_open(request, read_tables, snap, error);
	} while (kmapx_should_try_again(err, &nr_tries));
	return err;
}

static bool is_kcore_path(const char *path)
{
	struct stat status;
	bool is_kcore;
	int fd;

	/* Opening anything else may take its contents away, as from a pipe. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_kcore = kmapx_is_kcore(fd);
	close(fd);
	return is_kcore;
}

int kmapx_snapshot_open(const struct kmapx_request *request, struct kmapx_snapshot **snap,
			struct kmapx_error *error)
{
	if (request->path && is_kcore_path(request->path))
		return open_running(request, kmapx_loader_read_without_module, snap, error);
	if (request->path)
		return try_open(request, kmapx_loader_read_saved, snap, error);
	return open_running(request, kmapx_loader_read_running, snap, error);
}

int kmapx_snapshot_open_procfs(const struct kmapx_request *request, struct kmapx_snapshot **snap,
			       struct kmapx_error *error)
{
	return open_running(request, kmapx_loader_read_procfs, snap, error);
}

int kmapx_snapshot_refresh(struct kmapx_snapshot *earlier, const struct kmapx_options *options,
			   const struct kmapx_news *news, struct kmapx_snapshot **snap,
			   struct kmapx_error *error)
{
	const struct kmapx_request request = { .options = *options,
					       .needs = KMAPX_TABLE_BIT(KMAPX_SYMBOLS) };
	int nr_tries = 0;
	int err;

	do {
		err = try_refresh(&request, earlier, news, snap, error);
	} while (kmapx_should_try_again(err, &nr_tries));
	return err;
}

int kmapx_snapshot_parse(const char *name, const struct kmapx_bytes *text,
			 struct kmapx_snapshot **snap, struct kmapx_error *error)
{
	const struct kmapx_request request = { .path = name };
	struct kmapx_loader loader KMAPX_CLEANUP(loader_deinit) = { .request = &request };
	struct kmapx_stream stream;
	int err;

	err = kmapx_loader_restart(&loader, error);
	if (err)
		return err;
	err = kmapx_stream_open_memory(&stream, name, text, KMAPX_COMPRESSED, error);
	if (err)
		return err;
	err = kmapx_loader_read_text(&loader, &stream, error);
	if (err)
		return err;
	err = accept_tables(&loader, error);
	if (err)
		return err;
	err = finish(&loader, error);
	if (err)
		return err;
	*snap = kmapx_snapshot_ref(loader.draft);
	return 0;
}
