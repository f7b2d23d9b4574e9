// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A module's sections, from the attributes behind /sys/module/NAME/sections.
 *
 * Their layout is private to the loader, so no compile probe would notice a change. Every
 * pointer here is therefore followed with a no-fault copy, and what it leads to is checked.
 * On a kernel that has changed the layout, modules have no sections and no build-id.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/limits.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "sections.h"

#define GROUP_NAME "sections"

static int copy_name(struct kmapx_names *names, const char *from)
{
	size_t i;
	char c;
	int err;

	for (i = 0; i < PATH_MAX; i++) {
		if (copy_from_kernel_nofault(&c, from + i, 1))
			break;
		err = kmapx_vec_push(&names->bytes, c);
		if (err || !c)
			return err;
	}
	return -EFAULT;
}

static int add_section(struct kmapx_owner *owner, const struct bin_attribute *attr)
{
	struct kmapx_section section = { .name = owner->section_names.bytes.count,
					 .basis = KMAPX_BASIS_GAP };
	const char *name;

	if (copy_from_kernel_nofault(&name, &attr->attr.name, sizeof(name)) ||
	    kmapx_section_address(attr, &section.start))
		return -EFAULT;
	/*
	 * Init sections stay listed once freed. Their memory may be another
	 * module's by now, but never this one's.
	 */
	if (!kmapx_owner_region_at(owner, section.start))
		return 0;
	return copy_name(&owner->section_names, name) ?: kmapx_vec_push(&owner->sections, section);
}

/* Returns -EFAULT if the layout is not the one that we know. */
static int add_sections(struct kmapx_owner *owner, const struct attribute_group *theirs)
{
	char name[sizeof(GROUP_NAME)];
	struct attribute_group group;
	size_t i;

	if (copy_from_kernel_nofault(&group, theirs, sizeof(group)) ||
	    copy_from_kernel_nofault(name, group.name, sizeof(name)) ||
	    memcmp(name, GROUP_NAME, sizeof(name)))
		return -EFAULT;
	/* No ELF file that the loader takes has more sections. */
	for (i = 0; i <= U16_MAX; i++) {
		const struct bin_attribute *attr;
		int err;

		if (copy_from_kernel_nofault(&attr, group.bin_attrs + i, sizeof(attr)))
			break;
		if (!attr)
			return 0;
		err = add_section(owner, attr);
		if (err)
			return err;
	}
	return -EFAULT;
}

int kmapx_sections_read(struct kmapx_owner *owner, const struct module *mod)
{
	const struct attribute_group *group = kmapx_section_group(mod);
	size_t count = owner->sections.count;
	int err;

	/* Older loaders go on without the attributes if they can't make them. */
	if (!group)
		return 0;
	err = add_sections(owner, group);
	/* struct module itself is a section, so with none in the module those were no addresses. */
	if (!err && owner->sections.count == count)
		err = -EFAULT;
	if (err != -EFAULT)
		return err;
	/* With a part of the list, one section would seem to run over those that are missing. */
	owner->sections.count = count;
	pr_notice_once("this kernel keeps modules' sections in an unknown way: leaving them out\n");
	return 0;
}
