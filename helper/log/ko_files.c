// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a snapshot of each .ko that a text has frames of, and holds those frames to it. */
#include <inttypes.h>
#include <search.h>

#include "common/modsyms.h"
#include "log/ko_files.h"
#include "log/log.h"
#include "sizes/sizes.h"

/* Only the loader knows what follows a section, so each lies apart, at a multiple of this. */
#define SECTION_STEP ((uint64_t)1 << 32)

struct ko_file {
	/* Comes first, as the key for tsearch(). */
	char *name;
	/* NULL if there is no such file, or the text has another build. */
	struct kmapx_snapshot *snap;
	struct kmapx_view view;
};

struct kmapx_ko_files {
	const struct kmapx_snapshot *image;
	struct kmapx_ko_finder *finder;
	void *by_name;
	KMAPX_ARRAY(char *) doubts;
	size_t nr_doubts_told;
};

struct kmapx_ko_files *kmapx_ko_files_create(const struct kmapx_snapshot *snap)
{
	struct kmapx_ko_files *files = xcalloc(1, sizeof(*files));

	files->image = snap;
	files->finder = xcheck_pointer(kmapx_ko_finder_create(snap));
	return files;
}

static void close_file(struct ko_file *file)
{
	kmapx_view_deinit(&file->view);
	kmapx_snapshot_unref(file->snap);
	file->snap = NULL;
}

static void destroy_file(void *node)
{
	struct ko_file *file = node;

	close_file(file);
	free(file->name);
	free(file);
}

void kmapx_ko_files_destroy(struct kmapx_ko_files *files)
{
	if (!files)
		return;
	tdestroy(files->by_name, destroy_file);
	for (size_t i = 0; i < files->doubts.count; i++)
		free(files->doubts.at[i]);
	free((void *)files->doubts.at);
	kmapx_ko_finder_destroy(files->finder);
	free(files);
}

/* Returns the region for the section at @index if that is code, and otherwise an empty one. */
static struct kmapx_region region_of(struct kmapx_owner *module, Elf *elf, size_t index)
{
	struct kmapx_region region = { .start = index * SECTION_STEP, .owner = module };
	GElf_Shdr header;

	if (index < SHN_LORESERVE && gelf_getshdr(elf_getscn(elf, index), &header) &&
	    (header.sh_flags & SHF_EXECINSTR) && header.sh_size < SECTION_STEP)
		region.size = header.sh_size;
	return region;
}

static void add_symbol(struct kmapx_owner *module, Elf *elf, const struct kmapx_size *found)
{
	const struct kmapx_region region = region_of(module, elf, found->section);
	const struct kmapx_module_symbol symbol = {
		.name = found->name,
		.address = region.start + found->value,
		.size = found->size,
		.is_function = found->type == STT_FUNC,
		.is_object = found->type == STT_OBJECT,
		.area = KMAPX_TEXT,
		.area_end = region.start + region.size,
	};
	struct kmapx_entry entry = kmapx_module_symbol_entry(&symbol);

	entry.type = 't';
	if (found->value < region.size)
		xcheck(kmapx_symtab_add(module->symtab, entry, found->name,
					strlen(found->name) + 1));
}

/* Returns a snapshot with the code of one module, or NULL. */
static struct kmapx_snapshot *read_ko(const struct kmapx_snapshot *image, const char *name,
				      const struct kmapx_elf_file *ko)
{
	struct kmapx_snapshot *draft = xcheck_pointer(kmapx_event_draft(image));
	struct kmapx_owner *module =
		xcheck_pointer(kmapx_draft_owner(draft, KMAPX_OWNER_MODULE, name));
	struct kmapx_snapshot *snap = NULL;
	struct kmapx_sizes symbols = { 0 };
	const struct kmapx_size *symbol;
	struct kmapx_error ignored;
	Elf_Scn *scn = NULL;

	module->build_id = ko->build_id;
	xarray_push(&draft->modules, module);
	while ((scn = elf_nextscn(ko->elf, scn))) {
		const struct kmapx_region region = region_of(module, ko->elf, elf_ndxscn(scn));

		if (region.size)
			xarray_push(&draft->regions, region);
	}
	kmapx_sizes_read_elf(&symbols, ko->elf, &ignored);
	kmapx_array_for_each(symbol, &symbols.list)
		add_symbol(module, ko->elf, symbol);
	free(symbols.list.at);
	kmapx_draft_hand_over(draft, 0, &snap, &ignored);
	return snap;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static struct ko_file *get_file(struct kmapx_ko_files *files, const char *name)
{
	struct ko_file **found = (struct ko_file **)tfind((const void *)&name, &files->by_name,
							  compare_names);
	const char *release = files->image->kernel.release;
	struct kmapx_elf_file ko;
	struct ko_file *file;

	if (found)
		return *found;
	file = xcalloc(1, sizeof(*file));
	file->name = xstrdup(name);
	xcheck_pointer(tsearch(file, &files->by_name, compare_names));
	if (kmapx_ko_open_by_name(files->finder, name, &ko)) {
		file->snap = read_ko(files->image, name, &ko);
		kmapx_elf_file_close(&ko);
	}
	if (file->snap)
		kmapx_view_init(&file->view, KMAPX_VIEW_SNAPSHOT, file->snap);
	else
		xarray_push(
			&files->doubts,
			xasprintf(
				"no notes for %s, because its file is not in lib/modules/%s, here or beside %s",
				name, release ? release : "RELEASE", files->image->origin));
	return file;
}

/* Returns the file of the module that @mention is a frame of, with its size; or NULL. */
static struct ko_file *file_for(struct kmapx_ko_files *files, const struct kmapx_mention *mention)
{
	const struct kmapx_oops_frame *frame = &mention->parsed;
	struct ko_file *file;

	if (!mention->frame || !frame->module[0] || !frame->gap)
		return NULL;
	file = get_file(files, frame->module);
	return file->snap ? file : NULL;
}

/* Returns how many functions fit @frame, and sets @symbol to one of them. */
static size_t count_fitting(const struct ko_file *file, const struct kmapx_oops_frame *frame,
			    struct kmapx_symbol *symbol)
{
	struct kmapx_search search = kmapx_oops_frame_search(frame, &file->view);
	struct kmapx_symbol next;
	size_t count = 0;

	for (; kmapx_oops_frame_next(frame, &search, &next); count++)
		*symbol = next;
	return count;
}

static void learn_frame(struct kmapx_ko_files *files, const struct kmapx_mention *mention)
{
	const struct kmapx_oops_frame *frame = &mention->parsed;
	struct ko_file *file = file_for(files, mention);
	struct kmapx_symbol symbol;
	char *evidence;

	if (!file)
		return;
	if (kmapx_build_ids_differ(&frame->build_id, &file->snap->modules.at[0]->build_id))
		evidence = xasprintf("its build-id is %s",
				     kmapx_build_id_format(&frame->build_id).text);
	else if (!count_fitting(file, frame, &symbol) &&
		 kmapx_oops_frame_find_resized(frame, &file->view, &symbol))
		evidence = xasprintf("%.*s has 0x%" PRIx64 " bytes", (int)frame->name_length,
				     frame->name, frame->gap);
	else
		return;
	xarray_push(
		&files->doubts,
		xasprintf("no notes for %s, because the text contradicts its file: %s in the text",
			  file->name, evidence));
	free(evidence);
	close_file(file);
}

void kmapx_ko_files_learn(struct kmapx_ko_files *files, const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention;

	kmapx_array_for_each(mention, &line->mentions)
		learn_frame(files, mention);
}

const char *kmapx_ko_files_next_doubt(struct kmapx_ko_files *files)
{
	if (files->nr_doubts_told == files->doubts.count)
		return NULL;
	return files->doubts.at[files->nr_doubts_told++];
}

bool kmapx_ko_files_find(struct kmapx_ko_files *files, const struct kmapx_mention *mention,
			 struct kmapx_symbol *symbol, uint64_t *offset)
{
	const struct kmapx_oops_frame *frame = &mention->parsed;
	const struct ko_file *file = file_for(files, mention);

	if (!file || count_fitting(file, frame, symbol) != 1)
		return false;
	*offset = frame->offset;
	return true;
}
