// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds the owner that stands for the core, from kallsyms and the rules in common/core.c. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/err.h>
#include <linux/sched.h>
#include <linux/string.h>

#include "compat.h"
#include "internal.h"

static int classify_symbols(struct kmapx_core_image *image)
{
	struct kmapx_marker *scratch;
	size_t nr_candidates;

	nr_candidates = kmapx_core_image_set_kinds(image);
	scratch = kmapx_alloc(nr_candidates * sizeof(*scratch));
	if (!scratch)
		return -ENOMEM;
	kmapx_core_image_pair_markers(image, scratch, nr_candidates);
	kvfree(scratch);

	kmapx_core_image_set_gaps(image);
	return 0;
}

static int add_region(struct kmapx_owner *owner, const struct kmapx_part *range,
		      enum kmapx_region_kind kind)
{
	const struct kmapx_region region = {
		.start = range->start,
		.size = range->end - range->start,
		.kind = kind,
	};

	return kmapx_owner_add_region(owner, region);
}

static int add_regions(struct kmapx_owner *owner, const struct kmapx_core_image *image)
{
	struct kmapx_part range = {};
	enum kmapx_region_kind kind;
	int err;

	while (kmapx_core_image_next_region(image, &range, &kind)) {
		err = add_region(owner, &range, kind);
		if (err)
			return err;
	}
	return add_region(owner, &image->parts[KMAPX_PART_PERCPU], KMAPX_PERCPU_AREA);
}

static int add_sections(struct kmapx_owner *owner, const struct kmapx_core_image *image)
{
	enum kmapx_part_id id;
	int err;

	for (id = 0; id < KMAPX_NR_PARTS; id++) {
		const char *name = kmapx_core_image_section_name(image, id);
		const struct kmapx_part *part = &image->parts[id];

		if (!name)
			continue;
		err = kmapx_owner_add_section(owner, name, part->start, part->end - part->start,
					      KMAPX_BASIS_GAP);
		if (err)
			return err;
	}
	return 0;
}

/* A hole's edge counts whatever its kind is: to miss one would be to read the hole. */
static u64 find_hole_edge(const void *symbols, const char *name)
{
	const struct kmapx_symtab *symtab = symbols;
	const struct kmapx_entry *symbol;

	kmapx_vec_for_each(symbol, &symtab->symbols)
		if (!strcmp(kmapx_symbol_name(symtab, symbol), name))
			return symbol->address;
	return 0;
}

/* Tightens gaps to sizes. This is the only step that reads the core's memory. */
static int refine_sizes(struct kmapx_symtab *symtab, const struct kmapx_core_image *image)
{
	struct kmapx_holes holes = {};
	int err;

	if (IS_ENABLED(CONFIG_ARM64))
		holes = kmapx_holes_arm64(kmapx_protected_kvm(), find_hole_edge, symtab);

	err = kmapx_functions_refine(symtab, &holes);
	if (err)
		return err;
	return kmapx_variables_refine(symtab, image, &holes);
}

static int describe_core(struct kmapx_owner *owner)
{
	struct kmapx_core_image image = { .kallsyms_all = IS_ENABLED(CONFIG_KALLSYMS_ALL) };
	int err;

	owner->symtab = kmapx_symtab_create();
	if (!owner->symtab)
		return -ENOMEM;
	err = kmapx_kallsyms_read(owner->symtab);
	if (err)
		return err;

	image.symbols = owner->symtab->symbols.at;
	image.nr_symbols = owner->symtab->symbols.count;
	image.names = owner->symtab->names.bytes.at;
	if (!kmapx_core_image_find_parts(&image))
		return -EOPNOTSUPP;
	cond_resched();

	err = classify_symbols(&image);
	if (err)
		return err;
	err = add_regions(owner, &image);
	if (err)
		return err;
	err = add_sections(owner, &image);
	if (err)
		return err;
	return refine_sizes(owner->symtab, &image);
}

struct kmapx_owner *kmapx_vmlinux_create(void)
{
	struct kmapx_owner *owner = kmapx_owner_create();
	int err;

	if (!owner)
		return ERR_PTR(-ENOMEM);

	err = describe_core(owner);
	if (err == -EOPNOTSUPP)
		pr_notice_once(
			"this kernel lists its symbols in an unknown way, so only the files modules and events will open\n");
	if (err) {
		kmapx_owner_put(owner);
		return ERR_PTR(err);
	}
	return owner;
}
