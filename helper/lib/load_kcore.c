// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Has the walker read the running kernel through /proc/kcore, where there is no kmapx module.
 *
 * It searches no memory and follows none of the kernel's lists: sysfs tells where each module lies,
 * and its sections. Nothing holds a module still, so sysfs is asked afterwards whether each is the
 * same load as before, and in the same state. The modules are read first and quickly, so that
 * little can come between.
 */
#include <dirent.h>

#include "kernel/host.h"
#include "loader.h"
#include "model/copy.h"
#include "procfs/system.h"
#include "walk/module.h"

#define THIS_MODULE_SECTION ".gnu.linkonce.this_module"

/* Tells a load of a module, in one state, from any other. The inode is 0 if sysfs has none. */
struct load_mark {
	uint64_t inode;
	char state[16];
	/* The loader adds a module's sections to sysfs one by one. 0 once the module is live. */
	size_t nr_sections;
};

static size_t count_sections(const struct kmapx_owner *module)
{
	DIR *folder = opendir(kmapx_path_of("/sys/module/%s/sections", module->name).text);
	size_t count = 0;

	if (!folder)
		return 0;
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

static struct load_mark mark_load(const struct kmapx_owner *module)
{
	const struct kmapx_path path = kmapx_path_of("/sys/module/%s/initstate", module->name);
	struct load_mark mark = { .inode = kmapx_module_inode(module->name) };

	if (kmapx_read_word(path.text, mark.state, sizeof(mark.state)))
		return (struct load_mark){ 0 };
	if (strcmp(mark.state, "live") != 0)
		mark.nr_sections = count_sections(module);
	return mark;
}

/* The modules as /proc and /sys have them. */
struct listing {
	struct kmapx_snapshot *draft;
	/* In the order of the draft's list. Each was taken before all else of its module. */
	struct load_mark *marks;
};

static void listing_deinit(struct listing *listing)
{
	kmapx_snapshot_unref(listing->draft);
	free(listing->marks);
}

/* @stamp is what kmapx_modules_stamp() has just given. */
static int list_modules(struct listing *listing, uint64_t stamp, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = kmapx_draft_create();
	const struct kmapx_folder root = { .draft = draft, .root = "" };
	int err;

	if (!draft)
		return kmapx_fail_memory(error);
	listing->draft = draft;
	draft->kernel.bits = 64;
	err = kmapx_system_list_modules(&root, error);
	/*
	 * If a module comes or goes between two of its pages, /proc/modules repeats or skips a row.
	 */
	if (stamp != kmapx_modules_stamp())
		return kmapx_fail(error, EAGAIN, KMAPX_KEEP_UNLOADING);
	if (err)
		return err;
	listing->marks = calloc(draft->modules.count + 1, sizeof(*listing->marks));
	if (!listing->marks)
		return kmapx_fail_memory(error);
	for (size_t i = 0; i < draft->modules.count; i++) {
		listing->marks[i] = mark_load(draft->modules.at[i]);
		err = kmapx_system_read_sections(&root, draft->modules.at[i], error);
		if (err)
			return err;
	}
	return kmapx_draft_sort(draft) ? kmapx_fail_memory(error) : 0;
}

static bool have_all_stayed(const struct listing *listing)
{
	for (size_t i = 0; listing->marks && i < listing->draft->modules.count; i++) {
		const struct load_mark now = mark_load(listing->draft->modules.at[i]);
		const struct load_mark *before = &listing->marks[i];

		if (!before->inode)
			continue;
		if (now.inode != before->inode || strcmp(now.state, before->state) != 0 ||
		    now.nr_sections != before->nr_sections)
			return false;
	}
	return true;
}

/* A module gets its sections in sysfs before any of its code runs, and loses them after all has. */
static int walk_listed(struct kmapx_module_walk *module, const struct load_mark *mark)
{
	const struct kmapx_section *self = kmapx_owner_section(module->listed, THIS_MODULE_SECTION);
	struct kmapx_error *error = module->walk->error;

	if (!mark->inode || (!self && strcmp(mark->state, "live") != 0))
		return 0;
	if (!self)
		return kmapx_fail(error, ENODATA, "sysfs doesn't tell where %s lies",
				  module->listed->name);
	module->address = self->start;
	if (kmapx_walk_module(module))
		return module->walk->err;
	if (!module->owner || strcmp(module->owner->name, module->listed->name) != 0)
		return kmapx_fail(error, ENODATA, "%s is not where sysfs says",
				  module->listed->name);
	module->owner->sysfs_inode = mark->inode;
	return 0;
}

static int walk_listing(struct kmapx_walk *walk, const struct listing *listing, bool wants_symbols)
{
	struct kmapx_module_fields fields;
	int err = kmapx_module_fields_find(walk, &fields);

	kmapx_live_allow_modules(walk->target);
	/* /proc/modules has the newest first. */
	for (size_t i = listing->draft->modules.count; i-- > 0 && !err;) {
		struct kmapx_module_walk module = {
			.walk = walk,
			.fields = &fields,
			.listed = listing->draft->modules.at[i],
			.wants_symbols = wants_symbols,
		};

		err = walk_listed(&module, &listing->marks[i]);
	}
	return err;
}

/* Freed memory reads as anything at all, so a module's going comes before any other error. */
static int read_modules(struct kmapx_walk *walk, bool wants_symbols)
{
	struct listing listing = { 0 };
	int err = list_modules(&listing, kmapx_walk_draft(walk)->modules_stamp, walk->error);

	if (!err)
		err = walk_listing(walk, &listing, wants_symbols);
	if (err != -ENOMEM && !have_all_stayed(&listing))
		err = kmapx_fail(walk->error, EAGAIN, KMAPX_KEEP_UNLOADING);
	listing_deinit(&listing);
	return err;
}

/* Parses the next of the core's lines, which come first. Returns 1, 0 at their end, or an error. */
static int next_core_line(struct kmapx_lines *lines, struct kmapx_kallsyms_line *line,
			  struct kmapx_error *error)
{
	int got = kmapx_lines_next(lines, error);
	const char *fault;

	if (got <= 0)
		return got;
	fault = kmapx_kallsyms_parse(lines->text, line);
	if (fault)
		return kmapx_lines_fail(lines, error, "%s", fault);
	return !line->module;
}

/* /proc/kcore ignores kptr_restrict, but kmapx shows no more than /proc/kallsyms would. */
static int check_may_see_addresses(struct kmapx_error *error)
{
	struct kmapx_lines lines KMAPX_CLEANUP(kmapx_lines_close) = { 0 };
	struct kmapx_kallsyms_line line;
	int got = kmapx_lines_open(&lines, "/proc/kallsyms", error);

	if (got)
		return got;
	/* Only the first per-CPU symbols may lie at 0. */
	while ((got = next_core_line(&lines, &line, error)) > 0 && lines.number < 100)
		if (line.address)
			return 0;
	return got < 0 ? got : kmapx_fail(error, EPERM, KMAPX_HIDDEN);
}

static int read_printed_symbols(struct kmapx_symtab *symtab, struct kmapx_error *error)
{
	struct kmapx_lines lines KMAPX_CLEANUP(kmapx_lines_close) = { 0 };
	struct kmapx_kallsyms_line line;
	int got = kmapx_lines_open(&lines, "/proc/kallsyms", error);

	if (got)
		return got;
	while ((got = next_core_line(&lines, &line, error)) > 0) {
		const struct kmapx_entry entry = { .address = line.address, .type = line.type };

		if (kmapx_symtab_add(symtab, entry, line.name, strlen(line.name) + 1))
			return kmapx_fail_memory(error);
	}
	return got;
}

/* Decoding the kernel's tables is many times as fast as having the kernel print them. */
static int read_core_symbols(struct kmapx_walk *walk)
{
	struct kmapx_kallsyms tables;
	struct kmapx_address_span count = { 0 };

	count.start = kmapx_kallsyms_from_vmcoreinfo(walk->target, &tables);
	if (!count.start)
		return read_printed_symbols(kmapx_core(kmapx_walk_draft(walk))->symtab,
					    walk->error);
	count.end = count.start + sizeof(tables.count);
	kmapx_live_allow_span(walk->target, count);
	tables.count = (uint32_t)kmapx_walk_number(walk, count.start, sizeof(tables.count));
	kmapx_live_allow_span(walk->target, kmapx_kallsyms_span(&tables));
	return kmapx_walk_kallsyms(walk, &tables);
}

static void prepare_sizing(struct kmapx_walk *walk)
{
	kmapx_live_allow_snapshot(walk->target, kmapx_walk_draft(walk));
	kmapx_read_word("/proc/version", walk->banner, sizeof(walk->banner));
}

static int read_core(struct kmapx_loader *loader, struct kmapx_walk *walk)
{
	const struct kmapx_snapshot *earlier = loader->earlier;
	int err;

	if (earlier && earlier->caps.has_exact_regions && !earlier->caps.has_load_ids) {
		if (kmapx_draft_share_core(loader->draft, earlier))
			return kmapx_fail_memory(walk->error);
		return 0;
	}
	err = read_core_symbols(walk);
	if (err)
		return err;
	err = kmapx_walk_core(walk);
	if (err)
		return err;
	prepare_sizing(walk);
	return kmapx_loader_size_core(loader, walk);
}

/* The core has been read last, but its sections come first in the table. This unsorts @draft. */
static void list_core_first(struct kmapx_snapshot *draft)
{
	struct kmapx_section *sections = draft->sections.at;
	size_t count = draft->sections.count;

	for (size_t i = 0; i < count && kmapx_owner_is_core(sections[count - 1].owner); i++) {
		const struct kmapx_section last = sections[count - 1];

		memmove(sections + 1, sections, (count - 1) * sizeof(last));
		sections[0] = last;
	}
}

static int walk_running(struct kmapx_loader *loader, struct kmapx_walk *walk)
{
	bool wants_symbols = !kmapx_wants_only_modules(loader->request);
	struct kmapx_snapshot *draft = loader->draft;
	int err;

	err = check_may_see_addresses(walk->error);
	if (err)
		return err;
	err = kmapx_walk_btf(walk);
	if (err)
		return err;
	draft->modules_stamp = kmapx_modules_stamp();
	err = read_modules(walk, wants_symbols);
	if (err || !wants_symbols)
		return err;
	err = read_core(loader, walk);
	if (err)
		return err;
	list_core_first(draft);
	return kmapx_walk_name_stubs(walk);
}

/* Fills in @walk for the loader's draft. Close its target, if it has one, even after a failure. */
static int start_walk(struct kmapx_loader *loader, struct kmapx_walk *walk,
		      struct kmapx_error *error)
{
	walk->generated = &loader->generated;
	walk->error = error;
	if (loader->draft->kernel.bits != 64)
		return kmapx_fail(error, ENOTSUP, KMAPX_KCORE " is read only on a 64-bit kernel");
	walk->target = kmapx_live_target_create(KMAPX_KCORE, NULL);
	if (!walk->target)
		return kmapx_fail_memory(error);
	return kmapx_target_open_memory(walk->target, error);
}

int kmapx_loader_walk_kcore(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_walk walk KMAPX_CLEANUP(kmapx_walk_deinit) = { 0 };
	struct kmapx_snapshot *draft = loader->draft;
	const struct kmapx_folder root = { .draft = draft, .root = "" };
	int err = kmapx_system_read_identity(draft, &root, NULL, error);

	if (err)
		return err;
	draft->origin = KMAPX_KCORE;
	draft->tables = KMAPX_ALL_TABLES;
	draft->is_counted = true;
	draft->caps.has_exact_regions = true;
	draft->caps.has_module_sizes = true;
	err = start_walk(loader, &walk, error);
	if (!err)
		err = walk_running(loader, &walk);
	kmapx_target_close(walk.target);
	return err;
}

int kmapx_loader_size_by_kcore(struct kmapx_loader *loader, struct kmapx_error *error)
{
	struct kmapx_walk walk KMAPX_CLEANUP(kmapx_walk_deinit) = { 0 };
	int err = start_walk(loader, &walk, error);

	if (!err) {
		prepare_sizing(&walk);
		err = kmapx_walk_functions(&walk);
	}
	kmapx_target_close(walk.target);
	return err == -ENOMEM ? err : 0;
}
