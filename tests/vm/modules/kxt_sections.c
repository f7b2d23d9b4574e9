// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Stands in for a kernel that has changed struct module_sect_attrs. A flaw's name, written
 * to the parameter, swaps this module's own for a broken one, until its exit.
 */
#include <linux/module.h>
#include <linux/sysfs.h>

/* No architecture maps the last pages. */
#define WILD ((void *)-0x2000L)

/* The address is in both of the places where kernels have kept it. */
struct section {
	struct bin_attribute attr;
	void *address;
};

static struct module_sect_attrs *real;
static struct section first, second;
static struct bin_attribute *list[] = { &first.attr, &second.attr, NULL };
static struct attribute_group group = { .name = "sections", .bin_attrs = (void *)list };

static void describe(struct section *section, const char *name, void *address)
{
	section->attr.attr.name = name;
	section->attr.private = address;
	section->address = address;
}

static int set_flaw(const char *value, const struct kernel_param *param)
{
	void *fake = &group;

	describe(&first, ".first", &first);
	describe(&second, ".second", &second);
	if (sysfs_streq(value, "group"))
		fake = WILD;
	else if (sysfs_streq(value, "group-name"))
		group.name = WILD;
	else if (sysfs_streq(value, "other-group"))
		group.name = "notes";
	else if (sysfs_streq(value, "list"))
		group.bin_attrs = WILD;
	else if (sysfs_streq(value, "entry"))
		list[1] = WILD;
	else if (sysfs_streq(value, "entry-name"))
		second.attr.attr.name = WILD;
	else if (sysfs_streq(value, "address"))
		first.attr.private = second.attr.private = WILD;
	else if (!sysfs_streq(value, "none"))
		return -EINVAL;
	real = real ?: THIS_MODULE->sect_attrs;
	THIS_MODULE->sect_attrs = fake;
	return 0;
}

static const struct kernel_param_ops flaw_ops = { .set = set_flaw };
module_param_cb(flaw, &flaw_ops, NULL, 0200);

static void __exit kxt_sections_exit(void)
{
	if (real)
		THIS_MODULE->sect_attrs = real;
}

module_exit(kxt_sections_exit);
MODULE_DESCRIPTION("kmapx test: section attributes of an unknown layout");
MODULE_LICENSE("GPL");
