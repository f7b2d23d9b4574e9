// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the running kernel's tables: from the kmapx module, /proc/kcore, or /proc and /sys. */
#include "kernel/files.h"
#include "loader.h"
#include "procfs/system.h"
#include "sizes/sizes.h"

static int restart_running(struct kmapx_loader *loader, struct kmapx_error *error)
{
	int err = kmapx_loader_restart(loader, error);

	if (err)
		return err;
	loader->draft->caps = (struct kmapx_capabilities){
		.is_running = true,
		.may_use_host_files = true,
		.has_target = true,
		.lists_modules = true,
	};
	return 0;
}

static int take_earlier_symtabs(const struct kmapx_snapshot *earlier, struct kmapx_symtabs *known)
{
	/* Words that this release doesn't know are numbered anew in each snapshot. */
	if (earlier->new_words.count)
		return 0;
	if (kmapx_array_reserve(&known->list, earlier->owners.count))
		return -ENOMEM;
	for (size_t i = 0; i < earlier->owners.count; i++)
		known->list.at[known->list.count++] =
			kmapx_symtab_ref(earlier->owners.at[i]->symtab);
	return 0;
}

/* The index holds only sizes that any caller would have found. */
static void take_indexed_symtabs(struct kmapx_loader *loader, struct kmapx_symtabs *known)
{
	const struct kmapx_options *options = &loader->request->options;
	const struct kmapx_kernel *kernel = &loader->draft->kernel;
	uint64_t files = 0;

	if (!kernel->boot_id || options->vmlinux ||
	    (options->flags & (KMAPX_NO_INDEX | KMAPX_DEBUGINFOD)))
		return;
	if (options->flags & KMAPX_NO_REFINE) {
		loader->index.name = KMAPX_INDEX_UNREFINED;
	} else {
		loader->index.name = KMAPX_INDEX;
		files = kmapx_vmlinux_stamp(kernel);
	}
	loader->index.key = kmapx_hash(files, kernel->boot_id, strlen(kernel->boot_id));
	kmapx_index_map(&loader->index, known);
}

/* Only opening "snapshot" shows that the caller may see addresses, so @known waits until then. */
static int read_all_tables(struct kmapx_loader *loader, struct kmapx_symtabs *known,
			   struct kmapx_error *error)
{
	int err = restart_running(loader, error);

	if (err)
		return err;
	err = kmapx_module_read_snapshot(loader->draft, known, error);
	if (err)
		return err;
	kmapx_system_complete_identity(loader->draft);
	return 0;
}

/* "modules" costs the kernel no work on symbols, and tells where to look for known symtabs. */
static int read_module_files(struct kmapx_loader *loader, struct kmapx_error *error)
{
	const struct kmapx_snapshot *earlier = loader->earlier;
	struct kmapx_symtabs known KMAPX_CLEANUP(kmapx_symtabs_deinit) = { 0 };
	int err = restart_running(loader, error);

	if (err)
		return err;
	err = kmapx_module_read_modules(loader->draft, error);
	if (err)
		return err;
	kmapx_system_complete_identity(loader->draft);
	if (kmapx_wants_only_modules(loader->request))
		return 0;

	if (!earlier || earlier->kernel.instance != loader->draft->kernel.instance)
		take_indexed_symtabs(loader, &known);
	else if (take_earlier_symtabs(earlier, &known))
		return kmapx_fail_memory(error);
	err = read_all_tables(loader, &known, error);
	if (err != -EINVAL || !known.list.count)
		return err;

	/* Passing over the known rows has led astray, so every row is read. */
	kmapx_symtabs_deinit(&known);
	return read_all_tables(loader, &known, error);
}

int kmapx_loader_read_procfs(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_folder root = { .root = "" };
	struct kmapx_snapshot *draft;
	uint64_t stamp;
	int err;

	err = restart_running(loader, error);
	if (err)
		return err;
	loader->index = (struct kmapx_index){ 0 };
	draft = loader->draft;
	draft->origin = "/proc";
	root.draft = draft;
	if (kmapx_wants_only_modules(loader->request))
		return kmapx_system_read(&loader->generated, &root, NULL, NULL, error);

	stamp = kmapx_modules_stamp();
	err = kmapx_system_read_folder(&loader->generated, &root, NULL, error);
	draft->caps.lists_idle_code = true;
	if (stamp == kmapx_modules_stamp()) {
		draft->modules_stamp = stamp;
		return err;
	}
	/*
	 * A module came or went meanwhile, and files that go while they are read can fail in any
	 * way. If no file failed, check_one_instant() decides; with no stamp, the result is stale.
	 */
	return err ? -EAGAIN : 0;
}

/* Keeps a copy of @why something is missing from the draft. */
static int save_reason(struct kmapx_error **reason, const struct kmapx_error *why,
		       struct kmapx_error *error)
{
	return kmapx_error_save(reason, why) ? kmapx_fail_memory(error) : 0;
}

static int read_kcore(struct kmapx_loader *loader, struct kmapx_error *error)
{
	int nr_tries = 0;
	int err;

	loader->index = (struct kmapx_index){ 0 };
	do {
		err = restart_running(loader, error);
		if (!err)
			err = kmapx_loader_walk_kcore(loader, error);
	} while (kmapx_should_try_again(err, &nr_tries));
	return err;
}

static int read_kcore_or_procfs(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_error no_kcore;
	int err;

	if (loader->request->options.flags & KMAPX_NO_REFINE)
		return kmapx_loader_read_procfs(loader, error);
	err = read_kcore(loader, &no_kcore);
	if (err == -ENOMEM)
		return kmapx_fail_memory(error);
	if (!err)
		return 0;

	err = kmapx_loader_read_procfs(loader, error);
	if (err)
		return err;
	err = save_reason(&loader->draft->no_kcore_tables, &no_kcore, error);
	if (err || kmapx_wants_only_modules(loader->request))
		return err;
	return kmapx_loader_size_by_kcore(loader, error);
}

int kmapx_loader_read_without_module(struct kmapx_loader *loader, struct kmapx_error *error)
{
	static const struct kmapx_error passed_over = { .message =
								"the kmapx module was not used" };
	int err = read_kcore_or_procfs(loader, error);

	return err ? err : save_reason(&loader->draft->no_module_tables, &passed_over, error);
}

static int read_tables(struct kmapx_loader *loader, struct kmapx_error *error)
{
	int module_err = read_module_files(loader, error);
	struct kmapx_error procfs_error;
	int procfs_err;

	if (!kmapx_module_is_unusable(module_err) && module_err != -EACCES)
		return module_err;
	procfs_err = read_kcore_or_procfs(loader, &procfs_error);
	if (!procfs_err)
		return save_reason(&loader->draft->no_module_tables, error, error);

	/* What is wrong with a module that is there matters more than a lasting fault of /proc. */
	if (module_err != -ENODEV && procfs_err != -EAGAIN)
		return module_err;
	kmapx_error_prefix(&procfs_error, "%s", error->message);
	*error = procfs_error;
	return procfs_err;
}

static void take_history(struct kmapx_loader *loader, struct kmapx_follower *follower)
{
	struct kmapx_history *history = kmapx_follower_take_history(follower);
	const struct kmapx_snapshot *earlier = loader->earlier;

	/* Lines that ftrace stamped before this refresh may still be on their way. */
	if (earlier && earlier->history)
		kmapx_trace_clocks_merge(&history->trace, &earlier->history->trace);
	loader->draft->history = history;
}

int kmapx_loader_read_running(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_follower follower;
	struct kmapx_error why;
	int err;

	if (!(loader->request->options.flags & KMAPX_WITH_HISTORY))
		return read_tables(loader, error);

	/*
	 * The event log is read both before and after the tables. Only a load whose notifier is
	 * still running can then be in the tables and not in the log, and none of its code has run
	 * yet.
	 */
	err = kmapx_follower_open(&follower, &why);
	if (err == -ENOMEM)
		return kmapx_fail_memory(error);
	if (err) {
		err = read_tables(loader, error);
		return err ? err : save_reason(&loader->draft->no_history, &why, error);
	}

	err = read_tables(loader, error);
	if (err)
		goto close;
	err = kmapx_follower_read(&follower, error);
	if (err)
		goto close;
	if (loader->draft->caps.has_load_ids)
		take_history(loader, &follower);
close:
	kmapx_follower_close(&follower);
	return err;
}
