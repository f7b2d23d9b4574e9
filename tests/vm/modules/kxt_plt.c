// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes a made-up table off as its own s390 PLT, in the layouts of other kernels. */
#include <linux/module.h>
#include <linux/string.h>

void kxt_first(void);
void kxt_second(void);

void kxt_first(void)
{
	pr_info("first\n");
}

void kxt_second(void)
{
	pr_info("second\n");
}

/* Each has a slot that is not filled in, one with "br %r1", and one that jumps to an expoline. */
asm(".macro kxt_table name, displacement, padding, jump\n"
    "	.type \\name, @function\n"
    "\\name:\n"
    "	.fill \\displacement + 10\n"
    "	basr %r1, 0\n"
    "	lg %r1, \\displacement(%r1)\n"
    "	br %r1\n"
    "	.fill \\displacement - 8\n"
    "	.quad kxt_first\n"
    "	basr %r1, 0\n"
    "	lg %r1, \\displacement(%r1)\n"
    "	\\jump \\name\n"
    "	.fill \\padding\n"
    "	.quad kxt_second\n"
    "	.fill 32\n"
    "	.size \\name, . - \\name\n"
    ".endm\n"
    ".pushsection .text\n"
    ".balign 8\n"
    "kxt_table kxt_short_plt, 10, 0, j\n"
    "kxt_table kxt_long_plt, 12, 0, jg\n"
    "kxt_table kxt_unknown_plt, 14, 2, jg\n"
    ".popsection\n");

extern const char kxt_short_plt[], kxt_long_plt[], kxt_unknown_plt[];

#define TABLE_SIZE 88

/* The value is "LAYOUT BASE", with the module's base as /proc/modules has it. */
static int set_layout(const char *value, const struct kernel_param *param)
{
	const char *table = kxt_unknown_plt, *base_text = strchr(value, ' ');
	unsigned long base;

	if (!base_text || kstrtoul(base_text + 1, 0, &base))
		return -EINVAL;
	if (str_has_prefix(value, "short"))
		table = kxt_short_plt;
	if (str_has_prefix(value, "long"))
		table = kxt_long_plt;
	THIS_MODULE->arch.plt_offset = (unsigned long)table - base;
	THIS_MODULE->arch.plt_size = TABLE_SIZE;
	return 0;
}

static const struct kernel_param_ops layout_ops = { .set = set_layout };
module_param_cb(layout, &layout_ops, NULL, 0200);

MODULE_DESCRIPTION("kmapx test: PLT slots of other layouts");
MODULE_LICENSE("GPL");
