// SPDX-License-Identifier: GPL-2.0-or-later
#include "fixture.h"

PLANT_DUPLICATE(1000003)
