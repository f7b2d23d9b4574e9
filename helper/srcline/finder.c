// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens an owner's debug file when its first line is wanted, and keeps it for all of that build. */
#include <search.h>
#include <unistd.h>

#include "alloc/alloc.h"
#include "srcline/functions.h"
#include "srcline/relocate.h"
#include "srcline/units.h"

/* Where a .ko's first section is put. The DWARF of code that the linker dropped lies around 0. */
#define KO_START 0x10000000

/* The debug file of one build of the core or of a module. */
struct debug_file {
	struct kmapx_build_id build_id;
	/* If this is not 0, @error tells why there is no file, and the rest is unset. */
	int err;
	struct kmapx_error error;

	Elf *elf;
	struct kmapx_functions functions;
	/* Each section's address in the DWARF, by its index. */
	uint64_t *addresses;
	/* A .ko's DWARF belongs to @dwfl, which is NULL for a vmlinux. */
	Dwfl *dwfl;
	Dwarf *dwarf;
	struct kmapx_units *units;
};

struct kmapx_srcline_finder {
	/* The reference that @search relies on. */
	struct kmapx_snapshot *snap;
	struct kmapx_path cache;
	struct kmapx_debug_search search;
	bool has_searched;
	/* NULL until it is wanted. */
	struct debug_file *core;
	/* The modules' files by build-id, for tsearch(). */
	void *modules;
};

void kmapx_srclines_deinit(struct kmapx_srclines *lines)
{
	struct kmapx_srcline *line;

	kmapx_array_for_each(line, &lines->list)
		free(line->file);
	free(lines->list.at);
	*lines = (struct kmapx_srclines){ 0 };
}

static int begin_vmlinux(struct debug_file *debug, struct kmapx_error *error)
{
	for (size_t i = 0; i < debug->functions.nr_sections; i++)
		debug->addresses[i] = debug->functions.sections[i].origin;
	debug->dwarf = dwarf_begin_elf(debug->elf, DWARF_C_READ, NULL);
	return debug->dwarf ? 0 : kmapx_fail(error, EINVAL, "%s", dwarf_errmsg(-1));
}

static int begin_ko(struct debug_file *debug, const struct kmapx_elf_file *file,
		    struct kmapx_error *error)
{
	struct kmapx_ko_layout layout = {
		.file = file,
		.addresses = debug->addresses,
		.nr_sections = debug->functions.nr_sections,
		.end = KO_START,
	};

	for (size_t i = 0; i < layout.nr_sections; i++)
		layout.addresses[i] = KMAPX_ELSEWHERE;
	debug->dwarf = kmapx_ko_relocate(&layout, &debug->dwfl);
	return debug->dwarf ? 0 : kmapx_fail(error, EINVAL, "%s", dwfl_errmsg(-1));
}

static int begin_dwarf(struct debug_file *debug, const struct kmapx_elf_file *file, bool is_core,
		       struct kmapx_error *error)
{
	struct kmapx_functions functions;
	int err;

	/* The units are what leads to the line tables. */
	if (!kmapx_elf_section(file->elf, ".debug_info"))
		return kmapx_fail(error, ENODATA, "it has no .debug_info");
	err = kmapx_functions_init(&functions, file->elf, error);
	if (err)
		return err;
	debug->functions = functions;
	debug->addresses = xcalloc(functions.nr_sections, sizeof(*debug->addresses));
	if (is_core)
		return begin_vmlinux(debug, error);
	return begin_ko(debug, file, error);
}

/* Takes @file over. */
static int read_file(struct debug_file *debug, struct kmapx_elf_file *file, bool is_core)
{
	int err;

	debug->elf = file->elf;
	err = begin_dwarf(debug, file, is_core, &debug->error);
	/* A text may name more modules than a process may have open files. The mapping will do. */
	elf_cntl(debug->elf, ELF_C_FDREAD);
	file->elf = NULL;
	kmapx_elf_file_close(file);
	if (err) {
		kmapx_error_prefix(&debug->error, "its debug file can't be read");
		return -EINVAL;
	}
	debug->units = kmapx_units_create(debug->dwarf);
	return 0;
}

/* Returns false, with nothing to close, if @owner has no file with lines. */
static bool find_file(struct kmapx_srcline_finder *finder, const struct kmapx_owner *owner,
		      struct kmapx_elf_file *file)
{
	struct kmapx_debug_search *search = &finder->search;
	struct kmapx_error ignored;

	/* A module needs this too: its file may lie beside the vmlinux. */
	if (!finder->has_searched)
		kmapx_debug_search_init(search);
	finder->has_searched = true;
	if (!kmapx_owner_is_core(owner))
		return kmapx_debug_search_module(search, owner, kmapx_elf_file_has_lines, file);
	return search->vmlinux.text[0] &&
	       kmapx_elf_file_open(file, search->vmlinux.text, &ignored) == 0;
}

static int explain_absence(const struct kmapx_srcline_finder *finder,
			   const struct kmapx_owner *owner, struct kmapx_error *error)
{
	const struct kmapx_build_id *id = kmapx_build_id_of(owner);
	const char *named = finder->search.options.vmlinux;

	if (kmapx_owner_is_core(owner) && named)
		return kmapx_fail(error, ENOENT, "%s has no DWARF line tables", named);
	if (!id->size)
		return kmapx_fail(error, ENODATA, "%s doesn't give its build-id",
				  finder->snap->origin);
	return kmapx_fail(error, ENOENT, "no debug file with build-id %s was found",
			  kmapx_build_id_format(id).text);
}

static struct debug_file *create_file(struct kmapx_srcline_finder *finder,
				      const struct kmapx_owner *owner)
{
	struct debug_file *debug = xcalloc(1, sizeof(*debug));
	struct kmapx_elf_file file;

	debug->build_id = *kmapx_build_id_of(owner);
	if (find_file(finder, owner, &file))
		debug->err = read_file(debug, &file, kmapx_owner_is_core(owner));
	else
		debug->err = explain_absence(finder, owner, &debug->error);
	return debug;
}

static void destroy_file(void *node)
{
	struct debug_file *debug = node;

	kmapx_units_destroy(debug->units);
	if (debug->dwfl)
		dwfl_end(debug->dwfl);
	else
		dwarf_end(debug->dwarf);
	free(debug->addresses);
	kmapx_functions_deinit(&debug->functions);
	elf_end(debug->elf);
	free(debug);
}

/* A debug_file starts with its build-id, so either argument may be one or the other. */
static int compare_files(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct kmapx_build_id));
}

static const struct debug_file *get_file(struct kmapx_srcline_finder *finder,
					 const struct kmapx_owner *owner)
{
	struct debug_file **found, *debug;

	if (kmapx_owner_is_core(owner)) {
		if (!finder->core)
			finder->core = create_file(finder, owner);
		return finder->core;
	}
	found = (struct debug_file **)tfind(&owner->build_id, &finder->modules, compare_files);
	if (found)
		return *found;
	debug = create_file(finder, owner);
	xcheck_pointer(tsearch(debug, &finder->modules, compare_files));
	return debug;
}

struct kmapx_srcline_finder *kmapx_srcline_finder_create(struct kmapx_snapshot *snap,
							 const struct kmapx_size_options *options,
							 const char *cache,
							 struct kmapx_error *error)
{
	struct kmapx_srcline_finder *finder;

	if (kmapx_dlopen(KMAPX_LIBDW, error))
		return NULL;
	finder = xcalloc(1, sizeof(*finder));
	finder->snap = kmapx_snapshot_ref(snap);
	finder->cache = kmapx_path_of("%s", cache);
	finder->search = (struct kmapx_debug_search){
		.snap = snap,
		.options = *options,
		.cache = *cache ? finder->cache.text : NULL,
		.only_for_lines = true,
	};
	return finder;
}

void kmapx_srcline_finder_destroy(struct kmapx_srcline_finder *finder)
{
	if (!finder)
		return;
	tdestroy(finder->modules, destroy_file);
	if (finder->core)
		destroy_file(finder->core);
	kmapx_debug_search_deinit(&finder->search);
	kmapx_snapshot_unref(finder->snap);
	free(finder);
}

/* Whether a compiler or an assembler may have made the code at @symbol. */
static bool may_have_source(const struct kmapx_symbol *symbol)
{
	const struct kmapx_entry *entry = symbol->entry;

	if (symbol->owner->type == KMAPX_OWNER_GENERATED)
		return false;
	if (entry->kind == KMAPX_MARKER || entry->kind == KMAPX_FREED)
		return kmapx_entry_has_code_letter(entry);
	return entry->kind == KMAPX_FUNC;
}

int kmapx_srcline_find(struct kmapx_srcline_finder *finder, const struct kmapx_symbol *symbol,
		       uint64_t offset, struct kmapx_srclines *lines, struct kmapx_error *error)
{
	const struct debug_file *debug;
	const struct kmapx_size *own;
	uint64_t rest_of_section;

	if (!may_have_source(symbol))
		return 0;
	debug = get_file(finder, symbol->owner);
	if (debug->err) {
		*error = debug->error;
		return debug->err;
	}
	own = kmapx_functions_find(&debug->functions, symbol);
	if (!own)
		return 0;
	/*
	 * A size that is a gap may reach into the next section, which is another one in the file.
	 */
	rest_of_section = debug->functions.sections[own->section].size - own->value;
	if (offset < rest_of_section)
		kmapx_units_find(debug->units, debug->addresses[own->section] + own->value + offset,
				 lines);
	return 0;
}
