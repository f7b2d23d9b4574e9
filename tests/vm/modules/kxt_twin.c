// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/module.h>

#include "fixture.h"

PLANT_DUPLICATE(7)

MODULE_DESCRIPTION("kmapx test: a name that another module has too");
MODULE_LICENSE("GPL");
