// SPDX-License-Identifier: GPL-2.0-or-later
/* A module with no code at all. */
#include <linux/module.h>

static __used const struct kxt_nocode {
	char text[24];
} kxt_only_data = { "no code here" };

MODULE_DESCRIPTION("kmapx test: no code");
MODULE_LICENSE("GPL");
