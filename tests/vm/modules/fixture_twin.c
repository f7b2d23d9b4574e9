// SPDX-License-Identifier: GPL-2.0-or-later
/* A second file of kxt_fixture, with a static function of the same name as in the first. */
#include "fixture.h"

PLANT_DUPLICATE(1000003)
