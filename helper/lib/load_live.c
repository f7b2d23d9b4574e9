// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads the running kernel's tables: from the module, or failing that from /proc and /sys. */
#include "kernel/follower.h"
#include "loader.h"
#include "model/machine.h"
#include "procfs/system.h"
#include "sizes/sizes.h"

/* The symtabs that may still hold: the last snapshot's, or else the index's. */
static int find_known(struct kmapx_loader *l, const struct kmapx_kernel *kernel,
		      struct kmapx_symtabs *known)
{
	const struct kmapx_options *options = &l->request->options;
	const struct kmapx_snapshot *earlier = l->request->earlier;
	bool is_refined = !(options->flags & KMAPX_NO_REFINE);

	/* An older module doesn't say when its rows change. */
	if (!kernel->revision)
		return 0;
	if (earlier && earlier->kernel.instance == kernel->instance && !l->reuses_nothing) {
		if (kmapx_array_reserve(&known->list, earlier->owners.count))
			return -ENOMEM;
		/* Words that this release doesn't know are numbered anew in each snapshot. */
		for (size_t i = 0; !earlier->new_words.count && i < earlier->owners.count; i++)
			known->list.at[known->list.count++] =
				kmapx_symtab_ref(earlier->owners.at[i]->symtab);
	} else if (kernel->boot_id && !options->vmlinux &&
		   !(options->flags & (KMAPX_NO_INDEX | KMAPX_DEBUGINFOD))) {
		l->index.name = is_refined ? KMAPX_INDEX : KMAPX_INDEX_UNREFINED;
		l->index.key = kmapx_hash(is_refined ? kmapx_vmlinux_stamp(kernel) : 0,
					  kernel->boot_id, strlen(kernel->boot_id));
		if (!l->reuses_nothing)
			kmapx_index_map(&l->index, known);
	}
	return 0;
}

static int read_snapshot(struct kmapx_loader *l, struct kmapx_error *error)
{
	const struct kmapx_kernel *kernel = &l->draft->kernel;
	struct kmapx_symtabs known = { 0 };
	int err;

	/* Such a module is too old to know of protected KVM, and its symbols may stop the machine.
	 */
	if (kmapx_machine_is(kernel, EM_AARCH64) &&
	    kernel->protected_kvm == KMAPX_PROTECTED_KVM_UNKNOWN)
		return kmapx_fail_because(
			error, EOPNOTSUPP, KMAPX_CAUSE_MODULE_TOO_OLD,
			"the kmapx module that is loaded is too old to be safe on arm64");
	err = find_known(l, kernel, &known) ? kmapx_fail_memory(error) :
					      kmapx_loader_restart(l, error);
	/* Only this open shows that the caller may see addresses, so nothing known is used before.
	 */
	if (!err)
		err = kmapx_module_file_read(l->draft, "snapshot", &known, error);
	if (err == -EINVAL && known.list.count) {
		l->reuses_nothing = true;
		err = -EAGAIN;
	}
	kmapx_symtabs_deinit(&known);
	if (!err)
		kmapx_system_complete_identity(l->draft);
	return err;
}

/* "modules" costs the kernel no work on symbols, and says whether it is safe to ask for more. */
static int read_module(struct kmapx_loader *l, struct kmapx_error *error)
{
	int err = kmapx_module_file_read(l->draft, "modules", NULL, error);

	if (err)
		return err;
	kmapx_system_complete_identity(l->draft);
	return kmapx_wants_only_modules(l->request) ? 0 : read_snapshot(l, error);
}

static int read_procfs(struct kmapx_loader *l, struct kmapx_error *error)
{
	int err = kmapx_loader_restart(l, error);
	const struct kmapx_folder folder = { .draft = l->draft, .root = "" };
	uint64_t stamp;

	if (err)
		return err;
	l->index.name = NULL;
	l->draft->origin = "/proc";
	if (kmapx_wants_only_modules(l->request))
		return kmapx_system_read(&l->generated, &folder, NULL, NULL, error);
	stamp = kmapx_modules_stamp();
	err = kmapx_system_read_folder(&l->generated, &folder, NULL, error);
	/* If a module came meanwhile, no stamp is the draft's, and it is stale from the start. */
	l->draft->modules_stamp = stamp == kmapx_modules_stamp() ? stamp : 0;
	l->draft->has_read_kallsyms = true;
	/* Files that go while they are read, or that disagree, can fail in any way. */
	return err && !l->draft->modules_stamp ? -EAGAIN : err;
}

static int read_tables(struct kmapx_loader *l, struct kmapx_error *error)
{
	int err = read_module(l, error), fallback;
	struct kmapx_error second;

	if (!kmapx_module_is_absent(err) && err != -EACCES && err != -EOPNOTSUPP)
		return err;
	fallback = read_procfs(l, &second);
	if (!fallback)
		return kmapx_draft_lack(l->draft, KMAPX_MODULE_TABLES, err, error);
	if (err != -ENODEV)
		return err;
	kmapx_error_prefix(&second, "%s", error->message);
	*error = second;
	return fallback;
}

/* The event log is opened before the tables are read, so that no load can fall between the two. */
static int read_with_history(struct kmapx_loader *l, struct kmapx_error *error)
{
	struct kmapx_follower follower;
	struct kmapx_error why;
	int missed = kmapx_follower_open(&follower, &why), err = read_tables(l, error);

	if (missed)
		return err ? err : kmapx_draft_lack(l->draft, KMAPX_HISTORY, missed, &why);
	if (!err)
		err = kmapx_follower_read(&follower, error);
	/* Events are matched to modules by load_id, which only the module's tables have. */
	if (!err && !l->draft->kernel.bounds_only) {
		l->draft->history = follower.log->history;
		follower.log->history = NULL;
	}
	kmapx_follower_close(&follower);
	return err;
}

int kmapx_load_live(struct kmapx_loader *l, struct kmapx_error *error)
{
	bool with_history = (l->request->features & KMAPX_FEATURE_BIT(KMAPX_HISTORY)) ||
			    (l->request->options.flags & KMAPX_WITH_HISTORY);

	if (l->request->without_module)
		return read_procfs(l, error);
	return with_history ? read_with_history(l, error) : read_tables(l, error);
}
