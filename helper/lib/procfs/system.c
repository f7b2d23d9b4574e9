// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts the files of /proc and /sys together, and guesses what they don't say. */
#include "procfs/system.h"
#include "procfs/guess.h"

static int guess(struct kmapx_snapshot *draft, const struct kmapx_generated *generated)
{
	draft->tables = KMAPX_ALL_TABLES;
	if (kmapx_guess_built_in(draft) || kmapx_guess_core(draft) ||
	    kmapx_guess_modules(draft, generated) || kmapx_draft_sort(draft))
		return -ENOMEM;
	for (size_t i = 0; i < draft->owners.count; i++) {
		kmapx_guess_gaps(draft->owners.at[i]);
		kmapx_symtab_demote_labels(draft->owners.at[i]->symtab);
	}
	return 0;
}

static bool fits_32_bits(uint64_t start, uint64_t size)
{
	return start <= UINT32_MAX && size <= UINT32_MAX &&
	       start + size <= (uint64_t)UINT32_MAX + 1;
}

/* A folder's files may be of different machines, and such a snapshot could not be read back. */
static int check_word_size(const struct kmapx_generated *generated, struct kmapx_error *error)
{
	const struct kmapx_snapshot *draft = generated->draft;
	const struct kmapx_piece *piece;
	const struct kmapx_owner *misfit = NULL;
	const struct kmapx_section *section;
	const struct kmapx_region *region;

	if (draft->kernel.bits != 32)
		return 0;
	for (size_t i = 0; i < draft->modules.count; i++)
		if (!fits_32_bits(draft->modules.at[i]->base, draft->modules.at[i]->core_size))
			misfit = draft->modules.at[i];
	kmapx_array_for_each(section, &draft->sections)
		if (!fits_32_bits(section->start, section->size))
			misfit = section->owner;
	kmapx_array_for_each(region, &draft->regions)
		if (!fits_32_bits(region->start, region->size))
			misfit = region->owner;
	kmapx_array_for_each(piece, &generated->pieces)
		if (!fits_32_bits(piece->entry.address, piece->entry.size))
			misfit = piece->owner;
	return misfit ? kmapx_fail(error, EINVAL,
				   "%s: the kernel has 32 bits, but %s lies past 4 GiB",
				   draft->origin, misfit->name) :
			0;
}

int kmapx_system_read(struct kmapx_generated *generated, const struct kmapx_folder *folder,
		      struct kmapx_lines *lines, const char *arch, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = generated->draft;
	int err = kmapx_system_read_identity(draft, folder, arch, error);

	if (!err && folder)
		err = kmapx_system_read_modules(folder, error);
	if (!err && lines)
		err = kmapx_kallsyms_read(draft, lines, generated, error);
	if (err)
		return err;
	return guess(draft, generated) ? kmapx_fail_memory(error) :
					 check_word_size(generated, error);
}

int kmapx_system_read_folder(struct kmapx_generated *generated, const struct kmapx_folder *folder,
			     const char *arch, struct kmapx_error *error)
{
	struct kmapx_snapshot *draft = folder->draft;
	struct kmapx_lines lines;
	int err = kmapx_folder_open_lines(folder, "proc/kallsyms", &lines, error);

	if (err == -ENOENT && draft->root) {
		err = kmapx_system_read(generated, folder, NULL, arch, error);
		if (!err && !draft->modules.count)
			return kmapx_fail(error, ENODATA,
					  "%s has neither proc/kallsyms nor proc/modules",
					  draft->origin);
	} else if (!err) {
		err = kmapx_system_read(generated, folder, &lines, arch, error);
		kmapx_lines_close(&lines);
	}
	return err;
}
