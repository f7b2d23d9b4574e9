// SPDX-License-Identifier: GPL-2.0-or-later
/* A module that has code, but no .text section. */
#include <linux/module.h>

/* Linux 7.3 can't link a module that adds nothing to its BTF. */
static __used struct kxt_notext {
	int field;
} kxt_notext_data;

static void __exit kxt_notext_exit(void)
{
	barrier();
}

module_exit(kxt_notext_exit);
MODULE_DESCRIPTION("kmapx test: code, but no .text");
MODULE_LICENSE("GPL");
