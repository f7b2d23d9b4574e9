// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a module lies: its regions, its sections and its build-id.
 *
 * The sections come from the attributes behind /sys/module/NAME/sections. Their layout is private
 * to the loader, so no compile probe would notice a change. Every pointer there is therefore
 * followed with a no-fault copy, and what it leads to is checked. On a kernel that has changed the
 * layout, modules have no sections and no build-id.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/limits.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "internal.h"

#define SECTIONS_GROUP_NAME "sections"
/* More than a note with the longest build-id takes. */
#define BUILD_ID_NOTE_MAX 64

static int add_percpu_region(struct kmapx_owner *owner, const struct module *mod)
{
	struct kmapx_region region = { .kind = KMAPX_PERCPU_AREA };

#ifdef CONFIG_SMP
	region.start = (__force unsigned long)mod->percpu;
	region.size = mod->percpu_size;
#endif
	return kmapx_owner_add_region(owner, region);
}

int kmapx_layout_read_regions(struct kmapx_owner *owner, const struct module *mod)
{
	enum kmapx_region_kind kind;
	int err;

	strscpy(owner->name, mod->name, sizeof(owner->name));
	owner->core_size = 0;
	for (kind = KMAPX_TEXT; kind <= KMAPX_DATA; kind++) {
		struct kmapx_region region = kmapx_module_region(mod, kind);

		err = kmapx_owner_add_region(owner, region);
		if (err)
			return err;
		/* This is the sum that sysfs shows as coresize. */
		if (kind == KMAPX_TEXT || !IS_ENABLED(CONFIG_ARCH_WANTS_MODULES_DATA_IN_VMALLOC))
			owner->core_size += region.size;
	}

	if (owner->has_init) {
		err = kmapx_owner_add_region(owner, kmapx_module_region(mod, KMAPX_INIT_TEXT));
		if (err)
			return err;
	}
	return add_percpu_region(owner, mod);
}

/* add_arch_layout() adds the regions and sections that the generic loader knows nothing of. */
#if defined(CONFIG_X86_64)
/* x86's loader adds pages of thunks against Indirect Target Selection. */
static int add_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	struct kmapx_region region = { .size = PAGE_SIZE, .kind = KMAPX_THUNKS };
	void *const *pages;
	int count, i, err;

	pages = kmapx_module_its_pages(mod, &count);
	if (!pages)
		return 0;

	for (i = 0; i < count; i++) {
		region.start = (unsigned long)pages[i];
		err = kmapx_owner_add_region(owner, region);
		if (err)
			return err;
	}
	return 0;
}
#elif defined(CONFIG_S390)
/* s390's loader adds ftrace trampolines, and before .text a GOT and a PLT with no section. */
static int add_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	unsigned long base = kmapx_module_region(mod, KMAPX_TEXT).start;
	int err;

	err = kmapx_owner_add_region(owner, kmapx_module_trampolines(mod));
	if (err)
		return err;

	if (mod->arch.got_size) {
		err = kmapx_owner_add_section(owner, ".got", base + mod->arch.got_offset,
					      mod->arch.got_size, KMAPX_BASIS_KERNEL);
		if (err)
			return err;
	}
	if (!mod->arch.plt_size)
		return 0;
	return kmapx_owner_add_section(owner, ".plt", base + mod->arch.plt_offset,
				       mod->arch.plt_size, KMAPX_BASIS_KERNEL);
}
#else
static int add_arch_layout(struct kmapx_owner *owner, const struct module *mod)
{
	return 0;
}
#endif

static int copy_name_nofault(struct kmapx_strtab *strtab, const char *name)
{
	size_t i;

	for (i = 0; i < PATH_MAX; i++) {
		char c;
		int err;

		if (copy_from_kernel_nofault(&c, name + i, 1))
			return -EFAULT;
		err = kmapx_vec_push(&strtab->bytes, c);
		if (err)
			return err;
		if (!c)
			return 0;
	}
	return -EFAULT;
}

static int add_section(struct kmapx_owner *owner, const struct bin_attribute *attr)
{
	struct kmapx_section section = {
		.name = owner->section_names.bytes.count,
		.basis = KMAPX_BASIS_GAP,
	};
	const char *name;
	int err;

	if (copy_from_kernel_nofault(&name, &attr->attr.name, sizeof(name)))
		return -EFAULT;
	if (kmapx_section_address(attr, &section.start))
		return -EFAULT;
	/*
	 * Init sections stay listed once freed. Their memory may be another module's by now, but
	 * never this one's.
	 */
	if (!kmapx_owner_region_at(owner, section.start))
		return 0;

	err = copy_name_nofault(&owner->section_names, name);
	if (err)
		return err;
	return kmapx_vec_push(&owner->sections, section);
}

/* Returns -EFAULT if the loader's layout is not the one that we know. */
static int add_section_group(struct kmapx_owner *owner, const struct attribute_group *unchecked)
{
	char name[sizeof(SECTIONS_GROUP_NAME)];
	struct attribute_group group;
	size_t i;

	if (copy_from_kernel_nofault(&group, unchecked, sizeof(group)))
		return -EFAULT;
	if (copy_from_kernel_nofault(name, group.name, sizeof(name)))
		return -EFAULT;
	if (memcmp(name, SECTIONS_GROUP_NAME, sizeof(name)))
		return -EFAULT;

	/* No ELF file that the loader takes has more sections. */
	for (i = 0; i <= U16_MAX; i++) {
		const struct bin_attribute *attr;
		int err;

		if (copy_from_kernel_nofault(&attr, group.bin_attrs + i, sizeof(attr)))
			return -EFAULT;
		if (!attr)
			return 0;
		err = add_section(owner, attr);
		if (err)
			return err;
	}
	return -EFAULT;
}

static int add_sections(struct kmapx_owner *owner, const struct module *mod)
{
	const struct attribute_group *group = kmapx_section_group(mod);
	size_t nr_before = owner->sections.count;
	int err;

	/* Older loaders go on without the attributes if they can't make them. */
	if (!group)
		return 0;

	err = add_section_group(owner, group);
	if (err && err != -EFAULT)
		return err;
	/* struct module itself is a section, so with none in the module those were no addresses. */
	if (err || owner->sections.count == nr_before) {
		/* With a part of the list, a section would seem to run over the missing ones. */
		owner->sections.count = nr_before;
		pr_notice_once(
			"this kernel keeps modules' sections in an unknown way, so the tables leave them out\n");
	}
	return 0;
}

static int compare_sections(const void *left, const void *right)
{
	const struct kmapx_section *a = left;
	const struct kmapx_section *b = right;

	return KMAPX_COMPARE(a->start, b->start);
}

/* The kernel keeps no sizes for sections, so each runs to the next one or to its region's end. */
static void bound_sections(struct kmapx_owner *owner)
{
	struct kmapx_section *end = owner->sections.at + owner->sections.count;
	struct kmapx_section *section;

	sort(owner->sections.at, owner->sections.count, sizeof(*section), compare_sections, NULL);
	kmapx_vec_for_each(section, &owner->sections) {
		if (section->basis != KMAPX_BASIS_GAP)
			continue;
		section->size = kmapx_owner_bytes_from(owner, section->start);
		if (section + 1 < end)
			section->size = min(section->size, section[1].start - section->start);
	}
}

static void read_build_id(struct kmapx_owner *owner)
{
	const struct kmapx_section *note = kmapx_owner_section(owner, ".note.gnu.build-id");
	u8 copy[BUILD_ID_NOTE_MAX];
	size_t size;

	if (!note)
		return;
	size = min_t(size_t, note->size, sizeof(copy));
	if (copy_from_kernel_nofault(copy, (void *)note->start, size))
		return;
	kmapx_build_id_from_notes(&owner->build_id, copy, size, KMAPX_BIG_ENDIAN);
}

int kmapx_layout_read(struct kmapx_owner *owner, const struct module *mod, bool was_live)
{
	int err;

	err = kmapx_layout_read_regions(owner, mod);
	if (err)
		return err;
	err = add_arch_layout(owner, mod);
	if (err)
		return err;

	/* A load that fails before LIVE may free ->sect_attrs with no notification first. */
	if (!was_live)
		return 0;
	err = add_sections(owner, mod);
	if (err)
		return err;
	bound_sections(owner);
	read_build_id(owner);
	return 0;
}
