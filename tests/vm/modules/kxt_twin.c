// SPDX-License-Identifier: GPL-2.0-or-later
/* A module with a function whose name another module has too. */
#include <linux/module.h>

#include "fixture.h"

PLANT_DUPLICATE(7)

MODULE_DESCRIPTION("kmapx test: a name that another module has too");
MODULE_LICENSE("GPL");
